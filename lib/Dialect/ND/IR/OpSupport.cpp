#include "OpSupport.h"

#include "mlir/IR/RegionKindInterface.h"
#include "llvm/ADT/BitVector.h"

using namespace mlir;
using namespace mlir::nd;

Sizes StaticEvaluator::getSizes(Value array) {
  return getStaticSizes(cast<ShapedType>(array.getType()));
}

void StaticEvaluator::require(const Rule &rule) {
  if (failed(status) || !rule.holds.is(0) ||
      (rule.aboutStrides && !checksStrides))
    return;
  status = failure();
  error() << rule.describe();
}

InFlightDiagnostic OpError::operator()() const {
  InFlightDiagnostic diagnostic =
      emitError(location.value_or(UnknownLoc::get(context)));
  diagnostic << "'" << name << "' op ";
  if (!location)
    diagnostic.abandon();
  return diagnostic;
}

int64_t nd::getDeviceBytes(Type element) {
  return elementInfo(getDeviceType(element)).bytes;
}

LogicalResult nd::checkArray(Type type, EmitError error) {
  if (isa<ViewType>(type))
    return success();
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getEncoding())
    return error() << "expects a ranked tensor with no encoding, or a view, "
                      "but found "
                   << type;
  if (!getDeviceType(tensor.getElementType()))
    return checkElement(tensor.getElementType(), error);
  return verifyShape(tensor.getShape(), error);
}

LogicalResult nd::checkStorageTensor(Type type, EmitError error) {
  if (!isa<TensorType>(type))
    return error() << "expects a tensor, but found " << type;
  return checkArray(type, error);
}

LogicalResult nd::checkTensor(Type type, EmitError error) {
  if (failed(checkStorageTensor(type, error)))
    return failure();
  return checkElement(getElementTypeOrSelf(type), error);
}

LogicalResult nd::checkElement(Type type, EmitError error) {
  if (toElementType(type))
    return success();
  if (Type wider = getDeviceType(type))
    return error() << "expects an element type, but " << type
                   << " is a storage type; nd.cast it, for example to "
                   << (type.isInteger() ? wider
                                        : Float32Type::get(type.getContext()));
  return error() << "expects a boolean, an 8- to 64-bit integer, f16, bf16, "
                    "f32, f64, or a complex of f32 or f64, but found "
                 << type;
}

LogicalResult nd::checkArrayElement(Type type, EmitError error) {
  return toArrayElementType(type) ? success() : checkElement(type, error);
}

LogicalResult nd::checkAxis(int64_t axis, int64_t rank, EmitError error) {
  if (axis < 0 || axis >= rank)
    return error() << "expects an axis that rank " << rank << " has, but found "
                   << axis;
  return success();
}

LogicalResult nd::checkAxes(ArrayRef<int64_t> axes, int64_t rank,
                            EmitError error) {
  llvm::BitVector seen(rank);
  for (auto [k, axis] : llvm::enumerate(axes)) {
    if (failed(checkAxis(axis, rank, error)))
      return failure();
    if (seen.test(axis))
      return error() << "expects each axis once, but axes[" << k
                     << "] repeats axis " << axis;
    seen.set(axis);
  }
  return success();
}

LogicalResult nd::checkIntegers(ValueRange dynamic, ArrayRef<int64_t> integers,
                                EmitError error, std::optional<size_t> count) {
  if (count && integers.size() != *count)
    return error() << "expects " << *count << " integers, but found "
                   << integers.size();
  auto marked =
      static_cast<size_t>(llvm::count(integers, ShapedType::kDynamic));
  if (marked != dynamic.size())
    return error() << "expects " << marked << " index operands, but found "
                   << dynamic.size();
  return success();
}

static SmallVector<int64_t> getShape(const Sizes &sizes) {
  return llvm::map_to_vector(sizes, std::mem_fn(&IntExpr::toStatic));
}

LogicalResult nd::addTensorType(const Sizes &sizes, Type element,
                                EmitError error, SmallVectorImpl<Type> &types) {
  SmallVector<int64_t> shape = getShape(sizes);
  if (failed(verifyShape(shape, error)))
    return failure();
  types.push_back(RankedTensorType::get(shape, element));
  return success();
}

LogicalResult nd::addViewedType(Type source, const ByteLayout &layout,
                                Type element, EmitError error,
                                SmallVectorImpl<Type> &types) {
  auto view = dyn_cast<ViewType>(source);
  if (!view)
    return addTensorType(layout.sizes, element, error, types);
  SmallVector<int64_t> strides;
  for (const IntExpr &bytes : layout.strides) {
    // Only an axis that turns out to have one element can take a longer step.
    int64_t stride = (bytes / getDeviceBytes(element)).toStatic();
    strides.push_back(stride < -kMaxElements || stride > kMaxElements
                          ? ShapedType::kDynamic
                          : stride);
  }
  SmallVector<int64_t> shape = getShape(layout.sizes);
  Type result = ViewType::getChecked(error, view.getContext(), ArrayRef(shape),
                                     element, ArrayRef(strides),
                                     view.getAccess(), view.getSpace());
  if (result)
    types.push_back(result);
  return success(result != nullptr);
}

bool nd::mayBeInCycle(Operation *op) {
  auto parent = dyn_cast_if_present<RegionKindInterface>(op->getParentOp());
  return parent &&
         !parent.hasSSADominance(op->getParentRegion()->getRegionNumber());
}
