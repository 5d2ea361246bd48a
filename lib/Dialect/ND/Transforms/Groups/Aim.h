#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_GROUPS_AIM_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_GROUPS_AIM_H

#include "Group.h"
#include "nd/Dialect/ND/IR/ScatterOps.h"

namespace mlir::nd {

/// Null unless the group scatters. Its only output is then a vector whose size
/// has nothing to do with the group's, and of which it may write any part.
inline AimOp findAim(const Group &group) {
  if (group.opaque || group.outputs.size() != 1)
    return nullptr;
  return group.outputs.front().yielded->get().getDefiningOp<AimOp>();
}

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_GROUPS_AIM_H
