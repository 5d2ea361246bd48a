// The runtime's own side of nd/Runtime/Profile.h.

#ifndef ND_LIB_RUNTIME_CORE_PROFILING_H
#define ND_LIB_RUNTIME_CORE_PROFILING_H

#include "Queue.h"

#include "nd/Runtime/Profile.h"

namespace ndopt::detail {

/// What the `CallerHook` says.
std::string describeCaller();

/// The host's clock, in seconds.
double now();

/// Adds a kernel to every open profile. Its `start` is when it was recorded, by
/// `now`.
void profileKernel(ProfileEvent event, const Device &device,
                   const Stopwatch &stopwatch);

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_CORE_PROFILING_H
