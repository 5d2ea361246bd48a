// The elementwise ops that have a verifier or a folder of their own.

#include "OpSupport.h"
#include "nd/Dialect/ND/IR/ElementwiseOps.h"

using namespace mlir;
using namespace mlir::nd;

static OpFoldResult foldIdentity(Operation *op) {
  if (op->getOperand(0).getType() == op->getResult(0).getType() &&
      !mayBeInCycle(op))
    return op->getOperand(0);
  return {};
}

OpFoldResult PositiveOp::fold(FoldAdaptor) { return foldIdentity(*this); }

OpFoldResult CastOp::fold(FoldAdaptor adaptor) {
  if (OpFoldResult same = foldIdentity(*this))
    return same;
  return foldConstantCast(getInput(), adaptor.getInput(), getType());
}

OpFoldResult ReinterpretOp::fold(FoldAdaptor) { return foldIdentity(*this); }

LogicalResult ReinterpretOp::verify() {
  Type from = getElementTypeOrSelf(getInput());
  Type to = getElementTypeOrSelf(getResult());
  if (failed(checkArrayElement(from, OpError::at(*this))) ||
      failed(checkArrayElement(to, OpError::at(*this))))
    return failure();
  if (elementInfo(from).bytes != elementInfo(to).bytes)
    return emitOpError() << "expects types of one size, but " << from << " has "
                         << elementInfo(from).bytes << " bytes and " << to
                         << " has " << elementInfo(to).bytes;
  return success();
}
