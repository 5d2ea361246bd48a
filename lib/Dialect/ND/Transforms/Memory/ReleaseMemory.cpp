#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/Transforms/Passes.h"

namespace mlir::nd {

#define GEN_PASS_DEF_NDRELEASEMEMORY
#include "nd/Dialect/ND/Transforms/Passes.h.inc"

/// The last op of the allocation's block that needs its memory. Null if another
/// op ends its life, or if its views cannot all be followed.
static Operation *findLastUse(AllocOp alloc) {
  Operation *last = alloc;
  SetVector<Value> views;
  views.insert(alloc);
  for (size_t k = 0; k < views.size(); ++k) {
    for (Operation *user : views[k].getUsers()) {
      Operation *ancestor = alloc->getBlock()->findAncestorOpInBlock(*user);
      if (!ancestor || user->getDialect() != alloc->getDialect() ||
          isa<DeallocOp, ResultOp, AddressOp>(user))
        return nullptr;
      if (last->isBeforeInBlock(ancestor))
        last = ancestor;
      for (Value result : user->getResults())
        if (isa<ViewType>(result.getType()))
          views.insert(result);
    }
  }
  return last->hasTrait<OpTrait::IsTerminator>() ? nullptr : last;
}

namespace {
struct ReleaseMemory : impl::NDReleaseMemoryBase<ReleaseMemory> {
  void runOnOperation() override {
    // Inserting ops would make each later comparison of positions linear.
    SmallVector<std::pair<AllocOp, Operation *>> lastUses;
    getOperation().walk([&](AllocOp alloc) {
      if (Operation *last = findLastUse(alloc))
        lastUses.emplace_back(alloc, last);
    });
    OpBuilder builder(&getContext());
    for (auto [alloc, last] : llvm::reverse(lastUses)) {
      builder.setInsertionPointAfter(last);
      DeallocOp::create(builder, alloc.getLoc(), alloc);
    }
  }
};
} // namespace

} // namespace mlir::nd
