// A small compiler with two ops of its own. It lowers one to nd, and lets nd
// fuse the other as it is. Then it runs the program.

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/Root.h"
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

void wave::WaveDialect::initialize() { addOperations<EchoOp, NormalizeOp>(); }

/// The input and the result both run along the one loop, which is the row.
SmallVector<AffineMap> wave::NormalizeOp::getIndexingMaps() {
  AffineMap samples = AffineMap::getMultiDimIdentityMap(1, getContext());
  return {samples, samples};
}

unsigned wave::NormalizeOp::getRowRank() { return 1; }

/// x / max(abs(x))
SmallVector<Value> wave::NormalizeOp::buildBody(nd::RowBuilder &builder,
                                                ValueRange elements) {
  Value magnitude = nd::createElementwise(builder, getLoc(), "abs", elements);
  Value peak = builder.combine(nd::Combiner::Max, magnitude);
  return {nd::createElementwise(builder, getLoc(), "div", {elements[0], peak})};
}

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
