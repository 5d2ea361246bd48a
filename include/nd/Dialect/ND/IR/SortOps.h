#ifndef ND_DIALECT_ND_IR_SORTOPS_H
#define ND_DIALECT_ND_IR_SORTOPS_H

#include "nd/Dialect/ND/IR/Interfaces.h"
#include "nd/Dialect/ND/IR/Root.h"

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/SortOps.h.inc"

#endif // ND_DIALECT_ND_IR_SORTOPS_H
