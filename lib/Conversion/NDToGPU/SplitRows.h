#ifndef ND_LIB_CONVERSION_NDTOGPU_SPLITROWS_H
#define ND_LIB_CONVERSION_NDTOGPU_SPLITROWS_H

#include "nd/Dialect/ND/IR/KernelOps.h"

namespace mlir::nd {

/// A kernel that reduces rows and then writes them, as a softmax does, writes
/// in the order in which it reads. Where that is slow, this offers the launch
/// two kernels instead: the reductions, and an elementwise kernel that takes
/// their totals from memory.
void offerSplitRows(KernelOp kernel);

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_NDTOGPU_SPLITROWS_H
