#include "KeepAwake.h"

#include "CudaDriver.h"

#include <csignal>

namespace ndopt::detail {

/// The clocks stay up for longer than this unaided. Until then a first call has
/// the driver to itself, and a short process never starts CUDA.
constexpr std::chrono::seconds kDelay(1);

bool KeepAwake::isWanted() {
  const char *value = std::getenv("NDOPT_KEEP_AWAKE");
  return !value || std::string_view(value) != "0";
}

KeepAwake::KeepAwake(DeviceInfo device) {
  starter = std::thread([this, device = std::move(device)] {
    // Signals belong to the application's threads.
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    std::unique_lock lock(mutex);
    if (wake.wait_for(lock, kDelay, [&] { return stopping; }))
      return;
    lock.unlock();
    try {
      acquire(device);
    } catch (const Error &) {
      // Only speed is lost.
      return;
    }
  });
  exitGuard.emplace([this] {
    isExiting = true;
    stop();
  });
}

KeepAwake::~KeepAwake() {
  exitGuard.reset();
  stop();
  // CUDA's exit handlers are newer than the destructor of a static device.
  if (held && !isExiting)
    cuda::attempt("cuDevicePrimaryCtxRelease_v2", *held);
}

void KeepAwake::acquire(const DeviceInfo &device) {
  std::optional<int> ordinal = cuda::findOrdinal(device);
  keepChildrenFromDriverHandlers();
  if (!ordinal)
    return;
  constexpr int kComputeMode = 20;
  int handle = 0;
  int mode = 0;
  cuda::call("cuDeviceGet", &handle, *ordinal);
  cuda::call("cuDeviceGetAttribute", &mode, kComputeMode, handle);
  // In an exclusive mode, a context would lock other processes out.
  if (mode != 0)
    return;
  void *context = nullptr;
  cuda::call("cuDevicePrimaryCtxRetain", &context, handle);
  held = handle;
}

void KeepAwake::stop() {
  {
    std::scoped_lock lock(mutex);
    stopping = true;
  }
  wake.notify_one();
  std::call_once(joined, [&] { starter.join(); });
}

} // namespace ndopt::detail
