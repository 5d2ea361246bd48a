#ifndef ND_LIB_CONVERSION_SCALARLOWERING_EMULATEFLOATS_H
#define ND_LIB_CONVERSION_SCALARLOWERING_EMULATEFLOATS_H

#include "mlir/IR/Operation.h"

namespace mlir::nd::scalar {

/// The last step of `nd-expand-math`. For each float type that the target does
/// not compute in, it replaces the arithmetic under `root` by integer
/// subroutines, and the values by the integers that hold their bits.
void emulateFloats(Operation *root);

} // namespace mlir::nd::scalar

#endif // ND_LIB_CONVERSION_SCALARLOWERING_EMULATEFLOATS_H
