#include "nd/Dialect/ND/IR/ViewOps.h"

#include "Families.h"
#include "OpSupport.h"

using namespace mlir;
using namespace mlir::nd;

template <class Adaptor>
static Sizes evaluate(Adaptor op, Evaluator &evaluator) {
  return evaluateIntegers(evaluator, op.getDynamic(), op.getIntegers());
}

void SliceOp::build(OpBuilder &builder, OperationState &state, Value source,
                    ArrayRef<Subscript> subscripts) {
  SmallVector<OpFoldResult> mixed;
  for (const Subscript &subscript : subscripts)
    llvm::append_values(mixed, subscript.start, subscript.stop, subscript.step);
  for (OpFoldResult &part : mixed) {
    if (!part)
      part = builder.getIndexAttr(kOmitted);
    else if (auto literal = dyn_cast<Attribute>(part))
      part = builder.getIndexAttr(
          std::max(cast<IntegerAttr>(literal).getInt(), kOmitted + 1));
  }
  auto [dynamic, integers] = splitIntegers(mixed);
  build(builder, state, source, dynamic, integers);
}

SmallVector<Subscript> SliceOp::getSubscripts() {
  SmallVector<OpFoldResult> mixed =
      joinIntegers(getDynamic(), getIntegersAttr());
  for (auto [part, integer] : llvm::zip(mixed, getIntegers()))
    if (integer == kOmitted)
      part = nullptr;
  SmallVector<Subscript> subscripts;
  for (size_t k = 0; k < mixed.size(); k += 3)
    subscripts.push_back({mixed[k], mixed[k + 1], mixed[k + 2]});
  return subscripts;
}

LogicalResult SliceOp::checkForm(Adaptor op, EmitError error) {
  ArrayRef<int64_t> integers = op.getIntegers();
  if (failed(checkIntegers(op.getDynamic(), integers, error,
                           llvm::alignTo(integers.size(), 3))))
    return failure();
  if (static_cast<int64_t>(integers.size() / 3) > getRank(op.getSource()))
    return error() << "expects at most " << getRank(op.getSource())
                   << " subscripts, but found " << integers.size() / 3;
  for (size_t k = 0; k < integers.size(); k += 3)
    if (integers[k + 2] == kOmitted &&
        (integers[k] == kOmitted || integers[k + 1] != kOmitted))
      return error() << "expects subscript " << k / 3
                     << " to have a step, or else only a start";
  return success();
}

ByteLayout SliceOp::mapLayout(Adaptor op, ByteLayout layout,
                              Evaluator &evaluator) {
  Sizes parts = evaluate(op, evaluator);
  auto part = [&](size_t k) -> std::optional<IntExpr> {
    if (op.getIntegers()[k] == kOmitted)
      return std::nullopt;
    return parts[k];
  };
  size_t kept = 0;
  for (size_t k = 0; k < parts.size(); k += 3) {
    auto axis = static_cast<int64_t>(k / 3);
    if (std::optional<IntExpr> step = part(k + 2)) {
      evaluator.require({*step != 0,
                         "expects a step other than 0, but axis {} has step 0",
                         {axis}});
      layout = ndopt::slice(layout, kept++, {part(k), part(k + 1), *step});
      continue;
    }
    IntExpr size = layout.sizes[kept];
    IntExpr position = parts[k];
    evaluator.require({(position < size) & (position >= 0 - size),
                       "index {} is out of range for axis {} of size {}",
                       {position, axis, size}});
    layout = ndopt::index(layout, kept, position);
  }
  return layout;
}

LogicalResult TransposeOp::checkForm(Adaptor op, EmitError error) {
  int64_t rank = getRank(op.getSource());
  if (static_cast<int64_t>(op.getAxes().size()) != rank)
    return error() << "expects " << rank << " axes, but found "
                   << op.getAxes().size();
  return checkAxes(op.getAxes(), rank, error);
}

ByteLayout TransposeOp::mapLayout(Adaptor op, ByteLayout layout, Evaluator &) {
  return ndopt::transpose(layout, {op.getAxes().data(), op.getAxes().size()});
}

static LogicalResult checkRank(size_t rank, EmitError error) {
  return verifyShape(SmallVector<int64_t>(rank, 1), error);
}

LogicalResult ExpandDimsOp::checkForm(Adaptor op, EmitError error) {
  auto rank =
      getRank(op.getSource()) + static_cast<int64_t>(op.getAxes().size());
  return success(succeeded(checkRank(rank, error)) &&
                 succeeded(checkAxes(op.getAxes(), rank, error)));
}

ByteLayout ExpandDimsOp::mapLayout(Adaptor op, ByteLayout layout, Evaluator &) {
  SmallVector<int64_t> axes(op.getAxes());
  llvm::sort(axes);
  for (int64_t axis : axes)
    layout = ndopt::insertAxis(layout, axis);
  return layout;
}

LogicalResult BroadcastOp::checkForm(Adaptor op, EmitError error) {
  size_t rank = op.getIntegers().size();
  if (static_cast<int64_t>(rank) < getRank(op.getSource()))
    return error() << "expects at least " << getRank(op.getSource())
                   << " sizes, but found " << rank;
  return success(
      succeeded(checkRank(rank, error)) &&
      succeeded(checkIntegers(op.getDynamic(), op.getIntegers(), error)));
}

ByteLayout BroadcastOp::mapLayout(Adaptor op, ByteLayout layout,
                                  Evaluator &evaluator) {
  Sizes sizes = requireValidSizes(evaluator, evaluate(op, evaluator));
  for (auto [axis, size, wanted] :
       llvm::enumerate(layout.sizes, ArrayRef(sizes).take_back(layout.rank())))
    evaluator.require({(size == 1) | (size == wanted),
                       "cannot broadcast axis {} of size {} to size {}",
                       {static_cast<int64_t>(axis), size, wanted}});
  return ndopt::broadcast(layout, sizes);
}

LogicalResult ReshapeOp::checkForm(Adaptor op, EmitError error) {
  if (auto open = llvm::count(op.getIntegers(), -1); open > 1)
    return error() << "expects at most one size of -1, but found " << open;
  return success(
      succeeded(checkRank(op.getIntegers().size(), error)) &&
      succeeded(checkIntegers(op.getDynamic(), op.getIntegers(), error)));
}

ByteLayout ReshapeOp::mapLayout(Adaptor op, ByteLayout layout,
                                Evaluator &evaluator) {
  Sizes sizes = evaluate(op, evaluator);
  size_t open = llvm::find(op.getIntegers(), -1) - op.getIntegers().begin();
  if (open < sizes.size())
    sizes[open] = 1;
  IntExpr given = ndopt::product(requireValidSizes(evaluator, sizes));
  IntExpr count = ndopt::product(layout.sizes);
  if (open < sizes.size()) {
    IntExpr divisor = max(given, 1);
    evaluator.require({(given > 0) & (count % divisor == 0),
                       "cannot divide {} elements into groups of {}",
                       {count, given}});
    sizes[open] = count / divisor;
  } else {
    evaluator.require({count == given,
                       "expects a shape of {} elements, but found one of {}",
                       {count, given}});
  }
  // The type knows this even where the integers that it stands for are unknown.
  if (auto view = dyn_cast<ViewType>(op.getSource().getType());
      view && view.isRowMajor())
    return {
        layout.offset, sizes,
        ndopt::rowMajor<IntExpr>(sizes, getDeviceBytes(view.getElementType()))
            .strides};
  ndopt::Reshaped<IntExpr> reshaped = ndopt::reshape(layout, sizes);
  evaluator.require({reshaped.isView,
                     "cannot express this shape of {} elements by strides; "
                     "reshape the view's nd.load instead",
                     {count},
                     /*aboutStrides=*/true});
  return reshaped.layout;
}

LogicalResult DiagonalOp::checkForm(Adaptor op, EmitError error) {
  if (op.getAxes().size() != 2)
    return error() << "expects 2 axes, but found " << op.getAxes().size();
  return success(
      succeeded(checkAxes(op.getAxes(), getRank(op.getSource()), error)) &&
      succeeded(checkIntegers(op.getDynamic(), op.getIntegers(), error, 1)));
}

ByteLayout DiagonalOp::mapLayout(Adaptor op, ByteLayout layout,
                                 Evaluator &evaluator) {
  return ndopt::diagonal(std::move(layout), op.getAxes()[0], op.getAxes()[1],
                         evaluate(op, evaluator).front());
}

LogicalResult WindowOp::checkForm(Adaptor op, EmitError error) {
  return success(
      succeeded(checkAxis(op.getAxisAttr().getInt(), getRank(op.getSource()),
                          error)) &&
      succeeded(checkIntegers(op.getDynamic(), op.getIntegers(), error, 1)));
}

ByteLayout WindowOp::mapLayout(Adaptor op, ByteLayout layout,
                               Evaluator &evaluator) {
  int64_t axis = op.getAxisAttr().getInt();
  IntExpr length = evaluate(op, evaluator).front();
  IntExpr size = layout.sizes[axis];
  evaluator.require({(length >= 0) & (length <= size),
                     "a window of size {} does not fit axis {} of size {}",
                     {length, axis, size}});
  layout = ndopt::window(layout, axis, length);
  requireValidSizes(evaluator, layout.sizes);
  return layout;
}

static LogicalResult checkComplex(Value source, EmitError error) {
  if (!isa<ComplexType>(getElementTypeOrSelf(source)))
    return error() << "expects complex elements, but found "
                   << getElementTypeOrSelf(source);
  return success();
}

LogicalResult RealOp::checkForm(Adaptor op, EmitError error) {
  return checkComplex(op.getSource(), error);
}

ByteLayout RealOp::mapLayout(Adaptor, ByteLayout layout, Evaluator &) {
  return layout;
}

LogicalResult ImagOp::checkForm(Adaptor op, EmitError error) {
  return checkComplex(op.getSource(), error);
}

ByteLayout ImagOp::mapLayout(Adaptor op, ByteLayout layout, Evaluator &) {
  layout.offset =
      layout.offset + getDeviceBytes(getElementTypeOrSelf(op.getSource())) / 2;
  return layout;
}

LogicalResult BitcastOp::checkForm(Adaptor op, EmitError error) {
  Type from = getElementTypeOrSelf(op.getSource());
  Type to = op.getElementType();
  if (failed(checkArrayElement(from, error)) ||
      failed(checkArrayElement(to, error)))
    return failure();
  if (getRank(op.getSource()) == 0 &&
      getDeviceBytes(from) != getDeviceBytes(to))
    return error() << "expects elements of one size at rank 0, but found "
                   << from << " and " << to;
  return success();
}

ByteLayout BitcastOp::mapLayout(Adaptor op, ByteLayout layout,
                                Evaluator &evaluator) {
  const ndopt::ElementInfo &from =
      elementInfo(getElementTypeOrSelf(op.getSource()));
  const ndopt::ElementInfo &to = elementInfo(op.getElementType());
  IntExpr empty = ndopt::product(layout.sizes) == 0;
  auto requireOfStrides = [&](const IntExpr &holds, StringRef message,
                              SmallVector<IntExpr, 4> values) {
    evaluator.require({holds | empty, message, std::move(values), true});
  };
  if (to.alignment() > from.alignment()) {
    IntExpr excess = layout.offset % to.alignment();
    requireOfStrides(excess == 0,
                     "expects an address that is a multiple of {}, but it is "
                     "{} past one",
                     {to.alignment(), excess});
  }
  if (from.bytes == to.bytes)
    return layout;
  IntExpr &size = layout.sizes.back();
  IntExpr &stride = layout.strides.back();
  IntExpr bytes = size * from.bytes;
  if (to.bytes > from.bytes) {
    evaluator.require({bytes % to.bytes == 0,
                       "cannot divide a last axis of {} bytes into elements "
                       "of {}",
                       {bytes, to.bytes}});
    for (size_t axis = 0; axis + 1 < layout.rank(); ++axis)
      requireOfStrides(
          (layout.strides[axis] % to.bytes == 0) | (layout.sizes[axis] == 1),
          "expects strides that are multiples of {} bytes, but axis {} has {}",
          {to.bytes, static_cast<int64_t>(axis), layout.strides[axis]});
  }
  requireOfStrides((stride == from.bytes) | (size == 1),
                   "expects a contiguous last axis, but its stride is {}",
                   {stride / from.bytes});
  size = bytes / to.bytes;
  stride = to.bytes;
  return layout;
}

LogicalResult DimOp::verify() {
  OpError error = OpError::at(*this);
  return success(succeeded(checkArray(getSource().getType(), error)) &&
                 succeeded(checkAxis(getAxisAttr().getInt(),
                                     getRank(getSource()), error)));
}

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/ViewOps.cpp.inc"

template <>
void NDDialect::addFamily<ViewOps>() {
  addOperations<
#define GET_OP_LIST
#include "nd/Dialect/ND/IR/ViewOps.cpp.inc"
      >();
}
