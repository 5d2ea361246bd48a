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

def NDLowerStorageTypes : Pass<"nd-lower-storage-types", "::mlir::ModuleOp"> {
  let summary = "Turns storage types into integers, and their casts into arithmetic on bits (internal)";
  let description = [{
    An argument or a result keeps its first type in the attribute
    `nd.storage_type`. A function is left alone if it only views and casts
    integer constants, which kernels read as they are. No result changes.
  }];
  let dependentDialects = ["::mlir::nd::NDDialect"];
}

def NDExpandRandom : Pass<"nd-expand-random", "::mlir::ModuleOp"> {
  let summary = "Spells out `nd.random` and `nd.advance` as arithmetic on tables (internal)";
  let description = [{
    A small tensor holds every 1024th state of a stream, which leaves one product
    of 128 bits for each word.
  }];
  let dependentDialects = ["::mlir::nd::NDDialect"];
}

def NDOutlineStages : Pass<"nd-outline-stages", "::mlir::ModuleOp"> {
  let summary = "Cuts programs at their loops, branches and read-backs (internal)";
  let description = [{
    Each straight run of ops becomes a private function, which `nd.call_stage`
    calls. A tensor that a later stage uses is recomputed there if that is cheap,
    and otherwise passes through memory, as do those that `scf.for`, `scf.while`
    and `scf.if` carry. No result changes.
  }];
  let options = [Option<"remarks", "remarks", "bool", "false",
                        "Say which tensors pass through memory">];
  let dependentDialects = ["::mlir::nd::NDDialect"];
}

def NDInlineStages : Pass<"nd-inline-stages", "::mlir::ModuleOp"> {
  let summary = "Puts each stage, once it is made of kernels, in the place of its call (internal)";
  let dependentDialects = ["::mlir::nd::NDDialect"];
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

def NDFormGroups : Pass<"nd-form-groups", "::mlir::func::FuncOp"> {
  let summary = "Replaces array ops by `nd.group` ops between loads and stores (internal)";
  let description = [{
    Sinks views to memory, and makes a group for each store, each result, each
    root and each tensor that is cheaper to keep than to recompute. It assumes
    that the rules of all ops hold. No result changes.
  }];
  let dependentDialects = ["::mlir::nd::NDDialect"];
}

def NDMergeGroups : Pass<"nd-merge-groups", "::mlir::func::FuncOp"> {
  let summary = "Merges groups that can share their loops, and orders them (internal)";
  let description = [{
    A stored value that the same group loads again is used directly, and a store
    that nothing loads is dropped. No elementwise result changes.
  }];
  let options = [Option<"remarks", "remarks", "bool", "false",
                        "Say why each group after the first stays apart">];
  let dependentDialects = ["::mlir::nd::NDDialect"];
}

def NDAssignMemory : Pass<"nd-assign-memory", "::mlir::func::FuncOp"> {
  let summary = "Turns groups, with their loads and stores, into `nd.kernel` ops on memory (internal)";
  let description = [{
    Allocates temporaries, copies what is overwritten between its load and its
    use, and guards kernels whose operands may overlap. No result changes.
  }];
  let options = [Option<"remarks", "remarks", "bool", "false", "Say why each temporary is needed">];
  let dependentDialects = ["::mlir::nd::NDDialect", "::mlir::scf::SCFDialect"];
}

def NDFormKernels : Pass<"nd-form-kernels", "::mlir::func::FuncOp"> {
  let summary = "Runs `nd-form-groups`, `nd-merge-groups` and `nd-assign-memory`";
  let options = [Option<"remarks", "remarks", "bool", "false",
                        "Say why each temporary and each further dispatch is needed">];
  let dependentDialects = ["::mlir::nd::NDDialect", "::mlir::scf::SCFDialect"];
}

def NDSinkViews : Pass<"nd-sink-views", "::mlir::func::FuncOp"> {
  let summary = "Moves views of elementwise results onto their operands";
  let description = [{
    A result with other uses stays, so no op is repeated, and no internal op
    appears. `nd-form-kernels` does this and more by itself; this pass serves other
    pipelines. It assumes that the rules of all ops hold. No result changes.
  }];
  let dependentDialects = ["::mlir::nd::NDDialect"];
}

def NDReleaseMemory : Pass<"nd-release-memory", "::mlir::func::FuncOp"> {
  let summary = "Deallocates each allocation right after its last use";
  let dependentDialects = ["::mlir::nd::NDDialect"];
}

#endif // ND_TRANSFORMS_PASSES_TD
