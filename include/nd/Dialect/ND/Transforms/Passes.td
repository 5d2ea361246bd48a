// From array programs to kernels on memory. docs/fusion.md explains the rules.

#ifndef ND_TRANSFORMS_PASSES_TD
#define ND_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def NDInlineCalls : Pass<"nd-inline-calls", "::mlir::ModuleOp"> {
  let summary = "Inlines every call, and folds ops on constants";
  let description = [{
    Private functions that were called are removed. Recursion, and calls of
    functions without a body, are errors.
  }];
}

def NDCheckShapes : Pass<"nd-check-shapes", "::mlir::func::FuncOp"> {
  let summary = "Turns the rules of ops into `nd.check` ops";
  let description = [{
    A rule that follows from earlier ones needs no check, and one that can never
    hold is an error. `nd.dim` of anything but an argument becomes arithmetic.
    Later passes may then remove an op without losing its errors.
  }];
  let dependentDialects = ["::mlir::nd::NDDialect"];
}

def NDSinkViews : Pass<"nd-sink-views", "::mlir::func::FuncOp"> {
  let summary = "Moves views of elementwise results onto their operands";
  let description = [{
    A result with other uses stays, so no op is repeated. `nd-form-kernels` does
    this and more by itself; this pass shows it, and serves other pipelines. It
    assumes that the rules of all ops hold. No result changes.
  }];
  let dependentDialects = ["::mlir::nd::NDDialect"];
}

def NDFormKernels : Pass<"nd-form-kernels", "::mlir::func::FuncOp"> {
  let summary = "Replaces array ops by `nd.kernel` ops on strided memory";
  let description = [{
    Sinks views to memory, chooses what to hold in temporaries, merges kernels
    that can share a pass, and guards those whose operands may overlap. It
    assumes that the rules of all ops hold. No elementwise result changes.
  }];
  let options = [Option<"remarks", "remarks", "bool", "false",
                        "Say why each temporary and each further dispatch is needed">];
  let dependentDialects = ["::mlir::nd::NDDialect", "::mlir::scf::SCFDialect"];
}

def NDReleaseMemory : Pass<"nd-release-memory", "::mlir::func::FuncOp"> {
  let summary = "Deallocates each allocation right after its last use";
  let dependentDialects = ["::mlir::nd::NDDialect"];
}

#endif // ND_TRANSFORMS_PASSES_TD
