#ifndef ND_DIALECT_ND_IR_SCATTEROPS_H
#define ND_DIALECT_ND_IR_SCATTEROPS_H

#include "nd/Dialect/ND/IR/Interfaces.h"

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/ScatterOps.h.inc"

namespace mlir::nd {

/// That of a kernel's body, or null.
AimOp findAim(Block &body);

} // namespace mlir::nd

#endif // ND_DIALECT_ND_IR_SCATTEROPS_H
