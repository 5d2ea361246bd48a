#ifndef ND_DIALECT_ND_IR_FFTOPS_H
#define ND_DIALECT_ND_IR_FFTOPS_H

#include "nd/Dialect/ND/IR/Interfaces.h"
#include "nd/Dialect/ND/IR/Root.h"
#include "nd/Dialect/ND/IR/Traits.h"

namespace mlir::nd {

/// A root with one operand and a row of one loop, which takes its size from the
/// type of the result. The operand may be longer or shorter along it.
template <class Op>
struct ResizesRowTrait : OpTrait::TraitBase<Op, ResizesRowTrait> {};

/// Positions in a transform, even a padded one, then fit in 31 bits.
inline constexpr int64_t kLongestFft = int64_t{1} << 29;

/// Whether all these ops of a kernel's body are `nd.dft`s that may share a row.
bool canShareRow(ArrayRef<Operation *> ops);

} // namespace mlir::nd

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/FftOps.h.inc"

#endif // ND_DIALECT_ND_IR_FFTOPS_H
