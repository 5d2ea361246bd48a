#ifndef ND_LIB_CONVERSION_UPSTREAMTOND_PATTERNS_H
#define ND_LIB_CONVERSION_UPSTREAMTOND_PATTERNS_H

#include "Lifter.h"

namespace mlir::nd {

/// Leaves only `scf.for`, `scf.while` and `scf.if`, which count in `index` and
/// carry scalars as tensors. Precedes the patterns.
void prepareControlFlow(ModuleOp module);
/// Gives the plan each size, position and condition that it cannot compute as
/// written. Follows the patterns, and returns whether it changed anything.
bool bringValuesToHost(ModuleOp module);

void populateIndexingPatterns(RewritePatternSet &patterns);
void populateLayoutPatterns(RewritePatternSet &patterns);
void populateLinalgPatterns(RewritePatternSet &patterns);
void populateMemRefPatterns(RewritePatternSet &patterns);
void populateSizePatterns(RewritePatternSet &patterns);
void populateValuePatterns(RewritePatternSet &patterns);

/// Whether nd has an array for each tensor or memref operand and tensor result.
inline bool hasArrays(Operation *op) {
  return llvm::all_of(op->getOperands(),
                      [](Value operand) {
                        return !isa<ShapedType>(operand.getType()) ||
                               getArray(operand);
                      }) &&
         llvm::all_of(op->getResults(), [](Value result) {
           return !isa<TensorType>(result.getType()) || getArray(result);
         });
}

/// The same, where nd also has a type for every other result.
inline bool computesArrays(Operation *op) {
  return hasArrays(op) && llvm::all_of(op->getResults(), [](Value result) {
           return getDeviceType(getElementTypeOrSelf(result)) != nullptr;
         });
}

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_UPSTREAMTOND_PATTERNS_H
