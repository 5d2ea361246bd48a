#ifndef ND_LIB_CODEGEN_SCHEDULES_CHAIN_CHAINTUNING_H
#define ND_LIB_CODEGEN_SCHEDULES_CHAIN_CHAINTUNING_H

#include "Codegen/Tuning.h"

namespace mlir::nd::tuning {

/// With more terms or lanes, the scores are small beside the work of computing
/// them again. Matrix units have a second kernel for half as many.
inline constexpr int kWidestChain = 128;
/// A second product is summed in sequence, and its errors grow with this.
inline constexpr int kMostChainedColumns = 1 << 18;
/// Smaller scores are stored, as are those that would leave a large device idle
/// unless there are this many.
inline constexpr int kFewestChainedRows = 32;
inline constexpr int kFewestChainedColumns = 64;
inline constexpr int64_t kFewestChainedRowsInAll = 2048;
inline constexpr int64_t kMostStoredScores = 1 << 20;

/// Of a workgroup with matrix units: each has one matrix of rows.
inline constexpr int kChainSubgroups = 4;
/// Matrices of scores in a step, an even number.
inline constexpr int kChainMatrices = 2;

} // namespace mlir::nd::tuning

#endif // ND_LIB_CODEGEN_SCHEDULES_CHAIN_CHAINTUNING_H
