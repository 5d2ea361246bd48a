#include "ArrayBuilder.h"

#include "mlir/IR/BuiltinOps.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/IR/ReduceOps.h"
#include "nd/Dialect/ND/IR/ScatterOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

using namespace mlir;
using namespace mlir::nd;

static ShapedType typeOf(Value array) {
  return cast<ShapedType>(array.getType());
}

/// A missing part of a subscript, which no constant or value can be taken for.
static IntExpr omitted() { return IntExpr::unknown(); }
static bool isOmitted(const IntExpr &part) { return !part.isSameAs(part); }

Value nd::getArray(Value value) {
  if (auto tensor = dyn_cast<RankedTensorType>(value.getType()))
    return !tensor.getEncoding() && getDeviceType(tensor.getElementType()) &&
                   succeeded(verifyShape(tensor.getShape(),
                                         OpError{tensor.getContext()}))
               ? value
               : Value();
  auto cast = value.getDefiningOp<UnrealizedConversionCastOp>();
  auto memref = dyn_cast<MemRefType>(value.getType());
  if (!cast || !memref || cast->getNumOperands() != 1)
    return {};
  // The input may hold casts of its own, between any types.
  auto view = dyn_cast<ViewType>(cast->getOperand(0).getType());
  if (!view || view.getRank() != memref.getRank() ||
      view.getElementType() != memref.getElementType())
    return {};
  return cast->getOperand(0);
}

ArrayBuilder::ArrayBuilder(PatternRewriter &rewriter, Operation *op)
    : ImplicitLocOpBuilder(op->getLoc(), op, rewriter.getListener()),
      rewriter(rewriter), op(op) {}

Value ArrayBuilder::forgetSizes(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  if (!type)
    return value;
  SmallVector<int64_t> unknown(type.getRank(), ShapedType::kDynamic);
  Type loose = type.clone(unknown);
  if (auto view = dyn_cast<ViewType>(type))
    loose = ViewType::get(context, unknown, view.getElementType(), unknown,
                          view.getAccess(), view.getSpace());
  return ViewCastOp::create(*this, loose, value);
}

Value ArrayBuilder::infer(StringRef name, ValueRange operands,
                          ArrayRef<NamedAttribute> attributes,
                          const std::optional<Sizes> &integers) {
  for (bool loosely : {false, true}) {
    OperationState state(getLoc(), name, {}, getNoneType(), attributes);
    for (Value operand : operands)
      state.addOperands(loosely ? forgetSizes(operand) : operand);
    SmallVector<int64_t> literals;
    for (const IntExpr &integer : integers.value_or(Sizes())) {
      if (isOmitted(integer)) {
        literals.push_back(SliceOp::kOmitted);
        continue;
      }
      bool isLiteral = !loosely && integer.toStatic() > SliceOp::kOmitted;
      literals.push_back(isLiteral ? integer.toStatic() : ShapedType::kDynamic);
      if (!isLiteral)
        state.addOperands(integer.get(*this));
    }
    if (integers)
      state.addAttribute("integers", getDenseI64ArrayAttr(literals));
    Operation *made = Operation::create(state);
    if (succeeded(inferResultType(made, /*quietly=*/!loosely)))
      return insert(made)->getResult(0);
    made->erase();
  }
  llvm::report_fatal_error("a pattern built an op of the wrong form");
}

Sizes ArrayBuilder::integers(ArrayRef<OpFoldResult> values) {
  Sizes result;
  for (OpFoldResult value : values)
    result.push_back(integer(value));
  return result;
}

IntExpr ArrayBuilder::size(Value array, int64_t axis) {
  if (!typeOf(array).isDynamicDim(axis))
    return typeOf(array).getDimSize(axis);
  // Most fills were a `tensor.empty`, which this lets die.
  if (auto fill = array.getDefiningOp<FillOp>())
    return integer(
        joinIntegers(fill.getDynamic(), fill.getIntegersAttr())[axis]);
  return integer(DimOp::create(*this, array, axis).getResult());
}

Sizes ArrayBuilder::sizes(Value array) {
  Sizes result;
  for (int64_t axis = 0; axis < typeOf(array).getRank(); ++axis)
    result.push_back(size(array, axis));
  return result;
}

Value ArrayBuilder::subscript(Value array, int64_t axis, const Sizes &parts) {
  Sizes all;
  for (int64_t k = 0; k < axis; ++k)
    all.insert(all.end(), {omitted(), omitted(), 1});
  llvm::append_range(all, parts);
  return infer(SliceOp::getOperationName(), array, {}, all);
}

void ArrayBuilder::requireWithin(Value array, const Sizes &starts,
                                 const Sizes &counts, const Sizes &steps) {
  for (auto [axis, start, count, step] :
       llvm::enumerate(starts, counts, steps)) {
    IntExpr length = size(array, static_cast<int64_t>(axis));
    IntExpr last = start + ((count - 1) * step);
    IntExpr fits = (count == 0) | ((count > 0) & (min(start, last) >= 0) &
                                   (max(start, last) < length));
    if (fits.is(1))
      continue;
    Value condition = fits.getCondition(*this);
    SmallVector<Value> values;
    for (const IntExpr &value : {count, start, step, length})
      values.push_back(value.get(*this));
    CheckOp::create(
        *this, condition,
        getStringAttr(
            "a slice of {} elements from {} in steps of {} leaves axis " +
            Twine(axis) + " of size {}"),
        values);
  }
}

Value ArrayBuilder::take(Value array, int64_t axis, const IntExpr &start,
                         const IntExpr &count, const IntExpr &step) {
  if ((step > 0).is(1))
    return subscript(array, axis, {start, start + (count * step), step});
  // A stop before the first element would count from the end.
  array = subscript(array, axis, {start, omitted(), step});
  return subscript(array, axis, {omitted(), count, 1});
}

Value ArrayBuilder::pick(Value array, int64_t axis, const IntExpr &position) {
  return subscript(array, axis, {position, omitted(), omitted()});
}

Value ArrayBuilder::transpose(Value array, ArrayRef<int64_t> axes) {
  return llvm::is_sorted(axes) ? array
                               : TransposeOp::create(*this, array, axes);
}

Value ArrayBuilder::expandDims(Value array, ArrayRef<int64_t> axes) {
  return ExpandDimsOp::create(*this, array, axes);
}

Value ArrayBuilder::broadcast(Value array, const Sizes &sizes) {
  return infer(BroadcastOp::getOperationName(), array, {}, sizes);
}

Value ArrayBuilder::reshape(Value array, const Sizes &sizes) {
  return infer(ReshapeOp::getOperationName(), array, {}, sizes);
}

Value ArrayBuilder::diagonal(Value array, int64_t first, int64_t second) {
  return infer(DiagonalOp::getOperationName(), array,
               {{"axes", getDenseI64ArrayAttr({first, second})}}, Sizes{0});
}

Value ArrayBuilder::window(Value array, int64_t axis, const IntExpr &size) {
  return infer(WindowOp::getOperationName(), array,
               {{"axis", getI64IntegerAttr(axis)}}, Sizes{size});
}

Value ArrayBuilder::scalar(Attribute value, Type type) {
  return ImmediateOp::create(
      *this, type,
      DenseElementsAttr::get(RankedTensorType::get({}, type), value));
}

Value ArrayBuilder::zero(Type type) {
  auto complex = dyn_cast<ComplexType>(type);
  if (!complex)
    return scalar(getZeroAttr(type), type);
  Attribute part = getZeroAttr(complex.getElementType());
  return scalar(getArrayAttr({part, part}), type);
}

Value ArrayBuilder::spread(Attribute value, Value like) {
  Value number = scalar(value, getElementTypeOrSelf(like));
  return isa<ShapedType>(like.getType()) ? fill(number, sizes(like)) : number;
}

Value ArrayBuilder::constant(double value, Value like) {
  Type type = getElementTypeOrSelf(like);
  if (isa<FloatType>(type))
    return spread(getFloatAttr(type, value), like);
  return spread(getIntegerAttr(type, static_cast<int64_t>(value)), like);
}

Value ArrayBuilder::fill(Value scalar, const Sizes &sizes) {
  return infer(FillOp::getOperationName(), scalar, {}, sizes);
}

Value ArrayBuilder::iota(const Sizes &sizes, int64_t axis) {
  return infer(IotaOp::getOperationName(), {},
               {{"axis", getI64IntegerAttr(axis)},
                {"element_type", TypeAttr::get(getI64Type())}},
               sizes);
}

Value ArrayBuilder::pad(Value tensor, Value scalar, Sizes low,
                        const Sizes &high) {
  llvm::append_range(low, high);
  return infer(PadOp::getOperationName(), {tensor, scalar}, {}, low);
}

Value ArrayBuilder::overlay(Value inner, Value outer, const Sizes &low) {
  Sizes counts = sizes(inner);
  Sizes high = sizes(outer);
  for (auto [rest, before, count] : llvm::zip(high, low, counts))
    rest = rest - before - count;
  if (auto uniform = outer.getDefiningOp<FillOp>())
    return pad(inner, uniform.getValue(), low, high);
  Value everywhere = fill(scalar(getBoolAttr(true), getI1Type()), counts);
  Value inside = pad(everywhere, zero(getI1Type()), low, high);
  Value padded = pad(inner, zero(getElementTypeOrSelf(inner)), low, high);
  return apply("where", {inside, padded, outer});
}

Value ArrayBuilder::concat(ValueRange tensors, int64_t axis) {
  return infer(ConcatOp::getOperationName(), tensors,
               {{"axis", getI64IntegerAttr(axis)}});
}

Value ArrayBuilder::gather(Value tensor, ValueRange indices) {
  SmallVector<Value> operands{tensor};
  llvm::append_range(operands, indices);
  auto axes = llvm::to_vector(llvm::seq<int64_t>(typeOf(tensor).getRank()));
  return infer(GatherOp::getOperationName(), operands,
               {{"axes", getDenseI64ArrayAttr(axes)}});
}

Value ArrayBuilder::scatter(Value values, Value tensor, ValueRange indices) {
  Value memory = copyToMemory(tensor);
  auto axes = llvm::to_vector(llvm::seq<int64_t>(typeOf(tensor).getRank()));
  if (failed(verifyCompatibleShape(values.getType(), indices[0].getType())))
    values = forgetSizes(values);
  ScatterOp::create(*this, CombinerAttr(), values, memory, indices, axes,
                    /*unordered=*/true);
  return load(memory);
}

Value ArrayBuilder::guard(Value tensor, Value holds, StringAttr message) {
  Value position = cast(apply("logical_not", holds), getI32Type());
  return infer(GatherOp::getOperationName(), {expandDims(tensor, 0), position},
               {{"axes", getDenseI64ArrayAttr({0})}, {"nd.message", message}});
}

Value ArrayBuilder::reduce(Combiner kind, Value tensor,
                           ArrayRef<int64_t> axes) {
  return ReduceOp::create(*this, kind, tensor, axes,
                          kind == Combiner::Min || kind == Combiner::Max);
}

Value ArrayBuilder::apply(StringRef mnemonic, ValueRange operands) {
  SmallVector<Value> fitting(operands);
  if (failed(verifyCompatibleShapes(operands.getTypes())))
    for (Value &operand : fitting)
      operand = forgetSizes(operand);
  return createElementwise(*this, getLoc(), mnemonic, fitting);
}

Value ArrayBuilder::cast(Value tensor, Type element) {
  if (getElementTypeOrSelf(tensor) == element)
    return tensor;
  auto shaped = dyn_cast<ShapedType>(tensor.getType());
  return createElementwise(*this, getLoc(), "cast", tensor,
                           shaped ? shaped.clone(element) : element);
}

Value ArrayBuilder::retype(Value tensor, Type type) {
  if (failed(verifyCompatibleShape(tensor.getType(), type)))
    tensor = forgetSizes(tensor);
  return tensor.getType() == type ? tensor
                                  : ViewCastOp::create(*this, type, tensor);
}

Value ArrayBuilder::load(Value array) {
  return isa<ViewType>(array.getType()) ? LoadOp::create(*this, array) : array;
}

Value ArrayBuilder::copyToMemory(Value tensor) {
  SmallVector<OpFoldResult> counts;
  for (const IntExpr &count : sizes(tensor))
    counts.push_back(count.get(*this));
  ShapedType type = typeOf(tensor);
  Value memory = AllocOp::create(
      *this, ViewType::get(context, type.getShape(), type.getElementType()),
      counts);
  store(tensor, memory);
  return memory;
}

void ArrayBuilder::store(Value tensor, Value view) {
  if (failed(verifyCompatibleShape(tensor.getType(), view.getType())))
    tensor = forgetSizes(tensor);
  StoreOp::create(*this, tensor, view);
}

LogicalResult ArrayBuilder::replace(ValueRange arrays) {
  SmallVector<Value> results;
  for (auto [array, type] : llvm::zip_equal(arrays, op->getResultTypes()))
    results.push_back(
        isa<MemRefType>(type)
            ? UnrealizedConversionCastOp::create(*this, type, array)
                  .getResult(0)
            : retype(array, type));
  rewriter.replaceOp(op, results);
  return success();
}
