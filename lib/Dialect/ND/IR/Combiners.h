// What fusion and code generation both need to know of reductions and scans.

#ifndef ND_LIB_DIALECT_ND_IR_COMBINERS_H
#define ND_LIB_DIALECT_ND_IR_COMBINERS_H

#include "nd/Dialect/ND/IR/KernelOps.h"

namespace mlir::nd {

/// Of an `nd.combine` or an `nd.prefix`.
Combiner getCombiner(Operation *op);

/// The name of the elementwise op that `kind` repeats.
StringRef mnemonicOf(Combiner kind);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_IR_COMBINERS_H
