// Loads the driver and describes its devices.

#include "Process.h"
#include "Vulkan.h"

#include <algorithm>
#include <cstdio>

#include <dlfcn.h>

namespace ndopt {
namespace detail {
namespace {

constexpr const char *kValidationLayer = "VK_LAYER_KHRONOS_validation";
constexpr std::string_view kInstallDriver =
    "install your GPU's Vulkan driver, or Mesa's lavapipe to run on the CPU "
    "(Debian: apt install libvulkan1 mesa-vulkan-drivers)";

bool wantsValidation() {
  const char *value = std::getenv("NDOPT_VALIDATE");
  return value && *value != '\0' && std::string_view(value) != "0";
}

VKAPI_ATTR VkBool32 VKAPI_CALL onMessage(
    VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
    const VkDebugUtilsMessengerCallbackDataEXT *data, void *instance) {
  static_cast<Instance *>(instance)->report(data->pMessage);
  return VK_FALSE;
}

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

} // namespace

void check(vk::Result result, std::string_view action) {
  switch (result) {
  case vk::Result::eSuccess:
    return;
  case vk::Result::eErrorOutOfHostMemory:
  case vk::Result::eErrorOutOfDeviceMemory:
    fail(ErrorKind::Memory, "cannot ", action, ": out of memory");
  case vk::Result::eErrorDeviceLost:
    fail(ErrorKind::Runtime, "cannot ", action,
         ": the device was lost, and its arrays with it (a kernel may have run "
         "too long, or the driver was reset)");
  default:
    fail(ErrorKind::Runtime, "cannot ", action, ": the Vulkan driver reported ",
         vk::to_string(result));
  }
}

Instance::Instance(const VulkanDevice *existing) {
  requireUsableDriver();
  watchForks();
  if (existing) {
    if (!existing->getInstanceProcAddr || !existing->instance ||
        !existing->physicalDevice || !existing->device)
      fail(ErrorKind::Value,
           "the application's device needs getInstanceProcAddr, instance, "
           "physicalDevice and device");
    api.init(existing->getInstanceProcAddr);
    api.init(vk::Instance(existing->instance));
    return;
  }
  static void *loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!loader)
    fail(ErrorKind::Runtime, "no Vulkan driver: cannot load libvulkan.so.1; ",
         kInstallDriver);
  api.init(reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(loader, "vkGetInstanceProcAddr")));

  vk::ApplicationInfo application{.pEngineName = "ndopt",
                                  .apiVersion = VK_API_VERSION_1_2};
  vk::InstanceCreateInfo create{.pApplicationInfo = &application};
  auto synchronization =
      vk::ValidationFeatureEnableEXT::eSynchronizationValidation;
  // The layers' cache is one file that processes would overwrite together.
  auto caching = vk::ValidationFeatureDisableEXT::eShaderValidationCache;
  vk::ValidationFeaturesEXT validation{.enabledValidationFeatureCount = 1,
                                       .pEnabledValidationFeatures =
                                           &synchronization,
                                       .disabledValidationFeatureCount = 1,
                                       .pDisabledValidationFeatures = &caching};
  std::array extensions{VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                        VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
  bool validates = wantsValidation();
  if (validates) {
    create.pNext = &validation;
    create.enabledLayerCount = 1;
    create.ppEnabledLayerNames = &kValidationLayer;
    create.enabledExtensionCount = extensions.size();
    create.ppEnabledExtensionNames = extensions.data();
  }

  auto created = vk::createInstanceUnique(create, nullptr, api);
  if (created.result == vk::Result::eErrorIncompatibleDriver)
    fail(ErrorKind::Runtime, "no Vulkan driver was found; ", kInstallDriver);
  if (created.result == vk::Result::eErrorLayerNotPresent)
    fail(ErrorKind::Runtime, "NDOPT_VALIDATE is set, but ", kValidationLayer,
         " is not installed (Debian: apt install vulkan-validationlayers)");
  handle = take(std::move(created), "start Vulkan");
  api.init(*handle);
  if (!validates)
    return;

  using Severity = vk::DebugUtilsMessageSeverityFlagBitsEXT;
  vk::DebugUtilsMessengerCreateInfoEXT listen{
      .messageSeverity = Severity::eWarning | Severity::eError,
      .messageType = vk::DebugUtilsMessageTypeFlagBitsEXT::eValidation,
      .pUserData = this};
  static_cast<VkDebugUtilsMessengerCreateInfoEXT &>(listen).pfnUserCallback =
      onMessage;
  messenger =
      take(handle->createDebugUtilsMessengerEXTUnique(listen, nullptr, api),
           "listen to the validation layers");
}

std::vector<PhysicalDevice> Instance::devices() const {
  auto handles = handle->enumeratePhysicalDevices(api);
  // Drivers for absent hardware fail here, rather than list nothing.
  if (handles.result != vk::Result::eSuccess || handles.value.empty())
    fail(ErrorKind::Runtime, "no Vulkan driver found a device; ",
         kInstallDriver);
  std::vector<PhysicalDevice> devices;
  devices.reserve(handles.value.size());
  for (vk::PhysicalDevice device : handles.value) {
    devices.push_back(describe(device, api));
    devices.back().info.index = static_cast<int>(devices.size());
  }
  std::ranges::sort(devices, {}, [](const PhysicalDevice &device) {
    return std::tuple(!device.info.missing.empty(), device.info.kind,
                      device.info.index);
  });
  for (int index = 0; PhysicalDevice &device : devices)
    device.info.index = index++;
  return devices;
}

PhysicalDevice Instance::adopt(const VulkanDevice &existing) const {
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

void Instance::report(const char *message) {
  std::fprintf(stderr, "ndopt: Vulkan validation: %s\n", message);
  std::scoped_lock lock(mutex);
  if (firstMessage.empty())
    firstMessage = message;
}

void Instance::requireValid() {
  std::scoped_lock lock(mutex);
  if (!firstMessage.empty())
    fail(ErrorKind::Runtime, "Vulkan validation failed: ", firstMessage);
}

} // namespace detail

std::vector<DeviceInfo> listDevices() {
  detail::Instance instance;
  std::vector<DeviceInfo> infos;
  for (detail::PhysicalDevice &device : instance.devices())
    infos.push_back(std::move(device.info));
  return infos;
}

} // namespace ndopt
