#include "Runtime/Backends/Vulkan/Batch.h"
#include "Watchdog.h"

namespace ndopt::detail {
namespace {

/// Work that takes the device about as long as submitting takes the host.
constexpr int64_t kHeavyBytes = int64_t{4} << 20;
constexpr int kMaxCommands = 512;

} // namespace

Queue::Recorder::Recorder(Queue &queue) : queue(queue) {
  requireUsableDriver();
  if (Ticket newest = queue.opened; newest > queue.finished + kMaxBatchesAhead)
    queue.wait(newest - kMaxBatchesAhead / 2);
  queue.driver.requireAlive();
  lock = std::unique_lock(queue.mutex);
  if (!queue.current)
    queue.open();
}

Queue::Recorder::~Recorder() {
  bool full = queue.current->count >= kMaxCommands;
  bool heavy = queue.current->bytes >= kHeavyBytes && !queue.timedBytes;
  Ticket ticket = queue.current->ticket;
  lock.unlock();
  try {
    if (full || (heavy && ticket <= queue.poll() + 2))
      queue.flush();
  } catch (const Error &) {
    // The device is lost, which its next use reports.
    return;
  }
}

void Queue::Recorder::order(std::span<const Touch> touches) {
  if (queue.hazards.add(touches)) {
    queue.current->barrier(queue.driver.api);
    ++queue.counts.barriers;
  }
  ++queue.current->count;
  for (const Touch &touch : touches)
    queue.current->bytes += touch.end - touch.begin;
  if (queue.timedBytes) {
    Hazards alone;
    alone.add(touches);
    *queue.timedBytes += alone.bytes();
  }
}

void Queue::Recorder::makeRoom(int64_t work) {
  Batch &batch = *queue.current;
  if (batch.work != 0 &&
      batch.work + work > workPerSubmission(queue.driver.physical.info.kind)) {
    try {
      queue.extend(batch);
    } catch (const Error &) {
      // A long submission is better than half of a call.
      batch.work = 0;
    }
  }
  batch.work += work;
}

void Queue::Recorder::dispatch(VkPipeline pipeline, int64_t workgroups,
                               std::span<const int64_t> parameters,
                               std::span<const Touch> touches, int64_t work) {
  const Driver &driver = queue.driver;
  const auto &most = driver.physical.properties.limits.maxComputeWorkGroupCount;
  int64_t parts = countParts(driver.physical.info.kind, workgroups, work);
  // Spread evenly over the axes, so that few workgroups are surplus.
  int64_t z = std::max(divideUp(divideUp(workgroups, most[0]), most[1]), parts);
  int64_t y = divideUp(divideUp(workgroups, z), most[0]);
  int64_t x = divideUp(workgroups, y * z);

  order(touches);
  Batch &batch = *queue.current;
  auto prepare = [&](int64_t share) {
    makeRoom(share);
    if (std::exchange(batch.bound, pipeline) != pipeline)
      batch.commands.bindPipeline(vk::PipelineBindPoint::eCompute, pipeline,
                                  driver.api);
    if (!parameters.empty())
      batch.commands.pushConstants(
          *driver.layout, vk::ShaderStageFlagBits::eCompute, 0,
          parameters.size_bytes(), parameters.data(), driver.api);
  };
  if (parts == 1) {
    prepare(work);
    batch.commands.dispatch(x, y, z, driver.api);
  } else {
    // A workgroup's number does not involve the grid's depth, so a kernel
    // cannot tell that its planes come one at a time.
    for (int64_t plane = 0; plane < z; ++plane) {
      prepare(work / z);
      batch.commands.dispatchBase(0, 0, plane, x, y, 1, driver.api);
    }
  }
  ++queue.counts.dispatches;
}

void Queue::Recorder::copy(const Block &from, const Block &to,
                           std::span<const VkBufferCopy> regions) {
  std::array<Touch, 2> touches{
      {{INT64_MAX, INT64_MIN, false}, {INT64_MAX, INT64_MIN, true}}};
  auto widen = [](Touch &touch, VkDeviceSize begin, VkDeviceSize bytes) {
    touch.begin = std::min(touch.begin, static_cast<int64_t>(begin));
    touch.end = std::max(touch.end, static_cast<int64_t>(begin + bytes));
  };
  for (const VkBufferCopy &region : regions) {
    widen(touches[0], from.address + region.srcOffset, region.size);
    widen(touches[1], to.address + region.dstOffset, region.size);
  }
  order(touches);
  makeRoom(guessWork(touches));
  queue.current->commands.copyBuffer(
      from.buffer, to.buffer, regions.size(),
      reinterpret_cast<const vk::BufferCopy *>(regions.data()),
      queue.driver.api);
}

void Queue::Recorder::update(const Block &block, int64_t address,
                             std::span<const int64_t> words) {
  Touch touch{address, address + static_cast<int64_t>(words.size_bytes()),
              true};
  order({&touch, 1});
  queue.current->commands.updateBuffer(block.buffer, address - block.address,
                                       words.size_bytes(), words.data(),
                                       queue.driver.api);
}

} // namespace ndopt::detail
