// Views and casts of constants, computed on their device bytes.

#include "OpSupport.h"
#include "nd/Dialect/ND/IR/ConstantData.h"
#include "nd/Dialect/ND/IR/ViewOps.h"
#include "llvm/ADT/APSInt.h"

#include <cstring>

using namespace mlir;
using namespace mlir::nd;

/// An attribute lives as long as its context, so a fold always duplicates its
/// source in the compiler. Past this, kernels read the source where it is.
static constexpr int64_t kMostFoldedElements = int64_t{1} << 20;
/// A source with other uses stays in the module too, beside each fold of it.
static constexpr int64_t kMostDuplicatedBytes = 4096;

/// `constant`, if it is one that folds to a `result` of static shape can read.
static ElementsAttr getReadable(Attribute constant, Type result) {
  auto elements = dyn_cast_if_present<ElementsAttr>(constant);
  auto tensor = dyn_cast<RankedTensorType>(result);
  if (!elements || !tensor || !tensor.hasStaticShape() ||
      failed(verifyConstantData(elements, OpError{result.getContext()})))
    return {};
  return elements;
}

static bool isDenseSplat(ElementsAttr constant) {
  return isa<SplatElementsAttr>(constant);
}

static bool isWorthFolding(Value source, ShapedType result) {
  int64_t bytes = getDeviceSize(result);
  return bytes <= getDeviceSize(cast<ShapedType>(source.getType())) &&
         result.getNumElements() <= kMostFoldedElements &&
         (bytes <= kMostDuplicatedBytes || source.hasOneUse());
}

static Attribute foldSplatView(ViewOpInterface view, ElementsAttr splat,
                               int64_t offset) {
  auto type = cast<ShapedType>(view->getResult(0).getType());
  int64_t bytes = getDeviceBytes(type.getElementType());
  int64_t period = getDeviceBytes(splat.getElementType());
  // A narrowing bitcast meets every part of the element, and they may differ.
  SmallVector<char, 16> parts(isa<BitcastOp>(view) ? std::max(bytes, period)
                                                   : bytes);
  readDeviceBytes(splat, parts, offset % period);
  if (ArrayRef(parts).drop_front(bytes) != ArrayRef(parts).drop_back(bytes))
    return {};
  return getFromDeviceBytes(type, ArrayRef(parts).take_front(bytes));
}

/// Fills `out` with the elements of `layout` from `axis` on.
static void gather(ElementsAttr source, const ByteLayout &layout, size_t axis,
                   int64_t offset, MutableArrayRef<char> out) {
  if (axis == layout.rank()) {
    readDeviceBytes(source, out, offset);
    return;
  }
  int64_t size = layout.sizes[axis].toStatic();
  size_t share = out.size() / size;
  for (int64_t k = 0; k < size; ++k)
    gather(source, layout, axis + 1,
           offset + (k * layout.strides[axis].toStatic()),
           out.slice(k * share, share));
}

Attribute nd::foldConstantView(ViewOpInterface view, Attribute constant) {
  auto type = cast<ShapedType>(view->getResult(0).getType());
  ElementsAttr source = getReadable(constant, type);
  // A boolean constant could not hold a byte other than 0 or 1.
  if (!source || view->getNumOperands() != 1 ||
      (!view.isIndexMap() && type.getElementType().isInteger(1)))
    return {};
  // Nor do the device bytes of a storage type have the upper bits of memory.
  if (!view.isIndexMap() && (isStorageType(type.getElementType()) ||
                             isStorageType(source.getElementType())))
    return {};
  if (type.getNumElements() == 0)
    return getFromDeviceBytes(type, {});
  OpError quiet{view.getContext()};
  StaticEvaluator evaluator(quiet);
  ByteLayout layout =
      view.mapLayout(getStaticLayout(source.getShapedType()), evaluator);
  if (failed(evaluator.getStatus()))
    return {};
  if (isDenseSplat(source))
    return foldSplatView(view, source, layout.offset.toStatic());
  if (!isWorthFolding(view.getSource(), type))
    return {};
  std::vector<char> bytes(getDeviceSize(type));
  gather(source, layout, 0, layout.offset.toStatic(), bytes);
  return getFromDeviceBytes(type, bytes);
}

static APInt readBits(ArrayRef<char> bytes) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), bytes.size());
  return {static_cast<unsigned>(8 * bytes.size()), bits};
}

/// Both types are integers or real floats, and `from` is a device type.
static APInt castReal(const APInt &bits, Type from, Type to) {
  constexpr auto kNearest = APFloat::rmNearestTiesToEven;
  auto floatTo = dyn_cast<FloatType>(to);
  bool exact = false;
  if (auto floatFrom = dyn_cast<FloatType>(from)) {
    APFloat value(floatFrom.getFloatSemantics(), bits);
    if (to.isSignlessInteger(1))
      return {1, !value.isZero()};
    if (floatTo) {
      value.convert(floatTo.getFloatSemantics(), kNearest, &exact);
      return value.bitcastToAPInt();
    }
    // This saturates, and gives 0 for NaN.
    llvm::APSInt integer(to.getIntOrFloatBitWidth(), to.isUnsignedInteger());
    value.convertToInteger(integer, APFloat::rmTowardZero, &exact);
    return std::move(integer);
  }
  bool isSigned = !from.isUnsignedInteger();
  if (to.isSignlessInteger(1))
    return {1, !bits.isZero()};
  if (!floatTo)
    return isSigned ? bits.sext(64) : bits.zext(64);
  APFloat value(floatTo.getFloatSemantics());
  value.convertFromAPInt(bits, isSigned, kNearest);
  return value.bitcastToAPInt();
}

static Type getPartType(Type type) {
  auto complex = dyn_cast<ComplexType>(type);
  return complex ? complex.getElementType() : type;
}

Attribute nd::foldConstantCast(Value source, Attribute constant, Type result) {
  ElementsAttr elements = getReadable(constant, result);
  if (!elements)
    return {};
  auto type = cast<ShapedType>(result);
  // What these casts mean is written once, in `nd-lower-storage-types`.
  if (Type stored = elements.getElementType();
      isStorageType(type.getElementType()) ||
      (isStorageType(stored) && !stored.isInteger()))
    return {};
  bool isSplat = isDenseSplat(elements);
  if (!isSplat && !isWorthFolding(source, type))
    return {};
  Type from = getDeviceType(elements.getElementType());
  Type to = type.getElementType();
  int64_t count = isSplat ? 1 : type.getNumElements();
  int64_t fromBytes = getDeviceBytes(from);
  int64_t toBytes = getDeviceBytes(to);
  int64_t fromPart = getDeviceBytes(getPartType(from));
  int64_t toPart = getDeviceBytes(getPartType(to));
  // Imaginary parts are kept, or count towards truth, or are dropped.
  bool readsBoth = isa<ComplexType>(from) &&
                   (isa<ComplexType>(to) || to.isSignlessInteger(1));
  std::vector<char> in(count * fromBytes);
  std::vector<char> out(count * toBytes);
  readDeviceBytes(elements, in);
  for (int64_t k = 0; k < count; ++k) {
    for (int64_t part = 0; part < (readsBoth ? 2 : 1); ++part) {
      APInt bits = readBits(
          ArrayRef(in).slice((k * fromBytes) + (part * fromPart), fromPart));
      uint64_t cast =
          castReal(bits, getPartType(from), getPartType(to)).getZExtValue();
      if (cast != 0)
        std::memcpy(&out[(k * toBytes) + (part * toPart % toBytes)], &cast,
                    toPart);
    }
  }
  return getFromDeviceBytes(type, out);
}
