#ifndef ND_LIB_CONVERSION_UPSTREAMTOND_REDUCTIONS_H
#define ND_LIB_CONVERSION_UPSTREAMTOND_REDUCTIONS_H

#include "Lifter.h"

namespace mlir::nd {

/// A structured op with loops that are reduced. The last arguments of its body
/// are the partial results.
struct Reduction {
  Operation *op;
  Sizes loops;
  /// The reduced loops, in ascending order.
  SmallVector<int64_t> axes;
  /// The value that each output starts from, along the other loops.
  SmallVector<Value> initial;
};

/// The outputs, for a body that is none of nd's combiners. `terms` lifts to the
/// shape of all the loops.
///
/// A search for an extreme and its index, however it is written, becomes plain
/// reductions. An associative body is applied in a tree that keeps the terms'
/// order, and any other to the terms one by one.
SmallVector<Value> reduceByBody(ArrayBuilder &builder,
                                const Reduction &reduction, Lifter &terms);

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_UPSTREAMTOND_REDUCTIONS_H
