#ifndef ND_DIALECT_ND_IR_CREATIONOPS_H
#define ND_DIALECT_ND_IR_CREATIONOPS_H

#include "nd/Dialect/ND/IR/Interfaces.h"
#include "nd/Dialect/ND/IR/Traits.h"

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/CreationOps.h.inc"

#endif // ND_DIALECT_ND_IR_CREATIONOPS_H
