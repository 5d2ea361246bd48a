#ifndef ND_DIALECT_ND_IR_KERNELOPS_H
#define ND_DIALECT_ND_IR_KERNELOPS_H

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "nd/Dialect/ND/IR/NDDialect.h"
#include "nd/Dialect/ND/IR/Traits.h"

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/KernelOps.h.inc"

#endif // ND_DIALECT_ND_IR_KERNELOPS_H
