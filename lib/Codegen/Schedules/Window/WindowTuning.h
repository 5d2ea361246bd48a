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
/// So few taps are a constant to the driver.
constexpr int kMostFixedTaps = 32;
/// Words of samples that a thread requests before it waits for any.
constexpr int kMostRequestedSampleWords = 80;
/// Columns in a workgroup: any number up to the first, and then powers of two.
constexpr int kMostOddWindowColumns = 8;
constexpr int kMostWindowColumns = 32;
/// Short rows in a workgroup.
constexpr int kMostWindowRowsAbreast = 16;
/// Words of local memory for the samples past the columns' last outputs.
constexpr int kWindowHaloWords = 256;
/// Shorter windows gain nothing from staging; longer ones meet `kMostRounds`'
/// limit.
constexpr int kFewestWindowTaps = 3;
constexpr int kMostWindowTaps = 4096;
/// Each row of taps costs turns of its own, towards the same limit.
constexpr int kMostWindowRows = 512;
constexpr int kLargestDecimation = 16;
/// In a row, or in up to that many which share a workgroup.
constexpr int kFewestWindowOutputs = 64;
constexpr int kMostCountedRows = 4;
/// Shorter columns would leave most of a workgroup idle.
constexpr int kFewestColumnOutputs = 32;

/// With fewer columns, neighbouring threads would march too far apart.
constexpr int kFewestMarchedColumns = 16;
constexpr int kMostMarchedOperands = 8;
/// Of a marching thread's states.
constexpr int kMostMarchedWords = 64;
/// What it requests at once: elements of an operand, and rows.
constexpr int kMarchedLanes = 16;
constexpr int kMostMarchedRows = 8;
/// A strip is this many times as long as its overlap with the next, unless that
/// would leave fewer threads than these.
constexpr int kMarchedOverlaps = 8;
constexpr int kWantedMarchers = 1 << 17;

} // namespace mlir::nd::tuning

#endif // ND_LIB_CODEGEN_SCHEDULES_WINDOW_WINDOWTUNING_H
