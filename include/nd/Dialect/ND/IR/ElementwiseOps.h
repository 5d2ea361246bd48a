#ifndef ND_DIALECT_ND_IR_ELEMENTWISEOPS_H
#define ND_DIALECT_ND_IR_ELEMENTWISEOPS_H

#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/Traits.h"

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/ElementwiseOps.h.inc"

#endif // ND_DIALECT_ND_IR_ELEMENTWISEOPS_H
