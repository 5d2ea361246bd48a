#ifndef ND_LIB_RUNTIME_VULKAN_H
#define ND_LIB_RUNTIME_VULKAN_H

// Vulkan-Hpp is slow to parse, so only the files that call the driver see this.

#define VK_NO_PROTOTYPES
#define VULKAN_HPP_ASSERT_ON_RESULT(condition) static_cast<void>(0)
#define VULKAN_HPP_DISPATCH_LOADER_DYNAMIC 1
#define VULKAN_HPP_NO_CONSTRUCTORS
#define VULKAN_HPP_NO_DEFAULT_DISPATCHER
#define VULKAN_HPP_NO_EXCEPTIONS
#define VULKAN_HPP_NO_SETTERS
#define VULKAN_HPP_NO_SPACESHIP_OPERATOR
#define VULKAN_HPP_TYPESAFE_CONVERSION 1
#include <vulkan/vulkan.hpp>

#include "nd/Runtime/Interop.h"

#include <mutex>
#include <span>

namespace ndopt::detail {

using Api = VULKAN_HPP_DEFAULT_DISPATCHER_TYPE;

template <class Handle>
using Owned = vk::UniqueHandle<Handle, Api>;

/// Throws unless `result` is a success. `action` follows "cannot".
void check(vk::Result result, std::string_view action);

template <class T>
T take(vk::ResultValue<T> outcome, std::string_view action) {
  check(outcome.result, action);
  return std::move(outcome.value);
}

struct PhysicalDevice {
  vk::PhysicalDevice handle;
  DeviceInfo info;
  vk::PhysicalDeviceProperties properties;
  uint32_t queueFamily = 0;
  vk::QueueFamilyProperties queues;
  uint32_t firstQueue = 0;
  /// Whether its memory is made so that CUDA can import it.
  bool exportsMemory = false;
};

/// The loaded driver, under the validation layers if $NDOPT_VALIDATE is set.
class Instance {
public:
  explicit Instance(const VulkanDevice *existing = nullptr);

  /// In the order of `listDevices`.
  std::vector<PhysicalDevice> devices() const;
  /// With only the features and the queue that the application has given.
  PhysicalDevice adopt(const VulkanDevice &existing) const;
  /// Throws if the validation layers have ever reported anything.
  void requireValid();
  void report(const char *message);

  Api api;

private:
  std::mutex mutex;
  std::string firstMessage;
  Owned<vk::Instance> handle;
  Owned<vk::DebugUtilsMessengerEXT> messenger;
};

/// The feature structures of a device, for asking and for enabling alike.
class Features {
public:
  explicit Features(bool floatAtomics) {
    core.pNext = &vulkan11;
    vulkan11.pNext = &vulkan12;
    vulkan12.pNext = floatAtomics ? &atomics : nullptr;
  }
  /// Copies those of a chain of structures.
  explicit Features(const VkPhysicalDeviceFeatures2 *chain) {
    for (const auto *link =
             reinterpret_cast<const vk::BaseInStructure *>(chain);
         link; link = link->pNext) {
      auto copy = [&]<class T>(T &features) {
        if (link->sType == features.sType)
          features = *reinterpret_cast<const T *>(link);
      };
      copy(core);
      copy(vulkan11);
      copy(vulkan12);
      copy(atomics);
    }
  }
  Features(const Features &) = delete;
  Features &operator=(const Features &) = delete;

  std::array<std::pair<const char *, vk::Bool32 *>, 3> baseline() {
    return {{{"bufferDeviceAddress", &vulkan12.bufferDeviceAddress},
             {"shaderInt64", &core.features.shaderInt64},
             {"timelineSemaphore", &vulkan12.timelineSemaphore}}};
  }

  std::array<std::pair<Feature, vk::Bool32 *>, 8> optional() {
    using enum Feature;
    return {{{ShaderFloat16, &vulkan12.shaderFloat16},
             {ShaderFloat64, &core.features.shaderFloat64},
             {ShaderInt8, &vulkan12.shaderInt8},
             {ShaderInt16, &core.features.shaderInt16},
             {StorageBuffer8BitAccess, &vulkan12.storageBuffer8BitAccess},
             {StorageBuffer16BitAccess, &vulkan11.storageBuffer16BitAccess},
             {ShaderBufferInt64Atomics, &vulkan12.shaderBufferInt64Atomics},
             {ShaderBufferFloat32AtomicAdd,
              &atomics.shaderBufferFloat32AtomicAdd}}};
  }

  vk::PhysicalDeviceFeatures2 core;

private:
  vk::PhysicalDeviceVulkan11Features vulkan11;
  vk::PhysicalDeviceVulkan12Features vulkan12;
  vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT atomics;
};

/// The Vulkan objects behind a `Gpu`.
struct Driver {
  explicit Driver(const VulkanDevice *existing)
      : instance(existing), isBorrowed(existing != nullptr) {}
  ~Driver() {
    if (isBorrowed)
      static_cast<void>(device.release());
  }

  Instance instance;
  bool isBorrowed;
  PhysicalDevice physical;
  vk::PhysicalDeviceMemoryProperties memory;
  Api api;
  Owned<vk::Device> device;
  /// Every kernel takes push constants and nothing else.
  Owned<vk::PipelineLayout> layout;
};

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_VULKAN_H
