// Fails a chosen call, and counts objects.

#include "Hooks.h"

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

namespace ndopt::test {
namespace {

struct Failure {
  std::string function;
  /// Negative once it has happened.
  int skip = 0;
  VkResult result = VK_SUCCESS;
};

std::mutex mutex;
Failure &failure = *new Failure;
std::atomic<int> objects = 0;

VkResult draw(std::string_view function) {
  std::scoped_lock lock(mutex);
  return function == failure.function && failure.skip-- == 0 ? failure.result
                                                             : VK_SUCCESS;
}

#define FALLIBLE(name, made)                                                   \
  HOOK(name, [](auto... arguments) {                                           \
    VkResult result = draw(#name);                                             \
    if (result == VK_SUCCESS)                                                  \
      result = BELOW(Failures, name)(arguments...);                            \
    objects += result == VK_SUCCESS ? (made) : 0;                              \
    return result;                                                             \
  })

#define DESTROYS(name)                                                         \
  HOOK(name, [](auto... arguments) {                                           \
    BELOW(Failures, name)(arguments...);                                       \
    --objects;                                                                 \
  })

Hooks fallibleHooks() {
  return {FALLIBLE(vkAllocateCommandBuffers, 0),
          FALLIBLE(vkAllocateMemory, 1),
          FALLIBLE(vkBeginCommandBuffer, 0),
          FALLIBLE(vkBindBufferMemory, 0),
          FALLIBLE(vkCreateBuffer, 1),
          FALLIBLE(vkCreateCommandPool, 1),
          FALLIBLE(vkCreateComputePipelines, 1),
          FALLIBLE(vkCreateDevice, 1),
          FALLIBLE(vkCreateInstance, 1),
          FALLIBLE(vkCreatePipelineCache, 1),
          FALLIBLE(vkCreatePipelineLayout, 1),
          FALLIBLE(vkCreateQueryPool, 1),
          FALLIBLE(vkCreateSemaphore, 1),
          FALLIBLE(vkCreateShaderModule, 1),
          FALLIBLE(vkEndCommandBuffer, 0),
          FALLIBLE(vkEnumerateDeviceExtensionProperties, 0),
          FALLIBLE(vkEnumeratePhysicalDevices, 0),
          FALLIBLE(vkGetPipelineCacheData, 0),
          FALLIBLE(vkGetQueryPoolResults, 0),
          FALLIBLE(vkGetSemaphoreCounterValue, 0),
          FALLIBLE(vkMapMemory, 0),
          FALLIBLE(vkQueueSubmit, 0),
          FALLIBLE(vkResetCommandPool, 0),
          FALLIBLE(vkWaitSemaphores, 0)};
}

} // namespace

Hooks failureHooks() {
  Hooks hooks{DESTROYS(vkDestroyBuffer),
              DESTROYS(vkDestroyCommandPool),
              DESTROYS(vkDestroyDevice),
              DESTROYS(vkDestroyInstance),
              DESTROYS(vkDestroyPipeline),
              DESTROYS(vkDestroyPipelineCache),
              DESTROYS(vkDestroyPipelineLayout),
              DESTROYS(vkDestroyQueryPool),
              DESTROYS(vkDestroySemaphore),
              DESTROYS(vkDestroyShaderModule),
              DESTROYS(vkFreeMemory)};
  hooks.merge(fallibleHooks());
  return hooks;
}

extern "C" const char *const *fallibleFunctions() {
  static const auto names = [] {
    std::vector<const char *> all;
    for (auto [name, hook] : fallibleHooks())
      all.push_back(name.begin());
    all.push_back(nullptr);
    return all;
  }();
  return names.data();
}

extern "C" void failCall(const char *function, int skip, VkResult result) {
  std::scoped_lock lock(mutex);
  failure = {function, skip, result};
}

extern "C" bool endFailure() {
  std::scoped_lock lock(mutex);
  bool happened = failure.skip < 0;
  failure = {};
  return happened;
}

extern "C" int liveObjects() { return objects; }

} // namespace ndopt::test
