// From elementwise ops on scalars to what any Vulkan device computes correctly.

#ifndef ND_CONVERSION_SCALARLOWERING_H
#define ND_CONVERSION_SCALARLOWERING_H

#include "mlir/Pass/Pass.h"

namespace mlir::nd {

/// On a `gpu.module` in which `nd-expand-math` emulated arithmetic of f64.
inline constexpr llvm::StringLiteral kEmulatesFloat64AttrName =
    "emulates_float64";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "nd/Conversion/ScalarLowering.h.inc"

/// The three passes in order, to nest on a `gpu.module` or any symbol table.
void buildScalarLoweringPipeline(OpPassManager &manager, bool fastmath);

/// The passes as functions of everything under `root`. They are not patterns,
/// because pattern drivers fold, and a fold may round differently.
void lowerElementwise(Operation *root, bool fastmath);
void expandComplex(Operation *root);
void expandMath(Operation *root);

} // namespace mlir::nd

#endif // ND_CONVERSION_SCALARLOWERING_H
