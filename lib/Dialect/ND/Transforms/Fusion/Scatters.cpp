// The groups of ops that write where their data says.

#include "ViewSinker.h"
#include "nd/Dialect/ND/IR/ScatterOps.h"

namespace mlir::nd {

using enum Symbols::Operator;

/// Makes `array` the vector of all memory from its lowest element to its
/// highest. Returns where in that vector each of its elements was.
static Affine flattenToSpan(Symbols &symbols, StridedArray &array) {
  int64_t bytes = elementInfo(array.element).bytes;
  Affine inSpan = getRowMajor(array.sizes, 1);
  Sym span = product(array.sizes);
  if (!array.isRowMajor()) {
    Sym hasElements = symbols.apply(Less, 0, span);
    span = 1;
    for (auto [size, pitch, stride] :
         llvm::zip(array.sizes, array.at.strides, inSpan.strides)) {
      stride = symbols.apply(Div, pitch, bytes);
      Sym reach = (size - 1) * stride;
      inSpan.offset = inSpan.offset + symbols.apply(Max, 0 - reach, 0);
      span = span + symbols.apply(Max, reach, 0 - reach);
    }
    inSpan.offset = symbols.apply(Select, hasElements, inSpan.offset, 0);
    span = symbols.apply(Select, hasElements, span, 0);
  }
  array.sizes = {span};
  array.at = {array.at.offset - inSpan.offset * bytes,
              getRowMajor(array.sizes, bytes).strides};
  return inSpan;
}

void ViewSinker::addScatter(Operation *op, Transfer to) {
  Location loc = op->getLoc();
  Value values = op->getOperand(0);
  Shape sizes = shapes.getShape(values);
  Shape indexed = to.sizes;
  Affine inSpan = flattenToSpan(shapes.getSymbols(), to);
  Use use = addGroup(loc, sizes);

  auto scatter = dyn_cast<ScatterOp>(op);
  Value condition;
  Value offset;
  if (scatter) {
    Use inner = followIndices(op, indexed, scatter.getIndices(),
                              scatter.getAxes(), use, !scatter.getDrop());
    condition = inner.scope->getGuard();
    offset = inner.scope->getPosition(
        loc, compose(inSpan, inner.map, inner.scope->getRank()));
  } else {
    condition = request(cast<CompressOp>(op).getMask(), use);
  }
  Value value = request(values, use);
  Value size = use.scope->getInteger(loc, to.sizes.front());
  ImplicitLocOpBuilder builder = use.draft->getBuilder(loc);
  use.draft->addOutput(
      AimOp::create(builder, value.getType(),
                    scatter ? scatter.getKindAttr() : nullptr, value, size,
                    condition, offset,
                    scatter ? scatter.getUnorderedAttr() : nullptr),
      std::move(to));
}

} // namespace mlir::nd
