// Presents a device as a discrete GPU that is in no hurry. Its two queues are
// one real queue, to which a batch is passed only when it is needed.

#include "Hooks.h"

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace ndopt::test {
namespace {

struct Batch {
  VkQueue queue;
  /// The last is the one that signals.
  std::vector<VkCommandBuffer> commands;
  VkSemaphore timeline;
  uint64_t ticket;
  int polls = 0;
};

/// Guards the real queues too.
std::mutex mutex;
std::list<Batch> &held = *new std::list<Batch>;
std::atomic<bool> isStalled = false;
std::atomic<bool> isSignalled = false;

template <class Predicate>
void start(const Predicate &isNeeded) {
  held.remove_if([&](Batch &batch) {
    if (!isNeeded(batch))
      return false;
    VkTimelineSemaphoreSubmitInfo signal{
        .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
        .signalSemaphoreValueCount = 1,
        .pSignalSemaphoreValues = &batch.ticket};
    VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                        .pNext = &signal,
                        .commandBufferCount =
                            static_cast<uint32_t>(batch.commands.size()),
                        .pCommandBuffers = batch.commands.data(),
                        .signalSemaphoreCount = 1,
                        .pSignalSemaphores = &batch.timeline};
    if (REAL(vkQueueSubmit)(batch.queue, 1, &submit, {}) != VK_SUCCESS)
      std::abort();
    return true;
  });
}

VkResult submit(VkQueue queue, uint32_t, const VkSubmitInfo *one, VkFence) {
  std::scoped_lock lock(mutex);
  // A batch's submissions come from one thread, one after the other.
  thread_local std::vector<VkCommandBuffer> gathered;
  gathered.push_back(*one->pCommandBuffers);
  if (one->signalSemaphoreCount == 0)
    return VK_SUCCESS;
  held.push_back(
      {queue, std::exchange(gathered, {}), *one->pSignalSemaphores,
       *static_cast<const VkTimelineSemaphoreSubmitInfo *>(one->pNext)
            ->pSignalSemaphoreValues});
  return VK_SUCCESS;
}

VkResult wait(VkDevice device, const VkSemaphoreWaitInfo *one,
              uint64_t timeout) {
  if (isStalled) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(timeout));
    return VK_TIMEOUT;
  }
  std::unique_lock lock(mutex);
  start([&](const Batch &batch) {
    return batch.timeline == *one->pSemaphores && batch.ticket <= *one->pValues;
  });
  lock.unlock();
  return REAL(vkWaitSemaphores)(device, one, timeout);
}

VkResult drain(VkQueue queue) {
  std::scoped_lock lock(mutex);
  start([&](const Batch &batch) { return batch.queue == queue; });
  return REAL(vkQueueWaitIdle)(queue);
}

/// Only repeated asking counts as waiting; then it waits for the oldest batch,
/// so that the number of calls does not depend on the device's speed.
VkResult poll(VkDevice device, VkSemaphore timeline, uint64_t *value) {
  constexpr int kPatience = 3;
  constexpr uint64_t kNanoseconds = 10'000'000;
  std::unique_lock lock(mutex);
  auto oldest = std::ranges::find(held, timeline, &Batch::timeline);
  uint64_t ticket =
      oldest != held.end() && ++oldest->polls >= kPatience ? oldest->ticket : 0;
  lock.unlock();
  VkSemaphoreWaitInfo until{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                            .semaphoreCount = 1,
                            .pSemaphores = &timeline,
                            .pValues = &ticket};
  if (ticket != 0)
    wait(device, &until, kNanoseconds);
  VkResult result = REAL(vkGetSemaphoreCounterValue)(device, timeline, value);
  if (isSignalled)
    *value = UINT64_MAX;
  return result;
}

void getProperties(VkPhysicalDevice device,
                   VkPhysicalDeviceProperties *properties) {
  REAL(vkGetPhysicalDeviceProperties)(device, properties);
  properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

void getFamilies(VkPhysicalDevice device, uint32_t *count,
                 VkQueueFamilyProperties *families) {
  REAL(vkGetPhysicalDeviceQueueFamilyProperties)(device, count, families);
  for (uint32_t i = 0; families && i < *count; ++i)
    families[i].queueCount = 2;
}

VkResult createDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                      const VkAllocationCallbacks *host, VkDevice *device) {
  VkDeviceQueueCreateInfo queues = *info->pQueueCreateInfos;
  queues.queueCount = 1;
  VkDeviceCreateInfo single = *info;
  single.pQueueCreateInfos = &queues;
  return REAL(vkCreateDevice)(physical, &single, host, device);
}

void getQueue(VkDevice device, uint32_t family, uint32_t, VkQueue *queue) {
  REAL(vkGetDeviceQueue)(device, family, 0, queue);
}

/// The first type is listed twice, at first as one that cannot be mapped.
void getMemory(VkPhysicalDevice device,
               VkPhysicalDeviceMemoryProperties *memory) {
  REAL(vkGetPhysicalDeviceMemoryProperties)(device, memory);
  for (uint32_t type = memory->memoryTypeCount++; type > 0; --type)
    memory->memoryTypes[type] = memory->memoryTypes[type - 1];
  memory->memoryTypes[0].propertyFlags &= VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
}

void getNeeds(VkDevice device, VkBuffer buffer, VkMemoryRequirements *needs) {
  REAL(vkGetBufferMemoryRequirements)(device, buffer, needs);
  needs->memoryTypeBits =
      needs->memoryTypeBits << 1 | (needs->memoryTypeBits & 1);
}

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo *info,
                  const VkAllocationCallbacks *host, VkDeviceMemory *memory) {
  VkMemoryAllocateInfo real = *info;
  real.memoryTypeIndex = std::max(info->memoryTypeIndex, 1U) - 1;
  return REAL(vkAllocateMemory)(device, &real, host, memory);
}

} // namespace

Hooks discreteHooks() {
  return {HOOK(vkAllocateMemory, allocate),
          HOOK(vkCreateDevice, createDevice),
          HOOK(vkGetBufferMemoryRequirements, getNeeds),
          HOOK(vkGetDeviceQueue, getQueue),
          HOOK(vkGetPhysicalDeviceMemoryProperties, getMemory),
          HOOK(vkGetPhysicalDeviceProperties, getProperties),
          HOOK(vkGetPhysicalDeviceQueueFamilyProperties, getFamilies),
          HOOK(vkGetSemaphoreCounterValue, poll),
          HOOK(vkQueueSubmit, submit),
          HOOK(vkQueueWaitIdle, drain),
          HOOK(vkWaitSemaphores, wait)};
}

extern "C" void stall(bool stalled) { isStalled = stalled; }

extern "C" void signalEverything(bool signalled) { isSignalled = signalled; }

} // namespace ndopt::test
