// Rewrites of a group after which it is known where some guarded `nd.fetch`
// happens, so that it can be a plain read. Each gives the groups that replace
// it, or none if it does not apply. Their ops are put in `scratch`, and an
// output that they write in parts gets the number `whole`, unless it has one.

#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_SETTLEGUARDS_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_SETTLEGUARDS_H

#include "Dialect/ND/Transforms/Groups/Group.h"

namespace mlir::nd {

/// Unrolls a very short axis along which parts are joined.
SmallVector<Group, 0> unrollJoin(const Group &group, int64_t whole,
                                 Block &scratch);

/// Gives each part of a join a group, if that spares memory. `computed` has the
/// temporaries that elementwise groups write.
SmallVector<Group, 0> cutJoin(const Group &group,
                              const DenseSet<Value> &computed, Symbols &symbols,
                              int64_t whole, Block &scratch);

/// Parts the padding of a transposed array from its inside.
SmallVector<Group, 0> cutPadding(const Group &group, Symbols &symbols,
                                 int64_t whole, Block &scratch);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_SETTLEGUARDS_H
