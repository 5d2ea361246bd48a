// A group that chooses among the parts of a join by its position along a very
// short axis does better without that axis: each index then computes all of
// the positions, and knows which part each one reads.
//
// `mean(stack([x, y], -1), -1)` loops over `[n, 2]`, and fetches from `x` or
// from `y` as a ramp says. Unrolled, it loops over `[n]`, and is `(x + y) / 2`.

#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_UNROLLJOINS_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_UNROLLJOINS_H

#include "Dialect/ND/Transforms/Groups/Group.h"

namespace mlir::nd {

/// Returns whether any group changed. Their new ops and arguments are put in
/// `scratch`.
bool unrollJoins(MutableArrayRef<Group> groups, Block &scratch);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_UNROLLJOINS_H
