#ifndef ND_DIALECT_ND_IR_DEVICEOPS_H
#define ND_DIALECT_ND_IR_DEVICEOPS_H

#include "nd/Dialect/ND/IR/NDDialect.h"

namespace mlir::nd {
bool isStaging(Type type);
/// How many 32-bit words hold an element of `type`.
int wordCount(Type type);
} // namespace mlir::nd

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/DeviceOps.h.inc"

#endif // ND_DIALECT_ND_IR_DEVICEOPS_H
