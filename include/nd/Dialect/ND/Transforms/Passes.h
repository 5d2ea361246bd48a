#ifndef ND_DIALECT_ND_TRANSFORMS_PASSES_H
#define ND_DIALECT_ND_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::nd {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "nd/Dialect/ND/Transforms/Passes.h.inc"

/// Takes a module of array programs to `nd.kernel` and plan ops. Functions that
/// already hold those are left as they are. With `remarks`, says why each
/// temporary and each dispatch after the first is needed.
void buildFusionPipeline(OpPassManager &manager, bool remarks = false);

} // namespace mlir::nd

#endif // ND_DIALECT_ND_TRANSFORMS_PASSES_H
