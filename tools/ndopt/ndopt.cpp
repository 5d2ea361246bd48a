#include "Common/Process.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "nd/Format/File.h"
#include "nd/InitAll.h"
#include "nd/Pipelines/Source.h"
#include "nd/Support/Error.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;

static LogicalResult optimize(raw_ostream &output,
                              std::unique_ptr<llvm::MemoryBuffer> source,
                              DialectRegistry &registry,
                              const MlirOptMainConfig &config) {
  // A crash in a pass is not the input's fault, so it keeps its stack trace.
  MlirOptMainConfig guarded = config;
  guarded.setPassPipelineSetupFn([&](PassManager &passes) {
    nd::endParserGuard();
    return config.setupPassPipeline(passes);
  });
  LogicalResult result = failure();
  nd::guardParser(*source, [&] {
    result = MlirOptMain(output, std::move(source), registry, guarded);
  });
  return result;
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  nd::registerAllDialects(registry);
  nd::registerAllPasses();
  registerTransformsPasses();
  auto [input, output] = registerAndParseCLIOptions(
      argc, argv, "ndopt, the optimizer of the nd dialect\n", registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));

  llvm::InitLLVM crashHandlers(argc, argv);
  ndopt::failInsteadOfCrashing();
  std::unique_ptr<llvm::MemoryBuffer> source = nd::openSource(input);
  if (!source)
    return EXIT_FAILURE;
  if (output == "-")
    return asMainReturnCode(
        optimize(llvm::outs(), std::move(source), registry, config));
  // Held back, so that a failure leaves an earlier output as it was.
  std::string contents;
  llvm::raw_string_ostream stream(contents);
  if (failed(optimize(stream, std::move(source), registry, config)))
    return EXIT_FAILURE;
  try {
    ndopt::writeFile(output, std::as_bytes(std::span(contents)));
  } catch (const ndopt::Error &error) {
    llvm::errs() << "error: " << error.what() << "\n";
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
