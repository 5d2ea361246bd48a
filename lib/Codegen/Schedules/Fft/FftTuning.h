#ifndef ND_LIB_CODEGEN_SCHEDULES_FFT_FFTTUNING_H
#define ND_LIB_CODEGEN_SCHEDULES_FFT_FFTTUNING_H

#include "Codegen/Tuning.h"

namespace mlir::nd::tuning {

/// The most points that a thread keeps. An emulated float takes a hundred
/// instructions for each sum, so drivers need much smaller kernels.
inline constexpr int64_t kMostHeldPoints = 32;
inline constexpr int64_t kMostEmulatedPoints = 4;
/// A prime up to this is a radix even if a thread may keep fewer points.
inline constexpr int64_t kLargestSmallPrime = 7;

/// The registers of a workgroup, and those that a thread needs besides one and
/// a half for each word of its points.
inline constexpr int64_t kFftRegisters = 65536;
inline constexpr int64_t kFftSpareRegisters = 16;
/// A thread that keeps more words lets fewer others run, and so does a team of
/// more than `kFftPassThreads`, which counts as twice as many.
inline constexpr int64_t kComfortableWords = 32;
/// What twice as many add to the cost.
inline constexpr double kCrowdingCost = 0.28;

/// A team is halved where that costs nothing, but not below this.
inline constexpr int64_t kFftSmallestTeam = 32;

/// Short signals share a workgroup, up to so many threads in one pass and in
/// each of several, and so many points.
inline constexpr int64_t kFftThreads = 128;
inline constexpr int64_t kFftPassThreads = 256;
inline constexpr int64_t kFftTilePoints = 4096;
/// Local memory beyond this is used only if one word of each point needs it.
inline constexpr int64_t kFftLocalWords = 5120;

/// Signals that lie side by side are moved in runs of at least this many bytes
/// by a transform in several passes, which is preferred to one pass in runs
/// shorter than a sector.
inline constexpr int64_t kFftRunBytes = 64;

/// In estimates of work, what an instruction on points of so many words counts
/// for. Most GPUs are slow at f64, or emulate it.
inline int64_t getFftSlowdown(int64_t words) { return words > 2 ? 32 : 1; }

} // namespace mlir::nd::tuning

#endif // ND_LIB_CODEGEN_SCHEDULES_FFT_FFTTUNING_H
