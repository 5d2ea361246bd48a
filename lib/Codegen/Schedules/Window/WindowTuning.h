#ifndef ND_LIB_CODEGEN_SCHEDULES_WINDOW_WINDOWTUNING_H
#define ND_LIB_CODEGEN_SCHEDULES_WINDOW_WINDOWTUNING_H

#include "Codegen/Tuning.h"

namespace mlir::nd::tuning {

constexpr int kWindowThreads = 128;
/// Odd, so that neighbouring threads read different banks of local memory.
constexpr int kWindowOutputsPerThread = 9;
constexpr int kWindowOutputsInFewRegisters = 5;
constexpr int kWindowWords = 4096;
/// Taps staged at a time, and taps in one unrolled step.
constexpr int kWindowTapBlock = 160;
constexpr int kWindowTapStep = 16;
/// Shorter windows gain nothing from staging; longer ones meet `kMostRounds`'
/// limit.
constexpr int kFewestWindowTaps = 3;
constexpr int kMostWindowTaps = 4096;
/// Each row of taps costs turns of its own, towards the same limit.
constexpr int kMostWindowRows = 512;
constexpr int kLargestDecimation = 16;
constexpr int kFewestWindowOutputs = 64;

} // namespace mlir::nd::tuning

#endif // ND_LIB_CODEGEN_SCHEDULES_WINDOW_WINDOWTUNING_H
