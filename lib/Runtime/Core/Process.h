#ifndef ND_LIB_RUNTIME_CORE_PROCESS_H
#define ND_LIB_RUNTIME_CORE_PROCESS_H

#include <functional>

/// What the runtime must know of the process around it.
namespace ndopt::detail {

/// False in the child of a process that had loaded the driver, and once the
/// process is exiting. Nothing may then be locked, freed or sent to a device.
bool driverIsUsable();
void requireUsableDriver();

/// Called before the driver of `api` is loaded.
void watchForks(const char *api);

/// Called once it is loaded. In a forked child, `exit` then skips every handler
/// registered so far: NVIDIA's would destroy the parent's device, silently.
void keepChildrenFromDriverHandlers();

/// While it lives, `drain` runs at exit, before the driver's own destructors
/// and perhaps twice.
class ExitGuard {
public:
  explicit ExitGuard(std::function<void()> drain);
  ExitGuard(const ExitGuard &) = delete;
  ExitGuard &operator=(const ExitGuard &) = delete;
  ~ExitGuard();

private:
  std::function<void()> drain;
};

/// Repeats `attempt`, which blocks briefly, under the wait hook.
void waitUntil(const std::function<bool()> &attempt);

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_CORE_PROCESS_H
