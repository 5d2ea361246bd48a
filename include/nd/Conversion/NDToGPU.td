#ifndef ND_CONVERSION_NDTOGPU_TD
#define ND_CONVERSION_NDTOGPU_TD

include "mlir/Pass/PassBase.td"

def NDSchedulePass : Pass<"nd-schedule", "::mlir::ModuleOp"> {
  let summary = "Chooses how each kernel runs, and writes its launch";
  let description = [{
    Replaces each `nd.kernel` by a call of its launcher: a host function that
    coalesces the loops, picks a schedule from the strides and issues an
    `nd.dispatch`. Kernels that differ only in addresses, sizes and strides
    share a launcher. Each schedule that cannot be ruled out now gets a
    `gpu.module`, named by a hash of its contents, so equal kernels are shared.
    A schedule fixes the order of a reduction's terms, and so its rounding.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect", "::mlir::gpu::GPUDialect",
    "::mlir::scf::SCFDialect"];
  let options = [
    Option<"leftover", "leftover", "::mlir::nd::Leftover", "::mlir::nd::Leftover::Peel",
           "How vectors cover the ends of a row", "::mlir::nd::leftoverValues()">,
    Option<"target", "target", "std::string", "",
           "The devices to compile for, in place of the module's `nd.target`">,
    Option<"fastmath", "fastmath", "bool", "false",
           "Mark every elementwise op `fastmath`, which changes results">,
  ];
}

def ConvertNDToGPUPass : Pass<"convert-nd-to-gpu", "::mlir::gpu::GPUModuleOp"> {
  let summary = "Writes out a scheduled kernel as a `gpu.func`";
  let description = [{
    Replaces `nd.scheduled` by the kernel `main` and its private functions.
    Data moves as vectors of 32-bit words; the body stays in scalar `nd` ops.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"];
}

#endif // ND_CONVERSION_NDTOGPU_TD
