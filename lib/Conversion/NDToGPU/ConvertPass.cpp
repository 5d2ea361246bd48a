// The device's side of a kernel.

#include "Codegen/Schedules/Schedule.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/CSE.h"
#include "nd/Conversion/NDToGPU.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"

namespace mlir::nd {
#define GEN_PASS_DEF_CONVERTNDTOGPUPASS
#include "nd/Conversion/NDToGPU.h.inc"
} // namespace mlir::nd

using namespace mlir;
using namespace mlir::nd;

namespace {

class DeviceLaunch final : public Launch {
public:
  DeviceLaunch(KernelBuilder &builder, const Signature &signature,
               ndopt::Target target)
      : Launch(signature, target), builder(builder) {}

  DeviceInt parameter(SlotName name, const HostInt &, int64_t depth) override {
    auto op = ParameterOp::create(builder, uint64_t{0});
    parameters.add(op, depth);
    parameterNames.add(builder.getStringAttr(name.str()), depth);
    return builder.wrap(op.getResult());
  }
  DeviceInt specialization(SlotName name, const HostInt &) override {
    auto op = SpecializationOp::create(builder, specializationNames.size());
    specializationNames.push_back(builder.getStringAttr(name.str()));
    return builder.wrap(op.getResult());
  }
  DeviceInt phase() override { return specialization("phase", 0); }
  DeviceInt turn() override { return parameter("turn", 0, 0); }
  DeviceInt faultAddress(FaultOp) override {
    return parameter("fault_address", 0, 0);
  }
  HostInt subgroupSize() override { return HostInt::unknown(); }
  HostInt threadRegisters() override { return HostInt::unknown(); }
  HostInt scratch(const HostInt &) override { return HostInt::unknown(); }
  void setWork(const HostInt &) override {}
  void dispatch(const HostInt &, const HostInt &) override {}

  ParameterList<ParameterOp> parameters;
  ParameterList<Attribute> parameterNames;
  SmallVector<Attribute> specializationNames;

private:
  KernelBuilder &builder;
};

/// Leaves one copy of each constant, and nothing unused: later passes take time
/// in proportion to the ops.
void tidy(FunctionOpInterface function) {
  Block &entry = function.front();
  DenseMap<Attribute, Operation *> constants;
  function.walk([&](arith::ConstantOp constant) {
    auto [first, isNew] = constants.try_emplace(constant.getValue(), constant);
    if (isNew)
      return constant->moveBefore(&entry, entry.begin());
    constant->replaceAllUsesWith(first->second);
    constant.erase();
  });
  IRRewriter rewriter(function.getContext());
  DominanceInfo dominance(function);
  eliminateCommonSubExpressions(rewriter, dominance, function);
  function->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (!isa<FunctionOpInterface>(op) && isOpTriviallyDead(op))
      op->erase();
  });
}

LogicalResult convert(gpu::GPUModuleOp module, ScheduledOp scheduled) {
  if (!llvm::hasSingleElement(*module.getBody()))
    return scheduled.emitOpError() << "expects to be alone in its gpu.module";
  Signature signature(scheduled);
  std::unique_ptr<Schedule> schedule = readSchedule(scheduled, signature);
  if (!schedule)
    return failure();
  KernelBuilder builder(scheduled.getLoc(), module);
  builder.setInsertionPointToStart(module.getBody());
  auto main =
      gpu::GPUFuncOp::create(builder, "main", builder.getFunctionType({}, {}));
  main->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                builder.getUnitAttr());
  builder.setInsertionPointToStart(&main.front());
  builder.setInsertionPoint(gpu::ReturnOp::create(builder));

  DeviceLaunch launch(builder, signature, lookupTarget(module));
  std::unique_ptr<KernelWriter> writer =
      schedule->lower(launch, Nest::unknown(signature));
  SmallVector<ParameterOp> parameters = launch.parameters.inOrder();
  for (auto [slot, parameter] : llvm::enumerate(parameters))
    parameter.setSlot(slot);
  writer->emit(builder);
  main.setKnownBlockSize(ArrayRef<int32_t>{writer->workgroupSize, 1, 1});
  main->setDiscardableAttr(
      kParameterCountAttrName,
      builder.getI64IntegerAttr(static_cast<int64_t>(parameters.size())));
  module->setDiscardableAttr(
      kParameterNamesAttrName,
      builder.getArrayAttr(launch.parameterNames.inOrder()));
  module->setDiscardableAttr(kSpecializationNamesAttrName,
                             builder.getArrayAttr(launch.specializationNames));
  scheduled.erase();
  for (auto function : module.getOps<FunctionOpInterface>())
    tidy(function);
  return success();
}

struct ConvertPass : nd::impl::ConvertNDToGPUPassBase<ConvertPass> {
  void runOnOperation() override {
    auto scheduled = getOperation().getOps<ScheduledOp>();
    if (!scheduled.empty() &&
        failed(convert(getOperation(), *scheduled.begin())))
      signalPassFailure();
  }
};

} // namespace
