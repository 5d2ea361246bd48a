// Loads the driver and lists its devices.

#include "Matrices.h"
#include "Runtime/Core/Process.h"
#include "Vulkan.h"

#include <algorithm>
#include <cstdio>

#include <dlfcn.h>

namespace ndopt::detail::vulkan {
namespace {

constexpr const char *kValidationLayer = "VK_LAYER_KHRONOS_validation";
constexpr std::string_view kInstallDriver =
    "install your GPU's Vulkan driver, or Mesa's lavapipe to run on the CPU "
    "(Debian: apt install libvulkan1 mesa-vulkan-drivers)";

bool wantsValidation() {
  const char *value = std::getenv("NDOPT_VALIDATE");
  return value && *value != '\0' && std::string_view(value) != "0";
}

bool offers(const Api &api, std::string_view extension) {
  auto [result, all] = vk::enumerateInstanceExtensionProperties(nullptr, api);
  return result == vk::Result::eSuccess &&
         std::ranges::any_of(all, [&](const auto &offered) {
           return extension == offered.extensionName.data();
         });
}

VKAPI_ATTR VkBool32 VKAPI_CALL onMessage(
    VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
    const VkDebugUtilsMessengerCallbackDataEXT *data, void *instance) {
  static_cast<Instance *>(instance)->report(data->pMessage);
  return VK_FALSE;
}

} // namespace

Instance::Instance(const VulkanDevice *existing) {
  requireUsableDriver();
  watchForks("Vulkan");
  if (existing) {
    if (!existing->getInstanceProcAddr || !existing->instance ||
        !existing->physicalDevice || !existing->device)
      fail(ErrorKind::Value,
           "the application's device needs getInstanceProcAddr, instance, "
           "physicalDevice and device");
    api.init(existing->getInstanceProcAddr);
    api.init(vk::Instance(existing->instance));
    listMatrices =
        vk::Instance(existing->instance).getProcAddr(kListMatrices, api);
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
  std::vector<const char *> extensions;
  bool validates = wantsValidation();
  if (validates) {
    create.pNext = &validation;
    create.enabledLayerCount = 1;
    create.ppEnabledLayerNames = &kValidationLayer;
    extensions = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                  VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
  }
  // Drivers on top of another API, such as MoltenVK, are hidden otherwise.
  if (offers(api, VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME)) {
    extensions.push_back(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
    create.flags = vk::InstanceCreateFlagBits::eEnumeratePortabilityKHR;
  }
  create.enabledExtensionCount = extensions.size();
  create.ppEnabledExtensionNames = extensions.data();

  auto created = vk::createInstanceUnique(create, nullptr, api);
  keepChildrenFromDriverHandlers();
  if (created.result == vk::Result::eErrorIncompatibleDriver)
    fail(ErrorKind::Runtime, "no Vulkan driver was found; ", kInstallDriver);
  if (created.result == vk::Result::eErrorLayerNotPresent)
    fail(ErrorKind::Runtime, "NDOPT_VALIDATE is set, but ", kValidationLayer,
         " is not installed (Debian: apt install vulkan-validationlayers)");
  handle = take(std::move(created), "start Vulkan");
  api.init(*handle);
  listMatrices = handle->getProcAddr(kListMatrices, api);
  if (!validates)
    return;

  for (const vk::LayerProperties &layer :
       take(vk::enumerateInstanceLayerProperties(api), "list the layers"))
    if (std::string_view(layer.layerName.data()) == kValidationLayer)
      newestKnownPatch = VK_API_VERSION_PATCH(layer.specVersion);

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
  if (handles.result != vk::Result::eErrorInitializationFailed)
    check(handles.result, "list the devices");
  if (handles.result != vk::Result::eSuccess || handles.value.empty())
    fail(ErrorKind::Runtime, "no Vulkan driver found a device; ",
         kInstallDriver);
  std::vector<PhysicalDevice> devices;
  devices.reserve(handles.value.size());
  for (vk::PhysicalDevice device : handles.value) {
    devices.push_back(describe(device, *this));
    devices.back().info.index = static_cast<int>(devices.size());
  }
  std::ranges::sort(devices, {}, [](const PhysicalDevice &device) {
    return std::tuple(!device.info.missing.empty(), device.info.kind,
                      device.info.index);
  });
  return devices;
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

} // namespace ndopt::detail::vulkan
