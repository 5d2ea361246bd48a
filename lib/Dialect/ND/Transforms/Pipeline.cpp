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

namespace {
struct FusionOptions : PassPipelineOptions<FusionOptions> {
  Option<bool> remarks{
      *this, "remarks",
      llvm::cl::desc(
          "Say why each temporary and each further dispatch is needed")};
};
} // namespace

void nd::registerFusionPipeline() {
  PassPipelineRegistration<FusionOptions>(
      "nd-fuse", "Takes array programs to kernels on memory",
      [](OpPassManager &manager, const FusionOptions &options) {
        buildFusionPipeline(manager, options.remarks);
      });
}
