#ifndef ND_CONVERSION_GPUTOSPIRV_TD
#define ND_CONVERSION_GPUTOSPIRV_TD

include "mlir/Pass/PassBase.td"

def NDGPUToSPIRVPass : Pass<"nd-gpu-to-spirv", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Converts a `gpu.module`'s functions to a `spirv.module` on device addresses";
  let description = [{
    For Vulkan, parameters become push constants, with a buffer for those that do
    not fit. Float ops are `NoContraction` unless they say `contract`, and the
    target's strictest float modes are set. For a target with OpenCL's flavour
    alone, parameters become arguments and nothing is contracted. A type or op that
    needs a feature that the target lacks is refused by that feature's name.
  }];
  let dependentDialects = ["::mlir::scf::SCFDialect", "::mlir::spirv::SPIRVDialect"];
}

#endif // ND_CONVERSION_GPUTOSPIRV_TD
