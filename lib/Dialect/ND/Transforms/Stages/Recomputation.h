#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_STAGES_RECOMPUTATION_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_STAGES_RECOMPUTATION_H

#include "Dialect/ND/Analysis/ShapeAnalysis.h"

namespace mlir::nd {

/// Says which tensors a stage can compute again, instead of having an earlier
/// one keep them in memory. Each question is about the time when `at` runs.
class Recomputation {
public:
  Recomputation(func::FuncOp function, const SetVector<Value> &owned,
                const ShapeAnalysis &shapes);

  /// In the order of the text.
  size_t getPosition(Operation *op) const { return positions.at(op); }
  /// Whether `view` is an allocation that only its own views can reach.
  bool isDistinct(Value view) const { return distinct.contains(view); }
  /// Whether the memory of a load, or of an argument, still holds the tensor.
  bool isCurrent(Value tensor, Operation *at) const;
  bool isWorthwhile(Value tensor, Operation *at) const;

private:
  /// The same for all views that may overlap.
  Value getAliasKey(Value view) const;
  bool isCheap(Value tensor, Operation *at) const;
  bool needsCopy(Operation *op) const;

  const ShapeAnalysis &shapes;
  DenseMap<Operation *, size_t> positions;
  DenseSet<Value> distinct;
  /// What each view is a part of.
  DenseMap<Value, Value> bases;
  /// By alias key, the positions of the ops that write.
  DenseMap<Value, SmallVector<size_t>> writes;
};

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_STAGES_RECOMPUTATION_H
