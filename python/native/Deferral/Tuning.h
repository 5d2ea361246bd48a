#ifndef ND_PYTHON_DEFERRAL_TUNING_H
#define ND_PYTHON_DEFERRAL_TUNING_H

#include <cstddef>
#include <cstdint>

namespace ndopt::python::deferral {

/// A record is full once its steps weigh this much. One on small arrays weighs
/// 1; the others take longer to compile, and to run.
constexpr int kFullWeight = 256;
constexpr int kLargeWeight = 2;
constexpr int kRootWeight = 12;

/// Steps on small arrays are fused once that would have saved this many calls.
constexpr int64_t kCallsWorthCompiling = 64;
/// The most statements that share a batch.
constexpr size_t kMostMergedStatements = 16;
/// The most sequences of steps that are counted, and that stay compiled.
constexpr size_t kMostCountedBatches = 4096;
constexpr size_t kMostCompiledBatches = 512;

/// A slice of a result is fused if it leaves out at most this many elements at
/// each end, and between two that it takes. Each such slice is a program of its
/// own, so one that moves through an array must not be.
constexpr int64_t kWidestMargin = 4;

/// A record may keep two arrays that nothing else holds, and this much more...
constexpr int64_t kSpareBytes = int64_t{16} << 20;
/// ...but no more than one part in this many of the device's memory.
constexpr int64_t kPartsOfCapacity = 8;
/// Smaller results are taken to fit in memory.
constexpr int64_t kLeastCheckedBytes = int64_t{1} << 20;

/// Beyond this many threads with a record, the oldest record runs.
constexpr size_t kMostRecords = 64;

} // namespace ndopt::python::deferral

#endif // ND_PYTHON_DEFERRAL_TUNING_H
