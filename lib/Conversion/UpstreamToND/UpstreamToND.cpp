#include "nd/Conversion/UpstreamToND.h"

#include "Patterns.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/IR/TensorInferTypeOpInterfaceImpl.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "nd/Dialect/ND/IR/Root.h"

namespace mlir::nd {

#define GEN_PASS_DEF_CONVERTTOND
#include "nd/Conversion/UpstreamToND.h.inc"

void registerUpstreamDialects(DialectRegistry &registry) {
  registry.insert<affine::AffineDialect, bufferization::BufferizationDialect,
                  cf::ControlFlowDialect, linalg::LinalgDialect,
                  memref::MemRefDialect, tensor::TensorDialect,
                  tosa::TosaDialect>();
  tensor::registerInferTypeOpInterfaceExternalModels(registry);
}

void populateUpstreamToNDPatterns(RewritePatternSet &patterns) {
  populateAffineToStdConversionPatterns(patterns);
  populateLayoutPatterns(patterns);
  populateLinalgPatterns(patterns);
  populateMemRefPatterns(patterns);
  populateSizePatterns(patterns);
  populateValuePatterns(patterns);
}

/// A hand-written kernel keeps its memrefs, for `nd-lower-launches`.
static bool isForeign(Operation *op) {
  if (op->getParentOfType<gpu::GPUModuleOp>())
    return false;
  if (auto function = dyn_cast<func::FuncOp>(op))
    return llvm::any_of(function.getArgumentTypes(),
                        llvm::IsaPred<BaseMemRefType>);
  if (isa_and_present<NDDialect>(op->getDialect()) || isa<RootOpInterface>(op))
    return false;
  bool passesOn = isa<func::CallOp, func::ReturnOp, scf::ForOp, scf::WhileOp,
                      scf::IfOp, scf::ConditionOp, scf::YieldOp>(op);
  auto isArray = [&](Type type) {
    return isa<BaseMemRefType>(type) || (!passesOn && isa<TensorType>(type));
  };
  return isa_and_present<affine::AffineDialect, cf::ControlFlowDialect>(
             op->getDialect()) ||
         llvm::any_of(op->getOperandTypes(), isArray) ||
         llvm::any_of(op->getResultTypes(), isArray);
}

bool needsImport(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return isForeign(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Whether `op` is left only because of another op that is.
static bool waitsForAnother(Operation *op) {
  if (isa<UnrealizedConversionCastOp>(op) && op->getNumResults() == 1 &&
      isa<MemRefType>(op->getResult(0).getType()))
    return getArray(op->getResult(0)) != nullptr;
  return isa<tensor::ExtractOp>(op) && canLift(op) && !op->use_empty() &&
         !isa<func::ReturnOp>(*op->user_begin());
}

static LogicalResult refuse(Operation *op) {
  if (auto function = dyn_cast<func::FuncOp>(op))
    return emitError(op->getLoc())
           << "cannot import the arguments of " << function.getFunctionType()
           << "; a memref must be ranked and strided, in the default memory "
              "space, with an element type of nd";
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      if (isa<linalg::LinalgOp, tensor::GenerateOp, tensor::PadOp>(op) &&
          !inner.hasTrait<OpTrait::IsTerminator>() && !canLift(&inner))
        return refuse(&inner);
  InFlightDiagnostic error = emitError(op->getLoc());
  error << "cannot import '" << op->getName() << "' of type "
        << FunctionType::get(op->getContext(), op->getOperandTypes(),
                             op->getResultTypes());
  if (isa<linalg::LinalgOp>(op))
    error.attachNote()
        << "inputs need linear indices, and each output must be indexed by "
           "the parallel loops and, if reduced, feed only one sum, product, "
           "minimum, maximum, and or or";
  return error;
}

static LogicalResult refuseWhatIsLeft(ModuleOp module) {
  SmallVector<Operation *> left;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isForeign(op))
      left.push_back(op);
  });
  if (left.empty())
    return success();
  auto *cause = llvm::find_if_not(left, waitsForAnother);
  return refuse(cause == left.end() ? left.front() : *cause);
}

/// Upstream would make this a reduction of pairs, with no combiner that nd has.
static void importArgMax(tosa::ArgMaxOp op) {
  Value input = op.getInput();
  Type element = getElementTypeOrSelf(input);
  if (!computesArrays(op) || !toElementType(element) ||
      op.getAxis() >= cast<ShapedType>(input.getType()).getRank() ||
      cast<ShapedType>(input.getType()).getDimSize(op.getAxis()) == 0)
    return;
  PatternRewriter rewriter(op.getContext());
  ArrayBuilder builder(rewriter, op);
  if (op.getNanMode() == tosa::NanPropagationMode::IGNORE &&
      isa<FloatType>(element)) {
    Value least = builder.fill(
        builder.scalar(builder.getFloatAttr(element, -HUGE_VAL), element),
        builder.sizes(input));
    input =
        builder.apply("where", {builder.apply("isnan", input), least, input});
  }
  Value position = builder.reduce(Combiner::ArgMax, input, {op.getAxis()});
  (void)builder.replace(
      builder.cast(position, getElementTypeOrSelf(op.getType())));
}

static void addTosaConversions(OpPassManager &manager) {
  OpPassManager &functions = manager.nest<func::FuncOp>();
  functions.addPass(tosa::createTosaToLinalgNamed());
  functions.addPass(tosa::createTosaToLinalg());
  functions.addPass(createTosaToTensorPass());
  functions.addPass(createTosaToArithPass());
}

namespace {

struct ConvertToND : impl::ConvertToNDBase<ConvertToND> {
  void getDependentDialects(DialectRegistry &registry) const override {
    ConvertToNDBase::getDependentDialects(registry);
    OpPassManager tosa(ModuleOp::getOperationName());
    addTosaConversions(tosa);
    tosa.getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (needsImport(module) && failed(import(module)))
      signalPassFailure();
  }

  LogicalResult import(ModuleOp module) {
    module.walk(importArgMax);
    WalkResult hasTosa = module.walk([](Operation *op) {
      return isa_and_present<tosa::TosaDialect>(op->getDialect())
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    });
    OpPassManager tosa(ModuleOp::getOperationName());
    addTosaConversions(tosa);
    if (hasTosa.wasInterrupted() && failed(runPipeline(tosa, module)))
      return failure();
    RewritePatternSet patterns(&getContext());
    populateUpstreamToNDPatterns(patterns);
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal().setRegionSimplificationLevel(
        GreedySimplifyRegionLevel::Disabled);
    // The driver would fold and rewrite hand-written kernels too.
    Block kernels;
    for (auto kernel :
         llvm::make_early_inc_range(module.getOps<gpu::GPUModuleOp>()))
      kernel->moveBefore(&kernels, kernels.end());
    // Whatever is not converted when it gives up is reported next.
    (void)applyPatternsGreedily(module, std::move(patterns), config);
    module.getBody()->getOperations().splice(module.getBody()->begin(),
                                             kernels.getOperations());
    return refuseWhatIsLeft(module);
  }
};

} // namespace
} // namespace mlir::nd
