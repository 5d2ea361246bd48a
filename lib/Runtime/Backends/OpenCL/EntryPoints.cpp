// The ways into this back end: its devices, and an application's own objects.

#include "EntryPoints.h"

#include "Gpu.h"
#include "Runtime/Core/State.h"

namespace ndopt {
namespace detail::opencl {
namespace {

std::atomic<ContextSource> contextSource = nullptr;

class OpenCLAdapter final : public Adapter {
public:
  explicit OpenCLAdapter(PhysicalDevice physical)
      : physical(std::move(physical)) {}

  DeviceInfo &info() override { return physical.info; }
  bool completeInfo() override { return true; }
  std::unique_ptr<Gpu> open() override {
    ContextSource source = contextSource;
    return std::make_unique<OpenCLGpu>(
        physical, source ? source(physical.handle) : nullptr, nullptr);
  }

private:
  PhysicalDevice physical;
};

OpenCLGpu &gpuOf(const Device &device) {
  requireUsableDriver();
  auto *gpu = dynamic_cast<OpenCLGpu *>(device.state().gpu.get());
  if (!gpu)
    fail(ErrorKind::Value, device.info().name, " is not an OpenCL device");
  return *gpu;
}

} // namespace

Adapters findDevices() {
  Adapters adapters;
  for (PhysicalDevice &device : listPhysicalDevices())
    adapters.push_back(std::make_unique<OpenCLAdapter>(std::move(device)));
  return adapters;
}

std::unique_ptr<Gpu> adoptDevice(const DeviceOptions &options) {
  CommandQueue queue = options.existingQueue;
  if (!queue)
    return nullptr;
  requireUsableDriver();
  watchForks("OpenCL");
  auto *device = ask<DeviceId>(api().getQueueInfo, queue, QueueDevice);
  if (!device)
    fail(ErrorKind::Value, "expected an OpenCL command queue");
  PhysicalDevice physical(device);
  if (!physical.info.missing.empty())
    fail(ErrorKind::Runtime, physical.info.name, " lacks ",
         physical.info.missing);
  return std::make_unique<OpenCLGpu>(
      std::move(physical),
      ask<Context>(api().getQueueInfo, queue, QueueContext), queue);
}

} // namespace detail::opencl

using namespace detail::opencl;

void setContextSource(ContextSource source) { contextSource = source; }

_cl_device_id *findOpenCLDevice(const Device &device) {
  auto *gpu = dynamic_cast<OpenCLGpu *>(device.state().gpu.get());
  return gpu ? gpu->physical.handle : nullptr;
}

Array wrapPointer(const Device &device, void *pointer, int64_t bytes,
                  std::shared_ptr<void> owner) {
  // It may be ours, on its way back from another library.
  device.state().hasAliases = true;
  return detail::wrapBlock(device, gpuOf(device).memory.borrow(pointer, bytes),
                           std::move(owner));
}

void waitForEvents(const Device &device, std::span<_cl_event *const> events) {
  OpenCLGpu &gpu = gpuOf(device);
  for (Event event : events)
    if (!event || ask<Context>(api().getEventInfo, event, EventContext) !=
                      gpu.context.get())
      fail(ErrorKind::Value, "expected events of the device's context");
  if (!events.empty())
    check(api().enqueueBarrier(gpu.queue.get(), events.size(), events.data(),
                               nullptr),
          "wait for the events");
}

_cl_event *recordEvent(const Device &device) {
  OpenCLGpu &gpu = gpuOf(device);
  // A command that could not be enqueued is reported here.
  device.state().queue.flush();
  Event event = nullptr;
  check(api().enqueueMarker(gpu.queue.get(), 0, nullptr, &event),
        "record an event");
  Owned<Event> marker(event);
  check(api().flush(gpu.queue.get()), "record an event");
  return marker.release();
}

Array copyFromImage(const Device &device, _cl_mem *image) {
  return detail::readImage(device,
                           OpenCLImage(image, gpuOf(device).context.get()));
}

void copyToImage(const Device &device, const Array &array, _cl_mem *image) {
  detail::writeImage(device, array,
                     OpenCLImage(image, gpuOf(device).context.get()));
}

} // namespace ndopt
