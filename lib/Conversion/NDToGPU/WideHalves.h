#ifndef ND_LIB_CONVERSION_NDTOGPU_WIDEHALVES_H
#define ND_LIB_CONVERSION_NDTOGPU_WIDEHALVES_H

#include "mlir/IR/Block.h"

namespace mlir::nd {

/// Where a kernel's body rounds an f32 sum to a half and goes on with
/// `fastmath` arithmetic, does that in f32 and rounds only what other ops use.
void keepHalvesWide(Block &body);

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_NDTOGPU_WIDEHALVES_H
