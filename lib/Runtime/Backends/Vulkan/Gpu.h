#ifndef ND_LIB_RUNTIME_BACKENDS_VULKAN_GPU_H
#define ND_LIB_RUNTIME_BACKENDS_VULKAN_GPU_H

#include "nd/Format/DiskCache.h"
#include "nd/Runtime/Device.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

namespace ndopt::detail {

struct CudaMapping;
class Driver;
class Heaps;
class KeepAwake;

/// One allocation from the driver, with a buffer over all of it.
struct Block {
  VkDeviceMemory memory = VK_NULL_HANDLE;
  VkBuffer buffer = VK_NULL_HANDLE;
  int64_t address = 0;
  int64_t bytes = 0;
  /// Null unless it is mapped, and quick to read.
  std::byte *host = nullptr;
  /// Null unless it is mapped.
  std::byte *hostToWrite = nullptr;
  uint32_t memoryType = 0;
  /// The allocation's size if it can be exported, else 0.
  uint64_t exportableBytes = 0;
  mutable std::shared_ptr<CudaMapping> cuda;
};

/// An open Vulkan device, and what is made from it. Safe on any thread.
class Gpu {
public:
  explicit Gpu(const DeviceOptions &options);
  ~Gpu();

  const DeviceInfo &info() const;
  /// 1 or 2.
  uint32_t queueCount() const;
  /// As `Opcode::ThreadRegisters` says.
  int64_t threadRegisters() const;
  Driver &driver() const { return *objects; }
  void requireValid() const;

  /// Gives nothing if memory has run out.
  std::optional<Block> allocate(int64_t bytes, bool hostVisible) const;
  /// Names the stated limit, if any, that such an allocation would pass.
  std::optional<std::string> findExceededLimit(int64_t bytes) const;
  void free(const Block &block) const;
  /// An application's buffer, which is not ours to free.
  Block borrow(VkBuffer buffer, int64_t bytes) const;

  bool exportsMemory() const;
  /// A new file descriptor for the whole of an exportable block.
  int exportMemory(const Block &block) const;

  /// Only one that is `inParts` can run some of a grid's workgroups.
  VkPipeline createPipeline(std::span<const uint32_t> spirv,
                            std::span<const uint32_t> specializations,
                            bool inParts = false) const;
  void destroy(VkPipeline pipeline) const;

private:
  std::unique_ptr<Driver> objects;
  std::unique_ptr<Heaps> heaps;
  std::unique_ptr<KeepAwake> keepAwake;
  DiskCache pipelineCache = DiskCache::standard("pipelines");
};

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_BACKENDS_VULKAN_GPU_H
