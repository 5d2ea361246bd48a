#ifndef ND_LIB_CODEGEN_SCHEDULES_TILE_TILETUNING_H
#define ND_LIB_CODEGEN_SCHEDULES_TILE_TILETUNING_H

#include "Codegen/Tuning.h"

namespace mlir::nd::tuning {

/// Consecutive tiles go this far across before they move along.
constexpr int kTilesInBand = 2;
/// Tiles complete runs of the destination of this many bytes before they go
/// further across.
constexpr int kLongestJoinedRun = 4096;
/// Vectors of its unstaged operands that a thread requests before staging ends.
constexpr int kMostPrefetched = 4;
/// Each thread takes all of a thin axis up to this long.
constexpr int kLongestUnrolledAxis = 4;
/// With shorter runs across, most vectors are partial, and a thread would wait
/// for several of them to make one block.
constexpr int kNarrowestTurnedSource = 64;
static_assert(kNarrowestTurnedSource > kLongestThinAxis);

} // namespace mlir::nd::tuning

#endif // ND_LIB_CODEGEN_SCHEDULES_TILE_TILETUNING_H
