#ifndef ND_LIB_RUNTIME_BACKENDS_VULKAN_PROBE_H
#define ND_LIB_RUNTIME_BACKENDS_VULKAN_PROBE_H

#include "Gpu.h"

/// What Vulkan leaves open and kernels rely on is found by trying it, once for
/// each device and driver. The findings are kept in the process and on disk.
namespace ndopt::detail::vulkan {

/// Completes `device.info` with earlier findings; gives whether there are any.
bool recallProbes(PhysicalDevice &device);

/// Completes `gpu.info()` by running the probes. Nothing else may be using it.
void runProbes(VulkanGpu &gpu);

} // namespace ndopt::detail::vulkan

#endif // ND_LIB_RUNTIME_BACKENDS_VULKAN_PROBE_H
