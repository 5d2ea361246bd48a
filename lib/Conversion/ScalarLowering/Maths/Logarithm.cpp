// Functions built on x = 2^k m, with m between the square roots of 1/2 and 2.

#include "Coefficients.h"
#include "Real.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::nd::scalar {

/// `k` is a whole number, as a float.
struct Reduced {
  Scalar k;
  Scalar m;
};

/// The k of a positive normal number, as wide as it.
static Scalar exponentOf(Scalar x) {
  return shiftRightSigned(bitsOf(x) - bitsOf(x.like(std::numbers::sqrt2 / 2)),
                          Format(x).fraction);
}

static Scalar lowerExponent(Scalar x, Scalar k) {
  return fromBits(bitsOf(x) - (k << Format(x).fraction));
}

/// For a finite, non-zero magnitude.
static Reduced reduce(Scalar x) {
  Format format(x);
  Scalar bits = magnitudeBits(x);
  Scalar subnormal = bits < format.smallestNormal;
  Scalar normal = select(subnormal, toFloat(bits, x.type()), fromBits(bits));
  Scalar k = exponentOf(normal);
  Scalar whole = resize(k, 32);
  whole = select(subnormal, whole + (1 - format.bias - format.fraction), whole);
  return {toFloat(whole, x.type()), lowerExponent(normal, k)};
}

static Scalar log1pOfReduced(Scalar f) {
  return mad(polynomial(f, kLog) * f, f, f);
}

static Scalar plusLn2Times(Scalar k, Scalar x) {
  Pair ln2 = pairLike(x, kLn2);
  return mad(k, ln2.high, mad(k, ln2.low, x));
}

/// `log m` as `2 atanh(s)` for `s = (m - 1) / (m + 1)`, to about five bits more
/// than the type has, or eleven if `extended`.
static Pair preciseLogOfReduced(Scalar m, bool extended) {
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

static Pair preciseLog(Scalar x, bool extended) {
  auto [k, m] = reduce(x);
  Pair rest = preciseLogOfReduced(m, extended);
  Pair ln2 = pairLike(x, kLn2);
  Pair sum = orderedSum(k * ln2.high, rest.high);
  return {sum.high, sum.low + mad(k, ln2.low, rest.low)};
}

static Scalar isPositiveAndFinite(Scalar x) {
  return lessUnsigned(bitsOf(x) - 1, Format(x).infinity - 1);
}

static Scalar withLogLimits(Scalar x, Scalar result) {
  Scalar special = select(isZero(x), -kInf, select(signBit(x), kNan, x));
  return select(isPositiveAndFinite(x), result, special);
}

Scalar real::log(Scalar x) {
  auto [k, m] = reduce(x);
  return withLogLimits(x, plusLn2Times(k, log1pOfReduced(m - 1)));
}

Scalar real::log2(Scalar x) {
  auto [k, m] = reduce(x);
  return withLogLimits(x, mad(log1pOfReduced(m - 1), std::numbers::log2e, k));
}

Scalar real::log10(Scalar x) {
  // The extra precision makes it exact at powers of ten.
  Pair result = preciseLog(x, /*extended=*/false) * pairLike(x, kLog10E);
  return withLogLimits(x, result.high + result.low);
}

/// `log(1 + x) + shift * ln 2` for a finite `x` above -1 and an i32 `shift`.
static Scalar logOfOnePlus(Scalar x, Operand shift = 0) {
  Scalar k = exponentOf(1 + x);
  // Scaling the two terms apart avoids the rounding error of their sum.
  Scalar f =
      lowerExponent(x, k) + (lowerExponent(x.like(1), atMost(k, 64)) - 1);
  return plusLn2Times(toFloat(resize(k, 32) + shift, x.type()),
                      log1pOfReduced(f));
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

Scalar real::logAddExp(Scalar a, Scalar b) {
  Scalar larger = select(a > b, a, b);
  // The exponential would magnify the rounding error of the difference, and the
  // last sum that of the logarithm.
  Scalar ratio = expOfPair(exactSum(select(a > b, b, a), -larger));
  Pair sum = orderedSum(a.like(1), select(equal(a, b), 1, ratio));
  Pair term = preciseLog(sum.high, /*extended=*/false);
  Scalar result =
      larger + term.high + mad(sum.low, roughReciprocal(sum.high), term.low);
  return select(eitherNan(a, b), kNan, result);
}

/// Corrects `|x| ^ y` for all that is not a positive base and a finite
/// exponent.
static Scalar withPowLimits(Scalar x, Scalar y, Scalar result) {
  Scalar whole = isWhole(y);
  result = select(signBit(x) & ~whole, kNan, result);
  result = select(isZero(x) | isInf(x),
                  select(isZero(x) ^ signBit(y), 0, x.like(kInf)), result);
  result = select(whole & ~isWhole(y * 0.5), copySign(result, x), result);
  return select(isZero(y) | equal(x, 1), 1,
                select(eitherNan(x, y), kNan, result));
}

Scalar real::pow(Scalar x, Scalar y) {
  // Past this limit any base but 1 overflows or vanishes.
  Scalar exponent = clampTo(y, twoTo(Format(x).fraction + 14));
  Pair logarithm = preciseLog(x, /*extended=*/true);
  logarithm = orderedSum(logarithm.high, logarithm.low);
  Pair product = exactProduct(logarithm.high, exponent);
  Scalar result =
      expOfPair({product.high, mad(logarithm.low, exponent, product.low)});
  return unless(~(isPositiveAndFinite(x) & isFinite(y)), result,
                [&] { return withPowLimits(x, y, result); });
}

} // namespace mlir::nd::scalar
