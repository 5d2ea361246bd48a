#ifndef ND_DIALECT_ND_IR_PLANOPS_H
#define ND_DIALECT_ND_IR_PLANOPS_H

#include "mlir/IR/PatternMatch.h"
#include "nd/Dialect/ND/IR/NDDialect.h"

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/PlanOps.h.inc"

#endif // ND_DIALECT_ND_IR_PLANOPS_H
