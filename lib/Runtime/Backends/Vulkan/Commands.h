#ifndef ND_LIB_RUNTIME_BACKENDS_VULKAN_BATCH_H
#define ND_LIB_RUNTIME_BACKENDS_VULKAN_BATCH_H

#include "Runtime/Core/Queue.h"
#include "Vulkan.h"

/// The Vulkan objects behind a `Queue`.
namespace ndopt::detail {

struct Timestamps {
  Owned<vk::QueryPool> handle;
  uint32_t used = 0;
};

struct Queue::Batch {
  /// Makes all earlier commands precede `stages`, and their writes visible.
  void barrier(const Api &api, vk::PipelineStageFlags stages = kStages,
               vk::AccessFlags uses = kReads | kWrites) const {
    vk::MemoryBarrier memory{.srcAccessMask = kWrites, .dstAccessMask = uses};
    commands.pipelineBarrier(kStages, stages, {}, memory, {}, {}, api);
  }

  using Stage = vk::PipelineStageFlagBits;
  using Use = vk::AccessFlagBits;
  static constexpr auto kStages = Stage::eComputeShader | Stage::eTransfer;
  static constexpr auto kWrites = Use::eShaderWrite | Use::eTransferWrite;
  static constexpr auto kReads = Use::eShaderRead | Use::eTransferRead;

  Owned<vk::CommandPool> pool;
  /// The first `used` are submitted one by one, and the last signals `ticket`.
  std::vector<vk::CommandBuffer> buffers;
  Ticket ticket = 0;
  size_t used = 0;
  /// The last of those, and the work in it.
  vk::CommandBuffer commands;
  int64_t work = 0;
  VkPipeline bound = VK_NULL_HANDLE;
  int count = 0;
  int64_t bytes = 0;
  /// Those that its commands write, which must outlive them.
  std::vector<std::shared_ptr<Timestamps>> timestamps;
};

struct Queue::Objects {
  vk::Queue queue;
  Owned<vk::Semaphore> timeline;
  std::shared_ptr<Timestamps> timestamps;
};

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_BACKENDS_VULKAN_BATCH_H
