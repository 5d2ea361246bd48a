#ifndef ND_DIALECT_ND_IR_KERNELOPS_H
#define ND_DIALECT_ND_IR_KERNELOPS_H

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "nd/Dialect/ND/IR/NDDialect.h"
#include "nd/Dialect/ND/IR/Traits.h"

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/KernelOps.h.inc"

namespace mlir::nd {

/// Whether an op of a kernel's body looks at other indices of the row.
bool worksAlongRow(Operation *op);
/// The op of a kernel's body that has `OwnsRowTrait`, or null.
Operation *findRowOwner(Block &body);

} // namespace mlir::nd

#endif // ND_DIALECT_ND_IR_KERNELOPS_H
