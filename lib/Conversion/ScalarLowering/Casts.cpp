// Conversions between element types. One that takes two steps rounds to odd in
// the first, so that the result is as if rounded once.

#include "Elements.h"
#include "Maths/Complex.h"

namespace mlir::nd::scalar {

static Scalar doubleToSingle(Scalar x) {
  if (isEmulated(x))
    return toFloat(x, x.emitter->builder.getF32Type());
  // The last place of this number is f32's smallest subnormal.
  Scalar tiny = resize(bitsOf(abs(x) + twoTo(52 - 149)), 32);
  tiny = tiny | resize(bitsOf(x) >> 63, 32) << 31;
  return select(abs(x) < twoTo(-126), fromBits(tiny),
                toFloat(x, x.emitter->builder.getF32Type()));
}

/// Clears the low `count` bits, and sets the next if any of them was set.
static Scalar roundToOdd(Scalar bits, int count) {
  uint64_t low = llvm::maxUIntN(count);
  return (bits | ((bits & low) + low)) & ~low;
}

static Scalar floatToFloat(Scalar x, Type to) {
  if (to.isF64())
    return toFloat(x, to);
  if (x.width() == 64 && isHalf(to))
    // Thirteen bits are two more than a half has, and f32 holds them even where
    // bf16 is subnormal.
    x = fromBits(roundToOdd(bitsOf(x), Format(x).fraction - 12));
  return narrow(x.width() == 64 ? doubleToSingle(x) : x, to);
}

static Scalar integerToFloat(Element x, Type to) {
  Scalar value = widen(x);
  Emitter &e = *value.emitter;
  int width = static_cast<int>(x.type.getIntOrFloatBitWidth());
  // Integers that f32 would round are infinite in f16, but not in bf16.
  for (int top = 24; to.isBF16() && top < width; top += 14) {
    uint64_t limit = uint64_t{1} << top;
    Scalar fits = isSigned(x.type) ? lessUnsigned(value + limit, 2 * limit)
                                   : lessUnsigned(value, limit);
    value = select(fits, value, roundToOdd(value, top - 10));
  }
  Type wide = isHalf(to) ? e.builder.getF32Type() : to;
  return narrow(isSigned(x.type) ? toFloat(value, wide)
                                 : e.create<arith::UIToFPOp>(wide, value),
                to, /*isExact=*/width <= 8);
}

static Scalar floatToInteger(Scalar x, Type to) {
  Emitter &e = *x.emitter;
  unsigned width = to.getIntOrFloatBitWidth();
  bool hasSign = isSigned(to);
  int valueBits = static_cast<int>(width) - (hasSign ? 1 : 0);
  double limit = twoTo(valueBits);
  // A conversion out of range is undefined even if its result is not used.
  Scalar safe = select(hasSign ? abs(x) < limit : (x > 0) & (x < limit), x, 0);
  Scalar result = hasSign ? e.create<arith::FPToSIOp>(carrierType(to), safe)
                          : e.create<arith::FPToUIOp>(carrierType(to), safe);
  result = select(x >= limit, llvm::maxUIntN(valueBits), result);
  if (!hasSign)
    return result;
  return narrow(select(x <= -limit, llvm::minIntN(width), result), to);
}

Scalar convert(Element x, Type to) {
  if (x.type == to)
    return x.carrier;
  auto complex = dyn_cast<ComplexType>(to);
  if (isa<ComplexType>(x.type)) {
    auto [re, im] = partsOf(x.carrier);
    Type part = complex ? complex.getElementType() : to;
    Scalar first = convert({re, re.type()}, part);
    if (!complex && !to.isInteger(1))
      return first;
    Scalar second = convert({im, im.type()}, part);
    return complex ? join({first, second}) : first | second;
  }
  if (complex) {
    Scalar re = convert(x, complex.getElementType());
    return join({re, re.like(0)});
  }
  if (isa<FloatType>(x.type)) {
    if (to.isInteger(1))
      return notEqual(bitsOf(x.carrier) & (Format(x.type).sign - 1), 0);
    return to.isInteger() ? floatToInteger(widen(x), to)
                          : floatToFloat(widen(x), to);
  }
  if (isa<FloatType>(to))
    return integerToFloat(x, to);
  if (to.isInteger(1))
    return notEqual(x.carrier, 0);
  return narrow(resize(widen(x), carrierType(to).getIntOrFloatBitWidth(),
                       isSigned(x.type)),
                to);
}

} // namespace mlir::nd::scalar
