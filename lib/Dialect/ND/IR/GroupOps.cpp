#include "nd/Dialect/ND/IR/GroupOps.h"

#include "Families.h"
#include "KernelBody.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nd;

static bool receives(Type argument, Type input) {
  auto tensor = dyn_cast<RankedTensorType>(input);
  Type element = tensor ? tensor.getElementType() : input;
  if (auto place = dyn_cast<ViewType>(argument))
    return tensor && place.getRank() == 0 && place.getElementType() == element;
  return toElementType(element) && argument == element;
}

LogicalResult GroupOp::verifyRegions() {
  return verifyLoopNest(*this,
                        {.rank = std::ssize(getSizes()),
                         .reduced = static_cast<int64_t>(getReduced()),
                         .inputs = getInputs(),
                         .outputs = getResults()},
                        receives);
}

static LogicalResult verifyCount(Operation *op, StringRef name,
                                 ValueRange values, int64_t expected) {
  if (std::ssize(values) != expected)
    return op->emitOpError() << "expects " << expected << " " << name
                             << ", but found " << values.size();
  return success();
}

LogicalResult ReindexOp::verify() {
  RankedTensorType from = getSource().getType();
  RankedTensorType to = getType();
  if (from.getElementType() != to.getElementType())
    return emitOpError() << "expects elements of " << from.getElementType()
                         << ", but found " << to;
  return success(
      succeeded(verifyCount(*this, "sizes", getSizes(), to.getRank())) &&
      succeeded(verifyCount(*this, "offsets", getOffsets(), from.getRank())) &&
      succeeded(verifyCount(*this, "strides", getStrides(),
                            from.getRank() * to.getRank())));
}

LogicalResult DistanceOp::verify() {
  return verifyCount(*this, "steps", getSteps(),
                     getSource().getType().getRank());
}

LogicalResult TemporaryOp::verify() {
  if (!getType().isRowMajor())
    return emitOpError() << "expects a row-major view, but found " << getType();
  return verifyCount(*this, "sizes", getSizes(), getType().getRank());
}

LogicalResult StorePartOp::verify() {
  RankedTensorType value = getValue().getType();
  ViewType view = getView().getType();
  if (value.getElementType() != view.getElementType() ||
      failed(verifyCompatibleShape(value.getShape(), view.getShape())))
    return emitOpError() << "expects a view with the shape and elements of "
                         << value << ", but found " << view;
  return success();
}

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/GroupOps.cpp.inc"

template <>
void NDDialect::addFamily<GroupOps>() {
  addOperations<
#define GET_OP_LIST
#include "nd/Dialect/ND/IR/GroupOps.cpp.inc"
      >();
}
