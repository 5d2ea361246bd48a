#ifndef ND_DIALECT_ND_IR_COST_H
#define ND_DIALECT_ND_IR_COST_H

#include "mlir/IR/Operation.h"

namespace mlir::nd {

/// Roughly how many additions an elementwise op is worth.
int64_t getElementwiseCost(Operation *op);

} // namespace mlir::nd

#endif // ND_DIALECT_ND_IR_COST_H
