#ifndef ND_LIB_RUNTIME_BACKENDS_OPENCL_ENTRYPOINTS_H
#define ND_LIB_RUNTIME_BACKENDS_OPENCL_ENTRYPOINTS_H

#include "Runtime/Core/Backend.h"

/// As `Backend` describes them.
namespace ndopt::detail::opencl {

Adapters findDevices();
std::unique_ptr<Gpu> adoptDevice(const DeviceOptions &options);

} // namespace ndopt::detail::opencl

#endif // ND_LIB_RUNTIME_BACKENDS_OPENCL_ENTRYPOINTS_H
