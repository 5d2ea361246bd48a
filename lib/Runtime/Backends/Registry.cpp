#include "OpenCL/EntryPoints.h"
#include "Vulkan/EntryPoints.h"

namespace ndopt::detail {

std::span<const Backend> backends() {
  static constexpr Backend kBackends[] = {
      {"vulkan", vulkan::findDevices, vulkan::adoptDevice},
      {"opencl", opencl::findDevices, opencl::adoptDevice},
  };
  return kBackends;
}

} // namespace ndopt::detail
