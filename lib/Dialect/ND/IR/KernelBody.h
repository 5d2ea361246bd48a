#ifndef ND_LIB_DIALECT_ND_IR_KERNELBODY_H
#define ND_LIB_DIALECT_ND_IR_KERNELBODY_H

#include "mlir/IR/Operation.h"

namespace mlir::nd {

/// The rules that `nd.kernel` and `nd.scheduled` share. `isFull` says, for each
/// argument and then each yielded value, whether its array has every axis.
LogicalResult verifyKernelBody(Operation *kernel, ArrayRef<bool> isFull,
                               int64_t reducedRank, bool isAtomic);

struct LoopNestOperands {
  int64_t rank;
  int64_t reduced;
  ValueRange inputs;
  ValueRange outputs;
  bool isAtomic = false;
};

/// Those, and the rest that `nd.kernel` and `nd.group` share. `receives` says
/// whether a body's argument can stand for an input that is no `index`.
LogicalResult verifyLoopNest(Operation *op, LoopNestOperands operands,
                             function_ref<bool(Type, Type)> receives);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_IR_KERNELBODY_H
