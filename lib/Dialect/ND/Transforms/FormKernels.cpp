#include "Stages.h"
#include "Supported.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "nd/Dialect/ND/Transforms/Passes.h"

namespace mlir::nd {

#define GEN_PASS_DEF_NDFORMKERNELS
#include "nd/Dialect/ND/Transforms/Passes.h.inc"

namespace {
struct FormKernels : impl::NDFormKernelsBase<FormKernels> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isArrayProgram(function))
      return;
    ShapeAnalysis shapes(function);
    Plan plan;
    if (failed(verifySupported(function)) || failed(shapes.analyze()) ||
        failed(sinkViews(function, shapes, plan)))
      return signalPassFailure();
    mergeKernels(plan);
    addSnapshots(plan);
    if (failed(emitPlan(function, shapes.getSymbols(), plan, remarks)))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::nd
