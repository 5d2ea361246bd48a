#ifndef ND_LIB_TRANSFORMS_ALIGNKERNELS_H
#define ND_LIB_TRANSFORMS_ALIGNKERNELS_H

#include "Kernel.h"

namespace mlir::nd {

/// An axis of `host` for each axis of `guest`, going by an array that both
/// touch. A guest that reduces nothing may take all axes, or the kept ones.
std::optional<SmallVector<size_t>> align(const Kernel &guest,
                                         const Kernel &host);

/// `guest` over the indices of `host`.
Kernel relocate(Kernel guest, const Kernel &host, ArrayRef<size_t> axes);

} // namespace mlir::nd

#endif // ND_LIB_TRANSFORMS_ALIGNKERNELS_H
