#include "nd/Dialect/ND/IR/CreationOps.h"

#include "Families.h"
#include "Indexing.h"
#include "OpSupport.h"
#include "nd/Dialect/ND/IR/ConstantData.h"

using namespace mlir;
using namespace mlir::nd;

LogicalResult ConstantOp::verify() {
  return verifyConstantData(getValue(), OpError::at(*this));
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

Sizes ConstantOp::computeSizes(Evaluator &) {
  return getStaticSizes(getType());
}

LogicalResult FillOp::checkForm(Adaptor op, EmitError error) {
  if (Type type = op.getValue().getType(); !getDeviceType(type))
    return checkElement(type, error);
  return checkIntegers(op.getDynamic(), op.getIntegers(), error);
}

Sizes FillOp::computeSizes(Adaptor op, Evaluator &evaluator) {
  return requireValidSizes(
      evaluator,
      evaluateIntegers(evaluator, op.getDynamic(), op.getIntegers()));
}

LogicalResult IotaOp::checkForm(Adaptor op, EmitError error) {
  auto rank = static_cast<int64_t>(op.getIntegers().size());
  return success(
      succeeded(checkElement(op.getElementType(), error)) &&
      succeeded(checkAxis(op.getAxisAttr().getInt(), rank, error)) &&
      succeeded(checkIntegers(op.getDynamic(), op.getIntegers(), error)));
}

Sizes IotaOp::computeSizes(Adaptor op, Evaluator &evaluator) {
  return requireValidSizes(
      evaluator,
      evaluateIntegers(evaluator, op.getDynamic(), op.getIntegers()));
}

LogicalResult ConcatOp::checkForm(Adaptor op, EmitError error) {
  if (op.getInputs().empty())
    return error() << "expects at least one input";
  Value first = op.getInputs().front();
  for (Value input : op.getInputs()) {
    if (failed(checkStorageTensor(input.getType(), error)))
      return failure();
    if (getRank(input) != getRank(first) ||
        getElementTypeOrSelf(input) != getElementTypeOrSelf(first))
      return error() << "expects equal ranks and element types, but found "
                     << first.getType() << " and " << input.getType();
  }
  return checkAxis(op.getAxisAttr().getInt(), getRank(first), error);
}

Sizes ConcatOp::computeSizes(Adaptor op, Evaluator &evaluator) {
  Sizes joined = evaluator.getSizes(op.getInputs().front());
  for (Value input : op.getInputs().drop_front()) {
    Sizes sizes = evaluator.getSizes(input);
    joined[op.getAxis()] = joined[op.getAxis()] + sizes[op.getAxis()];
    sizes[op.getAxis()] = joined[op.getAxis()];
    joined = requireEqualSizes(evaluator, joined, sizes);
  }
  return requireValidSizes(evaluator, joined);
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  return getInputs().size() == 1 && !mayBeInCycle(*this) ? getInputs().front()
                                                         : Value();
}

void PadOp::build(OpBuilder &builder, OperationState &state, Value source,
                  Value value, ArrayRef<OpFoldResult> low,
                  ArrayRef<OpFoldResult> high) {
  SmallVector<OpFoldResult> widths(low);
  llvm::append_range(widths, high);
  auto [dynamic, integers] = splitIntegers(widths);
  build(builder, state, source, value, dynamic, integers);
}

SmallVector<OpFoldResult> PadOp::getLow() {
  SmallVector<OpFoldResult> all = joinIntegers(getDynamic(), getIntegersAttr());
  return llvm::to_vector(ArrayRef(all).take_front(all.size() / 2));
}

SmallVector<OpFoldResult> PadOp::getHigh() {
  SmallVector<OpFoldResult> all = joinIntegers(getDynamic(), getIntegersAttr());
  return llvm::to_vector(ArrayRef(all).take_back(all.size() / 2));
}

LogicalResult PadOp::checkForm(Adaptor op, EmitError error) {
  if (failed(checkStorageTensor(op.getSource().getType(), error)))
    return failure();
  int64_t rank = getRank(op.getSource());
  if (static_cast<int64_t>(op.getIntegers().size()) != 2 * rank)
    return error() << "expects a low and a high width for each of " << rank
                   << " axes, but found " << op.getIntegers().size()
                   << " widths";
  return checkIntegers(op.getDynamic(), op.getIntegers(), error);
}

Sizes PadOp::computeSizes(Adaptor op, Evaluator &evaluator) {
  Sizes sizes = evaluator.getSizes(op.getSource());
  Sizes widths = evaluateIntegers(evaluator, op.getDynamic(), op.getIntegers());
  for (auto [k, width] : llvm::enumerate(widths)) {
    size_t axis = k % sizes.size();
    evaluator.require({(width >= 0) & (width <= kMaxElements),
                       "expects widths from 0 to 2^48, but axis {} has {}",
                       {static_cast<int64_t>(axis), width}});
    sizes[axis] = sizes[axis] + width;
  }
  return requireValidSizes(evaluator, sizes);
}

OpFoldResult PadOp::fold(FoldAdaptor) {
  if (llvm::all_of(getIntegers(), [](int64_t width) { return width == 0; }) &&
      !mayBeInCycle(*this))
    return getSource();
  return {};
}

LogicalResult GatherOp::checkForm(Adaptor op, EmitError error) {
  if (failed(checkStorageTensor(op.getSource().getType(), error)))
    return failure();
  return Indexing{op.getSource(), op.getIndices(), op.getAxes()}.checkForm(
      error);
}

Sizes GatherOp::computeSizes(Adaptor op, Evaluator &evaluator) {
  return Indexing{op.getSource(), op.getIndices(), op.getAxes()}.computeSizes(
      evaluator, "cannot take {} elements from the empty axis {}");
}

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/CreationOps.cpp.inc"

template <>
void NDDialect::addFamily<CreationOps>() {
  addOperations<
#define GET_OP_LIST
#include "nd/Dialect/ND/IR/CreationOps.cpp.inc"
      >();
}
