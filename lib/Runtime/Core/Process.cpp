#include "Process.h"

#include "nd/Runtime/Device.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace ndopt {
namespace {

enum class Phase : uint8_t { Running, Forked, Exiting };

std::atomic<Phase> phase = Phase::Running;
/// The first whose driver was loaded.
const char *loadedApi = nullptr;
std::atomic<WaitHook> waitHook = nullptr;

struct Drains {
  std::mutex mutex;
  std::vector<const std::function<void()> *> all;
};

/// Never destroyed, because exit handlers use it.
Drains &drains() {
  static auto *drains = new Drains;
  return *drains;
}

void drainAll() {
  std::scoped_lock lock(drains().mutex);
  for (const auto *drain : drains().all)
    (*drain)();
}

void drainAtExit() {
  Phase running = Phase::Running;
  if (phase.compare_exchange_strong(running, Phase::Exiting))
    drainAll();
}

void leaveIfForked(int status, void *) {
  if (phase != Phase::Forked)
    return;
  std::fflush(nullptr);
  _exit(status);
}

/// A driver's threads create statics as they work, and `exit` destroys those
/// before it reaches our older handler. Only thread-locals go earlier still.
void drainBeforeExitHandlers() {
  struct Guard {
    ~Guard() {
      if (phase == Phase::Running)
        drainAll();
    }
  };
  if (syscall(SYS_gettid) == getpid()) {
    thread_local Guard guard;
  }
}

/// The main thread may never open a device itself.
[[maybe_unused]] const bool isGuardedFromLoading =
    (drainBeforeExitHandlers(), true);

} // namespace

void setWaitHook(WaitHook hook) { waitHook = hook; }

namespace detail {

bool driverIsUsable() { return phase == Phase::Running; }

void requireUsableDriver() {
  if (phase == Phase::Forked)
    fail(ErrorKind::Runtime,
         "a device cannot be used after fork, because the parent process had "
         "loaded the ",
         loadedApi, " driver; start workers with spawn instead");
  if (phase == Phase::Exiting)
    fail(ErrorKind::Runtime, "a device cannot be used while the process exits");
}

void watchForks(const char *api) {
  static std::once_flag once;
  std::call_once(once, [&] {
    loadedApi = api;
    pthread_atfork(nullptr, nullptr, [] { phase = Phase::Forked; });
  });
}

void keepChildrenFromDriverHandlers() {
  // Only `on_exit` gives the status, but it keeps its handlers past `dlclose`.
  if (Dl_info self; dladdr(&phase, &self) != 0)
    dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  on_exit(leaveIfForked, nullptr);
}

ExitGuard::ExitGuard(std::function<void()> drain) : drain(std::move(drain)) {
  std::scoped_lock lock(drains().mutex);
  drains().all.push_back(&this->drain);
  // Handlers run newest first, and the driver may just have been loaded anew.
  std::atexit(drainAtExit);
  drainBeforeExitHandlers();
  keepChildrenFromDriverHandlers();
}

ExitGuard::~ExitGuard() {
  std::scoped_lock lock(drains().mutex);
  std::erase(drains().all, &drain);
}

void waitUntil(const std::function<bool()> &attempt) {
  bool done = false;
  std::function<void()> block = [&] { done = attempt(); };
  while (!done) {
    requireUsableDriver();
    if (WaitHook hook = waitHook)
      hook(block);
    else
      block();
  }
}

} // namespace detail
} // namespace ndopt
