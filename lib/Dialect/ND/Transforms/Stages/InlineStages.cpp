#include "Dialect/ND/Transforms/Prepare/Supported.h"
#include "StagePlan.h"
#include "nd/Dialect/ND/IR/ControlOps.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/Transforms/Passes.h"

namespace mlir::nd {

#define GEN_PASS_DEF_NDINLINESTAGES
#include "nd/Dialect/ND/Transforms/Passes.h.inc"

/// A result that has taken the memory of an argument is freed in its place.
static void keepIfTaken(CallStageOp call, ResultOp result) {
  auto strided = result.getView().getDefiningOp<StridedOp>();
  auto donor = strided ? dyn_cast<BlockArgument>(strided.getBase()) : nullptr;
  if (!donor)
    return;
  for (Operation *user : llvm::make_early_inc_range(
           call.getOperand(donor.getArgNumber()).getUsers()))
    if (isa<DeallocOp>(user))
      user->erase();
}

/// Uses the memory of a result directly.
static void unwrap(ResultOp result) {
  Value memory = result.getView();
  for (Operation *user : llvm::make_early_inc_range(result->getUsers())) {
    if (auto buffer = dyn_cast<BufferOp>(user);
        buffer && buffer.getType() == memory.getType()) {
      buffer.replaceAllUsesWith(memory);
      buffer.erase();
    }
  }
  if (result.use_empty())
    result.erase();
}

static LogicalResult inlineStage(CallStageOp call, SymbolTable &symbols,
                                 const DenseMap<StringAttr, unsigned> &counts) {
  StringAttr name = call.getStageAttr().getAttr();
  auto stage = symbols.lookup<func::FuncOp>(name);
  if (!stage || !stage.isPrivate() || counts.at(name) != 1 ||
      stage->isAncestor(call) || !stage.getBody().hasOneBlock() ||
      !isa<func::ReturnOp>(stage.front().back()) ||
      !llvm::equal(stage.getArgumentTypes(), call.getOperandTypes()) ||
      !llvm::equal(stage.getResultTypes(), call.getResultTypes()))
    return call.emitOpError()
           << "expects " << call.getStageAttr()
           << " to be a private function of one block, with the types of its "
              "only call";
  Block &body = stage.front();
  auto results = llvm::to_vector(body.getOps<ResultOp>());
  for (ResultOp result : results)
    keepIfTaken(call, result);
  for (auto [argument, operand] :
       llvm::zip(body.getArguments(), call.getOperands()))
    argument.replaceAllUsesWith(operand);
  call.replaceAllUsesWith(body.back().getOperands());
  body.back().erase();
  call->getBlock()->getOperations().splice(call->getIterator(),
                                           body.getOperations());
  call.erase();
  symbols.erase(stage);
  llvm::for_each(results, unwrap);
  return success();
}

/// Makes the checks that depend on no loop, branch or read-back before any of
/// those, when a call can still be refused with nothing written.
static void hoistChecks(Block &block) {
  Operation *first = nullptr;
  DenseSet<Operation *> late;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (!first && !endsStage(&op))
      continue;
    first = first ? first : &op;
    if ((isa<CheckOp>(op) || StagePlan::isOnHost(&op)) &&
        llvm::none_of(op.getOperands(), [&](Value operand) {
          return late.contains(operand.getDefiningOp());
        }))
      op.moveBefore(first);
    else
      late.insert(&op);
  }
}

namespace {
struct InlineStages : impl::NDInlineStagesBase<InlineStages> {
  void runOnOperation() override {
    SmallVector<CallStageOp> calls;
    DenseMap<StringAttr, unsigned> counts;
    getOperation().walk([&](CallStageOp call) {
      calls.push_back(call);
      ++counts[call.getStageAttr().getAttr()];
    });
    if (calls.empty())
      return markAllAnalysesPreserved();
    SymbolTable symbols(getOperation());
    SetVector<StringAttr> callers;
    for (CallStageOp call : calls) {
      if (auto caller = dyn_cast<func::FuncOp>(call->getParentOp()))
        callers.insert(caller.getNameAttr());
      if (failed(inlineStage(call, symbols, counts)))
        return signalPassFailure();
    }
    for (StringAttr name : callers)
      if (auto caller = symbols.lookup<func::FuncOp>(name))
        llvm::for_each(caller.getBody(), hoistChecks);
  }
};
} // namespace

} // namespace mlir::nd
