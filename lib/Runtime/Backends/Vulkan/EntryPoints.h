#ifndef ND_LIB_RUNTIME_BACKENDS_VULKAN_ENTRYPOINTS_H
#define ND_LIB_RUNTIME_BACKENDS_VULKAN_ENTRYPOINTS_H

#include "Runtime/Core/Backend.h"

/// As `Backend` describes them.
namespace ndopt::detail::vulkan {

Adapters findDevices();
std::unique_ptr<Gpu> adoptDevice(const DeviceOptions &options);

} // namespace ndopt::detail::vulkan

#endif // ND_LIB_RUNTIME_BACKENDS_VULKAN_ENTRYPOINTS_H
