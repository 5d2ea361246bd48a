#ifndef ND_LIB_CODEGEN_SCHEDULES_CHAIN_CHAINPARTS_H
#define ND_LIB_CODEGEN_SCHEDULES_CHAIN_CHAINPARTS_H

#include "Chain.h"
#include "Codegen/Builder/Accumulator.h"

namespace mlir::nd::chain {

/// What a value varies with, as bits.
enum Variation : uint8_t {
  kRows = 1,
  kColumns = 2,
  kTerms = 4,
  kLanes = 8,
  /// It follows from an `nd.combine`.
  kCombined = 16,
};

/// A body's values, by their place in the chain.
struct Parts {
  Parts(const Signature &signature, const ChainSchedule &schedule);

  bool varies(unsigned operand, Variation axis) const {
    return (operandVariations[operand] & axis) != 0;
  }
  /// Of the type of both sums.
  int words() const { return static_cast<int>(wordCount(scores.getType())); }

  bool isUsable = false;
  const Signature &signature;
  const ndopt::Target target;

  /// Each is the sum of `term`, which follows from `left` and `right` alone.
  Value scores, term, left, right;
  bool isProduct = false;
  /// Null, or the sum of `weights` times `values` over the columns.
  Value mixed, weights, values;
  /// If not null, the same along a row, and left out of `weights` until the
  /// end.
  Value divisor;
  /// The other reductions along the rows, by pass.
  SmallVector<SmallVector<Accumulator>> passes;
  size_t mixingPass = 0;
  /// Whether the first pass only keeps the second's exponentials in range, so
  /// that its first step is usually enough.
  bool guessesMaximum = false;

  /// Of the factors as they are multiplied.
  Type staged;
  std::optional<ndopt::MatrixUnit> unit;
  int64_t matrixWidth;

private:
  bool classify();
  bool findScores(CombineOp op);
  bool findMixing(CombineOp op);
  void deferDivision();
  bool isShiftFree() const;
  bool findMatrixUnit();
  size_t countPassesBefore(ValueRange wanted) const;
  bool isWithin(Value value, int allowed) const {
    return (variations.lookup(value) & ~allowed) == 0;
  }

  SmallVector<int> operandVariations;
  DenseMap<Value, int> variations;
  /// How many passes must end before each value is known.
  DenseMap<Value, size_t> depths;
};

} // namespace mlir::nd::chain

#endif // ND_LIB_CODEGEN_SCHEDULES_CHAIN_CHAINPARTS_H
