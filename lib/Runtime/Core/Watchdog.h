#ifndef ND_LIB_RUNTIME_CORE_WATCHDOG_H
#define ND_LIB_RUNTIME_CORE_WATCHDOG_H

#include "Hazards.h"

#include "nd/Runtime/Device.h"
#include "nd/Support/Rounding.h"

#include <algorithm>

/// Drivers reset a GPU whose submission has run for 2 to 20 seconds. So work is
/// estimated, in additions, and no submission is given more than a share.
namespace ndopt::detail {

/// More than any device could do, and small enough to add up.
inline constexpr int64_t kMostWork = int64_t{1} << 60;

/// For a command that comes with no estimate, by the memory that it spans.
inline int64_t guessWork(std::span<const Touch> touches) {
  constexpr double kPerByte = 4;
  double work = 0;
  for (const Touch &touch : touches)
    work += kPerByte *
            (static_cast<double>(touch.end) - static_cast<double>(touch.begin));
  return static_cast<int64_t>(std::min<double>(work, kMostWork));
}

/// Meant to take some tenths of a second on the slowest device of the kind, and
/// on the fastest still far longer than a submission costs.
inline int64_t workPerSubmission(DeviceKind kind) {
  return kind == DeviceKind::Cpu        ? kMostWork
         : kind == DeviceKind::Discrete ? int64_t{1} << 37
                                        : int64_t{1} << 34;
}

/// Into how many ranges of workgroups a dispatch is cut.
inline int64_t countParts(DeviceKind kind, int64_t workgroups, int64_t work) {
  constexpr int64_t kLeastGridSide = 65535;
  int64_t share = workPerSubmission(kind);
  return work <= share
             ? 1
             : std::min({divideUp(work, share), workgroups, kLeastGridSide});
}

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_CORE_WATCHDOG_H
