// The order of the fusion passes, and the pass that runs several of them.

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "nd/Dialect/ND/IR/NDDialect.h"
#include "nd/Dialect/ND/Transforms/Passes.h"

namespace mlir::nd {

#define GEN_PASS_DEF_NDFORMKERNELS
#include "nd/Dialect/ND/Transforms/Passes.h.inc"

static void addKernelPasses(OpPassManager &functions, bool remarks) {
  functions.addPass(createNDFormGroups());
  functions.addPass(createNDMergeGroups({remarks}));
  functions.addPass(createNDAssignMemory({remarks}));
}

void buildFusionPipeline(OpPassManager &manager, bool remarks) {
  manager.addPass(createNDInlineCalls());
  manager.addPass(createNDLowerStorageTypes());
  manager.addPass(createNDExpandRandom());
  manager.addPass(createNDOutlineStages({remarks}));
  OpPassManager &functions = manager.nest<func::FuncOp>();
  functions.addPass(createNDCheckShapes());
  addKernelPasses(functions, remarks);
  functions.addPass(createCSEPass());
  functions.addPass(createNDReleaseMemory());
  manager.addPass(createNDInlineStages());
}

namespace {
struct FormKernels : impl::NDFormKernelsBase<FormKernels> {
  using Base::Base;

  void runOnOperation() override {
    OpPassManager passes(func::FuncOp::getOperationName());
    addKernelPasses(passes, remarks);
    if (failed(runPipeline(passes, getOperation())))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::nd
