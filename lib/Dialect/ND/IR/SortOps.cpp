#include "nd/Dialect/ND/IR/SortOps.h"

#include "Families.h"
#include "OpSupport.h"
#include "nd/Dialect/ND/IR/KernelOps.h"

using namespace mlir;
using namespace mlir::nd;

LogicalResult SortOp::inferReturnTypes(MLIRContext *context,
                                       std::optional<Location> location,
                                       Adaptor op,
                                       SmallVectorImpl<Type> &types) {
  OpError error{context, location, getOperationName()};
  if (failed(op.verify(location.value_or(UnknownLoc::get(context)))) ||
      failed(checkTensor(op.getSource().getType(), error)) ||
      failed(
          checkAxis(op.getAxisAttr().getInt(), getRank(op.getSource()), error)))
    return failure();
  auto source = cast<RankedTensorType>(op.getSource().getType());
  types.append({source, source.clone(IntegerType::get(context, 64))});
  return success();
}

SmallVector<AffineMap> SortOp::getIndexingMaps() {
  AffineMap map = moveToRow(getSource(), getAxisAttr().getInt());
  return {map, map, map};
}

unsigned SortOp::getRowRank() { return 1; }

SmallVector<Value> SortOp::buildBody(RowBuilder &builder, ValueRange elements) {
  return OrderOp::create(builder, elements[0].getType(), builder.getI64Type(),
                         elements[0], getDescending())
      .getResults();
}

LogicalResult SearchOp::checkForm(Adaptor op, EmitError error) {
  Type values = op.getValues().getType();
  Type sorted = op.getSorted().getType();
  if (failed(checkTensor(values, error)) || failed(checkTensor(sorted, error)))
    return failure();
  if (getRank(op.getSorted()) != 1)
    return error() << "expects to search a tensor of one axis, but found "
                   << sorted;
  if (getElementTypeOrSelf(values) != getElementTypeOrSelf(sorted))
    return error() << "expects values of the searched element type "
                   << getElementTypeOrSelf(sorted) << ", but found "
                   << getElementTypeOrSelf(values);
  return success();
}

Sizes SearchOp::computeSizes(Adaptor op, Evaluator &evaluator) {
  return evaluator.getSizes(op.getValues());
}

SmallVector<AffineMap> SearchOp::getIndexingMaps() {
  auto rank = static_cast<unsigned>(getRank(getValues()));
  AffineMap loops = AffineMap::getMultiDimIdentityMap(rank + 1, getContext());
  AffineMap values = loops.dropResult(rank);
  return {values, loops.getMinorSubMap(1), values};
}

unsigned SearchOp::getRowRank() { return 1; }

SmallVector<Value> SearchOp::buildBody(RowBuilder &builder,
                                       ValueRange elements) {
  return {BisectOp::create(builder, builder.getI64Type(), elements[0],
                           elements[1], getRight())};
}

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/SortOps.cpp.inc"

template <>
void NDDialect::addFamily<SortOps>() {
  addOperations<
#define GET_OP_LIST
#include "nd/Dialect/ND/IR/SortOps.cpp.inc"
      >();
}
