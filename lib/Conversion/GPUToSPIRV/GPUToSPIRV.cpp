#include "nd/Conversion/GPUToSPIRV.h"

#include "DeviceOpLowering.h"
#include "MatrixLowering.h"
#include "mlir/Conversion/ArithToSPIRV/ArithToSPIRV.h"
#include "mlir/Conversion/GPUToSPIRV/GPUToSPIRV.h"
#include "mlir/Conversion/MathToSPIRV/MathToSPIRV.h"
#include "mlir/Conversion/SCFToSPIRV/SCFToSPIRV.h"
#include "mlir/Conversion/VectorToSPIRV/VectorToSPIRV.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/Dialect/SPIRV/Transforms/SPIRVConversion.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::nd {
#define GEN_PASS_DEF_NDGPUTOSPIRVPASS
#include "nd/Conversion/GPUToSPIRV.h.inc"
} // namespace mlir::nd

using namespace mlir;
using namespace mlir::nd;

namespace {

/// SPIR-V functions have at most one result, so several travel as a struct.
SmallVector<Type> packedResults(TypeRange results) {
  if (results.size() <= 1)
    return SmallVector<Type>(results);
  return {spirv::StructType::get(SmallVector<Type>(results))};
}

void convertFunction(FunctionOpInterface function, spirv::ModuleOp module) {
  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(function.getLoc(), module.getBody());
  SmallVector<Type> results = packedResults(function.getResultTypes());
  auto converted = spirv::FuncOp::create(
      builder, function.getName(),
      builder.getFunctionType(function.getArgumentTypes(), results));
  converted.getBody().takeBody(function.getFunctionBody());
  function.erase();
  converted.walk([&](Operation *op) {
    builder.setInsertionPoint(op);
    if (auto call = dyn_cast<func::CallOp>(op)) {
      auto packed = spirv::FunctionCallOp::create(
          builder, packedResults(call.getResultTypes()), call.getCalleeAttr(),
          call.getOperands(), nullptr, nullptr);
      for (OpResult result : call.getResults())
        if (call.getNumResults() == 1)
          result.replaceAllUsesWith(packed.getReturnValue());
        else if (!result.use_empty())
          result.replaceAllUsesWith(spirv::CompositeExtractOp::create(
              builder, packed.getReturnValue(),
              static_cast<int32_t>(result.getResultNumber())));
    } else if (!isa<func::ReturnOp, gpu::ReturnOp>(op)) {
      return;
    } else if (results.empty()) {
      spirv::ReturnOp::create(builder);
    } else if (op->getNumOperands() == 1) {
      spirv::ReturnValueOp::create(builder, op->getOperand(0));
    } else {
      spirv::ReturnValueOp::create(
          builder, spirv::CompositeConstructOp::create(builder, results.front(),
                                                       op->getOperands()));
    }
    op->erase();
  });
}

void prepareLoop(scf::ForOp loop) {
  // Only its location survives upstream's conversion.
  if (loop->hasAttr(kUnrollAttrName))
    loop->setLoc(NameLoc::get(
        StringAttr::get(loop.getContext(), kUnrollAttrName), loop.getLoc()));
  if (loop.getNumResults() == 0)
    return;
  // Upstream leaves the results of a loop that never runs uninitialised.
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value runs =
      arith::CmpIOp::create(builder,
                            loop.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                                  : arith::CmpIPredicate::slt,
                            loop.getLowerBound(), loop.getUpperBound());
  auto guard = scf::IfOp::create(builder, loop.getResultTypes(), runs,
                                 /*addThenBlock=*/true, /*addElseBlock=*/true);
  loop->replaceAllUsesWith(guard);
  loop->moveBefore(guard.thenBlock(), guard.thenBlock()->end());
  builder.setInsertionPointToEnd(guard.thenBlock());
  scf::YieldOp::create(builder, loop.getResults());
  builder.setInsertionPointToEnd(guard.elseBlock());
  scf::YieldOp::create(builder, loop.getInitArgs());
}

template <class To, class From>
void keepRounding(From op, KernelABI &abi) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Operation *converted = To::create(builder, op.getType(), op->getOperands());
  if (!arith::bitEnumContainsAny(op.getFastmath(),
                                 arith::FastMathFlags::contract))
    abi.forbidContraction(converted);
  op->replaceAllUsesWith(converted);
  op.erase();
}

/// Does what upstream's patterns get wrong: they drop fast-math flags, and
/// drivers may then rearrange at will.
void prepare(spirv::ModuleOp module, KernelABI &abi) {
  abi.prepareArithmetic();
  SmallVector<scf::ForOp> loops;
  module.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case([&](scf::ForOp loop) { loops.push_back(loop); })
        .Case([&](arith::AddFOp op) { keepRounding<spirv::FAddOp>(op, abi); })
        .Case([&](arith::SubFOp op) { keepRounding<spirv::FSubOp>(op, abi); })
        .Case([&](arith::MulFOp op) { keepRounding<spirv::FMulOp>(op, abi); })
        .Case([&](arith::DivFOp op) { keepRounding<spirv::FDivOp>(op, abi); })
        .Case(
            [&](arith::NegFOp op) { keepRounding<spirv::FNegateOp>(op, abi); });
  });
  llvm::for_each(loops, prepareLoop);
}

LogicalResult convertBodies(spirv::ModuleOp module, spirv::VerCapExtAttr triple,
                            KernelABI &abi) {
  MLIRContext *context = module.getContext();
  SPIRVConversionOptions options;
  options.use64bitIndex = abi.getBuiltinWidth() == 64;
  SPIRVTypeConverter types(
      spirv::TargetEnvAttr::get(triple,
                                spirv::getDefaultResourceLimits(context)),
      options);
  ScfToSPIRVContext variables;
  RewritePatternSet patterns(context);
  arith::populateArithToSPIRVPatterns(types, patterns);
  populateMathToSPIRVPatterns(types, patterns);
  populateGPUToSPIRVPatterns(types, patterns);
  populateSCFToSPIRVPatterns(types, variables, patterns);
  populateVectorToSPIRVPatterns(types, patterns);
  ConversionTarget target(*context);
  target.addDynamicallyLegalDialect<spirv::SPIRVDialect>(
      [&](Operation *op) { return abi.accepts(op); });
  // Folders assume real arithmetic in places.
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  if (failed(applyFullConversion(module, target, std::move(patterns), config)))
    return failure();
  module.walk([&](Operation *op) {
    if (isa<spirv::GLFmaOp, spirv::CLFmaOp, spirv::FConvertOp>(op))
      abi.forbidContraction(op);

    auto mark = dyn_cast<NameLoc>(op->getLoc());
    if (auto loop = dyn_cast<spirv::LoopOp>(op);
        loop && mark && mark.getName() == kUnrollAttrName)
      loop.setLoopControl(spirv::LoopControl::Unroll);
  });
  return success();
}

LogicalResult convert(gpu::GPUModuleOp holder) {
  auto kernel = holder.lookupSymbol<gpu::GPUFuncOp>("main");
  if (!kernel || kernel.getNumArguments() != 0 || !kernel.getKnownBlockSize())
    return holder.emitOpError(
        "expects a kernel 'main' with a known block size and no arguments");
  Requirements requirements(lookupTarget(holder));
  ArrayRef<int32_t> block = *kernel.getKnownBlockSize();
  int32_t workgroupSize = block.front();
  if (workgroupSize < 1 ||
      std::cmp_greater(workgroupSize, requirements.target.maxWorkgroupSize) ||
      !block.drop_front().equals({1, 1}))
    return kernel.emitOpError()
           << "expects a block of 1 to " << requirements.target.maxWorkgroupSize
           << " threads along x alone, but found [" << block << "]";
  Attribute given = kernel->getAttr(kParameterCountAttrName);
  auto parameters = dyn_cast_if_present<IntegerAttr>(given);
  if (given && (!parameters || !parameters.getType().isSignlessInteger(64) ||
                !llvm::isUInt<31>(parameters.getInt())))
    return kernel.emitOpError()
           << "expects a count of parameters, but found " << given;
  if (failed(requirements.requireTypes(holder)) ||
      failed(requireMatrixUnits(holder, requirements)))
    return failure();

  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(holder.getLoc(), holder.getBody());
  std::unique_ptr<KernelABI> abi = createABI(requirements);
  spirv::ModuleOp module = abi->createModule(builder);
  for (auto function :
       llvm::make_early_inc_range(holder.getOps<FunctionOpInterface>())) {
    if (function.isExternal())
      return function.emitOpError("expects a body");
    if (function.front().getNumArguments() != function.getNumArguments() ||
        !llvm::all_of(llvm::concat<const Type>(function.getArgumentTypes(),
                                               function.getResultTypes()),
                      llvm::IsaPred<spirv::SPIRVType>))
      return function.emitOpError("expects only SPIR-V's types, and nd.staging "
                                  "in place of attributions");
    convertFunction(function, module);
  }
  spirv::VerCapExtAttr typesTriple = abi->getTriple(holder.getContext());
  FailureOr<KernelInterface> interface = lowerDeviceOps(
      module, parameters ? parameters.getInt() : 0, requirements, *abi);
  if (failed(interface))
    return failure();
  prepare(module, *abi);
  if (failed(convertBodies(module, typesTriple, *abi)))
    return failure();
  abi->declareEntryPoint(module.lookupSymbol<spirv::FuncOp>("main"),
                         workgroupSize, interface->pushSlots);
  module.setVceTripleAttr(abi->getTriple(holder.getContext()));

  holder->setDiscardableAttr(kFeaturesAttrName,
                             requirements.getNames(holder.getContext()));
  holder->setDiscardableAttr(kWorkgroupSizeAttrName,
                             builder.getI64IntegerAttr(workgroupSize));
  holder->setDiscardableAttr(
      kWorkgroupBytesAttrName,
      builder.getI64IntegerAttr(interface->workgroupBytes));
  holder->setDiscardableAttr(kPushSlotsAttrName,
                             builder.getI64IntegerAttr(interface->pushSlots));
  return success();
}

struct GPUToSPIRVPass : nd::impl::NDGPUToSPIRVPassBase<GPUToSPIRVPass> {
  void runOnOperation() override {
    if (getOperation().getOps<spirv::ModuleOp>().empty() &&
        failed(convert(getOperation())))
      signalPassFailure();
  }
};

} // namespace
