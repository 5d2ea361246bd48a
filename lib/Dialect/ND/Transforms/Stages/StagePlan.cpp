#include "StagePlan.h"

#include "CarryMemory.h"
#include "Dialect/ND/Transforms/Prepare/Supported.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "nd/Dialect/ND/IR/ControlOps.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

namespace mlir::nd {

using enum LastUse::Kind;

bool StagePlan::isOnHost(Operation *op) {
  return isa<DimOp, StrideOp, AddressOp>(op) ||
         isa_and_present<arith::ArithDialect>(op->getDialect());
}

StagePlan::StagePlan(func::FuncOp function, const Recomputation &recomputation)
    : recomputation(recomputation) {
  addStages(function.front());
  planBlock(function.front());
}

void StagePlan::addStages(Block &block) {
  Stage *stage = nullptr;
  for (Operation &op : block) {
    if (!stage)
      stage = &stages.emplace_back(Stage{&op});
    owners[&op] = stage;
    if (endsStageOrBlock(&op)) {
      std::exchange(stage, nullptr)->end = &op;
      for (Region &region : op.getRegions())
        if (!region.empty())
          addStages(region.front());
    } else if (isOnHost(&op)) {
      stage->hostOps.push_back(&op);
    } else {
      stage->ops.insert(&op);
    }
  }
}

/// For an argument, the first of its block.
Stage &StagePlan::getStage(Value value) const {
  Operation *op = value.getDefiningOp();
  return *owners.at(op ? op : &value.getParentBlock()->front());
}

void StagePlan::planBlock(Block &block) {
  for (Operation &end : llvm::reverse(block)) {
    if (!endsStageOrBlock(&end))
      continue;
    for (Region &region : end.getRegions())
      if (!region.empty())
        planBlock(region.front());
    Stage &stage = *owners.at(&end);
    SmallVector<Operation *> own(stage.ops.getArrayRef());
    for (OpOperand &operand : end.getOpOperands())
      planOperand(stage, operand);
    for (Operation *op : own)
      for (Value operand : op->getOperands())
        require(stage, operand);
  }
}

/// The value in whose memory a tensor is, or could be, when the stage ends.
Value StagePlan::findMemory(const Stage &stage, Value tensor) const {
  if (auto load = tensor.getDefiningOp<LoadOp>();
      load && recomputation.isDistinct(load.getView()) &&
      load.getView().getType() == getMemoryType(tensor.getType()) &&
      recomputation.isCurrent(tensor, stage.end))
    return load.getView();
  bool isKept = &getStage(tensor) == &stage ||
                !recomputation.isWorthwhile(tensor, stage.begin);
  return isKept ? tensor : Value();
}

void StagePlan::planOperand(Stage &stage, OpOperand &operand) {
  Value value = operand.get();
  if (value.getDefiningOp<AllocOp>())
    return use(stage, value, GivenAway);
  if (!isa<TensorType>(value.getType()))
    return;
  // Only a read-back leaves the memory to others.
  bool isLent = isa<ReadBackOp>(stage.end);
  if (Value memory = findMemory(stage, value);
      memory && (isLent || (memory.getParentBlock() == stage.end->getBlock() &&
                            !lastUses.contains(memory)))) {
    stage.passed.emplace_back(&operand, memory);
    return use(stage, memory, isLent ? InEnd : GivenAway);
  }
  stage.returns.push_back(&operand);
  require(stage, value);
}

/// Notes a use of the memory of `value`, and has its stage export it.
void StagePlan::use(Stage &stage, Value value, LastUse::Kind kind) {
  Stage *user = &stage;
  for (; user->end->getBlock() != value.getParentBlock(); kind = InEnd)
    user = owners.at(user->end->getParentOp());
  lastUses.try_emplace(value, LastUse{kind, user});
  if (isa<TensorType>(value.getType()) || value.getDefiningOp<AllocOp>()) {
    getStage(value).exports.insert(value);
    if (isa<BlockArgument>(value))
      getStage(value).inputs.insert(value);
  }
}

/// Makes `wanted` available inside the stage.
void StagePlan::require(Stage &stage, Value wanted) {
  // Views chain as far as the program is long, so this cannot recurse.
  for (SmallVector<Value> missing{wanted}; !missing.empty();) {
    Value value = missing.pop_back_val();
    Operation *op = value.getDefiningOp();
    if (stage.ops.contains(op) || stage.imports.contains(value))
      continue;
    bool isInMemory =
        isa<TensorType>(value.getType())
            ? !recomputation.isWorthwhile(value, stage.begin)
            : recomputation.isDistinct(value) || isa_and_present<AllocOp>(op);
    if (isInMemory) {
      stage.imports.insert(value);
      use(stage, value, InStage);
    } else if (!op || endsStage(op) || isa<DimOp>(op)) {
      stage.inputs.insert(value);
    } else {
      stage.ops.insert(op);
      llvm::append_range(missing, op->getOperands());
    }
  }
}

} // namespace mlir::nd
