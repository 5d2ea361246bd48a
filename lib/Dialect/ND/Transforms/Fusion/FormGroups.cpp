#include "Dialect/ND/Transforms/Prepare/Supported.h"
#include "ViewSinker.h"
#include "nd/Dialect/ND/Transforms/Passes.h"

namespace mlir::nd {

#define GEN_PASS_DEF_NDFORMGROUPS
#include "nd/Dialect/ND/Transforms/Passes.h.inc"

namespace {
struct FormGroups : impl::NDFormGroupsBase<FormGroups> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isArrayProgram(function))
      return markAllAnalysesPreserved();
    ShapeAnalysis shapes(function);
    if (failed(verifySupported(function)) || failed(shapes.analyze()) ||
        failed(ViewSinker(function.front(), shapes).run()))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::nd
