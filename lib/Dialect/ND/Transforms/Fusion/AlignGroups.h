#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_ALIGNGROUPS_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_ALIGNGROUPS_H

#include "Dialect/ND/Transforms/Groups/Group.h"

namespace mlir::nd {

/// An axis of `host` for each axis of `guest`, going by an array that both
/// touch. A guest that reduces nothing may take all axes, or the kept ones.
std::optional<SmallVector<size_t>> align(const Group &guest, const Group &host);

/// `guest` over the indices of `host`.
Group relocate(Group guest, const Group &host, ArrayRef<size_t> axes);

/// Whether it is a part of a joined array, and is known to have only a few
/// adjacent bytes at a time. Writing it alone would fill sectors only in part.
bool isNarrowPart(const Transfer &part);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_ALIGNGROUPS_H
