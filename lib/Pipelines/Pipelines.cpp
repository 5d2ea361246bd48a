#include "nd/Pipelines/Pipelines.h"

#include "KernelPipeline.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "nd/Conversion/GPUToSPIRV.h"
#include "nd/Conversion/LaunchToGPU.h"
#include "nd/Conversion/NDToGPU.h"
#include "nd/Conversion/ScalarLowering.h"
#include "nd/Dialect/ND/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::nd;

void nd::buildToKernelsPipeline(OpPassManager &passes,
                                const CompileOptions &options) {
  buildFusionPipeline(passes, options.remarks);
}

void nd::buildToPlanPipeline(OpPassManager &passes,
                             const CompileOptions &options) {
  buildToKernelsPipeline(passes, options);
  buildSchedulingPipeline(passes, options);
}

void nd::buildSchedulingPipeline(OpPassManager &passes,
                                 const CompileOptions &options) {
  passes.addPass(createNDSchedulePass(
      {options.leftover, options.target ? options.target->str() : "",
       options.fastmath}));
  passes.addPass(createNDLowerLaunches({options.fastmath}));
  passes.addNestedPass<func::FuncOp>(createCSEPass());
}

void nd::buildToGPUPipeline(OpPassManager &passes,
                            const CompileOptions &options) {
  buildToPlanPipeline(passes, options);
  passes.addNestedPass<gpu::GPUModuleOp>(createConvertNDToGPUPass());
}

void nd::buildKernelPipeline(OpPassManager &passes) {
  passes.addPass(createConvertNDToGPUPass());
  // `nd-schedule` has marked the ops themselves, so that a kernel's name covers
  // it.
  buildScalarLoweringPipeline(passes, /*fastmath=*/false);
  passes.addPass(createNDGPUToSPIRVPass());
}

void nd::buildToSPIRVPipeline(OpPassManager &passes,
                              const CompileOptions &options) {
  buildToPlanPipeline(passes, options);
  buildKernelPipeline(passes.nest<gpu::GPUModuleOp>());
}

namespace {

struct TargetParser : llvm::cl::parser<std::string> {
  using parser::parser;
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): how cl
  // extends parsers
  static bool parse(llvm::cl::Option &option, StringRef, StringRef text,
                    std::string &value) {
    std::string error;
    value = text.str();
    return !text.empty() && !ndopt::Target::parse(text, error) &&
           option.error(error);
  }
};

struct PipelineOptions : PassPipelineOptions<PipelineOptions> {
  Option<std::string, TargetParser> target{
      *this, "target", llvm::cl::desc("The devices to compile for")};
  Option<Leftover> leftover{
      *this, "leftover", llvm::cl::desc("How vectors cover the ends of a row"),
      llvm::cl::init(Leftover::Peel), leftoverValues()};
  Option<bool> fastmath{
      *this, "fastmath",
      llvm::cl::desc("Use the device's approximate arithmetic")};
  Option<bool> remarks{
      *this, "remarks",
      llvm::cl::desc("Explain temporaries and further dispatches")};
};

CompileOptions convert(const PipelineOptions &options) {
  std::string error;
  return {ndopt::Target::parse(options.target.getValue(), error),
          options.leftover, options.fastmath, options.remarks};
}

void registerPipeline(StringRef name, StringRef summary,
                      void (*build)(OpPassManager &, const CompileOptions &)) {
  PassPipelineRegistration<PipelineOptions>(
      name, summary,
      [build](OpPassManager &passes, const PipelineOptions &options) {
        build(passes, convert(options));
      });
}

} // namespace

std::optional<CompileOptions> nd::parseCompileOptions(std::string_view text) {
  auto options = PipelineOptions::createFromString(text);
  return options ? std::optional(convert(*options)) : std::nullopt;
}

void nd::registerPipelines() {
  registerPipeline("nd-to-kernels",
                   "Fuse array programs into kernels on memory",
                   buildToKernelsPipeline);
  registerPipeline("nd-to-plan",
                   "Lower array programs to dispatches of scheduled kernels",
                   buildToPlanPipeline);
  registerPipeline("nd-to-gpu", "Lower array programs to the gpu dialect",
                   buildToGPUPipeline);
  registerPipeline("nd-to-spirv", "Lower array programs to the spirv dialect",
                   buildToSPIRVPipeline);
}
