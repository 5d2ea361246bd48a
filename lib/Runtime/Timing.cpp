#include "Batch.h"

namespace ndopt::detail {

Timing Queue::time(const std::function<void()> &enqueue) {
  uint32_t bits = driver.physical.queues.timestampValidBits;
  if (bits == 0)
    fail(ErrorKind::Runtime, driver.physical.info.name, " has no timestamps");
  auto stamp = [&](uint32_t query) {
    current->barrier(driver.api);
    hazards.clear();
    current->commands.writeTimestamp(vk::PipelineStageFlagBits::eBottomOfPipe,
                                     *objects->timestamps, query, driver.api);
  };
  {
    Recorder recorder(*this);
    if (timedBytes)
      fail(ErrorKind::Runtime, "the device is already being timed");
    if (!objects->timestamps)
      objects->timestamps =
          take(driver.device.createQueryPoolUnique(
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
  check(driver.device.getQueryPoolResults(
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

} // namespace ndopt::detail
