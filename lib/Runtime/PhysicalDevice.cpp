// Asks Vulkan what a device can do.

#include "Features.h"

#include <algorithm>

namespace ndopt::detail {
namespace {

DeviceKind kindOf(vk::PhysicalDeviceType type) {
  switch (type) {
  case vk::PhysicalDeviceType::eDiscreteGpu:
    return DeviceKind::Discrete;
  case vk::PhysicalDeviceType::eIntegratedGpu:
    return DeviceKind::Integrated;
  case vk::PhysicalDeviceType::eCpu:
    return DeviceKind::Cpu;
  default:
    return DeviceKind::Other;
  }
}

void describeFloats(const vk::PhysicalDeviceVulkan12Properties &floats,
                    Target &target) {
  using enum Feature;
  using Independence = vk::ShaderFloatControlsIndependence;
  auto set = [&](Independence independence, std::array<Feature, 3> features,
                 std::array<vk::Bool32, 3> supported) {
    for (size_t width = 0; width < 3; ++width) {
      bool alone = independence == Independence::eAll ||
                   (independence == Independence::e32BitOnly && width == 1);
      target.set(features[width], alone && supported[width] != 0);
    }
  };
  set(Independence::eAll,
      {ShaderSignedZeroInfNanPreserveFloat16,
       ShaderSignedZeroInfNanPreserveFloat32,
       ShaderSignedZeroInfNanPreserveFloat64},
      {floats.shaderSignedZeroInfNanPreserveFloat16,
       floats.shaderSignedZeroInfNanPreserveFloat32,
       floats.shaderSignedZeroInfNanPreserveFloat64});
  set(floats.roundingModeIndependence,
      {ShaderRoundingModeRTEFloat16, ShaderRoundingModeRTEFloat32,
       ShaderRoundingModeRTEFloat64},
      {floats.shaderRoundingModeRTEFloat16, floats.shaderRoundingModeRTEFloat32,
       floats.shaderRoundingModeRTEFloat64});
  set(floats.denormBehaviorIndependence,
      {ShaderDenormPreserveFloat16, ShaderDenormPreserveFloat32,
       ShaderDenormPreserveFloat64},
      {floats.shaderDenormPreserveFloat16, floats.shaderDenormPreserveFloat32,
       floats.shaderDenormPreserveFloat64});
}

/// Fills in what only Vulkan 1.2 can tell.
void describeAbilities(PhysicalDevice &device, const Api &api) {
  DeviceInfo &info = device.info;
  auto extensions =
      take(device.handle.enumerateDeviceExtensionProperties(nullptr, api),
           "list a device's extensions");
  auto has = [&](std::string_view name) {
    return std::ranges::any_of(extensions, [&](const auto &extension) {
      return name == extension.extensionName.data();
    });
  };

  Features features(has(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME));
  device.handle.getFeatures2(&features.core, api);
  for (auto [name, present] : features.baseline())
    if (*present == 0)
      info.missing = name;
  for (auto [feature, present] : features.optional())
    info.target.set(feature, *present != 0);

  vk::PhysicalDeviceSubgroupSizeControlProperties sizes;
  bool tellsSizes = has(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
  vk::PhysicalDeviceVulkan12Properties vulkan12{.pNext = tellsSizes ? &sizes
                                                                    : nullptr};
  vk::PhysicalDeviceVulkan11Properties vulkan11{.pNext = &vulkan12};
  vk::PhysicalDeviceProperties2 all{.pNext = &vulkan11};
  device.handle.getProperties2(&all, api);
  info.driver = std::string(vulkan12.driverName.data()) + " " +
                vulkan12.driverInfo.data();
  info.uuid = vulkan11.deviceUUID;
  describeFloats(vulkan12, info.target);

  bool shuffles =
      (vulkan11.subgroupSupportedStages & vk::ShaderStageFlagBits::eCompute) &&
      (vulkan11.subgroupSupportedOperations &
       vk::SubgroupFeatureFlagBits::eShuffle);
  info.target.set(Feature::SubgroupShuffle, shuffles);
  if (shuffles && sizes.minSubgroupSize == sizes.maxSubgroupSize)
    info.subgroupSize = static_cast<int>(vulkan11.subgroupSize);

  constexpr uint32_t kAmd = 0x1002;
  constexpr uint32_t kNvidia = 0x10de;
  constexpr uint32_t kIntel = 0x8086;
  uint32_t vendor = device.properties.vendorID;
  device.exportsMemory =
      vendor == kNvidia && has(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME);
  info.target.set(
      Feature::FusedMultiplyAdd,
      info.kind != DeviceKind::Cpu &&
          (vendor == kAmd || vendor == kNvidia || vendor == kIntel));
}

} // namespace

PhysicalDevice describe(vk::PhysicalDevice handle, const Api &api) {
  PhysicalDevice device{.handle = handle,
                        .properties = handle.getProperties(api)};
  DeviceInfo &info = device.info;
  info.name = device.properties.deviceName.data();
  info.kind = kindOf(device.properties.deviceType);
  const vk::PhysicalDeviceLimits &limits = device.properties.limits;
  info.target.maxWorkgroupSize = std::min(limits.maxComputeWorkGroupInvocations,
                                          limits.maxComputeWorkGroupSize[0]);
  info.target.maxWorkgroupBytes = limits.maxComputeSharedMemorySize;
  info.target.maxPushConstantBytes =
      std::min(limits.maxPushConstantsSize, 256U);

  vk::PhysicalDeviceMemoryProperties memory = handle.getMemoryProperties(api);
  for (const vk::MemoryHeap &heap :
       std::span(memory.memoryHeaps.data(), memory.memoryHeapCount))
    if (heap.flags & vk::MemoryHeapFlagBits::eDeviceLocal)
      info.memoryBytes =
          std::max(info.memoryBytes, static_cast<int64_t>(heap.size));

  auto families = handle.getQueueFamilyProperties(api);
  auto family = std::ranges::find_if(families, [](const auto &candidate) {
    return static_cast<bool>(candidate.queueFlags &
                             vk::QueueFlagBits::eCompute);
  });
  if (device.properties.apiVersion < VK_API_VERSION_1_2) {
    info.missing = "Vulkan 1.2";
  } else if (family == families.end()) {
    info.missing = "a compute queue";
  } else {
    device.queueFamily = family - families.begin();
    device.queues = *family;
    describeAbilities(device, api);
  }
  return device;
}

PhysicalDevice describe(const VulkanDevice &existing, const Api &api) {
  PhysicalDevice device = describe(existing.physicalDevice, api);
  DeviceInfo &info = device.info;
  if (!info.missing.empty())
    fail(ErrorKind::Runtime, info.name, " lacks ", info.missing);
  Features features(existing.enabledFeatures);
  for (auto [name, enabled] : features.baseline())
    if (*enabled == 0)
      fail(ErrorKind::Value, "the application's device must enable ", name);
  for (auto [feature, enabled] : features.optional())
    info.target.set(feature, *enabled != 0);

  auto families = device.handle.getQueueFamilyProperties(api);
  uint32_t family = existing.queueFamily;
  if (family >= families.size() ||
      !(families[family].queueFlags & vk::QueueFlagBits::eCompute) ||
      existing.queueIndex >= families[family].queueCount)
    fail(ErrorKind::Value, info.name, " has no compute queue ",
         existing.queueIndex, " in family ", family);
  device.queueFamily = family;
  device.firstQueue = existing.queueIndex;
  device.queues = families[family];
  device.queues.queueCount = 1;
  device.exportsMemory = false;
  return device;
}

} // namespace ndopt::detail
