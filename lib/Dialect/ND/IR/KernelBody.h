#ifndef ND_LIB_DIALECT_ND_IR_KERNELBODY_H
#define ND_LIB_DIALECT_ND_IR_KERNELBODY_H

#include "mlir/IR/Operation.h"

namespace mlir::nd {

/// The rules that `nd.kernel` and `nd.scheduled` share. `isFull` says, for each
/// argument and then each yielded value, whether its array has every axis.
LogicalResult verifyKernelBody(Operation *kernel, ArrayRef<bool> isFull,
                               int64_t reducedRank, bool isAtomic);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_IR_KERNELBODY_H
