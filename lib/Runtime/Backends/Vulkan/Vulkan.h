#ifndef ND_LIB_RUNTIME_BACKENDS_VULKAN_VULKAN_H
#define ND_LIB_RUNTIME_BACKENDS_VULKAN_VULKAN_H

// Vulkan-Hpp is slow to parse, so only the files that call the driver see this.

#define VK_NO_PROTOTYPES
// Its assertions stop the process when a call fails.
#define VULKAN_HPP_ASSERT(condition) static_cast<void>(0)
#define VULKAN_HPP_DISPATCH_LOADER_DYNAMIC 1
#define VULKAN_HPP_NO_CONSTRUCTORS
#define VULKAN_HPP_NO_DEFAULT_DISPATCHER
#define VULKAN_HPP_NO_EXCEPTIONS
#define VULKAN_HPP_NO_SETTERS
#define VULKAN_HPP_NO_SPACESHIP_OPERATOR
#define VULKAN_HPP_TYPESAFE_CONVERSION 1
#include <vulkan/vulkan.hpp>

#include "nd/Runtime/Interop.h"

#include <atomic>
#include <mutex>
#include <span>

namespace ndopt::detail::vulkan {

using Api = VULKAN_HPP_DEFAULT_DISPATCHER_TYPE;

template <class Handle>
using Owned = vk::UniqueHandle<Handle, Api>;

/// `action` follows "cannot".
std::string describeFailure(vk::Result result, std::string_view action);
/// Throws that, unless `result` is a success.
void check(vk::Result result, std::string_view action);

template <class T>
T take(vk::ResultValue<T> outcome, std::string_view action) {
  check(outcome.result, action);
  return std::move(outcome.value);
}

/// For the keys of caches.
template <class T>
void appendBytes(std::string &key, std::span<const T> values) {
  key.append(reinterpret_cast<const char *>(values.data()),
             values.size_bytes());
}

struct PhysicalDevice {
  /// Changes whenever the way that a kernel is compiled may.
  std::string identity() const;
  /// Whether all of its heaps are the host's own memory.
  bool sharesMemory() const {
    return info.kind == DeviceKind::Integrated || info.kind == DeviceKind::Cpu;
  }

  vk::PhysicalDevice handle;
  /// Incomplete until the device has been probed (Probe.h).
  DeviceInfo info;
  vk::PhysicalDeviceProperties properties;
  vk::PhysicalDeviceMemoryProperties memory;
  uint32_t queueFamily = 0;
  vk::QueueFamilyProperties queues;
  uint32_t firstQueue = 0;
  /// Those to enable.
  std::vector<const char *> extensions;
  /// What a pipeline may ask for, to have subgroups of `info.subgroupSize`.
  bool fillsSubgroups = false;
  bool setsSubgroupSize = false;
  uint32_t maxSubgroups = UINT32_MAX;
  uint32_t threadRegisters = 0;
  /// A larger buffer is invalid, whereas a larger allocation may only fail.
  uint64_t maxBufferSize = UINT64_MAX;
  uint64_t maxAllocationSize = UINT64_MAX;
  /// Whether its driver is also CUDA's.
  bool hasCuda = false;
  /// Whether its memory is made so that CUDA can import it.
  bool exportsMemory = false;
};

class Instance;

PhysicalDevice describe(vk::PhysicalDevice handle, const Instance &instance);
/// With only the features and the queue that the application has given.
PhysicalDevice describe(const VulkanDevice &existing, const Instance &instance);

/// The loaded driver, under the validation layers if $NDOPT_VALIDATE is set.
class Instance {
public:
  explicit Instance(const VulkanDevice *existing = nullptr);

  /// In the order of `listDevices`.
  std::vector<PhysicalDevice> devices() const;
  /// Throws if the validation layers have ever reported anything.
  void requireValid();
  void report(const char *message);

  Api api;
  /// Null if the driver lacks it. `api` may be too old to have it.
  PFN_vkVoidFunction listMatrices = nullptr;
  /// The validation layers, if in use, refuse what came after this patch
  /// release of Vulkan.
  uint32_t newestKnownPatch = UINT32_MAX;

private:
  std::mutex mutex;
  std::string firstMessage;
  Owned<vk::Instance> handle;
  Owned<vk::DebugUtilsMessengerEXT> messenger;
};

/// A logical device, and the functions that take it.
class Driver {
public:
  /// Creates it, unless it is given the application's.
  Driver(std::shared_ptr<Instance> loaded, PhysicalDevice chosen,
         vk::Device existing);

  /// 1 or 2.
  uint32_t queueCount() const {
    return std::min(physical.queues.queueCount, 2U);
  }

  std::shared_ptr<Instance> instance;
  PhysicalDevice physical;
  Api api;
  /// Empty if the device is the application's.
  Owned<vk::Device> ownDevice;
  vk::Device device;
  /// Every kernel takes push constants and nothing else.
  Owned<vk::PipelineLayout> layout;

private:
  Owned<vk::Device> createDevice() const;
};

} // namespace ndopt::detail::vulkan

#endif // ND_LIB_RUNTIME_BACKENDS_VULKAN_VULKAN_H
