#ifndef ND_CONVERSION_UPSTREAM_TO_ND_TD
#define ND_CONVERSION_UPSTREAM_TO_ND_TD

include "mlir/Pass/PassBase.td"

def ConvertToND : Pass<"convert-to-nd", "::mlir::ModuleOp"> {
  let summary = "Imports array programs written in upstream's dialects";
  let description = [{
    Converts `arith` and `math` on tensors, `tensor`, `linalg`, `tosa`, loops,
    branches, and strided `memref` arguments with the ops that view them. Any
    other op on a tensor or memref is an error. Integer results are unchanged;
    real functions and reductions follow nd's numerical contract, so their
    rounding can change. Fast-math flags are dropped.
  }];
  let dependentDialects = ["::mlir::nd::NDDialect"];
}

#endif // ND_CONVERSION_UPSTREAM_TO_ND_TD
