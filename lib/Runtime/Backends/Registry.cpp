#include "Vulkan/EntryPoints.h"

namespace ndopt::detail {

std::span<const Backend> backends() {
  static constexpr Backend kBackends[] = {
      {vulkan::findDevices, vulkan::adoptDevice},
  };
  return kBackends;
}

} // namespace ndopt::detail
