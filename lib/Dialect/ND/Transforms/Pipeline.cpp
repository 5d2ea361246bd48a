#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "nd/Dialect/ND/Transforms/Passes.h"

using namespace mlir;

void nd::buildFusionPipeline(OpPassManager &manager, bool remarks) {
  manager.addPass(createNDInlineCalls());
  OpPassManager &functions = manager.nest<func::FuncOp>();
  functions.addPass(createNDCheckShapes());
  functions.addPass(createNDFormKernels({remarks}));
  functions.addPass(createCSEPass());
  functions.addPass(createNDReleaseMemory());
}
