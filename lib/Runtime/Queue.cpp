#include "Queue.h"

#include "Vulkan.h"

#include <csignal>

namespace ndopt::detail {
namespace {

using namespace std::chrono_literals;
using Stage = vk::PipelineStageFlagBits;
using Use = vk::AccessFlagBits;

/// How long the submitting thread lets a batch gather.
constexpr auto kGatherTime = 100us;
/// It keeps looking for this many turns, so that callers rarely have to wake
/// it.
constexpr int kIdleTurns = 20;
/// Waking from sleep takes tens of microseconds, so a waiter polls first.
constexpr auto kSpinTime = 25ms;
constexpr std::chrono::nanoseconds kWaitSlice = 25ms;
/// Work that takes the device about as long as submitting takes the host.
constexpr int64_t kHeavyBytes = int64_t{4} << 20;
constexpr int kMaxCommands = 512;

constexpr vk::PipelineStageFlags kStages =
    Stage::eComputeShader | Stage::eTransfer;
constexpr vk::AccessFlags kWrites = Use::eShaderWrite | Use::eTransferWrite;
constexpr vk::AccessFlags kReads = Use::eShaderRead | Use::eTransferRead;

int64_t divideUp(int64_t a, int64_t b) { return a / b + (a % b != 0 ? 1 : 0); }

} // namespace

struct Queue::Batch {
  Owned<vk::CommandPool> pool;
  vk::CommandBuffer commands;
  Ticket ticket = 0;
  VkPipeline bound = VK_NULL_HANDLE;
  int count = 0;
  int64_t bytes = 0;
};

struct Queue::Objects {
  vk::Queue queue;
  Owned<vk::Semaphore> timeline;
  Owned<vk::QueryPool> timestamps;
};

Queue::Queue(const Gpu &gpu, uint32_t index)
    : driver(gpu.driver()), objects(std::make_unique<Objects>()) {
  objects->queue =
      driver.device->getQueue(driver.physical.queueFamily,
                              driver.physical.firstQueue + index, driver.api);
  vk::SemaphoreTypeCreateInfo type{.semaphoreType =
                                       vk::SemaphoreType::eTimeline};
  objects->timeline = take(driver.device->createSemaphoreUnique(
                               {.pNext = &type}, nullptr, driver.api),
                           "create a semaphore");
  submitter = std::thread(&Queue::submitPromptly, this);
  exitGuard.emplace([this] { stop(); });
}

Queue::~Queue() {
  exitGuard.reset();
  stop();
}

void Queue::stop() {
  {
    std::scoped_lock lock(mutex);
    stopping = true;
  }
  wake.notify_one();
  if (submitter.joinable())
    submitter.join();
  // Nobody is left to read what the open batch would compute.
  std::scoped_lock lock(submitting);
  static_cast<void>(objects->queue.waitIdle(driver.api));
}

void Queue::open() {
  vk::Device device = *driver.device;
  std::unique_ptr<Batch> batch;
  if (!batches.empty() && batches.front()->ticket <= poll()) {
    batch = std::move(batches.front());
    batches.pop_front();
    check(device.resetCommandPool(*batch->pool, {}, driver.api),
          "reuse a command pool");
  } else {
    batch = std::make_unique<Batch>();
    batch->pool = take(device.createCommandPoolUnique(
                           {.flags = vk::CommandPoolCreateFlagBits::eTransient,
                            .queueFamilyIndex = driver.physical.queueFamily},
                           nullptr, driver.api),
                       "create a command pool");
    vk::CommandBufferAllocateInfo one{.commandPool = *batch->pool,
                                      .commandBufferCount = 1};
    check(device.allocateCommandBuffers(&one, &batch->commands, driver.api),
          "create a command buffer");
  }
  check(batch->commands.begin(
            {.flags = vk::CommandBufferUsageFlagBits::eOneTimeSubmit},
            driver.api),
        "record commands");
  *batch = {std::move(batch->pool), batch->commands, ++opened};
  current = batches.emplace_back(std::move(batch)).get();
  if (asleep)
    wake.notify_one();
}

void Queue::barrier() {
  vk::MemoryBarrier memory{.srcAccessMask = kWrites,
                           .dstAccessMask = kReads | kWrites};
  current->commands.pipelineBarrier(kStages, kStages, {}, memory, {}, {},
                                    driver.api);
}

void Queue::flush() {
  std::scoped_lock order(submitting);
  std::unique_lock lock(mutex);
  if (failure)
    std::rethrow_exception(failure);
  Batch *batch = std::exchange(current, nullptr);
  if (!batch)
    return;
  ++counts.submissions;
  Ticket ticket = batch->ticket;
  vk::CommandBuffer commands = batch->commands;
  lock.unlock();

  vk::MemoryBarrier toHost{.srcAccessMask = kWrites,
                           .dstAccessMask = Use::eHostRead};
  commands.pipelineBarrier(kStages, Stage::eHost, {}, toHost, {}, {},
                           driver.api);
  vk::TimelineSemaphoreSubmitInfo signal{.signalSemaphoreValueCount = 1,
                                         .pSignalSemaphoreValues = &ticket};
  vk::SubmitInfo submit{.pNext = &signal,
                        .commandBufferCount = 1,
                        .pCommandBuffers = &commands,
                        .signalSemaphoreCount = 1,
                        .pSignalSemaphores = &*objects->timeline};
  try {
    check(commands.end(driver.api), "record commands");
    check(objects->queue.submit(submit, {}, driver.api), "submit work");
    submitted = ticket;
  } catch (const Error &) {
    lock.lock();
    failure = std::current_exception();
    throw;
  }
}

void Queue::submitPromptly() {
  // Signals belong to the application's threads.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);

  std::unique_lock lock(mutex);
  Ticket seen = 0;
  for (int idle = kIdleTurns; !stopping; ++idle) {
    if (current || seen != opened)
      idle = 0;
    seen = opened;
    asleep = idle >= kIdleTurns;
    wake.wait(lock, [&] { return !asleep || stopping || seen != opened; });
    asleep = false;
    if (wake.wait_for(lock, kGatherTime, [&] { return stopping; }) ||
        !current || timedBytes)
      continue;
    Ticket ticket = current->ticket;
    lock.unlock();
    try {
      // While the device has a batch in hand and one to follow, let this grow.
      if (ticket <= 2 || reach(ticket - 2))
        flush();
    } catch (const Error &) {
      lock.lock();
      failure = std::current_exception();
      return;
    }
    lock.lock();
  }
}

Ticket Queue::poll() {
  Ticket value = take(
      driver.device->getSemaphoreCounterValue(*objects->timeline, driver.api),
      "ask for the device's progress");
  Ticket known = finished;
  while (known < value && !finished.compare_exchange_weak(known, value)) {
  }
  return value;
}

bool Queue::reach(Ticket ticket) {
  if (ticket <= finished)
    return true;
  vk::SemaphoreWaitInfo until{.semaphoreCount = 1,
                              .pSemaphores = &*objects->timeline,
                              .pValues = &ticket};
  vk::Result result =
      driver.device->waitSemaphores(&until, kWaitSlice.count(), driver.api);
  if (result == vk::Result::eTimeout)
    return false;
  check(result, "wait for the device");
  return poll() >= ticket;
}

bool Queue::spinUntil(Ticket ticket) {
  // A device that is the processor itself needs the cycles.
  if (driver.physical.info.kind == DeviceKind::Cpu)
    return false;
  auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (poll() < ticket) {
    if (std::chrono::steady_clock::now() > deadline)
      return false;
    std::this_thread::yield();
  }
  return true;
}

void Queue::wait(Ticket ticket) {
  requireUsableDriver();
  if (ticket > submitted)
    flush();
  if (ticket > finished)
    waitUntil([&] { return spinUntil(ticket) || reach(ticket); });
  std::scoped_lock lock(mutex);
  if (ticket == opened)
    hazards.clear();
}

void Queue::finish() {
  Ticket ticket = opened;
  flush();
  while (!reach(ticket)) {
  }
}

Timing Queue::time(const std::function<void()> &enqueue) {
  uint32_t bits = driver.physical.queues.timestampValidBits;
  if (bits == 0)
    fail(ErrorKind::Runtime, driver.physical.info.name, " has no timestamps");
  auto stamp = [&](uint32_t query) {
    barrier();
    hazards.clear();
    current->commands.writeTimestamp(Stage::eBottomOfPipe, *objects->timestamps,
                                     query, driver.api);
  };
  {
    Recorder recorder(*this);
    if (timedBytes)
      fail(ErrorKind::Runtime, "the device is already being timed");
    if (!objects->timestamps)
      objects->timestamps =
          take(driver.device->createQueryPoolUnique(
                   {.queryType = vk::QueryType::eTimestamp, .queryCount = 2},
                   nullptr, driver.api),
               "create timestamps");
    current->commands.resetQueryPool(*objects->timestamps, 0, 2, driver.api);
    stamp(0);
    timedBytes = 0;
  }
  auto release = [](Queue *queue) {
    std::scoped_lock lock(queue->mutex);
    queue->timedBytes.reset();
  };
  std::unique_ptr<Queue, decltype(release)> timing(this);

  enqueue();
  Timing result;
  {
    Recorder recorder(*this);
    stamp(1);
    result.bytesMoved = timedBytes.value_or(0);
  }
  wait(opened);
  std::array<uint64_t, 2> ticks{};
  check(driver.device->getQueryPoolResults(
            *objects->timestamps, 0, 2, sizeof(ticks), ticks.data(),
            sizeof(uint64_t),
            vk::QueryResultFlagBits::e64 | vk::QueryResultFlagBits::eWait,
            driver.api),
        "read timestamps");
  uint64_t elapsed = (ticks[1] - ticks[0]) & (~uint64_t{0} >> (64 - bits));
  result.seconds = 1e-9 * static_cast<double>(elapsed) *
                   driver.physical.properties.limits.timestampPeriod;
  return result;
}

void Queue::addTo(Statistics &statistics) {
  std::scoped_lock lock(mutex);
  statistics.dispatches += counts.dispatches;
  statistics.barriers += counts.barriers;
  statistics.submissions += counts.submissions;
}

Queue::Recorder::Recorder(Queue &queue) : queue(queue) {
  requireUsableDriver();
  if (Ticket newest = queue.opened; newest > queue.finished + kMaxBatchesAhead)
    queue.wait(newest - kMaxBatchesAhead / 2);
  lock = std::unique_lock(queue.mutex);
  if (queue.failure)
    std::rethrow_exception(queue.failure);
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
    // The next use of the queue reports it.
    return;
  }
}

void Queue::Recorder::order(std::span<const Touch> touches) {
  if (queue.hazards.add(touches)) {
    queue.barrier();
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

void Queue::Recorder::dispatch(VkPipeline pipeline, int64_t workgroups,
                               std::span<const int64_t> parameters,
                               std::span<const Touch> touches) {
  const Driver &driver = queue.driver;
  const auto &most = driver.physical.properties.limits.maxComputeWorkGroupCount;
  // Spread evenly over the axes, so that few workgroups are surplus.
  int64_t z = divideUp(divideUp(workgroups, most[0]), most[1]);
  int64_t y = divideUp(divideUp(workgroups, z), most[0]);
  int64_t x = divideUp(workgroups, y * z);

  order(touches);
  Batch &batch = *queue.current;
  if (std::exchange(batch.bound, pipeline) != pipeline)
    batch.commands.bindPipeline(vk::PipelineBindPoint::eCompute, pipeline,
                                driver.api);
  if (!parameters.empty())
    batch.commands.pushConstants(
        *driver.layout, vk::ShaderStageFlagBits::eCompute, 0,
        parameters.size_bytes(), parameters.data(), driver.api);
  batch.commands.dispatch(x, y, z, driver.api);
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
