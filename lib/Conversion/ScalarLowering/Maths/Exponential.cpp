// Functions built on x = k ln 2 + r, with |r| <= ln 2 / 2.

#include "Coefficients.h"
#include "Real.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::nd::scalar {
using std::numbers::ln2;
using std::numbers::log2e;

/// A power of two beyond which, either way, every result is zero or infinite.
static int exponentLimit(Scalar x) {
  Format format(x);
  return format.bias + format.fraction + 3;
}

static Scalar clampTo(Scalar x, double limit) {
  return atLeast(atMost(x, limit), -limit);
}

/// `x * 2^k` in two steps, since 2^k itself may be out of range.
static Scalar timesPowerOfTwo(Scalar x, Scalar k) {
  Scalar half = shiftRightSigned(k, 1);
  return x * powerOfTwo(half) * powerOfTwo(k - half);
}

static Scalar reduce(Scalar x, Rounded k) {
  std::span<const double> parts = kLn2.of(x);
  return mad(k.real, -parts[1], mad(k.real, -parts[0], x));
}

static Scalar expm1OfReduced(Scalar r) {
  return mad(polynomial(r, kExp), r * r, r);
}

/// `exp(x) * 2^shift`, for `x` that is within the limit or NaN.
static Scalar shiftedExp(Scalar x, int shift) {
  Rounded k = roundProduct(x, log2e);
  return timesPowerOfTwo(1 + expm1OfReduced(reduce(x, k)),
                         shift != 0 ? k.integer + shift : k.integer);
}

/// For `x` whose exponential is far from both ends of the range.
static Scalar moderateExp(Scalar x) {
  Rounded k = roundProduct(x, log2e);
  Scalar power = powerOfTwo(k.integer);
  return mad(expm1OfReduced(reduce(x, k)), power, power);
}

Scalar real::exp(Scalar x) {
  return shiftedExp(clampTo(x, exponentLimit(x) * ln2), 0);
}

Scalar real::exp2(Scalar x) {
  x = clampTo(x, exponentLimit(x));
  Rounded k = roundProduct(x, 1);
  return timesPowerOfTwo(1 + expm1OfReduced((x - k.real) * ln2), k.integer);
}

Scalar real::expOfPair(Pair x) {
  Scalar high = clampTo(x.high, exponentLimit(x.high) * ln2);
  Scalar low = select(equal(high, x.high), x.low, 0);
  Rounded k = roundProduct(high, log2e);
  std::span<const double> parts = kLn2.of(high);
  Pair r =
      orderedSum(mad(k.real, -parts[0], high), mad(k.real, -parts[1], low));
  Pair head = orderedSum(high.like(1), r.high);
  Scalar tail = mad(polynomial(r.high, kExp), r.high * r.high,
                    mad(r.low, head.high, head.low));
  return timesPowerOfTwo(head.high + tail, k.integer);
}

Scalar real::expm1(Scalar x) {
  Format format(x);
  Scalar limited = atLeast(atMost(x, (format.bias + 1.25) * ln2),
                           -(format.fraction + 4) * ln2);
  Rounded k = roundProduct(limited, log2e);
  // Half of 2^k is finite wherever the result is.
  Scalar half = powerOfTwo(k.integer - 1);
  return keepTiny(
      x, 2 * mad(expm1OfReduced(reduce(limited, k)), half, half - 0.5));
}

/// Half of `exp(|x|)`, and half of its reciprocal where that still matters.
static std::pair<Scalar, Scalar> halfExponentials(Scalar x) {
  Scalar growing = shiftedExp(atMost(abs(x), exponentLimit(x) * ln2), -1);
  return {growing, nearQuotient(0.25, atMost(growing, twoTo(60)))};
}

Scalar real::sinh(Scalar x) {
  auto [growing, decaying] = halfExponentials(x);
  return select(abs(x) < 1, keepTiny(x, oddPolynomial(x, kSinh)),
                copySign(growing - decaying, x));
}

Scalar real::cosh(Scalar x) {
  auto [growing, decaying] = halfExponentials(x);
  return growing + decaying;
}

Scalar real::tanh(Scalar x) {
  Scalar large = 1 - nearQuotient(2, moderateExp(2 * atMost(abs(x), 20)) + 1);
  return select(abs(x) < 0.625, keepTiny(x, oddPolynomial(x, kTanh)),
                copySign(large, x));
}

Scalar real::halfTanh(Scalar x) {
  Scalar r = approximate(1 / (approximate(apply<math::ExpOp>(x + x)) + 1));
  return select(abs(x) >= twoTo(-6), mad(r, -2, 1), x);
}

Scalar real::erf(Scalar x) {
  Scalar size = atMost(abs(x), x.width() == 32 ? 4 : 6);
  Scalar small = mad(polynomial(size * size, kErf), size, size);
  Scalar large = 1 - moderateExp(polynomial(size - 1, kLogErfc));
  return copySign(select(size < 1, small, large), x);
}

} // namespace mlir::nd::scalar
