#ifndef ND_DIALECT_ND_IR_GROUPOPS_H
#define ND_DIALECT_ND_IR_GROUPOPS_H

#include "nd/Dialect/ND/IR/NDDialect.h"

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/GroupOps.h.inc"

#endif // ND_DIALECT_ND_IR_GROUPOPS_H
