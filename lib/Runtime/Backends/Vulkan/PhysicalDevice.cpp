// Asks Vulkan what a device can do.

#include "Features.h"

#include <algorithm>

namespace ndopt::detail::vulkan {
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
    auto isAlone = [&](size_t width) {
      return independence == Independence::eAll ||
             (independence == Independence::e32BitOnly && width == 1);
    };
    // Widths that are not independent need only agree, and kernels ask the
    // same of every width that they use.
    std::array exists{target.has(ShaderFloat16), true,
                      target.has(ShaderFloat64)};
    bool agree = true;
    for (size_t width = 0; width < 3; ++width)
      agree &= isAlone(width) || !exists[width] || supported[width] != 0;
    for (size_t width = 0; width < 3; ++width)
      target.set(features[width],
                 supported[width] != 0 && (isAlone(width) || agree));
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
  // `desktop` keeps the subnormals of f16 and f64 and asks nothing for f32.
  if (floats.denormBehaviorIndependence == Independence::eNone)
    return;
  set(floats.denormBehaviorIndependence,
      {ShaderDenormPreserveFloat16, ShaderDenormPreserveFloat32,
       ShaderDenormPreserveFloat64},
      {floats.shaderDenormPreserveFloat16, floats.shaderDenormPreserveFloat32,
       floats.shaderDenormPreserveFloat64});
}

/// Decides the size of the subgroups of kernels that shuffle, or 1 if it cannot
/// be known. `enabled` are the controls that may be used.
void describeSubgroups(
    PhysicalDevice &device, const vk::PhysicalDeviceVulkan11Properties &basics,
    const vk::PhysicalDeviceSubgroupSizeControlProperties &sizes,
    const vk::PhysicalDeviceSubgroupSizeControlFeatures &enabled) {
  constexpr auto kCompute = vk::ShaderStageFlagBits::eCompute;
  bool shuffles = (basics.subgroupSupportedStages & kCompute) &&
                  (basics.subgroupSupportedOperations &
                   vk::SubgroupFeatureFlagBits::eShuffle);
  device.info.target.set(Feature::SubgroupShuffle, shuffles);
  bool varies = sizes.minSubgroupSize != sizes.maxSubgroupSize;
  device.fillsSubgroups = enabled.computeFullSubgroups != 0;
  if (!shuffles || (varies && !device.fillsSubgroups))
    return;

  uint32_t size = basics.subgroupSize;
  if (varies && enabled.subgroupSizeControl != 0 &&
      (sizes.requiredSubgroupSizeStages & kCompute)) {
    device.setsSubgroupSize = true;
    device.maxSubgroups = sizes.maxComputeWorkgroupSubgroups;
    // Narrow subgroups leave each thread more registers, but one should still
    // have a lane for every subgroup of the largest workgroup.
    constexpr uint32_t kThreads = 256;
    size = sizes.minSubgroupSize;
    while (size < sizes.maxSubgroupSize &&
           size * std::min(size, device.maxSubgroups) < kThreads)
      size *= 2;
  }
  device.info.subgroupSize = static_cast<int>(size);
}

/// Vulkan does not tell, so this goes by what scripts/drivers shows. No result
/// of an elementwise op depends on it, and a wrong guess costs only speed.
uint32_t guessThreadRegisters(vk::DriverId driver, uint32_t subgroupSize,
                              uint32_t narrowestSubgroup) {
  // Newer than the oldest headers that this builds with.
  constexpr auto kHoneykrisp = static_cast<vk::DriverId>(26);
  // A subgroup has 128 registers, each as wide as the narrowest subgroup.
  if (driver == vk::DriverId::eIntelOpenSourceMESA ||
      driver == vk::DriverId::eIntelProprietaryWindows)
    return subgroupSize > narrowestSubgroup ? 64 : 128;
  return driver == kHoneykrisp || driver == vk::DriverId::eMoltenvk ? 128 : 256;
}

/// Fills in what only Vulkan 1.2 can tell. An application's device has only the
/// features in `enabled`.
void describeAbilities(PhysicalDevice &device, const Instance &instance,
                       Features *enabled) {
  const Api &api = instance.api;
  DeviceInfo &info = device.info;
  auto extensions =
      take(device.handle.enumerateDeviceExtensionProperties(nullptr, api),
           "list a device's extensions");
  auto has = [&](std::string_view name) {
    return std::ranges::any_of(extensions, [&](const auto &extension) {
      return name == extension.extensionName.data();
    });
  };
  auto use = [&](const char *name) {
    if (has(name))
      device.extensions.push_back(name);
    return has(name);
  };
  use(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME);
  // It must be enabled if it is there; all that it withholds is for graphics.
  use("VK_KHR_portability_subset");
  bool tellsSizes = use(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
  if (instance.newestKnownPatch >= kMatrixPatch && use(kMatrixExtension) &&
      instance.newestKnownPatch >= kBFloat16Patch)
    use(kBFloat16Extension);

  Features supported(device.extensions);
  device.handle.getFeatures2(&supported.core, api);
  for (auto [name, present] : supported.baseline())
    if (*present == 0)
      info.missing = name;
  Features &features = enabled ? *enabled : supported;
  for (auto [feature, present] : features.optional())
    info.target.set(feature, *present != 0);

  vk::PhysicalDeviceVulkan12Properties vulkan12;
  vk::PhysicalDeviceVulkan11Properties vulkan11{.pNext = &vulkan12};
  vk::PhysicalDeviceProperties2 all{.pNext = &vulkan11};
  vk::PhysicalDeviceSubgroupSizeControlProperties sizes;
  vk::PhysicalDeviceMaintenance4Properties buffers{.maxBufferSize = UINT64_MAX};
  bool isVulkan13 = device.properties.apiVersion >= VK_API_VERSION_1_3;
  if (tellsSizes || isVulkan13)
    sizes.pNext = std::exchange(vulkan12.pNext, &sizes);
  if (has(VK_KHR_MAINTENANCE_4_EXTENSION_NAME) || isVulkan13)
    buffers.pNext = std::exchange(vulkan12.pNext, &buffers);
  device.handle.getProperties2(&all, api);
  info.driver = std::string(vulkan12.driverName.data()) + " " +
                vulkan12.driverInfo.data();
  info.uuid = vulkan11.deviceUUID;
  describeFloats(vulkan12, info.target);
  describeSubgroups(device, vulkan11, sizes, features.subgroups);
  describeMatrices(device, instance, features);
  device.threadRegisters = guessThreadRegisters(
      vulkan12.driverID, info.subgroupSize, sizes.minSubgroupSize);
  device.maxBufferSize = buffers.maxBufferSize;
  device.maxAllocationSize = vulkan11.maxMemoryAllocationSize;

  device.hasCuda =
      !enabled && vulkan12.driverID == vk::DriverId::eNvidiaProprietary;
  device.exportsMemory =
      device.hasCuda && use(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME);
}

/// Work on a family without graphics does not hold up the desktop's.
std::optional<uint32_t>
chooseFamily(std::span<const vk::QueueFamilyProperties> families) {
  std::optional<uint32_t> first;
  for (uint32_t index = 0; index < families.size(); ++index) {
    const vk::QueueFamilyProperties &family = families[index];
    if (!(family.queueFlags & vk::QueueFlagBits::eCompute))
      continue;
    if (!(family.queueFlags & vk::QueueFlagBits::eGraphics) &&
        family.timestampValidBits != 0)
      return index;
    first = first.value_or(index);
  }
  return first;
}

PhysicalDevice describe(vk::PhysicalDevice handle, const Instance &instance,
                        Features *enabled) {
  const Api &api = instance.api;
  PhysicalDevice device{.handle = handle,
                        .properties = handle.getProperties(api),
                        .memory = handle.getMemoryProperties(api)};
  DeviceInfo &info = device.info;
  info.name = device.properties.deviceName.data();
  info.kind = kindOf(device.properties.deviceType);
  const vk::PhysicalDeviceLimits &limits = device.properties.limits;
  info.target.maxWorkgroupSize = std::min(limits.maxComputeWorkGroupInvocations,
                                          limits.maxComputeWorkGroupSize[0]);
  info.target.maxWorkgroupBytes = limits.maxComputeSharedMemorySize;
  info.target.maxPushConstantBytes =
      std::min(limits.maxPushConstantsSize, 256U);

  for (const vk::MemoryHeap &heap : std::span(device.memory.memoryHeaps.data(),
                                              device.memory.memoryHeapCount)) {
    auto bytes = static_cast<int64_t>(heap.size);
    if (device.sharesMemory())
      info.memoryBytes += bytes;
    else if (heap.flags & vk::MemoryHeapFlagBits::eDeviceLocal)
      info.memoryBytes = std::max(info.memoryBytes, bytes);
  }

  auto families = handle.getQueueFamilyProperties(api);
  std::optional<uint32_t> family = chooseFamily(families);
  if (device.properties.apiVersion < VK_API_VERSION_1_2) {
    info.missing = "Vulkan 1.2";
  } else if (!family) {
    info.missing = "a compute queue";
  } else {
    device.queueFamily = *family;
    device.queues = families[*family];
    describeAbilities(device, instance, enabled);
  }
  return device;
}

} // namespace

std::string PhysicalDevice::identity() const {
  std::string key = info.name + "\n" + info.driver + "\n";
  appendBytes<uint32_t>(
      key, std::array{properties.vendorID, properties.deviceID,
                      properties.driverVersion,
                      static_cast<uint32_t>(info.subgroupSize),
                      uint32_t{fillsSubgroups}, uint32_t{setsSubgroupSize}});
  appendBytes<uint8_t>(key, properties.pipelineCacheUUID);
  return key;
}

PhysicalDevice describe(vk::PhysicalDevice handle, const Instance &instance) {
  return describe(handle, instance, nullptr);
}

PhysicalDevice describe(const VulkanDevice &existing,
                        const Instance &instance) {
  Features features(existing.enabledFeatures);
  PhysicalDevice device =
      describe(existing.physicalDevice, instance, &features);
  DeviceInfo &info = device.info;
  if (!info.missing.empty())
    fail(ErrorKind::Runtime, info.name, " lacks ", info.missing);
  for (auto [name, enabled] : features.baseline())
    if (*enabled == 0)
      fail(ErrorKind::Value, "the application's device must enable ", name);

  auto families = device.handle.getQueueFamilyProperties(instance.api);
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
  return device;
}

} // namespace ndopt::detail::vulkan
