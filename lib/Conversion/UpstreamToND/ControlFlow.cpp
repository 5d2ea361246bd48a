// Brings loops and branches into the forms that a plan has.

#include "Patterns.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace mlir::nd;

/// Lifting branches to `scf` leaves these where a value is never used.
static void replacePoison(ub::PoisonOp op) {
  IRRewriter rewriter(op);
  if (auto type = dyn_cast<RankedTensorType>(op.getType())) {
    Value zero = arith::ConstantIndexOp::create(rewriter, op.getLoc(), 0);
    rewriter.replaceOpWithNewOp<tensor::EmptyOp>(
        op, type, SmallVector<Value>(type.getNumDynamicDims(), zero));
  } else if (op.getType().isSignlessIntOrIndexOrFloat()) {
    rewriter.replaceOpWithNewOp<arith::ConstantOp>(
        op, rewriter.getZeroAttr(op.getType()));
  }
}

static void replaceSwitch(scf::IndexSwitchOp op) {
  IRRewriter rewriter(op);
  Location loc = op.getLoc();
  // From the last case outwards; the default region holds the chain so far.
  Region &rest = op.getDefaultRegion();
  for (auto [number, region] :
       llvm::reverse(llvm::zip(op.getCases(), op.getCaseRegions()))) {
    Region others;
    others.takeBody(rest);
    rewriter.createBlock(&rest);
    Value matches = arith::CmpIOp::create(
        rewriter, loc, arith::CmpIPredicate::eq, op.getArg(),
        arith::ConstantIndexOp::create(rewriter, loc, number));
    auto branch = scf::IfOp::create(rewriter, loc, op.getResultTypes(), matches,
                                    /*addThenBlock=*/false,
                                    /*addElseBlock=*/false);
    branch.getThenRegion().takeBody(region);
    branch.getElseRegion().takeBody(others);
    scf::YieldOp::create(rewriter, loc, branch.getResults());
  }
  Operation *yield = rest.front().getTerminator();
  rewriter.inlineBlockBefore(&rest.front(), op);
  rewriter.replaceOp(op, yield->getOperands());
  rewriter.eraseOp(yield);
}

/// Gives `value` a new type, and its users what `convert` makes of it.
static void retype(Value value, Type type,
                   function_ref<Value(OpBuilder &)> convert) {
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  value.setType(type);
  Value converted = convert(builder);
  value.replaceAllUsesExcept(converted, converted.getDefiningOp());
}

static void countInIndex(scf::ForOp loop) {
  Value counter = loop.getInductionVar();
  Type type = counter.getType();
  if (type.isIndex())
    return;
  OpBuilder before(loop);
  Type index = before.getIndexType();
  for (OpOperand &bound : loop->getOpOperands().take_front(3))
    bound.set(
        arith::IndexCastOp::create(before, loop.getLoc(), index, bound.get()));
  retype(counter, index, [&](OpBuilder &builder) {
    return arith::IndexCastOp::create(builder, loop.getLoc(), type, counter);
  });
}

static void carryScalarsAsTensors(Operation *op) {
  auto isOnDevice = [](Value value) {
    return getDeviceType(value.getType()) && !value.getType().isInteger(1);
  };
  auto wrapOperands = [&](Operation *user) {
    OpBuilder builder(user);
    for (OpOperand &operand : user->getOpOperands())
      if (Value scalar = operand.get(); isOnDevice(scalar))
        operand.set(tensor::FromElementsOp::create(
            builder, user->getLoc(),
            RankedTensorType::get({}, scalar.getType()), scalar));
  };
  auto unwrap = [&](ValueRange values) {
    for (Value value : llvm::make_filter_range(values, isOnDevice))
      retype(value, RankedTensorType::get({}, value.getType()),
             [&](OpBuilder &builder) {
               return tensor::ExtractOp::create(builder, op->getLoc(), value,
                                                ValueRange());
             });
  };
  wrapOperands(op);
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      wrapOperands(block.getTerminator());
      unwrap(block.getArguments());
    }
  unwrap(op->getResults());
}

void nd::prepareControlFlow(ModuleOp module) {
  module.walk([](Operation *op) {
    if (!isInProgram(op))
      return;
    if (auto poison = dyn_cast<ub::PoisonOp>(op))
      replacePoison(poison);
    else if (auto choice = dyn_cast<scf::IndexSwitchOp>(op))
      replaceSwitch(choice);
  });
  SmallVector<Operation *> controls;
  module.walk([&](Operation *op) {
    if (isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op) && isInProgram(op))
      controls.push_back(op);
  });
  for (Operation *op : controls) {
    auto loop = dyn_cast<scf::ForOp>(op);
    if (loop && loop.getUnsignedCmp())
      continue;
    if (loop)
      countInIndex(loop);
    carryScalarsAsTensors(op);
  }
}
