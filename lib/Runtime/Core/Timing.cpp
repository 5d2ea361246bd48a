// Timing by the device's clock.

#include "Runtime/Backends/Vulkan/Batch.h"

namespace ndopt::detail {

constexpr uint32_t kQueriesPerPool = 256;

void Queue::Recorder::stamp(Stopwatch &stopwatch, uint32_t query) {
  Batch &batch = *queue.current;
  batch.barrier(queue.driver.api);
  queue.hazards.clear();
  batch.commands.writeTimestamp(vk::PipelineStageFlagBits::eBottomOfPipe,
                                *stopwatch.pool->handle, query,
                                queue.driver.api);
  batch.timestamps.push_back(stopwatch.pool);
}

Stopwatch Queue::Recorder::startStopwatch() {
  const Driver &driver = queue.driver;
  if (driver.physical.queues.timestampValidBits == 0)
    return {};
  std::shared_ptr<Timestamps> &pool = queue.objects->timestamps;
  if (!pool || pool->used == kQueriesPerPool) {
    pool = std::make_shared<Timestamps>(
        take(driver.device.createQueryPoolUnique(
                 {.queryType = vk::QueryType::eTimestamp,
                  .queryCount = kQueriesPerPool},
                 nullptr, driver.api),
             "create timestamps"));
    queue.current->commands.resetQueryPool(*pool->handle, 0, kQueriesPerPool,
                                           driver.api);
  }
  Stopwatch stopwatch{pool, std::exchange(pool->used, pool->used + 2)};
  stamp(stopwatch, stopwatch.query);
  return stopwatch;
}

void Queue::Recorder::stop(Stopwatch &stopwatch) {
  if (stopwatch.pool)
    stamp(stopwatch, stopwatch.query + 1);
  stopwatch.ticket = ticket();
}

Stopwatch::Reading Queue::read(const Stopwatch &stopwatch) {
  wait(stopwatch.ticket);
  if (!stopwatch.pool)
    return {};
  std::array<uint64_t, 2> ticks{};
  check(driver.device.getQueryPoolResults(
            *stopwatch.pool->handle, stopwatch.query, 2, sizeof(ticks),
            ticks.data(), sizeof(uint64_t),
            vk::QueryResultFlagBits::e64 | vk::QueryResultFlagBits::eWait,
            driver.api),
        "read timestamps");
  // Clocks wrap, and may count from so long ago that a double would round.
  uint64_t origin = 0;
  if (firstTick.compare_exchange_strong(origin, ticks[0]))
    origin = ticks[0];
  uint32_t spareBits = 64 - driver.physical.queues.timestampValidBits;
  auto toSeconds = [&](uint64_t elapsed) {
    return 1e-9 * driver.physical.properties.limits.timestampPeriod *
           static_cast<double>(static_cast<int64_t>(elapsed << spareBits) >>
                               spareBits);
  };
  return {toSeconds(ticks[0] - origin), toSeconds(ticks[1] - ticks[0])};
}

Timing Queue::time(const std::function<void()> &enqueue) {
  if (driver.physical.queues.timestampValidBits == 0)
    fail(ErrorKind::Runtime, driver.physical.info.name, " has no timestamps");
  Stopwatch stopwatch;
  {
    Recorder recorder(*this);
    if (timedBytes)
      fail(ErrorKind::Runtime, "the device is already being timed");
    stopwatch = recorder.startStopwatch();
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
    recorder.stop(stopwatch);
    result.bytesMoved = timedBytes.value_or(0);
  }
  result.seconds = read(stopwatch).seconds;
  return result;
}

} // namespace ndopt::detail
