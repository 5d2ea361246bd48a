// The numbers that trade one kind of speed for another in the parts that
// schedules share; each schedule keeps its own in its folder. None changes what
// an elementwise kernel computes.

#ifndef ND_LIB_CODEGEN_TUNING_H
#define ND_LIB_CODEGEN_TUNING_H

#include "nd/Support/Target.h"

namespace mlir::nd::tuning {

/// What one thread moves with one access.
inline constexpr int kAccessBytes = 16;
/// The least that memory delivers at a time.
inline constexpr int kSectorBytes = 32;

inline constexpr int kLargestWorkgroup = 256;
inline int workgroupSize(const ndopt::Target &target) {
  return target.maxWorkgroupSize >= kLargestWorkgroup ? kLargestWorkgroup : 128;
}

/// Strides of up to this many elements are constants to the driver.
inline constexpr int kLargestConstantStep = 4;
/// Rows up to this long may be walked as one, several to a vector.
inline constexpr int kLongestFoldedRow = 256;

/// Where operands cannot all be aligned, as in a stencil, lanes may lie this
/// far apart, so that neighbouring threads read neighbouring elements.
inline constexpr int kSpread = 32;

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
/// A destination row shorter than this is folded rather than tiled.
inline constexpr int kShortestTiledRow = 16;
/// Short rows of a multiple of this many elements fill tiles as they are.
inline constexpr int kUnfoldedTileRows = 64;
/// A source is not tiled if its runs are shorter than this.
inline constexpr int kNarrowestTile = 8;
/// With more sources that have a short axis, the cache gathers their elements
/// sooner than local memory does.
inline constexpr int kMostThinSources = 2;
/// A source axis up to this long is staged whole, as part of a longer run.
inline constexpr int kLongestThinAxis = 7;

/// Positions that a thread stages without waiting for memory in between.
inline constexpr int kStagedTogether = 11;

/// Words that threads trade between one pair of barriers.
inline constexpr size_t kMostSwappedWords = 4;
/// A reduction with more words of state trades them in a loop.
inline constexpr size_t kMostUnrolledWords = 8;

/// With no more registers than this, a thread keeps less in them.
inline constexpr int kFewRegisters = 64;

/// In estimates of work, how many products in a matrix unit count as one.
inline constexpr int64_t kMatrixSpeedup = 4;

/// Lavapipe silently abandons a thread's loops after 65,535 iterations in all.
inline constexpr int kMostRounds = 1024;
/// The share of those that is left for loops inside elementwise ops.
inline constexpr int kMostScalarTrips = 32768;

} // namespace mlir::nd::tuning

#endif // ND_LIB_CODEGEN_TUNING_H
