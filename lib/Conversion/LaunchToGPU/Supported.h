#ifndef ND_LIB_CONVERSION_LAUNCHTOGPU_SUPPORTED_H
#define ND_LIB_CONVERSION_LAUNCHTOGPU_SUPPORTED_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "nd/Support/Target.h"

namespace mlir::nd {

/// Checks that a hand-written kernel fits `target` and holds only what can be
/// lowered. Gives the functions that it calls, in the order of their first use.
FailureOr<SmallVector<func::FuncOp>> checkKernel(gpu::GPUFuncOp kernel,
                                                 const ndopt::Target &target);

/// The 32-bit words that hold an attribution. No two elements share a word, so
/// that threads may write neighbours at once.
int64_t countWords(MemRefType attribution);

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_LAUNCHTOGPU_SUPPORTED_H
