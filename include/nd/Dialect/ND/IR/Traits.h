// What an op tells fusion about itself, beside being a view, elementwise or a
// root.

#ifndef ND_DIALECT_ND_IR_TRAITS_H
#define ND_DIALECT_ND_IR_TRAITS_H

#include "mlir/IR/OpDefinition.h"

namespace mlir::nd {

/// An element depends on its position along each axis, so no two axes can be
/// walked as one.
template <class Op>
struct PositionalTrait : OpTrait::TraitBase<Op, PositionalTrait> {};

/// A view that may show an element of its source many times.
template <class Op>
struct RepeatsTrait : OpTrait::TraitBase<Op, RepeatsTrait> {};

/// A view that repeats elements at neighbouring indices, so that a kernel that
/// reduces it can compute each once into local memory.
template <class Op>
struct SlidesTrait : OpTrait::TraitBase<Op, SlidesTrait> {};

/// An op of a kernel's body beside which no other may work along the row. That
/// is one axis, which keeps its direction. Every output has it, unless the op
/// only samples the row.
template <class Op>
struct OwnsRowTrait : OpTrait::TraitBase<Op, OwnsRowTrait> {};

/// An op that owns the row but visits only some of it, so that every output
/// has one value for each row.
template <class Op>
struct SamplesRowTrait : OpTrait::TraitBase<Op, SamplesRowTrait> {};

} // namespace mlir::nd

#include "nd/Dialect/ND/IR/Traits.h.inc"

#endif // ND_DIALECT_ND_IR_TRAITS_H
