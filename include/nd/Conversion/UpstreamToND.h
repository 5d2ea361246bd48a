// From what front ends emit in upstream's dialects to the nd dialect.

#ifndef ND_CONVERSION_UPSTREAMTOND_H
#define ND_CONVERSION_UPSTREAMTOND_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir {
class RewritePatternSet;
} // namespace mlir

namespace mlir::nd {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "nd/Conversion/UpstreamToND.h.inc"

/// Adds what a parser needs for the files that `createConvertToND` takes.
void registerUpstreamDialects(DialectRegistry &registry);

/// Whether `createConvertToND` has anything to convert or refuse under `root`.
/// Skipping that pass saves loading its dialects.
bool needsImport(Operation *root);

/// Patterns for the greedy driver, for everything but TOSA. They leave alone an
/// op that they cannot take.
void populateUpstreamToNDPatterns(RewritePatternSet &patterns);

} // namespace mlir::nd

#endif // ND_CONVERSION_UPSTREAMTOND_H
