// A small compiler: it lowers its own dialect to nd, compiles that, and runs
// it.

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/ViewOps.h"
#include "nd/InitAll.h"
#include "nd/Pipelines/Compile.h"
#include "nd/Runtime/Module.h"

#include <iostream>

#include "WaveDialect.h.inc"

#include "WaveDialect.cpp.inc"
#define GET_OP_CLASSES
#include "WaveOps.h.inc"
#define GET_OP_CLASSES
#include "WaveOps.cpp.inc"

using namespace mlir;

void wave::WaveDialect::initialize() { addOperations<EchoOp>(); }

/// x + x[::-1]
static LogicalResult lowerEcho(wave::EchoOp op, PatternRewriter &rewriter) {
  nd::Subscript backwards{.step = rewriter.getIndexAttr(-1)};
  Value reversed = nd::SliceOp::create(rewriter, op.getLoc(), op.getInput(),
                                       ArrayRef(backwards));
  rewriter.replaceOp(op, nd::createElementwise(rewriter, op.getLoc(), "add",
                                               {op.getInput(), reversed}));
  return success();
}

static LogicalResult run(StringRef path, std::vector<float> signal) {
  DialectRegistry registry;
  nd::registerAllDialects(registry);
  registry.insert<wave::WaveDialect>();
  MLIRContext context(registry);
  context.loadDialect<nd::NDDialect>();
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(path, &context);
  if (!module)
    return failure();

  RewritePatternSet patterns(&context);
  patterns.add(lowerEcho);
  walkAndApplyPatterns(*module, std::move(patterns));

  ndopt::Device device = ndopt::Device::open();
  auto compiled = nd::compile(*module, {.target = device.target()});
  if (!compiled)
    return failure();

  auto samples = ndopt::Array::wrap(signal.data(), ndopt::ElementType::Float32,
                                    {std::ssize(signal)});
  ndopt::Module(device, std::move(*compiled))
      .function()
      .call({samples})
      .at(0)
      .copyTo(samples);
  for (float sample : signal)
    std::cout << sample << " ";
  std::cout << "from " << device.statistics().dispatches << " dispatch\n";
  return success();
}

int main(int argc, char **argv) {
  if (argc != 2) {
    std::cerr << "usage: wavec FILE.mlir\n";
    return EXIT_FAILURE;
  }
  try {
    return succeeded(run(argv[1], {1, 2, 4, 8, 16})) ? EXIT_SUCCESS
                                                     : EXIT_FAILURE;
  } catch (const std::exception &error) {
    std::cerr << "error: " << error.what() << "\n";
    return EXIT_FAILURE;
  }
}
