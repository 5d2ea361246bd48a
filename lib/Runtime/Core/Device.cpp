#include "State.h"

namespace ndopt {
namespace detail {

DeviceState::DeviceState(const DeviceOptions &options)
    : gpu(openGpu(options)), queue(*gpu, 0),
      pool(*gpu, queue, options.memoryLimit), kernels(*gpu) {
  if (gpu->queueCount() > 1)
    sideQueue.emplace(*gpu, 1);
}

DeviceState::~DeviceState() { queue.stop(); }

void DeviceState::wait(Ticket ticket) {
  queue.wait(ticket);
  gpu->requireValid();
}

} // namespace detail

Device Device::open(const DeviceOptions &options) {
  return Device(
      {new detail::DeviceState(options), [](detail::DeviceState *state) {
         if (detail::driverIsUsable())
           delete state;
       }});
}

const DeviceInfo &Device::info() const { return shared->gpu->info(); }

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

void Device::synchronize() const {
  shared->wait(shared->queue.newest());
  shared->faults.throwUnreported();
}

void Device::trim() const { shared->pool.trim(); }

Timing Device::time(const std::function<void()> &enqueue) const {
  Timing timing = shared->queue.time(enqueue);
  synchronize();
  return timing;
}

} // namespace ndopt
