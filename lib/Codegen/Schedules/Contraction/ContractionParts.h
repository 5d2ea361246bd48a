#ifndef ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_CONTRACTIONPARTS_H
#define ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_CONTRACTIONPARTS_H

#include "Codegen/Builder/Accumulator.h"
#include "Contraction.h"

namespace mlir::nd {

/// The left side varies from row to row of the results, and the right from
/// column to column.
enum Side : uint8_t { kLeft, kRight };
constexpr std::array kSides = {kLeft, kRight};
template <class T>
using PerSide = std::array<T, 2>;

/// What one side contributes to the terms.
struct Factor {
  /// Elements in 16 bytes of local memory.
  int width() const { return 16 / bytes; }

  /// The arrays that `values` come from.
  SmallVector<unsigned> inputs;
  /// The input whose layout the staging follows, if any is in memory.
  std::optional<unsigned> lead;
  /// The last values of the body that the other side has no part in.
  SmallVector<Value> values;
  /// If not null, the only value is converted to this as it is staged.
  Type stagedType;
  /// Of one position in local memory; a power of two.
  int bytes = 0;
};

/// A body's values, by what they vary with.
struct ContractionParts {
  ContractionParts(const Signature &signature,
                   const ContractionSchedule &schedule);
  /// Whether the body is a contraction that the schedule can run.
  bool isUsable = false;

  /// Whether `operand` stays put along the axes of `side`.
  bool ignores(unsigned operand, Side side) const {
    return ignoring[side][operand];
  }

  const Signature &signature;
  const ndopt::Target target;
  PerSide<Factor> factors;
  Accumulators sums{{}, 1};
  /// Whether the body only sums the products of the two factors, so that terms
  /// of zeros change nothing.
  bool isProduct = false;
  /// If so, whether a sum of textbook products that is NaN may be wrong.
  bool needsAnnexG = false;
  /// What multiplies the factors, if not single threads.
  std::optional<ndopt::MatrixUnit> unit;
  /// About how many instructions a term takes after staging, and how many
  /// additions those may be worth on a slow device.
  int64_t termSize = 1;
  int64_t termCost = 1;
  /// Whether sums are of floats that the target lacks, so that a term is long.
  bool isEmulated = false;

private:
  bool findFactors();
  void findProduct();
  bool findMatrixUnit();

  PerSide<SmallVector<bool>> ignoring;
};

/// The arrays that some `nd.combine` reads.
SmallVector<unsigned> findTermInputs(const Signature &signature);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_CONTRACTIONPARTS_H
