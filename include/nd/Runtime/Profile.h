// Records what every device and thread of the process does, for `ndrun
// --profile` and Python's `profile`. This header is not installed.

#ifndef ND_RUNTIME_PROFILE_H
#define ND_RUNTIME_PROFILE_H

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ndopt {
namespace detail {
struct ProfileLog;
} // namespace detail

struct ProfileEvent {
  enum class Kind : uint8_t { Kernel, Transfer, Compilation, Trace };

  Kind kind;
  std::string name;
  /// The function that a kernel belongs to and whether it emulates f64, or why
  /// something was traced.
  std::string note;
  /// Each is "file:line".
  std::vector<std::string> lines;
  int64_t bytes = 0;
  /// Since the profile began. A kernel is timed by the device's clock, and
  /// takes no time on a device without one.
  double start = 0;
  double seconds = 0;
  /// The index of a kernel's device, or else the system's number for the
  /// thread.
  int64_t track = 0;
};

std::string_view name(ProfileEvent::Kind kind);

/// Records from its construction until `finish`. Meanwhile kernels and
/// transfers run one at a time, so that each can be timed.
class Profile {
public:
  Profile();
  Profile(const Profile &) = delete;
  Profile &operator=(const Profile &) = delete;
  ~Profile();

  /// Waits for the recorded kernels. The events are in the order of `start`.
  std::vector<ProfileEvent> finish();

private:
  std::shared_ptr<detail::ProfileLog> log;
};

bool isProfiling();

/// Adds an event on the host, which lasts as long as this does, to every open
/// profile.
class ProfileSpan {
public:
  ProfileSpan(ProfileEvent::Kind kind, std::string_view name,
              std::string_view note = {}, int64_t bytes = 0);
  ProfileSpan(const ProfileSpan &) = delete;
  ProfileSpan &operator=(const ProfileSpan &) = delete;
  ~ProfileSpan();

  void setNote(std::string_view note) {
    if (event)
      event->note = note;
  }

private:
  std::optional<ProfileEvent> event;
};

/// A table with a row for events that are alike, the longest in all first.
std::string formatProfile(std::span<const ProfileEvent> events);

/// The hook gives the "file:line" of the application that this thread is at, or
/// nothing. Events and faults without a source line of their own name that.
using CallerHook = std::string (*)();
void setCallerHook(CallerHook hook);

} // namespace ndopt

#endif // ND_RUNTIME_PROFILE_H
