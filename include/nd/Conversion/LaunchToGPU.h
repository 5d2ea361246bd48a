#ifndef ND_CONVERSION_LAUNCHTOGPU_H
#define ND_CONVERSION_LAUNCHTOGPU_H

#include "mlir/Pass/Pass.h"

namespace mlir::nd {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "nd/Conversion/LaunchToGPU.h.inc"

} // namespace mlir::nd

#endif // ND_CONVERSION_LAUNCHTOGPU_H
