#ifndef ND_CONVERSION_LAUNCHTOGPU_TD
#define ND_CONVERSION_LAUNCHTOGPU_TD

include "mlir/Pass/PassBase.td"

def NDLowerLaunches : Pass<"nd-lower-launches", "::mlir::ModuleOp"> {
  let summary = "Lowers `nd.launch` to a dispatch, and its kernel to the form that schedules write (internal)";
  let description = [{
    Checks each launched `gpu.func` against the module's target. Its arguments
    become parameters, its accesses and ids arithmetic on those, its `index`
    values `i64`, and its `arith`, `math` and `complex` ops elementwise ones.
    The result is a `gpu.module` named by a hash of its contents, in which the
    author's names have no part. Hand-written modules are removed, launched or
    not.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect", "::mlir::gpu::GPUDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"];
  let options = [
    Option<"fastmath", "fastmath", "bool", "false",
           "Mark every elementwise op `fastmath`, which changes results">,
  ];
}

#endif // ND_CONVERSION_LAUNCHTOGPU_TD
