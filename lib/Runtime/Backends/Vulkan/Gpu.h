#ifndef ND_LIB_RUNTIME_BACKENDS_VULKAN_GPU_H
#define ND_LIB_RUNTIME_BACKENDS_VULKAN_GPU_H

#include "Heaps.h"
#include "Runtime/Core/Backend.h"
#include "Runtime/Interop/KeepAwake.h"

#include "nd/Format/DiskCache.h"

namespace ndopt::detail::vulkan {

/// A block has one buffer over all of it.
struct VulkanBlock : Block {
  vk::Buffer buffer;
};

struct VulkanPipeline final : Pipeline {
  Owned<vk::Pipeline> handle;
};

class VulkanGpu final : public Gpu {
public:
  /// Creates the device, unless it is given the application's.
  VulkanGpu(std::shared_ptr<Instance> instance, PhysicalDevice physical,
            vk::Device existing);

  const DeviceInfo &info() const override { return driver.physical.info; }
  int64_t threadRegisters() const override {
    return driver.physical.threadRegisters;
  }
  bool hasClock() const override {
    return driver.physical.queues.timestampValidBits != 0;
  }

  std::unique_ptr<Block> allocate(int64_t bytes, bool hostVisible) override;
  std::optional<std::string> findExceededLimit(int64_t bytes) const override {
    return heaps.findExceededLimit(bytes);
  }
  bool exportsMemory() const override { return driver.physical.exportsMemory; }
  /// An application's buffer, which is not ours to free.
  std::unique_ptr<Block> borrow(VkBuffer buffer, int64_t bytes) const;

  std::unique_ptr<Pipeline>
  createPipeline(std::span<const uint32_t> spirv,
                 std::span<const uint32_t> specializations,
                 bool inParts) override;

  uint32_t queueCount() const override { return driver.queueCount(); }
  std::unique_ptr<DriverQueue> openQueue(uint32_t index) override;

  void requireValid() const override { driver.instance->requireValid(); }
  /// `check`, for a submission or a wait.
  void checkOrLose(vk::Result result, const char *action) {
    if (result != vk::Result::eSuccess)
      lose(describeFailure(result, action));
  }

  Driver driver;

private:
  Heaps heaps{driver.physical};
  std::optional<KeepAwake> keepAwake;
  DiskCache pipelineCache = DiskCache::standard("pipelines");
};

/// Refuses a device of another API.
VulkanGpu &gpuOf(const Device &device);

} // namespace ndopt::detail::vulkan

#endif // ND_LIB_RUNTIME_BACKENDS_VULKAN_GPU_H
