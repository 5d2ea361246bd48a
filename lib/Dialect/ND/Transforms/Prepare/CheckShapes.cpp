#include "Dialect/ND/Analysis/ShapeAnalysis.h"
#include "Supported.h"
#include "nd/Dialect/ND/Transforms/Passes.h"

namespace mlir::nd {

#define GEN_PASS_DEF_NDCHECKSHAPES
#include "nd/Dialect/ND/Transforms/Passes.h.inc"

namespace {
struct CheckShapes : impl::NDCheckShapesBase<CheckShapes> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (isArrayProgram(function) &&
        (failed(verifySupported(function)) ||
         failed(ShapeAnalysis(function).insertChecks())))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::nd
