#include "Queue.h"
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
  queue.gpu.requireAlive();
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
  queue.loans.acquire(*queue.current->commands, touches);
  if (queue.hazards.add(touches)) {
    queue.current->commands->barrier();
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

void Queue::Recorder::dispatch(const Pipeline &pipeline, int64_t workgroups,
                               std::span<const int64_t> parameters,
                               std::span<const Touch> touches, int64_t work) {
  order(touches);
  queue.current->commands->dispatch(pipeline, workgroups, parameters, work);
  ++queue.counts.dispatches;
}

void Queue::Recorder::copy(const Block &from, const Block &to,
                           std::span<const Region> regions) {
  std::array<Touch, 2> touches{
      {{INT64_MAX, INT64_MIN, false}, {INT64_MAX, INT64_MIN, true}}};
  auto widen = [](Touch &touch, int64_t begin, int64_t bytes) {
    touch.begin = std::min(touch.begin, begin);
    touch.end = std::max(touch.end, begin + bytes);
  };
  for (const Region &region : regions) {
    widen(touches[0], from.address + region.from, region.bytes);
    widen(touches[1], to.address + region.to, region.bytes);
  }
  order(touches);
  queue.current->commands->copy(from, to, regions, guessWork(touches));
}

void Queue::Recorder::copyImage(const Image &image, const Block &block,
                                int64_t address, int64_t bytes, bool toImage) {
  // Images have no addresses, so the null one stands for them all.
  order(std::array<Touch, 2>{
      {{0, 1, toImage}, {address, address + bytes, !toImage}}});
  queue.current->commands->copyImage(image, block, address - block.address,
                                     toImage);
}

void Queue::Recorder::update(const Block &block, int64_t address,
                             std::span<const int64_t> words) {
  Touch touch{address, address + static_cast<int64_t>(words.size_bytes()),
              true};
  order({&touch, 1});
  queue.current->commands->update(block, address, words);
}

} // namespace ndopt::detail
