#ifndef ND_DIALECT_ND_IR_OPAQUE_H
#define ND_DIALECT_ND_IR_OPAQUE_H

#include "mlir/IR/OpDefinition.h"

namespace mlir::nd {

/// Marks an op that fusion works around but does not look into. It has no
/// results, takes views, `index` values and scalars, and declares a read, a
/// write or both on each view. Fusion keeps it in order with all that touches
/// the same memory, and gives it views of the same types on that memory.
template <class Op>
struct OpaqueTrait : OpTrait::TraitBase<Op, OpaqueTrait> {};

} // namespace mlir::nd

#endif // ND_DIALECT_ND_IR_OPAQUE_H
