#ifndef ND_LIB_CONVERSION_NDTOGPU_CHAINKERNELS_H
#define ND_LIB_CONVERSION_NDTOGPU_CHAINKERNELS_H

#include "nd/Dialect/ND/IR/KernelOps.h"

namespace mlir::nd {

/// Looks among `kernels`, which are in program order, for one that only feeds
/// the rows of another, and perhaps a third that contracts them again. Adds one
/// kernel that does the work of all, and leaves the choice to the launch. It
/// comes this late because that needs the target.
void chainKernels(ArrayRef<KernelOp> kernels);

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_NDTOGPU_CHAINKERNELS_H
