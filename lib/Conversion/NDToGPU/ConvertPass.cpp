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
  DeviceLaunch(KernelBuilder &device, const Signature &signature,
               ndopt::Target target)
      : Launch(signature, target), device(device) {}

  IntExpr parameter(const IntExpr &, int64_t depth) override {
    auto op = ParameterOp::create(device, uint64_t{0});
    parameters.add(op, depth);
    return device.wrap(op.getResult());
  }
  IntExpr specialization(const IntExpr &) override {
    return device.wrap(
        SpecializationOp::create(device, specializations++).getResult());
  }
  IntExpr stage() override { return specialization(0); }
  IntExpr faultAddress(FaultOp) override { return parameter(0, 0); }
  IntExpr subgroupSize() override { return IntExpr::unknown(); }
  IntExpr threadRegisters() override { return IntExpr::unknown(); }
  IntExpr scratch(const IntExpr &) override { return IntExpr::unknown(); }
  void dispatch(const IntExpr &, const IntExpr &) override {}

  ParameterList<ParameterOp> parameters;
  uint64_t specializations = 0;

private:
  KernelBuilder &device;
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
  KernelBuilder device(scheduled.getLoc(), module);
  device.setInsertionPointToStart(module.getBody());
  auto main =
      gpu::GPUFuncOp::create(device, "main", device.getFunctionType({}, {}));
  main->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), device.getUnitAttr());
  device.setInsertionPointToStart(&main.front());
  device.setInsertionPoint(gpu::ReturnOp::create(device));

  DeviceLaunch launch(device, signature, lookupTarget(module));
  std::unique_ptr<KernelWriter> writer =
      schedule->lower(launch, Nest::unknown(signature));
  SmallVector<ParameterOp> parameters = launch.parameters.inOrder();
  for (auto [slot, parameter] : llvm::enumerate(parameters))
    parameter.setSlot(slot);
  writer->emit(device);
  main.setKnownBlockSize(ArrayRef<int32_t>{writer->workgroupSize, 1, 1});
  main->setDiscardableAttr(
      kParameterCountAttrName,
      device.getI64IntegerAttr(static_cast<int64_t>(parameters.size())));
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
