#ifndef ND_LIB_CODEGEN_SCHEDULES_REDUCE_REDUCETUNING_H
#define ND_LIB_CODEGEN_SCHEDULES_REDUCE_REDUCETUNING_H

#include "Codegen/Tuning.h"

namespace mlir::nd::tuning {

/// Vectors that a reducing thread requests before it uses the first.
constexpr int kBatch = 4;
/// The most vectors, and words in all, that a thread keeps between passes.
constexpr int kMostKeptVectors = 16;
constexpr int kMostKeptWords = 64;
/// On a device with few registers, those words are at most this share of them.
constexpr int kKeptSixteenths = 5;
/// The batch on a device with few registers.
constexpr int kBatchInFewRegisters = 2;
/// Each lane of each vector is a copy of the body for the driver to compile.
constexpr int kMostUnrolledLanes = 64;
/// The most words of an element's intermediate values that a pass leaves for
/// later ones.
constexpr size_t kMostCarriedWords = 2;
/// A scan trades every column's total at every step, so it takes few at a time.
constexpr int kMostScannedColumns = 4;
/// Shorter runs would spend more on their heads than alignment saves.
constexpr int kFewestPeeledVectors = 8;
/// Threads side by side across columns, when others share their rows.
constexpr int kColumnThreads = 32;
/// ...or as few as this, if their columns then stay in registers.
constexpr int kFewestColumnThreads = 4;
/// Each thread then keeps about this many vectors.
constexpr int kKeptColumnVectors = 8;
/// Columns of so few vectors leave the other threads to go down them.
constexpr int kMostNarrowColumnVectors = 4;
/// Where long columns fill only so many vectors, more threads share each, so
/// that there are enough to gather the totals of its slices.
constexpr int kFewColumnVectors = 128;
constexpr int kShortestCrowdedColumn = 4096;
constexpr int kThreadsAcrossFewColumns = 8;
/// Lanes that follow a row may cross this many neighbouring rows.
constexpr int kMostChannels = 4;
/// ...unless those have further columns beside them, this many in all.
constexpr int kFewestJoinedColumns = 16;
/// With this many members, those that work read whole sectors together.
constexpr int kFewestPairedWorkers = 32;
/// Lanes that follow the columns may cross a reduced axis below this size, if
/// the other reduced axes leave each of them this many terms.
constexpr int kShortestUnfoldedRow = 16;
constexpr int kFewestFoldedTerms = 24;
/// Columns shorter than this are walked by one thread.
constexpr int kShortestSharedColumn = 64;
/// Long rows are cut until there are about this many workgroups...
constexpr int kWantedWorkgroups = 8192;
/// ...unless a thread would finish within this many batches anyway.
constexpr int kMostRoundsUnsplit = 16;
/// ...or a thread would have to gather more slices' totals than this.
constexpr int kMostGatheredSlices = 128;
/// Slices of columns leave many totals each, so fewer workgroups are better.
constexpr int kWantedColumnWorkgroups = 2048;
/// Each slice of a scan gathers all before it, which for columns adds up.
constexpr int kMostScannedColumnSlices = 1024;
/// A scan looks back if its rows are longer than this, and no more than that.
/// Otherwise a workgroup walks each row.
constexpr int kLongestWalkedRow = 1 << 16;
constexpr int kMostLookbackRows = 2048;
/// Vectors that a thread holds meanwhile.
constexpr int kLookbackBatch = 8;
/// Terms summed in sequence before their sum joins a larger one.
constexpr int kSummationBlock = 32;

/// A few columns longer than this are written faster by a stream, which folds
/// them into whole vectors.
constexpr int kLongestRewrittenColumn = 1024;
/// Smaller arrays take less time than one more dispatch, however they are
/// written.
constexpr int kFewestRewrittenElements = 1 << 16;

/// On an H100, a store that fills part of a sector takes about as long as
/// moving 64 bytes. So results are transposed by a kernel of their own if fewer
/// bytes than this reach a sector together...
constexpr int kFewestBytesStoredTogether = 16;
/// ...unless the stores can hide behind reading more than this for each...
constexpr int kMostBytesPerTransposedResult = 64;
/// ...or are so few that they take less time than another dispatch.
constexpr int kFewestTransposedResults = 1 << 19;

} // namespace mlir::nd::tuning

#endif // ND_LIB_CODEGEN_SCHEDULES_REDUCE_REDUCETUNING_H
