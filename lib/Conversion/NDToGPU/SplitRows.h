#ifndef ND_LIB_CONVERSION_NDTOGPU_SPLITROWS_H
#define ND_LIB_CONVERSION_NDTOGPU_SPLITROWS_H

#include "nd/Dialect/ND/IR/KernelOps.h"

namespace mlir::nd {

/// A kernel that reduces or scans rows writes in the order in which it reads.
/// Where that is slow, this offers the launch two kernels instead: one that
/// works along the rows, and an elementwise kernel that takes its results from
/// temporaries and writes the outputs.
///
/// If the kernel broadcasts totals back over their rows, as a softmax does, the
/// temporaries hold those totals. Otherwise they hold the results in the order
/// of the source, and the second kernel transposes them.
void offerSplitRows(KernelOp kernel);

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_NDTOGPU_SPLITROWS_H
