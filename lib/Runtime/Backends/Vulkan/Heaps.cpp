#include "Heaps.h"

#include <algorithm>

namespace ndopt::detail::vulkan {
namespace {

using Property = vk::MemoryPropertyFlagBits;
using Properties = vk::MemoryPropertyFlags;

constexpr Properties kLocal = Property::eDeviceLocal;
constexpr Properties kMappable =
    Property::eHostVisible | Property::eHostCoherent;
/// Reading uncached memory on the host is hundreds of times slower.
constexpr Properties kReadable = kMappable | Property::eHostCached;

/// What a type must be, best first.
std::vector<Properties> wishesFor(bool hostVisible, bool sharesMemory) {
  if (hostVisible)
    return {kReadable, kMappable};
  if (sharesMemory)
    return {kLocal | kReadable, kLocal | kMappable, kLocal, kReadable,
            kMappable};
  return {kLocal, kMappable};
}

} // namespace

std::vector<uint32_t> Heaps::choose(const vk::MemoryRequirements &needs,
                                    bool hostVisible) const {
  std::vector<uint32_t> types;
  for (Properties wanted : wishesFor(hostVisible, device.sharesMemory())) {
    // Drivers list their types best first.
    for (uint32_t type = 0; type < device.memory.memoryTypeCount; ++type) {
      Properties has = device.memory.memoryTypes[type].propertyFlags;
      // Any further property needs a feature that is not enabled.
      if ((needs.memoryTypeBits >> type & 1) != 0 && (has & wanted) == wanted &&
          !(has & ~(kLocal | kReadable)) &&
          std::ranges::none_of(types, [&](uint32_t earlier) {
            return heapOf(earlier) == heapOf(type);
          }))
        types.push_back(type);
    }
  }
  // Across a bus, the host's memory would silently be many times slower.
  if (!device.sharesMemory() && types.size() > 1)
    types.resize(1);

  auto bytes = static_cast<int64_t>(needs.size);
  std::vector<uint32_t> ordered;
  // A full heap comes last, since drivers would rather evict than refuse.
  for (bool isFull : {false, true})
    for (uint32_t type : types)
      if (int64_t size = sizeOf(heapOf(type));
          bytes <= size && (taken[heapOf(type)] + bytes > size) == isFull)
        ordered.push_back(type);
  return ordered;
}

Heaps::Mapping Heaps::mappingOf(uint32_t type, bool hostVisible) const {
  Properties has = device.memory.memoryTypes[type].propertyFlags;
  if (hostVisible || (has & kReadable) == kReadable)
    return Mapping::ReadWrite;
  return device.sharesMemory() && (has & kMappable) == kMappable
             ? Mapping::Write
             : Mapping::None;
}

bool Heaps::claim(uint32_t type, int64_t bytes) {
  taken[heapOf(type)] += bytes;
  if (++allocations <= device.properties.limits.maxMemoryAllocationCount)
    return true;
  release(type, bytes);
  return false;
}

void Heaps::release(uint32_t type, int64_t bytes) {
  taken[heapOf(type)] -= bytes;
  --allocations;
}

std::optional<std::string> Heaps::findExceededLimit(int64_t bytes) const {
  auto named = [](const char *limit, uint64_t value) {
    return std::string("its ") + limit + " is " + std::to_string(value);
  };
  auto size = static_cast<uint64_t>(bytes);
  uint32_t mostAllocations = device.properties.limits.maxMemoryAllocationCount;
  int64_t largestHeap = 0;
  for (uint32_t heap = 0; heap < device.memory.memoryHeapCount; ++heap)
    largestHeap = std::max(largestHeap, sizeOf(heap));

  if (bytes > device.info.memoryBytes)
    return std::nullopt;
  if (size > device.maxBufferSize)
    return named("maxBufferSize", device.maxBufferSize);
  if (bytes > largestHeap)
    return named("largest heap", largestHeap);
  if (allocations >= mostAllocations)
    return named("maxMemoryAllocationCount", mostAllocations);
  if (size > device.maxAllocationSize)
    return named("maxMemoryAllocationSize", device.maxAllocationSize);
  return std::nullopt;
}

} // namespace ndopt::detail::vulkan
