#include "nd/Conversion/UpstreamToND.h"

#include "Patterns.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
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
                  cf::ControlFlowDialect, index::IndexDialect,
                  linalg::LinalgDialect, memref::MemRefDialect,
                  ml_program::MLProgramDialect, tensor::TensorDialect,
                  tosa::TosaDialect>();
  tensor::registerInferTypeOpInterfaceExternalModels(registry);
}

void populateUpstreamToNDPatterns(RewritePatternSet &patterns) {
  populateAffineToStdConversionPatterns(patterns);
  populateIndexingPatterns(patterns);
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
  return isa_and_present<affine::AffineDialect, cf::ControlFlowDialect,
                         ml_program::MLProgramDialect>(op->getDialect()) ||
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

/// Empty if the op is simply not one that is taken.
static StringRef explainRefusal(Operation *op) {
  auto isUnknown = [](Type type) {
    return isa<ShapedType>(type) && !getDeviceType(getElementTypeOrSelf(type));
  };
  if (llvm::any_of(op->getOperandTypes(), isUnknown) ||
      llvm::any_of(op->getResultTypes(), isUnknown))
    return "nd has integers of up to 64 bits, floats of up to 8, f16, bf16, "
           "f32, f64, and complex numbers of f32 or f64";
  if (isa<linalg::LinalgOp>(op))
    return "each output must be indexed by the parallel loops alone, and a "
           "reduction that asserts must be a plain one, such as a sum";
  if (isa_and_present<ml_program::MLProgramDialect>(op->getDialect()))
    return "a global must have an initial value that nothing changes; pass "
           "any other as an argument";
  if (isa_and_present<memref::MemRefDialect>(op->getDialect()))
    return "a memref can be viewed, copied, and used by linalg's ops, but not "
           "read or written element by element";
  return "";
}

static LogicalResult refuse(Operation *op) {
  if (auto function = dyn_cast<func::FuncOp>(op))
    return emitError(op->getLoc())
           << "cannot import the arguments of " << function.getFunctionType()
           << "; a memref must be ranked and strided, in the default memory "
              "space, with an element type of nd";
  bool hasBody = isa<linalg::LinalgOp, tensor::GenerateOp, tensor::PadOp>(op);
  Operation *cause = nullptr;
  op->walk<WalkOrder::PreOrder>([&](Operation *inner) {
    bool isTaken = inner == op || inner->hasTrait<OpTrait::IsTerminator>() ||
                   (isa<cf::AssertOp>(inner) && inner->getParentOp() == op) ||
                   canLift(inner);
    if (hasBody && !isTaken && !cause)
      cause = inner;
  });
  if (cause)
    return refuse(cause);
  InFlightDiagnostic error = emitError(op->getLoc());
  error << "cannot import '" << op->getName() << "' of type "
        << FunctionType::get(op->getContext(), op->getOperandTypes(),
                             op->getResultTypes());
  if (StringRef reason = explainRefusal(op); !reason.empty())
    error.attachNote() << reason;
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

/// TOSA allows any tensor of one element, but upstream's conversion no axes.
static void dropAxesOfConditions(Operation *op) {
  auto loop = dyn_cast_if_present<tosa::WhileOp>(op->getParentOp());
  bool endsTest = loop && isa<tosa::YieldOp>(op) &&
                  op->getParentRegion() == &loop.getCondGraph();
  if ((!endsTest && !isa<tosa::IfOp>(op)) || op->getNumOperands() == 0)
    return;
  auto type = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
  if (!type || type.getRank() == 0)
    return;
  OpBuilder builder(op);
  op->setOperand(0, tensor::CollapseShapeOp::create(
                        builder, op->getLoc(), op->getOperand(0),
                        ArrayRef<ReassociationIndices>()));
}

/// StableHLO's lowering leaves each scalar of a reduction's body in a tensor
/// with no axes. Folding takes those away, unless a pattern gets to them first.
static void unwrapScalars(linalg::LinalgOp structured) {
  SmallVector<Operation *> ops;
  bool hasTensors = false;
  structured->getRegion(0).walk([&](Operation *op) {
    ops.push_back(op);
    hasTensors |= llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
  });
  if (hasTensors)
    (void)applyOpPatternsGreedily(ops, {},
                                  GreedyRewriteConfig().setStrictness(
                                      GreedyRewriteStrictness::ExistingOps));
}

/// A global that nothing stores to is its initial value.
static void inlineGlobals(ModuleOp module) {
  SmallVector<ml_program::GlobalOp> globals;
  DenseMap<Attribute, SmallVector<Operation *>> users;
  module.walk([&](Operation *op) {
    if (auto global = dyn_cast<ml_program::GlobalOp>(op))
      globals.push_back(global);
    else if (auto name = op->getAttrOfType<SymbolRefAttr>("global"))
      users[name.getLeafReference()].push_back(op);
  });
  for (ml_program::GlobalOp global : globals) {
    auto value = dyn_cast_if_present<TypedAttr>(global.getValueAttr());
    ArrayRef<Operation *> loads = users[global.getSymNameAttr()];
    if (!llvm::all_of(loads, [&](Operation *op) {
          return isa<ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp>(
                     op) &&
                 value &&
                 arith::ConstantOp::isBuildableWith(value,
                                                    op->getResult(0).getType());
        }))
      continue;
    for (Operation *load : loads) {
      IRRewriter rewriter(load);
      rewriter.replaceOpWithNewOp<arith::ConstantOp>(load, value);
    }
    users.erase(global.getSymNameAttr());
    global.erase();
  }
}

template <class Dialect>
static bool uses(ModuleOp module) {
  return module
      .walk([](Operation *op) {
        return isa_and_present<Dialect>(op->getDialect())
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static void addBranchConversion(OpPassManager &manager) {
  manager.addNestedPass<func::FuncOp>(createLiftControlFlowToSCFPass());
}

static void addTosaConversions(OpPassManager &manager) {
  OpPassManager &functions = manager.nest<func::FuncOp>();
  functions.addPass(createTosaToSCFPass());
  functions.addPass(tosa::createTosaToLinalgNamed());
  functions.addPass(tosa::createTosaToLinalg());
  functions.addPass(createTosaToTensorPass());
  functions.addPass(createTosaToArithPass({.includeApplyRescale = true}));
}

namespace {

struct ConvertToND : impl::ConvertToNDBase<ConvertToND> {
  void getDependentDialects(DialectRegistry &registry) const override {
    ConvertToNDBase::getDependentDialects(registry);
    OpPassManager upstream(ModuleOp::getOperationName());
    addBranchConversion(upstream);
    addTosaConversions(upstream);
    upstream.getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (needsImport(module) && failed(import(module)))
      signalPassFailure();
  }

  LogicalResult import(ModuleOp module) {
    inlineGlobals(module);
    module.walk(importArgMax);
    module.walk(dropAxesOfConditions);
    OpPassManager upstream(ModuleOp::getOperationName());
    if (uses<cf::ControlFlowDialect>(module))
      addBranchConversion(upstream);
    if (uses<tosa::TosaDialect>(module))
      addTosaConversions(upstream);
    if (!upstream.empty() && failed(runPipeline(upstream, module)))
      return failure();
    module.walk(unwrapScalars);
    prepareControlFlow(module);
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
    FrozenRewritePatternSet frozen(std::move(patterns));
    (void)applyPatternsGreedily(module, frozen, config);
    if (bringValuesToHost(module))
      (void)applyPatternsGreedily(module, frozen, config);
    module.getBody()->getOperations().splice(module.getBody()->begin(),
                                             kernels.getOperations());
    return refuseWhatIsLeft(module);
  }
};

} // namespace
} // namespace mlir::nd
