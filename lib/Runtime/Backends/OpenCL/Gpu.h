#ifndef ND_LIB_RUNTIME_BACKENDS_OPENCL_GPU_H
#define ND_LIB_RUNTIME_BACKENDS_OPENCL_GPU_H

#include "Memory.h"

namespace ndopt::detail::opencl {

struct OpenCLPipeline final : Pipeline {
  Owned<KernelHandle> kernel;
  size_t workgroupSize = 0;
  /// For `Memory::expose`, under the queue's lock.
  mutable uint64_t exposed = 0;
};

struct OpenCLImage final : Image {
  /// Refuses one that is not of `context`, or is of another kind or format.
  OpenCLImage(Mem handle, Context context);

  Mem handle;
  /// Its width, height and layers.
  std::array<size_t, 3> region{};
};

class OpenCLGpu final : public Gpu {
public:
  /// Creates the context and the queue, or shares those that it is given.
  OpenCLGpu(PhysicalDevice device, Context sharedContext,
            CommandQueue sharedQueue);

  const DeviceInfo &info() const override { return physical.info; }
  /// OpenCL does not tell. Intel's GPUs have 128, and a CPU far fewer.
  int64_t threadRegisters() const override {
    return physical.info.kind == DeviceKind::Cpu ? 64 : 128;
  }
  bool hasClock() const override {
    return (queueProperties & kQueueProfiling) != 0;
  }

  std::unique_ptr<Block> allocate(int64_t bytes, bool hostVisible) override {
    return memory.allocate(bytes, hostVisible);
  }
  std::optional<std::string> findExceededLimit(int64_t bytes) const override;

  std::unique_ptr<Pipeline>
  createPipeline(std::span<const uint32_t> spirv,
                 std::span<const uint32_t> specializations,
                 bool inParts) override;

  uint32_t queueCount() const override { return 1; }
  std::unique_ptr<DriverQueue> openQueue(uint32_t index) override;

  const PhysicalDevice physical;
  const Owned<Context> context;
  const Owned<CommandQueue> queue;
  const uint64_t queueProperties;
  Memory memory{physical, context.get()};
};

} // namespace ndopt::detail::opencl

#endif // ND_LIB_RUNTIME_BACKENDS_OPENCL_GPU_H
