#ifndef ND_LIB_TRANSFORMS_SUPPORTED_H
#define ND_LIB_TRANSFORMS_SUPPORTED_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::nd {

/// Whether a function is neither a declaration nor already made of kernels.
bool isArrayProgram(func::FuncOp function);

/// Reports the first op, type or address space that cannot become a plan.
LogicalResult verifySupported(func::FuncOp function);

} // namespace mlir::nd

#endif // ND_LIB_TRANSFORMS_SUPPORTED_H
