#ifndef ND_LIB_RUNTIME_INTEROP_KEEPAWAKE_H
#define ND_LIB_RUNTIME_INTEROP_KEEPAWAKE_H

#include "Runtime/Core/Process.h"

#include "nd/Runtime/Device.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace ndopt::detail {

/// Keeps an NVIDIA card's clocks up between bursts of work. Under Vulkan alone
/// they drop after a few idle seconds and take tenths of a second to return,
/// but not while the process has a CUDA context, however idle. It holds the
/// primary one, which PyTorch, JAX and CuPy share and so pay for only once.
class KeepAwake {
public:
  /// Unless $NDOPT_KEEP_AWAKE is 0.
  static bool isWanted();

  /// Returns at once. If CUDA is absent or refuses, nothing happens.
  explicit KeepAwake(DeviceInfo device);
  ~KeepAwake();

private:
  void acquire(const DeviceInfo &device);
  /// Waits for CUDA if it is starting: `exit` would destroy it meanwhile.
  void stop();

  std::mutex mutex;
  std::condition_variable wake;
  bool stopping = false;
  /// CUDA's handle of the device whose context is held.
  std::optional<int> held;
  std::atomic<bool> isExiting = false;

  std::thread starter;
  std::once_flag joined;
  std::optional<ExitGuard> exitGuard;
};

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_INTEROP_KEEPAWAKE_H
