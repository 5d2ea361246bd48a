// Opens a device, and puts the driver's failures into words.

#include "Features.h"

namespace ndopt::detail::vulkan {

static bool isOutOfMemory(vk::Result result) {
  return result == vk::Result::eErrorOutOfHostMemory ||
         result == vk::Result::eErrorOutOfDeviceMemory ||
         result == vk::Result::eErrorMemoryMapFailed;
}

static std::string explain(vk::Result result) {
  if (isOutOfMemory(result))
    return "out of memory";
  if (result == vk::Result::eErrorDeviceLost)
    return "a kernel may have run too long, or the driver was reset";
  return "the Vulkan driver reported " + vk::to_string(result);
}

std::string describeFailure(vk::Result result, std::string_view action) {
  return "cannot " + std::string(action) + ": " + explain(result);
}

void check(vk::Result result, std::string_view action) {
  if (result != vk::Result::eSuccess)
    fail(isOutOfMemory(result) ? ErrorKind::Memory : ErrorKind::Runtime,
         describeFailure(result, action));
}

Driver::Driver(std::shared_ptr<Instance> loaded, PhysicalDevice chosen,
               vk::Device existing)
    : instance(std::move(loaded)), physical(std::move(chosen)),
      api(instance->api) {
  if (!existing)
    ownDevice = createDevice();
  device = existing ? existing : *ownDevice;
  api.init(device);

  vk::PushConstantRange range{vk::ShaderStageFlagBits::eCompute, 0,
                              physical.info.target.maxPushConstantBytes};
  layout =
      take(device.createPipelineLayoutUnique(
               {.pushConstantRangeCount = 1, .pPushConstantRanges = &range},
               nullptr, api),
           "create a pipeline layout");
}

Owned<vk::Device> Driver::createDevice() const {
  const Target &target = physical.info.target;
  const std::vector<const char *> &extensions = physical.extensions;
  Features features(extensions);
  for (auto [name, enabled] : features.baseline())
    *enabled = VK_TRUE;
  for (auto [feature, enabled] : features.optional())
    *enabled = target.has(feature) ? VK_TRUE : VK_FALSE;
  for (vk::Bool32 *enabled : features.ofMatrices())
    *enabled = target.matrixUnits != Target().matrixUnits ? VK_TRUE : VK_FALSE;
  for (vk::Bool32 *enabled : features.ofBFloat16Matrices())
    *enabled = target.matrixUnit(ElementType::BFloat16) ? VK_TRUE : VK_FALSE;
  features.subgroups.subgroupSizeControl = physical.setsSubgroupSize;
  features.subgroups.computeFullSubgroups = physical.fillsSubgroups;
  std::array priorities{1.0F, 1.0F};
  vk::DeviceQueueCreateInfo queues{.queueFamilyIndex = physical.queueFamily,
                                   .queueCount = queueCount(),
                                   .pQueuePriorities = priorities.data()};
  vk::DeviceCreateInfo create{.pNext = &features.core,
                              .queueCreateInfoCount = 1,
                              .pQueueCreateInfos = &queues,
                              .enabledExtensionCount =
                                  static_cast<uint32_t>(extensions.size()),
                              .ppEnabledExtensionNames = extensions.data()};
  return take(physical.handle.createDeviceUnique(create, nullptr, api),
              "open " + physical.info.name);
}

} // namespace ndopt::detail::vulkan
