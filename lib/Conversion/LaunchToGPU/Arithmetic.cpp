#include "Arithmetic.h"

#include "Conversion/UpstreamToND/Lifter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "nd/Dialect/ND/IR/Elementwise.h"

using namespace mlir;
using namespace mlir::nd;

bool nd::isSupportedArithmetic(Operation *op) {
  if (auto fma = dyn_cast<math::FmaOp>(op))
    return fma.getType().isF32() || fma.getType().isF64();
  return isa<arith::ConstantOp>(op) || canTranslate(op);
}

void nd::widenIndices(Operation *root) {
  Builder builder(root->getContext());
  auto widen = [](ValueRange values) {
    for (Value value : values)
      value.setType(getLiftedType(value.getType()));
  };
  root->walk([&](Operation *op) {
    if (auto constant = dyn_cast<arith::ConstantIndexOp>(op))
      constant.setValueAttr(builder.getI64IntegerAttr(constant.value()));
    widen(op->getResults());
    for (Region &region : op->getRegions())
      widen(region.getArguments());
    if (auto function = dyn_cast<func::FuncOp>(op))
      function.setType(builder.getFunctionType(
          function.front().getArgumentTypes(),
          function.front().getTerminator()->getOperandTypes()));
  });
}

/// What `fastmath` permits an elementwise op.
static bool isApproximate(Operation *op) {
  using enum arith::FastMathFlags;
  auto flags = op->getAttrOfType<arith::FastMathFlagsAttr>("fastmath");
  return flags && bitEnumContainsAll(flags.getValue(), contract | afn);
}

static void markFast(Operation *op) {
  if (isElementwise(op))
    op->setDiscardableAttr(kFastMathAttrName, UnitAttr::get(op->getContext()));
}

void nd::lowerArithmetic(Operation *root, bool fastmath) {
  PatternRewriter rewriter(root->getContext());
  root->walk([&](Operation *op) {
    // A kernel's `math.fma` is the device's own; import would spell it out.
    if (!canTranslate(op) || isa<math::FmaOp>(op))
      return;
    Operation *before = op->getPrevNode();
    ArrayBuilder builder(rewriter, op);
    Value result = translate(builder, op, op->getOperands());
    if (isApproximate(op))
      for (Operation *added = op->getPrevNode(); added != before;
           added = added->getPrevNode())
        markFast(added);
    rewriter.replaceOp(op, result);
  });
  if (fastmath)
    root->walk(markFast);
}
