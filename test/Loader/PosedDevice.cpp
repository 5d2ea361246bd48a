// What a posed device says of itself, and demands of whoever opens it.

#include "Poses.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#define NEXT(name) BELOW(PosedDevice, name)

namespace ndopt::test {
namespace {

constexpr std::array<std::string_view, 16> kPoses = {
    "compute-queue",   "cuda",
    "few-registers",   "generous",
    "loose-subgroups", "no-f64",
    "no-nans",         "no-rounding",
    "portability",     "scattered-lanes",
    "small-limits",    "split-fma",
    "tied-floats",     "tied-halves",
    "two-heaps",       "varying-subgroups"};
constexpr std::string_view kSubset = "VK_KHR_portability_subset";

std::atomic<bool> listsPortableDevices = false;

std::string posed() {
  const char *list = std::getenv("ND_POSE");
  return list ? list : "";
}

VkResult createInstance(const VkInstanceCreateInfo *info,
                        const VkAllocationCallbacks *host,
                        VkInstance *instance) {
  // A misspelt pose would make a test pass for nothing.
  std::string list = posed();
  if (!list.empty() &&
      std::ranges::count_if(kPoses, poses) != std::ranges::count(list, ',') + 1)
    return refuse("ND_POSE names an unknown pose");
  listsPortableDevices =
      (info->flags & VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR) != 0;
  return NEXT(vkCreateInstance)(info, host, instance);
}

VkResult listDevices(VkInstance instance, uint32_t *count,
                     VkPhysicalDevice *devices) {
  if (!poses("portability") || listsPortableDevices)
    return NEXT(vkEnumeratePhysicalDevices)(instance, count, devices);
  *count = 0;
  return VK_SUCCESS;
}

VkResult listExtensions(VkPhysicalDevice device, const char *layer,
                        uint32_t *count, VkExtensionProperties *extensions) {
  VkResult result = NEXT(vkEnumerateDeviceExtensionProperties)(
      device, layer, count, extensions);
  // It takes the place of one that nothing here needs.
  for (uint32_t i = 0; poses("portability") && extensions && i < *count; ++i)
    if (char *name = extensions[i].extensionName;
        name == std::string_view("VK_KHR_maintenance1"))
      std::strcpy(name, kSubset.begin());
  return result;
}

void getProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties *all) {
  NEXT(vkGetPhysicalDeviceProperties)(device, all);
  if (posed().empty())
    return;
  std::string name = std::string(all->deviceName) + " as " + posed();
  std::snprintf(all->deviceName, sizeof(all->deviceName), "%s", name.c_str());
  constexpr uint32_t kAmd = 0x1002;
  if (poses("split-fma"))
    all->vendorID = kAmd;
  if (poses("two-heaps"))
    all->deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  if (!poses("small-limits"))
    return;
  VkPhysicalDeviceLimits &limits = all->limits;
  limits.maxComputeSharedMemorySize = 16384;
  limits.maxComputeWorkGroupInvocations = 128;
  limits.maxMemoryAllocationCount = kMaxAllocations;
  limits.maxPushConstantsSize = 128;
  // Far below Vulkan's least, so that small arrays need all three axes.
  limits.maxComputeWorkGroupCount[0] = limits.maxComputeWorkGroupCount[1] = 24;
}

#define CHAINED(type, suffix)                                                  \
  findInChain<VkPhysicalDevice##type>(                                         \
      chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##suffix)

void getProperties2(VkPhysicalDevice device,
                    VkPhysicalDeviceProperties2 *chain) {
  NEXT(vkGetPhysicalDeviceProperties2)(device, chain);
  if (auto *basics = CHAINED(Vulkan11Properties, VULKAN_1_1_PROPERTIES)) {
    if (poses("small-limits"))
      basics->maxMemoryAllocationSize = kMaxAllocationSize;
    if (auto *sizes = CHAINED(SubgroupSizeControlProperties,
                              SUBGROUP_SIZE_CONTROL_PROPERTIES);
        sizes && (poses("varying-subgroups") || poses("loose-subgroups"))) {
      sizes->maxSubgroupSize = basics->subgroupSize;
      sizes->minSubgroupSize = basics->subgroupSize /= 2;
      sizes->maxComputeWorkgroupSubgroups = 64;
      sizes->requiredSubgroupSizeStages = VK_SHADER_STAGE_COMPUTE_BIT;
    }
  }
  if (auto *buffers = CHAINED(Maintenance4Properties, MAINTENANCE_4_PROPERTIES);
      buffers && poses("small-limits"))
    buffers->maxBufferSize = kMaxBufferSize;
  if (auto *driver = CHAINED(Vulkan12Properties, VULKAN_1_2_PROPERTIES)) {
    if (poses("cuda"))
      driver->driverID = VK_DRIVER_ID_NVIDIA_PROPRIETARY;
    if (poses("few-registers"))
      driver->driverID = VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA;
    if (poses("tied-floats") || poses("tied-halves"))
      driver->denormBehaviorIndependence = driver->roundingModeIndependence =
          poses("tied-floats")
              ? VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE
              : VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY;
    if (poses("tied-floats"))
      driver->shaderDenormPreserveFloat16 =
          driver->shaderDenormPreserveFloat32 =
              driver->shaderDenormPreserveFloat64 = VK_TRUE;
    if (poses("no-f64"))
      driver->shaderDenormPreserveFloat64 =
          driver->shaderRoundingModeRTEFloat64 =
              driver->shaderSignedZeroInfNanPreserveFloat64 = VK_FALSE;
    if (poses("no-nans"))
      driver->shaderSignedZeroInfNanPreserveFloat16 =
          driver->shaderSignedZeroInfNanPreserveFloat32 =
              driver->shaderSignedZeroInfNanPreserveFloat64 = VK_FALSE;
    if (poses("no-rounding"))
      driver->shaderRoundingModeRTEFloat16 =
          driver->shaderRoundingModeRTEFloat32 =
              driver->shaderRoundingModeRTEFloat64 = VK_FALSE;
  }
  if (auto *basics = CHAINED(Vulkan11Properties, VULKAN_1_1_PROPERTIES);
      basics && poses("cuda"))
    std::ranges::fill(basics->deviceUUID, kCudaUuidByte);
}

void getFeatures(VkPhysicalDevice device, VkPhysicalDeviceFeatures2 *chain) {
  NEXT(vkGetPhysicalDeviceFeatures2)(device, chain);
  if (poses("no-f64"))
    chain->features.shaderFloat64 = VK_FALSE;
  if (auto *control =
          CHAINED(SubgroupSizeControlFeatures, SUBGROUP_SIZE_CONTROL_FEATURES);
      control && poses("loose-subgroups"))
    control->subgroupSizeControl = control->computeFullSubgroups = VK_FALSE;
}

/// Under `compute-queue`, family 1 is family 0 without its graphics.
void getFamilies(VkPhysicalDevice device, uint32_t *count,
                 VkQueueFamilyProperties *families) {
  NEXT(vkGetPhysicalDeviceQueueFamilyProperties)(device, count, families);
  if (!poses("compute-queue"))
    return;
  *count = 2;
  if (families) {
    families[1] = families[0];
    families[1].queueFlags &= ~VK_QUEUE_GRAPHICS_BIT;
  }
}

uint32_t realFamily(uint32_t family) {
  return poses("compute-queue") ? 0 : family;
}

VkResult createDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                      const VkAllocationCallbacks *host, VkDevice *device) {
  const void *chain = info->pNext;
  if (auto *core = CHAINED(Features2, FEATURES_2);
      core && core->features.shaderFloat64 && poses("no-f64"))
    return refuse("shaderFloat64 is enabled");
  auto *control =
      CHAINED(SubgroupSizeControlFeatures, SUBGROUP_SIZE_CONTROL_FEATURES);
  if (poses("varying-subgroups") && !(control && control->subgroupSizeControl &&
                                      control->computeFullSubgroups))
    return refuse("the controls of subgroups are not enabled");

  std::vector<const char *> extensions(info->ppEnabledExtensionNames,
                                       info->ppEnabledExtensionNames +
                                           info->enabledExtensionCount);
  if (poses("portability") && std::erase(extensions, kSubset) == 0)
    return refuse("VK_KHR_portability_subset is not enabled");
  VkDeviceQueueCreateInfo queues = *info->pQueueCreateInfos;
  if (poses("compute-queue") && queues.queueFamilyIndex != 1)
    return refuse("the desktop's queue is taken");
  queues.queueFamilyIndex = realFamily(queues.queueFamilyIndex);

  VkDeviceCreateInfo real = *info;
  real.pQueueCreateInfos = &queues;
  real.enabledExtensionCount = extensions.size();
  real.ppEnabledExtensionNames = extensions.data();
  return NEXT(vkCreateDevice)(physical, &real, host, device);
}

void getQueue(VkDevice device, uint32_t family, uint32_t index,
              VkQueue *queue) {
  NEXT(vkGetDeviceQueue)(device, realFamily(family), index, queue);
}

VkResult createPool(VkDevice device, const VkCommandPoolCreateInfo *info,
                    const VkAllocationCallbacks *host, VkCommandPool *pool) {
  VkCommandPoolCreateInfo real = *info;
  real.queueFamilyIndex = realFamily(info->queueFamilyIndex);
  return NEXT(vkCreateCommandPool)(device, &real, host, pool);
}

} // namespace

bool poses(std::string_view pose) {
  return ("," + posed() + ",").find("," + std::string(pose) + ",") !=
         std::string::npos;
}

VkResult refuse(const char *misuse) {
  std::fprintf(stderr, "the posed device refuses: %s\n", misuse);
  return VK_ERROR_UNKNOWN;
}

Hooks posedDeviceHooks() {
  return {HOOK(vkCreateCommandPool, createPool),
          HOOK(vkCreateDevice, createDevice),
          HOOK(vkCreateInstance, createInstance),
          HOOK(vkEnumerateDeviceExtensionProperties, listExtensions),
          HOOK(vkEnumeratePhysicalDevices, listDevices),
          HOOK(vkGetDeviceQueue, getQueue),
          HOOK(vkGetPhysicalDeviceFeatures2, getFeatures),
          HOOK(vkGetPhysicalDeviceProperties, getProperties),
          HOOK(vkGetPhysicalDeviceProperties2, getProperties2),
          HOOK(vkGetPhysicalDeviceQueueFamilyProperties, getFamilies)};
}

} // namespace ndopt::test
