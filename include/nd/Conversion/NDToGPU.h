#ifndef ND_CONVERSION_NDTOGPU_H
#define ND_CONVERSION_NDTOGPU_H

#include "mlir/Pass/Pass.h"
#include "nd/Conversion/Leftover.h"

namespace mlir::nd {

/// How command lines spell a `Leftover`.
llvm::cl::ValuesClass leftoverValues();

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "nd/Conversion/NDToGPU.h.inc"

} // namespace mlir::nd

#endif // ND_CONVERSION_NDTOGPU_H
