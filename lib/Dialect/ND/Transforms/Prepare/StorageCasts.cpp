// Floats are converted in integers, so that no device's rounding or flushing
// matters. Where a format leaves a choice, the bits are those of `ml_dtypes`.

#include "StorageCasts.h"

#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

/// Where the ops of one cast go, and the sizes that they all have.
struct Site {
  ImplicitLocOpBuilder &builder;
  SmallVector<OpFoldResult> sizes;
};

/// A value with operators, so that formulas read as on paper.
struct Term {
  Site *site;
  Value value;

  Type element() const { return getElementTypeOrSelf(value); }

  Term constant(Attribute number) const {
    Value scalar = ImmediateOp::create(
        site->builder, element(),
        DenseElementsAttr::get(RankedTensorType::get({}, element()), number));
    if (!isa<ShapedType>(value.getType()))
      return {site, scalar};
    return {site, FillOp::create(site->builder, scalar, site->sizes)};
  }
  Term like(Term other) const { return other; }
  Term like(int64_t integer) const {
    return constant(IntegerAttr::get(
        element(),
        APInt(64, integer).trunc(element().getIntOrFloatBitWidth())));
  }

  /// The op `nd.<mnemonic>`, whose other operands are terms or integers.
  template <class... Others>
  Term operator()(StringRef mnemonic, Others... others) const {
    return {site, createElementwise(
                      site->builder, site->builder.getLoc(), mnemonic,
                      SmallVector<Value>{value, like(others).value...})};
  }
  Term convert(StringRef mnemonic, Type to) const {
    if (to == element())
      return *this;
    auto shaped = dyn_cast<ShapedType>(value.getType());
    return {site,
            createElementwise(site->builder, site->builder.getLoc(), mnemonic,
                              value, shaped ? shaped.clone(to) : to)};
  }
  Term as(Type to) const { return convert("cast", to); }
  Term unless(Term condition, auto other) const {
    return condition("where", like(other), *this);
  }

  Term operator+(auto other) const { return (*this)("add", other); }
  Term operator-(auto other) const { return (*this)("sub", other); }
  Term operator&(auto other) const { return (*this)("bitwise_and", other); }
  Term operator|(auto other) const { return (*this)("bitwise_or", other); }
  Term operator^(auto other) const { return (*this)("bitwise_xor", other); }
  Term operator<<(auto count) const {
    return (*this)("bitwise_left_shift", count);
  }
  Term operator>>(auto count) const {
    return (*this)("bitwise_right_shift", count);
  }
  Term operator<(auto other) const { return (*this)("less", other); }
  Term operator>(auto other) const { return (*this)("greater", other); }
  Term is(auto other) const { return (*this)("equal", other); }
};

/// The layout of a float's bits. The special values have no sign, unless the
/// only NaN takes the place of -0.
struct Format {
  explicit Format(Type type)
      : semantics(cast<FloatType>(type).getFloatSemantics()) {}

  static int64_t bitsOf(const APFloat &value) {
    return static_cast<int64_t>(value.bitcastToAPInt().getZExtValue());
  }

  const llvm::fltSemantics &semantics;
  int width = static_cast<int>(APFloat::semanticsSizeInBits(semantics));
  int fraction = static_cast<int>(APFloat::semanticsPrecision(semantics)) - 1;
  int minExponent = APFloat::semanticsMinExponent(semantics);
  /// A bare exponent has no sign, no fraction and no zero.
  bool isBareExponent = fraction == 0;
  int bias = (isBareExponent ? 0 : 1) - minExponent;
  int64_t magnitudeMask = llvm::maxIntN(width);
  int64_t largest = bitsOf(APFloat::getLargest(semantics));
  /// These two are 0 if the format lacks them.
  int64_t infinity = APFloat::semanticsHasInf(semantics)
                         ? bitsOf(APFloat::getInf(semantics))
                         : 0;
  int64_t nan = APFloat::semanticsHasNaN(semantics)
                    ? bitsOf(APFloat::getQNaN(semantics))
                    : 0;
  bool hasOneZero = !isBareExponent && nan > magnitudeMask;
};

} // namespace

static Term decodeInteger(Term bits, Type type) {
  unsigned width = type.getIntOrFloatBitWidth();
  int64_t spare = bits.element().getIntOrFloatBitWidth() - width;
  return type.isUnsignedInteger() ? bits & llvm::maxIntN(width + 1)
                                  : (bits << spare) >> spare;
}

static Term encodeInteger(Term x, Type type) {
  unsigned width = type.getIntOrFloatBitWidth();
  Term whole = x.as(getDeviceType(type));
  if (width == whole.element().getIntOrFloatBitWidth())
    return whole;
  int64_t mask = llvm::maxIntN(width + 1);
  if (x.element().isInteger())
    return whole & mask;
  if (type.isUnsignedInteger())
    return whole("minimum", mask);
  return whole("clip", llvm::minIntN(width), llvm::maxIntN(width)) & mask;
}

/// To f32, which holds every value.
static Term decodeFloat(Term stored, const Format &from) {
  Builder &builder = stored.site->builder;
  Type f32 = builder.getF32Type();
  Format to(f32);
  Term byte = stored.as(builder.getI32Type());
  if (from.isBareExponent)
    return (byte << to.fraction)("maximum", 1 << (to.fraction - 1))
        .unless(byte.is(from.nan), to.nan)
        .convert("reinterpret", f32);
  Term magnitude = byte & from.magnitudeMask;
  Term steps = magnitude.as(f32);
  Term subnormal = steps(
      "mul", steps.constant(builder.getFloatAttr(
                 f32, std::ldexp(1.0, from.minExponent - from.fraction))));
  Term bits = (magnitude << (to.fraction - from.fraction)) +
              ((to.bias - from.bias) << to.fraction);
  bits = bits.unless(magnitude < (1 << from.fraction),
                     subnormal.convert("reinterpret", bits.element()));
  if (from.nan != 0)
    bits = bits.unless(
        from.hasOneZero ? byte.is(from.nan) : magnitude > from.largest, to.nan);
  if (from.infinity != 0)
    bits = bits.unless(magnitude.is(from.infinity), to.infinity);
  Term sign = (byte > from.magnitudeMask).as(bits.element()) << (to.width - 1);
  return (bits | sign).convert("reinterpret", f32);
}

/// To the nearest power of two, ties upwards. What is not positive gives NaN.
static Term encodeExponent(Term bits, const Format &from, const Format &to) {
  APFloat least(std::ldexp(1.5, to.minExponent));
  bool isInexact = false;
  least.convert(from.semantics, APFloat::rmNearestTiesToEven, &isInexact);
  Term rounded =
      bits("clip", 0, from.infinity) + (int64_t{1} << (from.fraction - 1));
  Term exponent = (rounded >> from.fraction) - (from.bias - to.bias);
  return exponent("minimum", to.nan)
      .unless(bits < Format::bitsOf(least), 0)
      .unless(bits < 1, to.nan);
}

/// To the nearest, ties to even, of the bits of an f32 or f64.
static Term encodeFloat(Term bits, const Format &from, const Format &to) {
  if (to.isBareExponent)
    return encodeExponent(bits, from, to);
  Term magnitude = bits & from.magnitudeMask;
  // Each binade below the least normal one loses another bit. Counted from that
  // one, the exponent field of a subnormal is 1: its leading bit.
  int leastNormal = to.minExponent + from.bias;
  Term exponent = (magnitude >> from.fraction)("minimum", leastNormal);
  Term rebased = magnitude - ((exponent - 1) << from.fraction);
  Term dropped = (bits.like(leastNormal + from.fraction - to.fraction) -
                  exponent)("minimum", from.fraction + 2);
  Term belowHalf = (bits.like(1) << (dropped - 1)) - 1;
  Term rounded = (rebased + belowHalf + ((rebased >> dropped) & 1)) >> dropped;

  int64_t overflow = to.nan == 0 ? to.largest : to.largest + 1;
  Term result = rounded("minimum", overflow);
  // A format without NaN makes it the zero of the other sign.
  int64_t signBit = to.magnitudeMask + 1;
  if (to.nan != overflow)
    result = result.unless(magnitude > from.infinity,
                           to.nan == 0 ? signBit : to.nan);
  Term sign = (bits >> (from.width - 1)) & signBit;
  if (to.hasOneZero)
    sign = sign.unless((result & to.magnitudeMask).is(0), 0);
  return result ^ sign;
}

Value nd::expandStorageCast(ImplicitLocOpBuilder &builder, Value input,
                            Type from, Type to) {
  if (from == to)
    return input;
  Site site{builder, {}};
  if (auto shaped = dyn_cast<ShapedType>(input.getType()))
    for (auto [axis, size] : llvm::enumerate(shaped.getShape()))
      site.sizes.push_back(
          ShapedType::isDynamic(size)
              ? OpFoldResult(DimOp::create(builder, input, axis).getResult())
              : builder.getIndexAttr(size));
  Term x{&site, input};
  if (isStorageType(from))
    x = from.isInteger() ? decodeInteger(x, from)
                         : decodeFloat(x, Format(from));
  if (!isStorageType(to))
    return x.as(to).value;
  if (to.isInteger())
    return encodeInteger(x, to).value;
  Type f64 = builder.getF64Type();
  bool isDouble = from == f64 || from == ComplexType::get(f64);
  Type wide = isDouble ? f64 : builder.getF32Type();
  Term bits = x.as(wide).convert("reinterpret",
                                 builder.getIntegerType(isDouble ? 64 : 32));
  return encodeFloat(bits, Format(wide), Format(to))
      .as(getDeviceType(to))
      .value;
}
