// The ways into this back end: its devices, and an application's own objects.

#include "EntryPoints.h"

#include "Gpu.h"
#include "Probe.h"
#include "Runtime/Core/State.h"

namespace ndopt {
namespace detail::vulkan {
namespace {

class VulkanAdapter final : public Adapter {
public:
  VulkanAdapter(std::shared_ptr<Instance> instance, PhysicalDevice physical)
      : instance(std::move(instance)), physical(std::move(physical)) {}

  DeviceInfo &info() override { return physical.info; }
  bool completeInfo() override { return recallProbes(physical); }
  std::unique_ptr<Gpu> open() override {
    return std::make_unique<VulkanGpu>(instance, physical, vk::Device());
  }

private:
  std::shared_ptr<Instance> instance;
  PhysicalDevice physical;
};

} // namespace

Adapters findDevices() {
  auto instance = std::make_shared<Instance>();
  Adapters adapters;
  for (PhysicalDevice &device : instance->devices())
    adapters.push_back(
        std::make_unique<VulkanAdapter>(instance, std::move(device)));
  return adapters;
}

std::unique_ptr<Gpu> adoptDevice(const DeviceOptions &options) {
  if (!options.existing)
    return nullptr;
  auto instance = std::make_shared<Instance>(options.existing);
  return std::make_unique<VulkanGpu>(instance,
                                     describe(*options.existing, *instance),
                                     vk::Device(options.existing->device));
}

VulkanGpu &gpuOf(const Device &device) {
  requireUsableDriver();
  auto *gpu = dynamic_cast<VulkanGpu *>(device.state().gpu.get());
  if (!gpu)
    fail(ErrorKind::Value, device.info().name, " is not a Vulkan device");
  return *gpu;
}

} // namespace detail::vulkan

Array wrapBuffer(const Device &device, VkBuffer buffer, int64_t bytes) {
  return detail::wrapBlock(device,
                           detail::vulkan::gpuOf(device).borrow(buffer, bytes));
}

} // namespace ndopt
