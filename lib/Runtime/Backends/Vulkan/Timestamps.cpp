// Reads the device's clock.

#include "Commands.h"

#include <utility>

namespace ndopt::detail::vulkan {
namespace {

constexpr uint32_t kQueriesPerPool = 256;

/// Two neighbouring queries of a pool.
struct VulkanInterval final : Interval {
  explicit VulkanInterval(VulkanQueue &queue)
      : queue(queue), pool(queue.timestamps),
        query(std::exchange(pool->used, pool->used + 2)) {}

  Reading read() const override;

  VulkanQueue &queue;
  std::shared_ptr<Timestamps> pool;
  uint32_t query;
};

Interval::Reading VulkanInterval::read() const {
  const Driver &driver = queue.driver;
  std::array<uint64_t, 2> ticks{};
  check(driver.device.getQueryPoolResults(
            *pool->handle, query, 2, sizeof(ticks), ticks.data(),
            sizeof(uint64_t),
            vk::QueryResultFlagBits::e64 | vk::QueryResultFlagBits::eWait,
            driver.api),
        "read timestamps");
  // Clocks wrap, and may count from so long ago that a double would round.
  uint64_t origin = 0;
  if (queue.firstTick.compare_exchange_strong(origin, ticks[0]))
    origin = ticks[0];
  uint32_t spareBits = 64 - driver.physical.queues.timestampValidBits;
  auto toSeconds = [&](uint64_t elapsed) {
    return 1e-9 * driver.physical.properties.limits.timestampPeriod *
           static_cast<double>(static_cast<int64_t>(elapsed << spareBits) >>
                               spareBits);
  };
  return {toSeconds(ticks[0] - origin), toSeconds(ticks[1] - ticks[0])};
}

} // namespace

void VulkanCommands::stamp(const std::shared_ptr<Timestamps> &into,
                           uint32_t query) {
  barrier();
  current.writeTimestamp(vk::PipelineStageFlagBits::eBottomOfPipe,
                         *into->handle, query, driver.api);
  timestamps.push_back(into);
}

std::shared_ptr<Interval> VulkanCommands::startInterval() {
  std::shared_ptr<Timestamps> &next = queue.timestamps;
  if (!next || next->used == kQueriesPerPool) {
    next = std::make_shared<Timestamps>(
        take(driver.device.createQueryPoolUnique(
                 {.queryType = vk::QueryType::eTimestamp,
                  .queryCount = kQueriesPerPool},
                 nullptr, driver.api),
             "create timestamps"));
    current.resetQueryPool(*next->handle, 0, kQueriesPerPool, driver.api);
  }
  auto interval = std::make_shared<VulkanInterval>(queue);
  stamp(interval->pool, interval->query);
  return interval;
}

void VulkanCommands::endInterval(Interval &interval) {
  const auto &started = static_cast<const VulkanInterval &>(interval);
  stamp(started.pool, started.query + 1);
}

} // namespace ndopt::detail::vulkan
