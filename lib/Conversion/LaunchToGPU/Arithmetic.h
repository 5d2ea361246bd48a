// A hand-written kernel's arithmetic becomes elementwise ops, as imported
// arithmetic does. It then keeps the numerical contract, runs on devices that
// lack its types, and avoids the faults that scalar lowering knows of.

#ifndef ND_LIB_CONVERSION_LAUNCHTOGPU_ARITHMETIC_H
#define ND_LIB_CONVERSION_LAUNCHTOGPU_ARITHMETIC_H

#include "mlir/IR/Operation.h"

namespace mlir::nd {

/// Whether it is an `arith`, `math` or `complex` op that can be lowered.
bool isSupportedArithmetic(Operation *op);

/// Makes each `index` an `i64`, where SPIR-V's conversion would take 32 bits.
/// Ops that take or give only `index` are invalid until they are replaced.
void widenIndices(Operation *root);

/// Follows `widenIndices`. With `fastmath`, marks every elementwise op so.
void lowerArithmetic(Operation *root, bool fastmath);

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_LAUNCHTOGPU_ARITHMETIC_H
