#include "CarryMemory.h"

#include "Dialect/ND/Transforms/Prepare/Supported.h"
#include "nd/Dialect/ND/IR/ControlOps.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

namespace mlir::nd {

ViewType getMemoryType(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  return ViewType::get(type.getContext(), type.getShape(),
                       type.getElementType());
}

static void receiveMemory(OpBuilder builder, ValueRange received,
                          SetVector<Value> &owned) {
  for (Value value : received) {
    if (!isa<TensorType>(value.getType()))
      continue;
    value.setType(getMemoryType(value.getType()));
    auto load = LoadOp::create(builder, value.getLoc(), value);
    value.replaceAllUsesExcept(load, load);
    owned.insert(value);
  }
}

/// Its memory must outlive every loop and branch, and need no arithmetic.
static LogicalResult verifyCarriedView(OpOperand &operand,
                                       func::FuncOp function) {
  Operation *source = operand.get().getDefiningOp();
  if (!source || endsStage(source) ||
      (isa<AllocOp>(source) && source->getParentOp() == function))
    return success();
  return operand.getOwner()->emitOpError()
         << "can carry a view only if it is a whole argument, or an nd.alloc "
            "outside all loops and branches, but operand "
         << operand.getOperandNumber() << " is neither";
}

LogicalResult carryMemory(func::FuncOp function, SetVector<Value> &owned) {
  for (Operation *op : listProgramOps(function.front())) {
    if (isa<DeallocOp>(op)) {
      op->erase();
    } else if (isa<ReadBackOp>(op)) {
      OpBuilder builder(op);
      if (Value view = op->getOperand(0); isa<ViewType>(view.getType()))
        op->setOperand(0, LoadOp::create(builder, op->getLoc(), view));
    } else if (endsStageOrBlock(op)) {
      for (OpOperand &operand : op->getOpOperands())
        if (isa<ViewType>(operand.get().getType()) &&
            failed(verifyCarriedView(operand, function)))
          return failure();
      for (Region &region : op->getRegions())
        if (!region.empty())
          receiveMemory(OpBuilder::atBlockBegin(&region.front()),
                        region.getArguments(), owned);
      receiveMemory({op->getBlock(), std::next(op->getIterator())},
                    op->getResults(), owned);
    }
  }
  return success();
}

/// Whether nothing can have written `memory` before `store` does.
static bool isFirstWrite(StoreOp store, Value memory) {
  return llvm::all_of(memory.getUsers(), [&](Operation *user) {
    Operation *peer = store->getBlock()->findAncestorOpInBlock(*user);
    return !endsStageOrBlock(user) &&
           (isa<DimOp>(user) || peer == store || store->isBeforeInBlock(peer));
  });
}

void updateInPlace(const SetVector<Value> &owned, ShapeAnalysis &shapes) {
  SmallVector<std::pair<StoreOp, Value>> copies;
  for (Value memory : owned) {
    auto load = llvm::find_singleton<Operation>(
        memory.getUsers(), [](Operation *user, bool) {
          return isa<LoadOp>(user) ? user : nullptr;
        });
    for (Operation *user : load->getUsers()) {
      auto store = dyn_cast<StoreOp>(user);
      auto alloc = store ? store.getView().getDefiningOp<AllocOp>() : nullptr;
      if (alloc && alloc->getBlock() == load->getBlock() &&
          store->getBlock() == load->getBlock() &&
          load->isBeforeInBlock(alloc) && alloc.getType() == memory.getType() &&
          shapes.getShape(alloc) == shapes.getShape(memory) &&
          isFirstWrite(store, alloc)) {
        copies.emplace_back(store, memory);
        break;
      }
    }
  }
  for (auto [store, memory] : copies) {
    Operation *alloc = store.getView().getDefiningOp();
    store.erase();
    alloc->getResult(0).replaceAllUsesWith(memory);
    alloc->erase();
  }
}

} // namespace mlir::nd
