#include "nd/InitAll.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "nd/Conversion/GPUToSPIRV.h"
#include "nd/Conversion/LaunchToGPU.h"
#include "nd/Conversion/NDToGPU.h"
#include "nd/Conversion/ScalarLowering.h"
#include "nd/Conversion/UpstreamToND.h"
#include "nd/Dialect/ND/IR/NDDialect.h"
#include "nd/Dialect/ND/Transforms/Passes.h"
#include "nd/Pipelines/Pipelines.h"

using namespace mlir;

void nd::registerAllDialects(DialectRegistry &registry) {
  registry
      .insert<NDDialect, arith::ArithDialect, complex::ComplexDialect,
              func::FuncDialect, gpu::GPUDialect, math::MathDialect,
              scf::SCFDialect, spirv::SPIRVDialect, vector::VectorDialect>();
  func::registerInlinerExtension(registry);
  registerUpstreamDialects(registry);
}

void nd::registerAllPasses() {
  registerUpstreamToNDPasses();
  registerFusionPasses();
  registerNDToGPUPasses();
  registerLaunchToGPUPasses();
  registerScalarLoweringPasses();
  registerNDGPUToSPIRVPasses();
  registerPipelines();
}
