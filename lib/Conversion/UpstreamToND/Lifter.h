// Upstream computes on scalars, in regions; nd computes on whole tensors. To
// lift a scalar is to make the tensor of its value at every index of a shape.

#ifndef ND_LIB_CONVERSION_UPSTREAMTOND_LIFTER_H
#define ND_LIB_CONVERSION_UPSTREAMTOND_LIFTER_H

#include "ArrayBuilder.h"

namespace mlir::nd {

/// Whether `translate` takes this `arith`, `math` or `complex` op.
bool canTranslate(Operation *op);
/// What `op` computes, on scalars or on tensors of one shape that stand for its
/// operands.
Value translate(ArrayBuilder &builder, Operation *op, ValueRange operands);

/// Whether `translateReduction` takes this op as a combiner.
bool canReduceWith(Operation *combiner);
/// Combines `initial` with the elements of `tensor` along `axes`.
Value translateReduction(ArrayBuilder &builder, Operation *combiner,
                         Value tensor, ArrayRef<int64_t> axes, Value initial);

/// The element type that stands for a scalar type; `index` is `i64`.
Type getLiftedType(Type type);
/// Whether that is an element type or a storage type.
bool hasLiftedType(Type type);

/// Whether `op` is in a function, or in its loops and branches, and so in no
/// kernel or body that works on elements.
bool isInProgram(Operation *op);

/// Whether `Lifter` takes the op, given that it takes its operands.
bool canLift(Operation *op);
/// Whether it takes everything that these scalars are computed from, within
/// and before `user`, which is the op being converted.
bool canLift(ValueRange scalars, Operation *user);

/// Whether it takes what `user`'s region yields and asserts, and that is all
/// that the region does.
bool canLiftBody(Operation *user);

class Lifter {
public:
  /// `argument` lifts an argument of `user`'s region, on first use.
  Lifter(ArrayBuilder &builder, Operation *user, Sizes sizes,
         std::function<Value(BlockArgument)> argument = {})
      : builder(builder), user(user), sizes(std::move(sizes)),
        argument(std::move(argument)) {}

  /// Assumes `canLift`. A tensor stands for itself.
  Value lift(Value scalar);
  /// Has a tensor stand for a scalar, or for the index along a loop.
  void bind(Value scalar, Value tensor) { lifted[scalar] = tensor; }
  void bindLoop(int64_t loop, Value tensor) { loops[loop] = tensor; }
  /// Makes it an error to read `tensor` where an assertion of the region fails.
  Value guard(Value tensor);

private:
  Value liftOne(Value scalar);
  Value liftLeaf(Value scalar);
  Value gatherSafely(Value tensor, MutableArrayRef<Value> indices);

  ArrayBuilder &builder;
  Operation *user;
  Sizes sizes;
  std::function<Value(BlockArgument)> argument;
  DenseMap<Value, Value> lifted;
  DenseMap<int64_t, Value> loops;
};

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_UPSTREAMTOND_LIFTER_H
