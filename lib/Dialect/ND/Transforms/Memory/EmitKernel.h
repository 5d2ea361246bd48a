#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_MEMORY_EMITKERNEL_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_MEMORY_EMITKERNEL_H

#include "Dialect/ND/Transforms/Groups/Group.h"

namespace mlir::nd {

/// Makes an `nd.kernel` on the group's arrays, which must be known not to race.
/// The body is copied.
void emitKernel(const Group &group, Rebuilder &rebuilder);

/// Likewise, for a kernel that only moves elements.
void emitCopy(const StridedArray &from, const StridedArray &to,
              Rebuilder &rebuilder, std::optional<Combiner> atomic = {});

/// Likewise, for a kernel that only applies a copy of `aim`, an `nd.aim`. Its
/// operands, but for its size, are the elements of `from`.
void emitScatter(Operation *aim, ArrayRef<StridedArray> from,
                 const StridedArray &to, Rebuilder &rebuilder);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_MEMORY_EMITKERNEL_H
