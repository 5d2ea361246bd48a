// The heaps of a posed device, and its limits on what is allocated.

#include "Poses.h"

#include <atomic>
#include <cstdio>
#include <mutex>

#define NEXT(name) BELOW(PosedMemory, name)

namespace ndopt::test {
namespace {

constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags kMappable =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkMemoryPropertyFlags kReadable =
    kMappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

/// As RADV describes an APU, in small.
constexpr VkPhysicalDeviceMemoryProperties kTwoHeaps{
    .memoryTypeCount = 4,
    .memoryTypes = {{kLocal, 0},
                    {kMappable, 1},
                    {kLocal | kMappable, 0},
                    {kReadable, 1}},
    .memoryHeapCount = 2,
    .memoryHeaps = {{256 * kMebibyte, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT},
                    {128 * kMebibyte, 0}}};

struct Allocation {
  VkDevice device;
  uint32_t heap;
  VkDeviceSize bytes;
};

std::mutex mutex;
auto &allocations = *new std::map<VkDeviceMemory, Allocation>;
/// The real type behind each of `kTwoHeaps`.
std::atomic<uint32_t> readableType = 0;

void getMemory(VkPhysicalDevice device,
               VkPhysicalDeviceMemoryProperties *memory) {
  NEXT(vkGetPhysicalDeviceMemoryProperties)(device, memory);
  if (!poses("two-heaps"))
    return;
  for (uint32_t type = memory->memoryTypeCount; type-- > 0;)
    if ((memory->memoryTypes[type].propertyFlags & kReadable) == kReadable)
      readableType = type;
  *memory = kTwoHeaps;
}

void getNeeds(VkDevice device, VkBuffer buffer, VkMemoryRequirements *needs) {
  NEXT(vkGetBufferMemoryRequirements)(device, buffer, needs);
  if (poses("two-heaps"))
    needs->memoryTypeBits = (1 << kTwoHeaps.memoryTypeCount) - 1;
}

VkResult createBuffer(VkDevice device, const VkBufferCreateInfo *info,
                      const VkAllocationCallbacks *host, VkBuffer *buffer) {
  if (poses("small-limits") && info->size > kMaxBufferSize)
    return refuse("a buffer is larger than maxBufferSize");
  return NEXT(vkCreateBuffer)(device, info, host, buffer);
}

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo *info,
                  const VkAllocationCallbacks *host, VkDeviceMemory *memory) {
  std::scoped_lock lock(mutex);
  VkMemoryAllocateInfo real = *info;
  uint32_t heap = 0;
  if (poses("two-heaps")) {
    heap = kTwoHeaps.memoryTypes[info->memoryTypeIndex].heapIndex;
    real.memoryTypeIndex = readableType;
    if (info->allocationSize > kTwoHeaps.memoryHeaps[heap].size)
      return refuse("an allocation is larger than its heap");
  }
  if (poses("small-limits")) {
    uint32_t count = 0;
    for (const auto &[handle, allocation] : allocations)
      count += allocation.device == device ? 1 : 0;
    if (count >= kMaxAllocations)
      return refuse("there are more than maxMemoryAllocationCount");
    if (info->allocationSize > kMaxAllocationSize && !poses("generous"))
      return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  }
  VkResult result = NEXT(vkAllocateMemory)(device, &real, host, memory);
  if (result == VK_SUCCESS)
    allocations[*memory] = {device, heap, info->allocationSize};
  return result;
}

void release(VkDevice device, VkDeviceMemory memory,
             const VkAllocationCallbacks *host) {
  std::scoped_lock lock(mutex);
  allocations.erase(memory);
  NEXT(vkFreeMemory)(device, memory, host);
}

void barrier(VkCommandBuffer commands, VkPipelineStageFlags before,
             VkPipelineStageFlags after, VkDependencyFlags flags,
             uint32_t memoryCount, const VkMemoryBarrier *memory,
             uint32_t bufferCount, const VkBufferMemoryBarrier *buffer,
             uint32_t imageCount, const VkImageMemoryBarrier *image) {
  if (poses("cuda") && bufferCount != 0) {
    if (buffer->dstQueueFamilyIndex == VK_QUEUE_FAMILY_EXTERNAL)
      std::puts("to-cuda");
    if (buffer->srcQueueFamilyIndex == VK_QUEUE_FAMILY_EXTERNAL)
      std::puts("from-cuda");
    std::fflush(stdout);
  }
  NEXT(vkCmdPipelineBarrier)(commands, before, after, flags, memoryCount,
                             memory, bufferCount, buffer, imageCount, image);
}

} // namespace

Hooks posedMemoryHooks() {
  return {HOOK(vkAllocateMemory, allocate),
          HOOK(vkCmdPipelineBarrier, barrier),
          HOOK(vkCreateBuffer, createBuffer),
          HOOK(vkFreeMemory, release),
          HOOK(vkGetBufferMemoryRequirements, getNeeds),
          HOOK(vkGetPhysicalDeviceMemoryProperties, getMemory)};
}

extern "C" int mebibytesInHeap(uint32_t heap) {
  std::scoped_lock lock(mutex);
  VkDeviceSize total = 0;
  for (const auto &[handle, allocation] : allocations)
    total += allocation.heap == heap ? allocation.bytes : 0;
  return static_cast<int>(total / kMebibyte);
}

} // namespace ndopt::test
