#ifndef ND_DIALECT_ND_IR_VIEWOPS_H
#define ND_DIALECT_ND_IR_VIEWOPS_H

#include "mlir/IR/PatternMatch.h"
#include "nd/Dialect/ND/IR/Interfaces.h"
#include "nd/Dialect/ND/IR/Traits.h"

namespace mlir::nd {

/// One axis of `nd.slice`. A missing bound is null.
struct Subscript {
  OpFoldResult start;
  OpFoldResult stop;
  /// Null for the bare index `start`, which drops the axis.
  OpFoldResult step;
};

} // namespace mlir::nd

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/ViewOps.h.inc"

#endif // ND_DIALECT_ND_IR_VIEWOPS_H
