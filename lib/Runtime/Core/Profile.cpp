#include "Profiling.h"
#include "State.h"

#include <unistd.h>

namespace ndopt {
namespace detail {

struct ProfileLog {
  struct Kernel {
    ProfileEvent event;
    Device device;
    Stopwatch stopwatch;
  };

  double origin = now();
  std::vector<ProfileEvent> onHost;
  std::vector<Kernel> kernels;
};

} // namespace detail

namespace {

using detail::ProfileLog;

struct OpenLogs {
  std::mutex mutex;
  std::vector<std::shared_ptr<ProfileLog>> all;
};

/// Never destroyed, because its devices must not be closed at exit.
OpenLogs &getOpenLogs() {
  static auto *logs = new OpenLogs;
  return *logs;
}

std::atomic<bool> anyIsOpen = false;
std::atomic<CallerHook> callerHook = nullptr;

template <class Add>
void addToOpenLogs(const Add &add) {
  OpenLogs &logs = getOpenLogs();
  std::scoped_lock lock(logs.mutex);
  for (const auto &log : logs.all)
    add(*log);
}

void close(const std::shared_ptr<ProfileLog> &log) {
  OpenLogs &logs = getOpenLogs();
  std::scoped_lock lock(logs.mutex);
  std::erase(logs.all, log);
  anyIsOpen = !logs.all.empty();
}

/// Gives kernels their times, on the host's clock. No kernel starts before it
/// is recorded, so the one that waited least shows how far the clocks differ.
void readStopwatches(std::vector<ProfileLog::Kernel> &kernels) {
  std::map<const detail::DeviceState *, double> offsets;
  for (auto &[event, device, stopwatch] : kernels) {
    auto [start, seconds] = device.state().queue.read(stopwatch);
    double offset = event.start - start;
    double &greatest =
        offsets.try_emplace(&device.state(), offset).first->second;
    greatest = std::max(greatest, offset);
    event.start = start;
    event.seconds = seconds;
  }
  for (auto &[event, device, stopwatch] : kernels)
    event.start += offsets[&device.state()];
}

} // namespace

std::string_view name(ProfileEvent::Kind kind) {
  constexpr std::array kNames{"kernel", "transfer", "compilation", "trace"};
  return kNames[static_cast<size_t>(kind)];
}

void setCallerHook(CallerHook hook) { callerHook = hook; }

std::string detail::describeCaller() {
  CallerHook hook = callerHook;
  return hook ? hook() : "";
}

double detail::now() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

bool isProfiling() { return anyIsOpen.load(std::memory_order_relaxed); }

Profile::Profile() : log(std::make_shared<ProfileLog>()) {
  OpenLogs &logs = getOpenLogs();
  std::scoped_lock lock(logs.mutex);
  logs.all.push_back(log);
  anyIsOpen = true;
}

Profile::~Profile() { close(log); }

std::vector<ProfileEvent> Profile::finish() {
  close(log);
  std::vector<ProfileEvent> events = std::exchange(log->onHost, {});
  std::vector<ProfileLog::Kernel> kernels = std::exchange(log->kernels, {});
  readStopwatches(kernels);
  for (ProfileLog::Kernel &kernel : kernels)
    events.push_back(std::move(kernel.event));
  for (ProfileEvent &event : events)
    event.start -= log->origin;
  std::ranges::sort(events, {}, &ProfileEvent::start);
  return events;
}

ProfileSpan::ProfileSpan(ProfileEvent::Kind kind, std::string_view name,
                         std::string_view note, int64_t bytes) {
  if (!isProfiling())
    return;
  event = {kind, std::string(name), std::string(note), {}, bytes};
  if (std::string caller = detail::describeCaller(); !caller.empty())
    event->lines.push_back(std::move(caller));
  event->track = gettid();
  event->start = detail::now();
}

ProfileSpan::~ProfileSpan() {
  if (!event)
    return;
  event->seconds = detail::now() - event->start;
  addToOpenLogs([&](ProfileLog &log) { log.onHost.push_back(*event); });
}

void detail::profileKernel(ProfileEvent event, const Device &device,
                           const Stopwatch &stopwatch) {
  event.track = device.info().index;
  addToOpenLogs([&](ProfileLog &log) {
    log.kernels.push_back({event, device, stopwatch});
  });
}

} // namespace ndopt
