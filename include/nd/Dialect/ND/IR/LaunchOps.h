#ifndef ND_DIALECT_ND_IR_LAUNCHOPS_H
#define ND_DIALECT_ND_IR_LAUNCHOPS_H

#include "mlir/IR/SymbolTable.h"
#include "nd/Dialect/ND/IR/NDDialect.h"
#include "nd/Dialect/ND/IR/Opaque.h"

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/LaunchOps.h.inc"

#endif // ND_DIALECT_ND_IR_LAUNCHOPS_H
