// Timing by the device's clock.

#include "Queue.h"

namespace ndopt::detail {

Stopwatch Queue::Recorder::startStopwatch() {
  if (!queue.gpu.hasClock())
    return {};
  Stopwatch stopwatch{queue.current->commands->startInterval()};
  queue.hazards.clear();
  return stopwatch;
}

void Queue::Recorder::stop(Stopwatch &stopwatch) {
  if (stopwatch.interval) {
    queue.current->commands->endInterval(*stopwatch.interval);
    queue.hazards.clear();
  }
  stopwatch.ticket = ticket();
}

Interval::Reading Queue::read(const Stopwatch &stopwatch) {
  wait(stopwatch.ticket);
  return stopwatch.interval ? stopwatch.interval->read() : Interval::Reading();
}

Timing Queue::time(const std::function<void()> &enqueue) {
  if (!gpu.hasClock())
    fail(ErrorKind::Runtime, gpu.info().name, " has no timestamps");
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
