#ifndef ND_LIB_RUNTIME_BACKENDS_OPENCL_PHYSICALDEVICE_H
#define ND_LIB_RUNTIME_BACKENDS_OPENCL_PHYSICALDEVICE_H

#include "Api.h"

namespace ndopt::detail::opencl {

/// What OpenCL says of a device. Its specification promises all that kernels
/// rely on, so nothing is probed.
struct PhysicalDevice {
  explicit PhysicalDevice(DeviceId handle);

  bool isPocl() const {
    return info.driver.find("Portable Computing Language") != std::string::npos;
  }

  /// Optimizing for AVX-512, LLVM gets masked logic wrong
  /// (llvm-project#157929).
  bool mayMiscompileForAvx512() const;

  DeviceId handle;
  Platform platform;
  DeviceInfo info;
  /// Unified shared memory, with allocations on the host and on the device.
  bool hasUsm = false;
  /// And with those that move between the two.
  bool hasSharedUsm = false;
  /// Shared virtual memory, and its kind that the host need not map.
  bool hasSvm = false;
  bool hasFineSvm = false;
  uint64_t maxAllocationSize = 0;
};

/// Those of every platform: usable ones first, the most preferred leading.
std::vector<PhysicalDevice> listPhysicalDevices();

} // namespace ndopt::detail::opencl

#endif // ND_LIB_RUNTIME_BACKENDS_OPENCL_PHYSICALDEVICE_H
