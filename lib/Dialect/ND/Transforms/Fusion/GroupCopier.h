#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_GROUPCOPIER_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_GROUPCOPIER_H

#include "Dialect/ND/Transforms/Groups/Group.h"
#include "mlir/IR/IRMapping.h"
#include "nd/Dialect/ND/IR/KernelOps.h"

namespace mlir::nd {

/// The input that `value` stands for, or null.
const GroupInput *findInput(const Group &group, Value value);

/// The values that the conditions of the `wanted` fetches among `ops` are made
/// of, by comparisons and `logical_and`.
DenseSet<Value> findGuards(ArrayRef<Operation *> ops,
                           function_ref<bool(FetchOp)> wanted);

/// The ops that compute those values, in the group's order.
SmallVector<Operation *> findGuardOps(const Group &group,
                                      function_ref<bool(FetchOp)> wanted);

/// The axis whose index `ramp` is, plus its offset; if there is one.
std::optional<size_t> findCountedAxis(const Affine &ramp);

/// Builds a group from another's ops, leaving out the choices that are known.
/// A fetch that is sure to happen, at its very place, becomes a plain read.
class GroupCopier {
public:
  /// The copy starts with the loops of `original`, and nothing else. Its ops
  /// and arguments are put in `scratch`.
  GroupCopier(const Group &original, Block &scratch);

  Value addInput(GroupInput input, Type type);
  Value getBoolean(bool value);
  /// Returns the result, if the op has one, and adds it to `mapping`.
  Value copyOp(Operation *op, IRMapping &mapping);
  void addOutput(Value value, const Transfer &array);

  Group copy;
  ImplicitLocOpBuilder builder;

private:
  /// Null if the op has to stay.
  Value fold(Operation *op, ArrayRef<Value> operands);

  Block &scratch;
  /// The copy's values that are known integers or booleans.
  DenseMap<Value, int64_t> known;
};

/// The group from `start` to `end` along an `axis` that it does not reduce,
/// where each of `tests` is known. Its outputs are parts of `whole`, unless
/// they are parts already.
Group copyRange(const Group &group, size_t axis, Sym start, Sym end,
                const DenseMap<Operation *, bool> &tests, int64_t whole,
                Block &scratch);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_GROUPCOPIER_H
