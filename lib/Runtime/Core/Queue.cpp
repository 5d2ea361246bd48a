#include "Runtime/Backends/Vulkan/Batch.h"

#include <csignal>

namespace ndopt::detail {
namespace {

using namespace std::chrono_literals;

/// How long the submitting thread lets a batch gather.
constexpr auto kGatherTime = 100us;
/// It keeps looking for this many turns, so that callers rarely have to wake
/// it.
constexpr int kIdleTurns = 20;
/// Waking from sleep takes tens of microseconds, so a waiter polls first.
constexpr auto kSpinTime = 25ms;
constexpr std::chrono::nanoseconds kWaitSlice = 25ms;

} // namespace

Queue::Queue(const Gpu &gpu, uint32_t index)
    : driver(gpu.driver()), objects(std::make_unique<Objects>()) {
  objects->queue =
      driver.device.getQueue(driver.physical.queueFamily,
                             driver.physical.firstQueue + index, driver.api);
  vk::SemaphoreTypeCreateInfo type{.semaphoreType =
                                       vk::SemaphoreType::eTimeline};
  objects->timeline = take(driver.device.createSemaphoreUnique(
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
  std::call_once(joined, [&] { submitter.join(); });
  // Nobody is left to read what the open batch would compute.
  std::scoped_lock lock(submitting);
  static_cast<void>(objects->queue.waitIdle(driver.api));
}

void Queue::open() {
  vk::Device device = driver.device;
  std::unique_ptr<Batch> batch;
  // A batch can finish before the call that submits it has returned.
  if (!batches.empty() && batches.front()->ticket <= submitted &&
      batches.front()->ticket <= poll()) {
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
  }
  *batch = {std::move(batch->pool), std::move(batch->buffers), opened + 1};
  extend(*batch);
  current = batches.emplace_back(std::move(batch)).get();
  ++opened;
  if (asleep)
    wake.notify_one();
}

void Queue::extend(Batch &batch) {
  if (batch.used == batch.buffers.size()) {
    vk::CommandBufferAllocateInfo one{.commandPool = *batch.pool,
                                      .commandBufferCount = 1};
    vk::CommandBuffer added;
    check(driver.device.allocateCommandBuffers(&one, &added, driver.api),
          "create a command buffer");
    batch.buffers.push_back(added);
  }
  check(batch.buffers[batch.used].begin(
            {.flags = vk::CommandBufferUsageFlagBits::eOneTimeSubmit},
            driver.api),
        "record commands");
  batch.commands = batch.buffers[batch.used++];
  batch.bound = VK_NULL_HANDLE;
  batch.work = 0;
}

void Queue::flush() {
  std::scoped_lock order(submitting);
  driver.requireAlive();
  std::unique_lock lock(mutex);
  Batch *batch = std::exchange(current, nullptr);
  if (!batch)
    return;
  counts.submissions += static_cast<int64_t>(batch->used);
  // Copied, because the batch may be reused as soon as it has run.
  Ticket ticket = batch->ticket;
  vk::CommandBuffer commands = batch->commands;
  lock.unlock();

  for (vk::CommandBuffer part :
       std::span(batch->buffers).first(batch->used - 1)) {
    driver.checkOrLose(part.end(driver.api), "record commands");
    driver.checkOrLose(
        objects->queue.submit(
            vk::SubmitInfo{.commandBufferCount = 1, .pCommandBuffers = &part},
            {}, driver.api),
        "submit work");
  }
  batch->barrier(driver.api, Batch::Stage::eHost, Batch::Use::eHostRead);
  vk::TimelineSemaphoreSubmitInfo signal{.signalSemaphoreValueCount = 1,
                                         .pSignalSemaphoreValues = &ticket};
  vk::SubmitInfo submit{.pNext = &signal,
                        .commandBufferCount = 1,
                        .pCommandBuffers = &commands,
                        .signalSemaphoreCount = 1,
                        .pSignalSemaphores = &*objects->timeline};
  driver.checkOrLose(commands.end(driver.api), "record commands");
  driver.checkOrLose(objects->queue.submit(submit, {}, driver.api),
                     "submit work");
  submitted = ticket;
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
      // The device is lost, which its next use reports.
      return;
    }
    lock.lock();
  }
}

Ticket Queue::poll() {
  auto [result, value] =
      driver.device.getSemaphoreCounterValue(*objects->timeline, driver.api);
  // Some drivers show a loss only by releasing every possible wait.
  if (result == vk::Result::eSuccess && value > opened)
    result = vk::Result::eErrorDeviceLost;
  driver.checkOrLose(result, "wait for the device");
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
      driver.device.waitSemaphores(&until, kWaitSlice.count(), driver.api);
  if (result == vk::Result::eTimeout)
    return false;
  driver.checkOrLose(result, "wait for the device");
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
  driver.requireAlive();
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

void Queue::addTo(Statistics &statistics) {
  std::scoped_lock lock(mutex);
  statistics.dispatches += counts.dispatches;
  statistics.barriers += counts.barriers;
  statistics.submissions += counts.submissions;
}

} // namespace ndopt::detail
