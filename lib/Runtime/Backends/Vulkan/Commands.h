#ifndef ND_LIB_RUNTIME_BACKENDS_VULKAN_COMMANDS_H
#define ND_LIB_RUNTIME_BACKENDS_VULKAN_COMMANDS_H

#include "Gpu.h"

namespace ndopt::detail::vulkan {

struct Timestamps {
  Owned<vk::QueryPool> handle;
  uint32_t used = 0;
};

/// Tickets are the values of a timeline semaphore.
struct VulkanQueue final : DriverQueue {
  VulkanQueue(VulkanGpu &gpu, uint32_t index);

  std::unique_ptr<Commands> createCommands() override;
  Ticket poll() override;
  bool wait(Ticket ticket, std::chrono::nanoseconds timeout) override;
  void drain() override;

  VulkanGpu &gpu;
  const Driver &driver;
  vk::Queue handle;
  Owned<vk::Semaphore> timeline;
  /// The greatest value that the semaphore has been asked to take.
  std::atomic<Ticket> promised = 0;
  /// Where the next interval's readings go.
  std::shared_ptr<Timestamps> timestamps;
  std::atomic<uint64_t> firstTick = 0;
};

/// A command buffer, or several if one would hold too much work.
class VulkanCommands final : public Commands {
public:
  explicit VulkanCommands(VulkanQueue &queue);

  void begin() override;
  void barrier() override;
  void dispatch(const Pipeline &pipeline, int64_t workgroups,
                std::span<const int64_t> parameters, int64_t work) override;
  void copy(const Block &from, const Block &to, std::span<const Region> regions,
            int64_t work) override;
  void copyImage(const Image &image, const Block &block, int64_t offset,
                 bool toImage) override;
  void update(const Block &block, int64_t address,
              std::span<const int64_t> words) override;
  void changeOwner(const Block &block, int64_t address, int64_t bytes,
                   Owner next) override;
  std::shared_ptr<Interval> startInterval() override;
  void endInterval(Interval &interval) override;
  int64_t countSubmissions() const override {
    return static_cast<int64_t>(used);
  }
  void submit(Ticket ticket) override;

private:
  /// Takes a further command buffer, and records into that.
  void extend();
  /// Moves on to another submission, if this one has no room for `work`.
  void makeRoom(int64_t work);
  /// Makes all earlier commands precede `stages`, and their writes visible.
  void precede(vk::PipelineStageFlags stages, vk::AccessFlags uses);
  /// Records `passages` as one barrier, before any command that uses memory.
  void pass();
  void stamp(const std::shared_ptr<Timestamps> &into, uint32_t query);

  VulkanQueue &queue;
  const Driver &driver;
  Owned<vk::CommandPool> pool;
  /// The first `used` are submitted one by one, and the last signals a ticket.
  std::vector<vk::CommandBuffer> buffers;
  size_t used = 0;
  /// The last of those, the work in it, and its pipeline.
  vk::CommandBuffer current;
  int64_t currentWork = 0;
  vk::Pipeline bound;
  /// Changes of owner that are yet to be recorded, all in one direction.
  std::vector<vk::BufferMemoryBarrier> passages;
  /// Those that its commands write, which must outlive them.
  std::vector<std::shared_ptr<Timestamps>> timestamps;
};

} // namespace ndopt::detail::vulkan

#endif // ND_LIB_RUNTIME_BACKENDS_VULKAN_COMMANDS_H
