// Every number that trades one kind of speed for another. None changes what an
// elementwise kernel computes.

#ifndef ND_LIB_CODEGEN_TUNING_H
#define ND_LIB_CODEGEN_TUNING_H

#include "nd/Support/Target.h"

namespace mlir::nd::tuning {

/// What one thread moves with one access.
inline constexpr int kAccessBytes = 16;
/// The least that memory delivers at a time.
inline constexpr int kSectorBytes = 32;

inline int workgroupSize(const ndopt::Target &target) {
  return target.maxWorkgroupSize >= 256 ? 256 : 128;
}

/// Strides of up to this many elements are constants to the driver.
inline constexpr int kLargestConstantStep = 4;
/// Rows up to this long may be walked as one, several to a vector.
inline constexpr int kLongestFoldedRow = 256;

/// Small workgroups retire, and make way for the next, sooner.
inline constexpr int kStreamThreads = 128;

/// Rows that a workgroup of a stencil spans.
inline constexpr int kStencilRows = 4;

/// A stencil's operands cannot all be aligned, so its lanes lie this far apart
/// and neighbouring threads read neighbouring elements.
inline constexpr int kSpread = 32;

/// Vectors that a thread of a large stream takes, if each costs so many
/// additions that one load cannot keep memory busy.
inline constexpr int kStreamBatch = 2;
inline constexpr int kLeastBatchedCost = 64;
inline constexpr int kFewestBatchedVectors = 1 << 21;

/// Bytes of elements in a tile, before its halo and skew. Larger tiles let
/// fewer workgroups run at once.
inline constexpr int kTileBytes = 8192;
/// With no halo, and this few bytes staged to an index, tile and workgroup are
/// halved: fewer threads then wait at the barrier.
inline constexpr int kMostBytesInSmallTile = 4;
/// More staged operands, or bytes of them to an index, would leave each a tile
/// too small to coalesce.
inline constexpr int kMostStagedOperands = 4;
inline constexpr int kMostStagedBytes = 32;
/// Consecutive tiles go this far across before they move along.
inline constexpr int kTilesInBand = 2;
/// Vectors of its unstaged operands that a thread requests before staging ends.
inline constexpr int kMostPrefetched = 4;
/// A destination row shorter than this is folded rather than tiled.
inline constexpr int kShortestTiledRow = 16;
/// Short rows of a multiple of this many elements fill tiles as they are.
inline constexpr int kUnfoldedTileRows = 64;
/// A source is not tiled if its runs are shorter than this.
inline constexpr int kNarrowestTile = 8;
/// A source axis up to this long is staged whole, as part of a longer run.
inline constexpr int kLongestThinAxis = 7;

/// And up to this long, each thread takes all of it.
inline constexpr int kLongestUnrolledAxis = 4;

/// A tile with less of its area inside the array gives way to a box.
inline constexpr int kLeastTilePercent = 65;
/// Smaller arrays take less time than a box's longer launch.
inline constexpr int kFewestBoxedElements = 1 << 16;
/// Local memory for a box's images. Four fit in the 64 KiB that NVIDIA's driver
/// seems to give a multiprocessor.
inline constexpr int kBoxBytes = 15360;
/// Starting a run of memory costs about as much as moving this many bytes.
inline constexpr int kSourceRunWorth = 48;
inline constexpr int kDestinationRunWorth = 96;
inline constexpr int kMostBoxTrips = 32;
/// Vectors that a thread copies of one image.
inline constexpr int kMostBoxRounds = 6;

/// Vectors that a reducing thread requests before it uses the first.
inline constexpr int kBatch = 4;
/// The most vectors, and words in all, that a thread keeps between passes.
inline constexpr int kMostKeptVectors = 16;
inline constexpr int kMostKeptWords = 64;
/// On a device with few registers, those words are at most this share of them.
inline constexpr int kKeptSixteenths = 5;
/// With no more registers than this, a thread that goes over a row in rounds
/// requests fewer vectors, and one of a window keeps fewer outputs.
inline constexpr int kFewRegisters = 64;
inline constexpr int kBatchInFewRegisters = 2;
inline constexpr int kWindowOutputsInFewRegisters = 5;
/// Each lane of each vector is a copy of the body for the driver to compile.
inline constexpr int kMostUnrolledLanes = 64;
/// The most words of an element's intermediate values that a pass leaves for
/// later ones.
inline constexpr size_t kMostCarriedWords = 2;
/// Words that threads trade between one pair of barriers.
inline constexpr size_t kMostSwappedWords = 4;
/// A reduction with more words of state trades them in a loop.
inline constexpr size_t kMostUnrolledWords = 8;
/// A scan trades every column's total at every step, so it takes few at a time.
inline constexpr int kMostScannedColumns = 4;
/// Shorter runs would spend more on their heads than alignment saves.
inline constexpr int kFewestPeeledVectors = 8;
/// Threads side by side across columns, when others share their rows.
inline constexpr int kColumnThreads = 32;
/// Columns shorter than this are walked by one thread.
inline constexpr int kShortestSharedColumn = 64;
/// Long rows are cut until there are about this many workgroups...
inline constexpr int kWantedWorkgroups = 8192;
/// ...unless a thread would finish within this many batches anyway.
inline constexpr int kMostRoundsUnsplit = 16;
/// Lavapipe silently abandons a thread's loops after 65,535 iterations in all.
inline constexpr int kMostRounds = 1024;
/// The share of those that is left for loops inside elementwise ops.
inline constexpr int kMostScalarTrips = 32768;
/// Terms summed in sequence before their sum joins a larger one.
inline constexpr int kSummationBlock = 32;

inline constexpr int kWindowThreads = 128;
/// Odd, so that neighbouring threads read different banks of local memory.
inline constexpr int kWindowOutputsPerThread = 9;
inline constexpr int kWindowWords = 4096;
/// Taps staged at a time, and taps in one unrolled step.
inline constexpr int kWindowTapBlock = 160;
inline constexpr int kWindowTapStep = 16;
/// Samples that a thread stages without waiting for memory in between.
inline constexpr int kWindowStagedTogether = 11;
/// Shorter windows gain nothing from staging; longer ones meet `kMostRounds`'
/// limit.
inline constexpr int kFewestWindowTaps = 3;
inline constexpr int kMostWindowTaps = 4096;
inline constexpr int kLargestDecimation = 16;
inline constexpr int kFewestWindowOutputs = 64;

} // namespace mlir::nd::tuning

#endif // ND_LIB_CODEGEN_TUNING_H
