// Functions built on x = 2^k m, with m between the square roots of 1/2 and 2,
// and log m = 2 atanh(s) for s = (m - 1) / (m + 1).

#include "Coefficients.h"
#include "Real.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::nd::scalar {

/// `log m`, to about five bits more than the type has, or eleven if `extended`.
static Pair logOfReduced(Scalar m, bool extended) {
  Scalar f = m - 1;
  Scalar r = roughReciprocal(m + 1);
  Scalar s = f * r;
  Scalar sLow = residual(mad(s, -2, f), s, f) * r;
  Pair twoThirds = pairLike(m, kTwoThirds);
  if (!extended) {
    Scalar z = s * s;
    return {s + s, mad(mad(polynomial(z, kAtanh), z, twoThirds.high), z * s,
                       sLow + sLow)};
  }
  Pair z = exactProduct(s, s);
  Pair cube = exactProduct(z.high, s);
  cube.low = mad(z.low, s, cube.low);
  Pair tail = cube * orderedSum(twoThirds.high, mad(polynomial(z.high, kAtanh),
                                                    z.high, twoThirds.low));
  Pair sum = orderedSum(s + s, tail.high);
  Scalar slope = mad(mad(z.high, z.high, z.high), 2, 2);
  return {sum.high, sum.low + mad(sLow, slope, tail.low)};
}

/// The logarithm of `x * 2^shift`, for a positive normal `x` and an i32
/// `shift`.
static Pair logOfNormal(Scalar x, Operand shift, bool extended = false) {
  Format format(x);
  Scalar bits = bitsOf(x);
  Scalar k = shiftRightSigned(bits - bitsOf(x.like(std::numbers::sqrt2 / 2)),
                              format.fraction);
  Pair rest = logOfReduced(fromBits(bits - (k << format.fraction)), extended);
  Scalar exponent = toFloat(resize(k, 32) + shift, x.type());
  Pair ln2 = pairLike(x, kLn2);
  Pair sum = orderedSum(exponent * ln2.high, rest.high);
  return {sum.high, sum.low + mad(exponent, ln2.low, rest.low)};
}

/// The logarithm of a finite, non-zero magnitude.
static Pair logOfFinite(Scalar x, bool extended = false) {
  Format format(x);
  Scalar bits = magnitudeBits(x);
  Scalar subnormal = bits < format.smallestNormal;
  Scalar shift = resize(subnormal, 32) * (1 - format.bias - format.fraction);
  return logOfNormal(select(subnormal, toFloat(bits, x.type()), fromBits(bits)),
                     shift, extended);
}

static Scalar withLogLimits(Scalar x, Scalar result) {
  Scalar special = select(isZero(x), -kInf, select(signBit(x), kNan, x));
  return select(lessUnsigned(bitsOf(x) - 1, Format(x).infinity - 1), result,
                special);
}

static Scalar total(Pair x) { return x.high + x.low; }

Scalar real::log(Scalar x) { return withLogLimits(x, total(logOfFinite(x))); }

Scalar real::log2(Scalar x) {
  return withLogLimits(x, total(logOfFinite(x) * pairLike(x, kLog2E)));
}

Scalar real::log10(Scalar x) {
  return withLogLimits(x, total(logOfFinite(x) * pairLike(x, kLog10E)));
}

/// `log(1 + x) + shift * ln 2` for a finite `x` above -1.
static Scalar logOfOnePlus(Scalar x, Operand shift = 0) {
  Scalar sum = 1 + x;
  Pair result = logOfNormal(sum, shift);
  // What the sum lost, times the logarithm's slope. Further out it is
  // negligible, and the reciprocal would be out of range.
  Scalar lost = (x - (sum - 1)) * roughReciprocal(sum);
  return result.high +
         (result.low + select(sum < twoTo(Format(x).fraction), lost, 0));
}

Scalar real::log1p(Scalar x) {
  Scalar special = select(equal(x, -1), -kInf, select(x < 0, kNan, x));
  return keepTiny(x, select((x > -1) & (x < kInf), logOfOnePlus(x), special));
}

/// `log1p(argument)`, or `log(2 x)` where that is as good and the argument's
/// square would overflow.
static Scalar areaFunction(Scalar x, Scalar argument) {
  Scalar large = x > twoTo(Format(x).fraction + 2);
  return select(x < kInf,
                logOfOnePlus(select(large, x, argument), resize(large, 32)), x);
}

Scalar real::asinh(Scalar x) {
  Scalar size = abs(x);
  Scalar excess = nearQuotient(size * size, 1 + nearSqrt(mad(size, size, 1)));
  return keepTiny(x, copySign(areaFunction(size, size + excess), x));
}

Scalar real::acosh(Scalar x) {
  Scalar t = x - 1;
  return select(x < 1, kNan, areaFunction(x, t + nearSqrt(mad(t, t, t + t))));
}

Scalar real::atanh(Scalar x) {
  Scalar size = abs(x);
  Scalar result = 0.5 * logOfOnePlus(nearQuotient(size + size, 1 - size));
  result = select(size < 1, result, select(equal(size, 1), kInf, x.like(kNan)));
  return keepTiny(x, copySign(result, x));
}

static Scalar isWhole(Scalar size) {
  return equal(bitsOf(approximate(apply<math::FloorOp>(size))), bitsOf(size));
}

Scalar real::pow(Scalar x, Scalar y) {
  // Past this limit any base but 1 overflows or vanishes.
  double limit = twoTo(Format(x).fraction + 14);
  Scalar exponent = atLeast(atMost(y, limit), -limit);
  Pair logarithm = logOfFinite(x, /*extended=*/true);
  logarithm = orderedSum(logarithm.high, logarithm.low);
  Pair product = exactProduct(logarithm.high, exponent);
  Scalar result =
      expOfPair({product.high, mad(logarithm.low, exponent, product.low)});

  Scalar whole = isWhole(magnitude(y));
  result = select(signBit(x) & ~whole, kNan, result);
  result = select(isZero(x) | isInf(x),
                  select(isZero(x) ^ signBit(y), 0, x.like(kInf)), result);
  result =
      select(whole & ~isWhole(magnitude(y) * 0.5), copySign(result, x), result);
  return select(isZero(y) | equal(x, 1), 1,
                select(eitherNan(x, y), kNan, result));
}

} // namespace mlir::nd::scalar
