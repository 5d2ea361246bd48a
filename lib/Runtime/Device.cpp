#include "State.h"

#include <cstring>

namespace ndopt {
namespace detail {

DeviceState::DeviceState(const DeviceOptions &options)
    : gpu(options), queue(gpu, 0), pool(gpu, queue, options.memoryLimit),
      kernels(gpu) {
  if (gpu.queueCount() > 1)
    sideQueue.emplace(gpu, 1);
}

DeviceState::~DeviceState() { queue.stop(); }

void DeviceState::collectFaults(Ticket completed) {
  for (; !faults.empty() && faults.front().ticket <= completed;
       faults.pop_front()) {
    Fault &fault = faults.front();
    uint32_t word = 0;
    std::memcpy(&word, fault.word.host(), sizeof(word));
    if (word != 0 && !raised)
      raised.emplace(fault.ticket, std::move(fault.message));
  }
}

void DeviceState::watch(Fault fault) {
  std::scoped_lock lock(faultMutex);
  collectFaults(queue.completed());
  faults.push_back(std::move(fault));
}

void DeviceState::wait(Ticket ticket) {
  queue.wait(ticket);
  gpu.requireValid();
  std::scoped_lock lock(faultMutex);
  collectFaults(ticket);
  if (raised && raised->first <= ticket) {
    std::string message = std::move(raised->second);
    raised.reset();
    fail(ErrorKind::Index, message);
  }
}

} // namespace detail

Device Device::open(const DeviceOptions &options) {
  return Device(
      {new detail::DeviceState(options), [](detail::DeviceState *state) {
         if (detail::driverIsUsable())
           delete state;
       }});
}

const DeviceInfo &Device::info() const { return shared->gpu.info(); }

Statistics Device::statistics() const {
  detail::requireUsableDriver();
  Statistics statistics{.pipelinesCreated = shared->kernels.pipelinesCreated(),
                        .bytesUploaded = shared->bytesUploaded,
                        .bytesDownloaded = shared->bytesDownloaded,
                        .temporaryBytes = shared->temporaryBytes};
  shared->queue.addTo(statistics);
  shared->pool.addTo(statistics);
  return statistics;
}

void Device::synchronize() const { shared->wait(shared->queue.newest()); }

void Device::trim() const { shared->pool.trim(); }

Timing Device::time(const std::function<void()> &enqueue) const {
  Timing timing = shared->queue.time(enqueue);
  synchronize();
  return timing;
}

} // namespace ndopt
