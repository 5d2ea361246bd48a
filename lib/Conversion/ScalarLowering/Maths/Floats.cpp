#include "Floats.h"

#include "SoftFloat.h"
#include "Subroutines.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::nd::scalar {

Format::Format(Type type)
    : width(static_cast<int>(type.getIntOrFloatBitWidth())),
      fraction(static_cast<int>(cast<FloatType>(type).getFPMantissaWidth()) -
               1),
      bias((1 << (width - fraction - 2)) - 1), sign(uint64_t{1} << (width - 1)),
      smallestNormal(uint64_t{1} << fraction), one(bias * smallestNormal),
      infinity(sign - smallestNormal), nan(infinity | smallestNormal >> 1) {}

bool isEmulated(const ndopt::Target &target, Type type) {
  return isa<Float32Type, Float64Type>(type) &&
         !target.computesFloat(type.getIntOrFloatBitWidth());
}

bool isEmulated(Scalar x) { return isEmulated(x.emitter->target, x.type()); }

bool mayFlush(Scalar x) {
  if (!x.type().isF32() || isEmulated(x) ||
      x.emitter->target.has(ndopt::Feature::ShaderDenormPreserveFloat32))
    return false;
  if (auto known = dyn_cast_if_present<FloatAttr>(x.constant()))
    return known.getValue().isDenormal();
  if (auto widened = x.value.getDefiningOp<arith::ExtFOp>())
    return !widened.getIn().getType().isF16();
  return !isa_and_present<arith::SIToFPOp, arith::UIToFPOp>(
      x.value.getDefiningOp());
}

bool hasFma(Scalar x) {
  return isEmulated(x) ||
         x.emitter->target.has(ndopt::Feature::FusedMultiplyAdd);
}

Scalar abs(Scalar x) { return approximate(apply<math::AbsFOp>(x)); }

Scalar magnitudeBits(Scalar x) { return bitsOf(x) & (Format(x).sign - 1); }

Scalar magnitude(Scalar x) { return fromBits(magnitudeBits(x)); }

Scalar copySign(Scalar x, Scalar sign) {
  return fromBits(magnitudeBits(x) | (bitsOf(sign) & Format(x).sign));
}

Scalar timesSign(Scalar x, Scalar sign) {
  return fromBits(bitsOf(x) ^ (bitsOf(sign) & Format(x).sign));
}

Scalar negated(Scalar x) { return fromBits(bitsOf(x) ^ Format(x).sign); }

Scalar signBit(Scalar x) { return bitsOf(x) < 0; }

Scalar isZero(Scalar x) { return equal(magnitudeBits(x), 0); }

// These compare as unsigned: a driver may turn the mask back into its own
// absolute value, which can leave a NaN's sign set.
Scalar isNan(Scalar x) {
  return lessUnsigned(Format(x).infinity, magnitudeBits(x));
}

Scalar isInf(Scalar x) { return equal(magnitudeBits(x), Format(x).infinity); }

Scalar isFinite(Scalar x) {
  return lessUnsigned(magnitudeBits(x), Format(x).infinity);
}

Scalar isWhole(Scalar x) {
  Scalar size = magnitude(x);
  return equal(bitsOf(approximate(apply<math::FloorOp>(size))), bitsOf(size));
}

Scalar eitherNan(Scalar a, Scalar b) {
  // The predicate `uno` would become an instruction that Vulkan lacks.
  return isEmulated(a) ? isNan(a) | isNan(b) : notEqual(a, a) | notEqual(b, b);
}

Scalar clampTo(Scalar x, double limit) {
  return select(abs(x) > limit, copySign(x.like(limit), x), x);
}

Scalar keepTiny(Scalar x, Scalar result) {
  return select(abs(x) < twoTo(-Format(x).fraction - 2), x, result);
}

Unpacked unpack(Scalar x) {
  Format format(x);
  Scalar bits = magnitudeBits(x);
  // Converting a subnormal's bits as an integer normalizes them.
  Scalar subnormal = bits < format.smallestNormal;
  bits = select(subnormal, bitsOf(toFloat(bits, x.type())), bits);
  Scalar bias = select(subnormal, 2 * format.bias + format.fraction - 1,
                       bits.like(format.bias));
  return {fromBits((bits & (format.smallestNormal - 1)) | format.one),
          (bits >> format.fraction) - bias};
}

Scalar powerOfTwo(Scalar exponent) {
  Builder &builder = exponent.emitter->builder;
  Format format(exponent.width() == 32 ? builder.getF32Type()
                                       : builder.getF64Type());
  return fromBits((exponent << format.fraction) + format.one);
}

Scalar scale(Scalar x, Scalar exponent) {
  int limit = Format(x).bias - 1;
  for (int step = 0; step < 3; ++step) {
    Scalar part = atLeast(atMost(exponent, limit), -limit);
    x = x * powerOfTwo(part);
    exponent = exponent - part;
  }
  return x;
}

Rounded roundProduct(Scalar x, double factor) {
  // The last place of a sum with this number is 1.
  Scalar shifter = x.like(1.5 * twoTo(Format(x).fraction));
  Scalar sum = mad(x, factor, shifter);
  return {sum - shifter, bitsOf(sum) - bitsOf(shifter)};
}

Scalar mad(Scalar a, Operand b, Operand c) {
  return hasFma(a) ? apply<math::FmaOp>(a, b, c) : a * b + c;
}

Scalar widePolynomial(Scalar x, const Table &coefficients) {
  std::span<const double> terms = coefficients.of(x);
  Scalar sum = x.like(terms.back());
  for (double term : llvm::reverse(terms.first(terms.size() - 1)))
    sum = mad(sum, x, term);
  return sum;
}

Scalar polynomial(Scalar x, const Table &coefficients) {
  return isEmulated(x)
             ? fromBits(soft::polynomial(bitsOf(x), coefficients.of(x)))
             : widePolynomial(x, coefficients);
}

Scalar oddPolynomial(Scalar x, const Table &coefficients) {
  Scalar z = x * x;
  return mad(polynomial(z, coefficients) * z, x, x);
}

Pair exactSum(Scalar a, Scalar b) {
  Scalar sum = a + b;
  Scalar fromB = sum - a;
  return {sum, (a - (sum - fromB)) + (b - fromB)};
}

Pair orderedSum(Scalar a, Scalar b) {
  Scalar sum = a + b;
  return {sum, b - (sum - a)};
}

/// Halves whose products are exact. Masking, unlike Veltkamp's multiplication,
/// cannot overflow.
static Pair split(Scalar x) {
  Scalar high =
      fromBits(bitsOf(x) & ~uint64_t{0} << (Format(x).fraction / 2 + 1));
  return {high, x - high};
}

Pair exactProduct(Scalar a, Operand b) {
  Scalar product = a * b;
  if (hasFma(a))
    return {product, mad(a, b, -product)};
  Pair x = split(a);
  Pair y = split(a.like(b));
  return {product, x.high * y.high - product + x.high * y.low + x.low * y.high +
                       x.low * y.low};
}

Pair operator*(Pair a, Pair b) {
  Pair product = exactProduct(a.high, b.high);
  return {product.high, mad(a.high, b.low, mad(a.low, b.high, product.low))};
}

Pair pairLike(Scalar x, const Table &parts) {
  return {x.like(parts.of(x)[0]), x.like(parts.of(x)[1])};
}

Scalar residual(Operand c, Scalar a, Operand b) {
  if (hasFma(a))
    return mad(-a, b, c);
  Pair product = exactProduct(a, b);
  return c - product.high - product.low;
}

Scalar approximate(Scalar result) {
  return withFlags(result, arith::FastMathFlags::afn);
}

/// An f32, as the type of `x`.
static Scalar extendLike(Scalar x, Scalar single) {
  return x.width() == 32 ? single
                         : extendBits(bitsOf(single), single.type(), x.type());
}

Scalar roughReciprocal(Scalar x) {
  if (isEmulated(x))
    return 1 / x;
  Scalar single = toFloat(x, x.emitter->builder.getF32Type());
  // A division would be a subroutine.
  Scalar root = approximate(apply<math::RsqrtOp>(abs(single)));
  Scalar r = extendLike(x, root * copySign(root, single));
  for (int step = 0; x.width() == 64 && step < 2; ++step)
    r = mad(r, mad(-x, r, 1), r);
  // An exact step gives the nearest number, nearly always. So the result does
  // not depend on whether the device or the driver's folder made the seed.
  return mad(r, residual(1, x, r), r);
}

Scalar roughInverseSqrt(Scalar x) {
  Scalar seed = approximate(
      apply<math::RsqrtOp>(toFloat(x, x.emitter->builder.getF32Type())));
  Scalar r = extendLike(x, seed);
  for (int step = 0; x.width() == 64 && step < 2; ++step)
    r = mad(r * 0.5, mad(-(x * r), r, 1), r);
  return r;
}

Scalar nearQuotient(Operand dividend, Scalar divisor) {
  if (isEmulated(divisor))
    return dividend / divisor;
  Scalar r = roughReciprocal(divisor);
  Scalar q = dividend * r;
  return mad(residual(dividend, q, divisor), r, q);
}

Scalar nearSqrt(Scalar x) {
  if (isEmulated(x))
    return apply<math::SqrtOp>(x);
  Scalar r = roughInverseSqrt(x);
  Scalar root = x * r;
  return select(equal(x, 0), x, mad(residual(x, root, root), r * 0.5, root));
}

} // namespace mlir::nd::scalar
