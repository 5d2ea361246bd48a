#include "mlir/IR/DialectRegistry.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "nd/InitAll.h"
#include "nd/Pipelines/Source.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;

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
  std::unique_ptr<llvm::MemoryBuffer> source = nd::openSource(input);
  if (!source)
    return EXIT_FAILURE;
  // Through a temporary file, so that a failure leaves an earlier output as it
  // was.
  bool succeeded = true;
  llvm::Error error = llvm::writeToOutput(output, [&](raw_ostream &stream) {
    succeeded =
        MlirOptMain(stream, std::move(source), registry, config).succeeded();
    return succeeded ? llvm::Error::success()
                     : llvm::createStringError("reported already");
  });
  if (!error)
    return EXIT_SUCCESS;
  std::string message = llvm::toString(std::move(error));
  if (succeeded)
    llvm::errs() << "error: cannot write " << message << "\n";
  return EXIT_FAILURE;
}
