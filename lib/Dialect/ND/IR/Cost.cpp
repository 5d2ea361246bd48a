#include "nd/Dialect/ND/IR/Cost.h"

#include "nd/Dialect/ND/IR/Traits.h"

#include "nd/Dialect/ND/IR/Traits.cpp.inc"

int64_t mlir::nd::getElementwiseCost(Operation *op) {
  auto costed = dyn_cast<CostOpInterface>(op);
  return costed ? costed.getCost() : 1;
}
