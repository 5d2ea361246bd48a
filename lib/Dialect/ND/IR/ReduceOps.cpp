#include "nd/Dialect/ND/IR/ReduceOps.h"

#include "Families.h"
#include "OpSupport.h"

using namespace mlir;
using namespace mlir::nd;

static bool locates(Combiner kind) {
  return kind == Combiner::ArgMin || kind == Combiner::ArgMax;
}

static bool compares(Combiner kind) {
  return locates(kind) || kind == Combiner::Min || kind == Combiner::Max;
}

static Type getCombinedType(Combiner kind, Type element) {
  return locates(kind) ? IntegerType::get(element.getContext(), 64) : element;
}

LogicalResult nd::checkCombiner(Combiner kind, Type element, EmitError error) {
  if ((kind == Combiner::And || kind == Combiner::Or) && !element.isInteger())
    return error() << "expects booleans or integers for "
                   << stringifyCombiner(kind) << ", but found " << element;
  if (compares(kind) && isa<ComplexType>(element))
    return error() << "expects ordered elements for " << stringifyCombiner(kind)
                   << ", but found " << element;
  return success();
}

static LogicalResult checkCombined(Combiner kind, Type source,
                                   EmitError error) {
  if (failed(checkTensor(source, error)))
    return failure();
  return checkCombiner(kind, getElementTypeOrSelf(source), error);
}

LogicalResult ReduceOp::checkForm(Adaptor op, EmitError error) {
  if (failed(checkCombined(op.getKind(), op.getSource().getType(), error)))
    return failure();
  return checkAxes(op.getAxes(), getRank(op.getSource()), error);
}

Sizes ReduceOp::computeSizes(Adaptor op, Evaluator &evaluator) {
  Sizes source = evaluator.getSizes(op.getSource());
  Sizes kept;
  for (auto [k, size] : llvm::enumerate(source)) {
    auto axis = static_cast<int64_t>(k);
    if (!llvm::is_contained(op.getAxes(), axis))
      kept.push_back(size);
    else if (locates(op.getKind()) ||
             (compares(op.getKind()) && !op.getAllowEmpty()))
      evaluator.require({size > 0,
                         "cannot find a minimum or maximum along the empty "
                         "axis {}",
                         {axis}});
  }
  return kept;
}

SmallVector<AffineMap> ReduceOp::getIndexingMaps() {
  AffineMap source = moveToRow(getSource(), getAxes());
  unsigned rank = source.getNumDims();
  return {source, AffineMap::getMultiDimMapWithTargets(
                      rank, llvm::to_vector(llvm::seq(rank - getRowRank())),
                      getContext())};
}

unsigned ReduceOp::getRowRank() { return getAxes().size(); }

SmallVector<Value> ReduceOp::buildBody(RowBuilder &builder,
                                       ValueRange elements) {
  return {builder.combine(getKind(), elements[0])};
}

LogicalResult ScanOp::checkForm(Adaptor op, EmitError error) {
  if (locates(op.getKind()))
    return error() << "expects add, mul, min, max, and or or, but found "
                   << stringifyCombiner(op.getKind());
  if (failed(checkCombined(op.getKind(), op.getSource().getType(), error)))
    return failure();
  return checkAxis(op.getAxisAttr().getInt(), getRank(op.getSource()), error);
}

Sizes ScanOp::computeSizes(Adaptor op, Evaluator &evaluator) {
  return evaluator.getSizes(op.getSource());
}

SmallVector<AffineMap> ScanOp::getIndexingMaps() {
  AffineMap map = moveToRow(getSource(), getAxisAttr().getInt());
  return {map, map};
}

unsigned ScanOp::getRowRank() { return 1; }

SmallVector<Value> ScanOp::buildBody(RowBuilder &builder, ValueRange elements) {
  return {builder.prefix(getKind(), elements[0])};
}

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/ReduceOps.cpp.inc"

template <>
void NDDialect::addFamily<ReduceOps>() {
  addOperations<
#define GET_OP_LIST
#include "nd/Dialect/ND/IR/ReduceOps.cpp.inc"
      >();
}
