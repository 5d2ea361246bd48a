// No pipeline of ours runs this pass: it serves those that want public ops
// back.

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/ViewOps.h"
#include "nd/Dialect/ND/Transforms/Passes.h"

namespace mlir::nd {

#define GEN_PASS_DEF_NDSINKVIEWS
#include "nd/Dialect/ND/Transforms/Passes.h.inc"

/// Applies `view` to an operand of the op that computes its source.
static ViewOpInterface cloneOnto(OpBuilder &builder, ViewOpInterface view,
                                 Value operand) {
  auto retyped = [&](Value like) {
    return cast<ShapedType>(like.getType())
        .clone(getElementTypeOrSelf(operand));
  };
  // Other static sizes would give the view another type, or none.
  if (Type type = retyped(view.getSource()); type != operand.getType())
    operand = ViewCastOp::create(builder, view.getLoc(), type, operand);
  Operation *copy = builder.clone(*view);
  copy->getResult(0).setType(retyped(view->getResult(0)));
  copy->setOperand(0, operand);
  return cast<ViewOpInterface>(copy);
}

/// Exchanges `view` with the op beneath it, and adds its copies to `pending`.
static void sinkOnce(ViewOpInterface view,
                     SmallVectorImpl<ViewOpInterface> &pending) {
  Operation *source = view.getSource().getDefiningOp();
  if (!view.isIndexMap() || !source || !isElementwise(source) ||
      !source->hasOneUse())
    return;
  // Unreachable blocks may hold cycles.
  if (source->getBlock() != view->getBlock() || !source->isBeforeInBlock(view))
    return;
  OpBuilder builder(view);
  llvm::SmallDenseMap<Value, Value> viewed;
  for (OpOperand &operand : source->getOpOperands()) {
    Value &replacement = viewed[operand.get()];
    if (!replacement)
      replacement =
          pending.emplace_back(cloneOnto(builder, view, operand.get()))
              ->getResult(0);
    operand.set(replacement);
  }
  source->moveBefore(view);
  source->getResult(0).setType(view->getResult(0).getType());
  view->replaceAllUsesWith(source);
  view.erase();
}

namespace {
struct SinkViewsPass : impl::NDSinkViewsBase<SinkViewsPass> {
  void runOnOperation() override {
    getOperation().walk([](ViewOpInterface view) {
      SmallVector<ViewOpInterface> pending{view};
      while (!pending.empty())
        sinkOnce(pending.pop_back_val(), pending);
    });
  }
};
} // namespace

} // namespace mlir::nd
