#ifndef ND_DIALECT_ND_IR_CONTROLOPS_H
#define ND_DIALECT_ND_IR_CONTROLOPS_H

#include "nd/Dialect/ND/IR/Interfaces.h"

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/ControlOps.h.inc"

#endif // ND_DIALECT_ND_IR_CONTROLOPS_H
