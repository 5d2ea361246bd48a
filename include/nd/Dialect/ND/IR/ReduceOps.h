#ifndef ND_DIALECT_ND_IR_REDUCEOPS_H
#define ND_DIALECT_ND_IR_REDUCEOPS_H

#include "nd/Dialect/ND/IR/Interfaces.h"
#include "nd/Dialect/ND/IR/Root.h"

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/ReduceOps.h.inc"

#endif // ND_DIALECT_ND_IR_REDUCEOPS_H
