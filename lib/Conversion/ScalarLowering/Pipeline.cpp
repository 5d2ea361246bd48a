#include "mlir/Pass/PassManager.h"
#include "nd/Conversion/ScalarLowering.h"

using namespace mlir;

void nd::buildScalarLoweringPipeline(OpPassManager &manager, bool fastmath) {
  manager.addPass(createLowerElementwise({fastmath}));
  manager.addPass(createExpandComplex());
  manager.addPass(createExpandMath());
}
