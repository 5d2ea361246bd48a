#ifndef ND_DIALECT_ND_IR_RANDOMOPS_H
#define ND_DIALECT_ND_IR_RANDOMOPS_H

#include "nd/Dialect/ND/IR/Interfaces.h"

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/RandomOps.h.inc"

#endif // ND_DIALECT_ND_IR_RANDOMOPS_H
