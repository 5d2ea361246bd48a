#include "Seams.h"

#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

namespace mlir::nd {

bool isResizingBitcast(Operation *op) {
  return isa<BitcastOp>(op) && getElementBytes(op->getOperand(0)) !=
                                   getElementBytes(op->getResult(0));
}

bool SeamAnalysis::canSink(ViewOpInterface reshape) {
  Seams needed = Regrouping(shapes.getShape(reshape.getSource()),
                            shapes.getShape(reshape->getResult(0)))
                     .getNeededSeams();
  if (needed == 0)
    return true;
  if (!std::exchange(hasRun, true))
    for (Operation &op : block)
      for (Value result : op.getResults())
        if (isa<TensorType>(result.getType()) && !shapes.getPlacement(result)) {
          Seams found = compute(&op);
          seams[result] = found;
        }
  return (needed & ~lookup(reshape.getSource())) == 0;
}

Seams SeamAnalysis::lookup(Value value) {
  if (const Placement *placement = shapes.getPlacement(value))
    return getSeams(placement->at, shapes.getShape(value));
  return seams.lookup(value);
}

/// Being put in row-major memory never takes a seam away, and a tensor that is
/// read across its seams is put in no other.
Seams SeamAnalysis::compute(Operation *op) {
  if (op->hasTrait<PositionalTrait>())
    return 0;
  auto view = dyn_cast<ViewOpInterface>(op);
  if (view && view.isIndexMap())
    return isa<ReshapeOp>(op) && !canSink(view) ? kAllSeams : computeView(view);
  if (!isElementwise(op) && (!view || isResizingBitcast(op)))
    return kAllSeams;
  Seams common = kAllSeams;
  Shape shape = shapes.getShape(op->getResult(0));
  for (Value operand : op->getOperands())
    common &= shapes.getShape(operand) == shape ? lookup(operand) : 0;
  return common;
}

/// A seam holds if the jump between its two axes goes nowhere in the source,
/// given the source's own seams.
Seams SeamAnalysis::computeView(ViewOpInterface view) {
  Shape from = shapes.getShape(view.getSource());
  Shape to = shapes.getShape(view->getResult(0));
  const IndexMap &map = shapes.getIndexMap(view);
  Seams inner = lookup(view.getSource());
  Seams result = kAllSeams;
  Affine run{0, Shape(to.size())};
  for (auto [axis, position] : llvm::enumerate(map)) {
    if (from[axis] == 1)
      continue;
    for (auto [sum, stride] : llvm::zip(run.strides, position.strides))
      sum = sum * from[axis] + stride;
    if ((inner >> axis & 1) == 0) {
      result &= getSeams(run, to);
      run.strides.assign(to.size(), 0);
    }
  }
  return result & getSeams(run, to);
}

} // namespace mlir::nd
