#ifndef ND_LIB_RUNTIME_BACKENDS_VULKAN_HEAPS_H
#define ND_LIB_RUNTIME_BACKENDS_VULKAN_HEAPS_H

#include "Vulkan.h"

namespace ndopt::detail::vulkan {

/// Chooses where an allocation goes, and keeps count against the device's
/// limits. Safe on any thread.
class Heaps {
public:
  /// How the host may use a type of memory.
  enum class Mapping : uint8_t { None, Write, ReadWrite };

  explicit Heaps(const PhysicalDevice &device) : device(device) {}

  /// The types to try in turn.
  std::vector<uint32_t> choose(const vk::MemoryRequirements &needs,
                               bool hostVisible) const;
  Mapping mappingOf(uint32_t type, bool hostVisible) const;

  /// Counts an allocation, unless the device allows no more of them.
  bool claim(uint32_t type, int64_t bytes);
  void release(uint32_t type, int64_t bytes);

  /// The stated limit, if any, that one more allocation of `bytes` would pass.
  std::optional<std::string> findExceededLimit(int64_t bytes) const;

private:
  uint32_t heapOf(uint32_t type) const {
    return device.memory.memoryTypes[type].heapIndex;
  }
  int64_t sizeOf(uint32_t heap) const {
    return static_cast<int64_t>(device.memory.memoryHeaps[heap].size);
  }

  const PhysicalDevice &device;
  std::atomic<int64_t> allocations = 0;
  std::array<std::atomic<int64_t>, VK_MAX_MEMORY_HEAPS> taken{};
};

} // namespace ndopt::detail::vulkan

#endif // ND_LIB_RUNTIME_BACKENDS_VULKAN_HEAPS_H
