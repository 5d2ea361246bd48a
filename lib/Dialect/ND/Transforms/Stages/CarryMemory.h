// Loops and branches come to carry memory where they carried tensors.

#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_STAGES_CARRYMEMORY_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_STAGES_CARRYMEMORY_H

#include "Dialect/ND/Analysis/ShapeAnalysis.h"

namespace mlir::nd {

/// Plain row-major memory for a tensor of this type.
ViewType getMemoryType(Type tensor);

/// Makes each tensor that a block or a loop or branch receives the `nd.load` of
/// a view that it receives, and adds that view to `owned`: nothing else refers
/// to its memory. Operands are left as tensors, so the ops are not yet valid.
/// Also drops each `nd.dealloc`, and has each read-back take a tensor.
LogicalResult carryMemory(func::FuncOp function, SetVector<Value> &owned);

/// A part of a tensor is updated by storing the tensor to a new allocation, and
/// then the part. Where the tensor is one of `owned`, its own memory serves as
/// that allocation; fusion copies whatever is still needed of the old elements.
void updateInPlace(const SetVector<Value> &owned, ShapeAnalysis &shapes);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_STAGES_CARRYMEMORY_H
