#ifndef ND_LIB_CONVERSION_NDTOGPU_SPLITROWS_H
#define ND_LIB_CONVERSION_NDTOGPU_SPLITROWS_H

#include "nd/Dialect/ND/IR/KernelOps.h"

namespace mlir::nd {

/// A kernel that reduces rows and then writes them, as a softmax does, saves a
/// read only while a row stays in registers or in the cache. This offers the
/// launch two kernels instead: the reductions, and an elementwise kernel that
/// takes their totals from memory.
void offerSplitRows(KernelOp kernel);

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_NDTOGPU_SPLITROWS_H
