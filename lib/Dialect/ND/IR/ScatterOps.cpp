#include "nd/Dialect/ND/IR/ScatterOps.h"

#include "Families.h"
#include "Indexing.h"
#include "OpSupport.h"

using namespace mlir;
using namespace mlir::nd;

AimOp nd::findAim(Block &body) {
  auto aims = body.getOps<AimOp>();
  return aims.empty() ? nullptr : *aims.begin();
}

static LogicalResult verifyCombiner(Operation *op, std::optional<Combiner> kind,
                                    bool isUnordered, Type element) {
  if (!kind)
    return success();
  if (!llvm::is_contained({Combiner::Add, Combiner::Min, Combiner::Max}, *kind))
    return op->emitOpError()
           << "expects add, min or max, but found " << stringifyCombiner(*kind);
  if (isUnordered)
    return op->emitOpError() << "expects no combiner if it is unordered";
  return success(succeeded(checkElement(element, OpError::at(op))) &&
                 succeeded(checkCombiner(*kind, element, OpError::at(op))));
}

/// `selector` has an index, or a truth, for each of `values`.
static LogicalResult verifyWrite(SizedOpInterface op, Value values,
                                 ViewType view, Value selector) {
  OpError error = OpError::at(op);
  if (failed(checkStorageTensor(values.getType(), error)) ||
      failed(verifyStore(op, view)))
    return failure();
  if (getElementTypeOrSelf(values) != view.getElementType())
    return error() << "expects equal element types, but found "
                   << values.getType() << " and " << view;
  if (getRank(values) != getRank(selector))
    return error() << "expects equal ranks, but found " << values.getType()
                   << " and " << selector.getType();
  StaticEvaluator evaluator(error);
  op.computeSizes(evaluator);
  return evaluator.getStatus();
}

LogicalResult ScatterOp::verify() {
  ViewType view = getView().getType();
  if (failed(Indexing{getView(), getIndices(), getAxes()}.checkForm(
          OpError::at(*this))) ||
      failed(verifyCombiner(*this, getKind(), getUnordered(),
                            view.getElementType())) ||
      (getKind() && failed(verifyLoad(*this, view))))
    return failure();
  return verifyWrite(*this, getValues(), view, getIndices().front());
}

Sizes ScatterOp::computeSizes(Evaluator &evaluator) {
  Sizes sizes = Indexing{getView(), getIndices(), getAxes()}.computeSizes(
      evaluator,
      getDrop() ? nullptr : "cannot put {} elements in the empty axis {}");
  sizes = requireEqualSizes(evaluator, sizes, evaluator.getSizes(getValues()));
  if (getKind() == Combiner::Add &&
      !getElementTypeOrSelf(getValues()).isInteger()) {
    IntExpr count = ndopt::product(sizes);
    IntExpr most = int64_t{1} << kMostAddedFloatBits;
    evaluator.require({count <= most,
                       "cannot add {} floats at once; the limit is {}",
                       {count, most}});
  }
  return sizes;
}

LogicalResult CompressOp::verify() {
  ViewType view = getView().getType();
  if (view.getRank() != 1 || !view.isRowMajor())
    return emitOpError() << "expects a row-major view of one axis, but found "
                         << view;
  return verifyWrite(*this, getValues(), view, getMask());
}

Sizes CompressOp::computeSizes(Evaluator &evaluator) {
  Sizes sizes = evaluator.getSizes(getValues());
  return requireEqualSizes(evaluator, sizes, evaluator.getSizes(getMask()));
}

LogicalResult AimOp::verify() {
  if (!getOffset() && (getKind() || getUnordered()))
    return emitOpError()
           << "expects an offset if it has a combiner or is unordered";
  return verifyCombiner(*this, getKind(), getUnordered(), getType());
}

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/ScatterOps.cpp.inc"

template <>
void NDDialect::addFamily<ScatterOps>() {
  addOperations<
#define GET_OP_LIST
#include "nd/Dialect/ND/IR/ScatterOps.cpp.inc"
      >();
}
