#ifndef ND_LIB_CODEGEN_SCHEDULES_STREAM_STREAMTUNING_H
#define ND_LIB_CODEGEN_SCHEDULES_STREAM_STREAMTUNING_H

#include "Codegen/Tuning.h"

namespace mlir::nd::tuning {

/// Small workgroups retire, and make way for the next, sooner.
constexpr int kStreamThreads = 128;

/// Rows that a workgroup of a stencil spans.
constexpr int kStencilRows = 4;

/// Lanes are spread if so many sources are read, and a subgroup's loads would
/// then touch so many fewer cache lines.
constexpr int kFewestCrowdingSources = 3;
constexpr int kFewestSparedLines = 6;
constexpr int kLineBytes = 128;
/// Along a row that fills fewer spread subgroups, many lanes would be idle, so
/// they go down its columns if they can.
constexpr int kFewestSpreadsInRow = 3;

/// Vectors that a thread of a large stream takes, if each costs so many
/// additions that one load cannot keep memory busy.
constexpr int kStreamBatch = 2;
constexpr int kLeastBatchedCost = 64;
constexpr int kFewestBatchedVectors = 1 << 21;
/// With more sources than this, one vector is loads enough.
constexpr int kMostBatchedSources = 4;
/// Rows in a workgroup that fetches from a transposed array.
constexpr int kMostFetchedRows = 32;

} // namespace mlir::nd::tuning

#endif // ND_LIB_CODEGEN_SCHEDULES_STREAM_STREAMTUNING_H
