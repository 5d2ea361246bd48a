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

/// The nearest integer k to `x * factor`, and two powers of two whose product
/// is 2^(k + shift), which may itself be out of range.
struct SplitPower {
  Scalar k;
  Scalar first;
  Scalar second;
};

static SplitPower splitPower(Scalar x, double factor, int shift = 0) {
  Format format(x);
  // The sum's low bits are the total of the two exponent fields.
  double shifter = 1.5 * twoTo(format.fraction) + 2 * format.bias + shift;
  Scalar sum = mad(x, factor, shifter);
  Scalar first = (bitsOf(sum) << (format.fraction - 1)) & format.infinity;
  return {sum - shifter, fromBits(first),
          fromBits((bitsOf(sum) << format.fraction) - first)};
}

static Scalar scaledOnePlus(Scalar x, SplitPower power) {
  return mad(x, power.first, power.first) * power.second;
}

static Scalar reduce(Scalar x, Scalar k) {
  std::span<const double> parts = kLn2.of(x);
  return mad(k, -parts[1], mad(k, -parts[0], x));
}

static Scalar expm1OfReduced(Scalar r) {
  return mad(polynomial(r, kExp), r * r, r);
}

/// `exp(x) * 2^shift`, for `x` that is within the limit or NaN.
static Scalar shiftedExp(Scalar x, int shift) {
  SplitPower power = splitPower(x, log2e, shift);
  return scaledOnePlus(expm1OfReduced(reduce(x, power.k)), power);
}

/// For `x` whose exponential is far from both ends of the range.
static Scalar moderateExp(Scalar x) {
  Rounded k = roundProduct(x, log2e);
  Scalar power = powerOfTwo(k.integer);
  return mad(expm1OfReduced(reduce(x, k.real)), power, power);
}

Scalar real::exp(Scalar x) {
  return shiftedExp(clampTo(x, exponentLimit(x) * ln2), 0);
}

Scalar real::exp2(Scalar x) {
  x = clampTo(x, exponentLimit(x));
  SplitPower power = splitPower(x, 1);
  return scaledOnePlus(expm1OfReduced((x - power.k) * ln2), power);
}

Scalar real::expOfPair(Pair x) {
  Scalar high = clampTo(x.high, exponentLimit(x.high) * ln2);
  Scalar low = select(equal(high, x.high), x.low, 0);
  SplitPower power = splitPower(high, log2e);
  std::span<const double> parts = kLn2.of(high);
  Pair r =
      orderedSum(mad(power.k, -parts[0], high), mad(power.k, -parts[1], low));
  Pair head = orderedSum(high.like(1), r.high);
  Scalar tail = mad(polynomial(r.high, kExp), r.high * r.high,
                    mad(r.low, head.high, head.low));
  return (head.high + tail) * power.first * power.second;
}

Scalar real::expm1(Scalar x) {
  Format format(x);
  Scalar limited = atLeast(atMost(x, (format.bias + 1.25) * ln2),
                           -(format.fraction + 4) * ln2);
  Rounded k = roundProduct(limited, log2e);
  // Half of 2^k is finite wherever the result is.
  Scalar half = powerOfTwo(k.integer - 1);
  return keepTiny(
      x, 2 * mad(expm1OfReduced(reduce(limited, k.real)), half, half - 0.5));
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
  // The driver may merge this exact product with the one inside its
  // exponential.
  Scalar twice = withFlags(x * 2, arith::FastMathFlags::contract);
  Scalar power = approximate(apply<math::ExpOp>(twice));
  Scalar root = approximate(apply<math::RsqrtOp>(mad(power, 0.5, 0.5)));
  return select(abs(x) >= twoTo(-6), mad(-root, root, 1), x);
}

Scalar real::halfExp(Scalar x) {
  // Vulkan says nothing of its exponential's infinities and NaN.
  Scalar power = approximate(apply<math::ExpOp>(x));
  return select(x < -32, 0, select(x < 32, power, x * twoTo(16)));
}

Scalar real::brainExp(Scalar x) {
  Scalar half = withFlags(x * 0.5, arith::FastMathFlags::contract);
  Scalar root = approximate(apply<math::ExpOp>(half));
  return select(x < -128, 0, select(x < 128, root * root, x * twoTo(127)));
}

Scalar real::erf(Scalar x) {
  Scalar size = atMost(magnitude(x), x.width() == 32 ? 4 : 6);
  Scalar small = mad(polynomial(size * size, kErf), size, size);
  Scalar large = 1 - moderateExp(widePolynomial(size - 1, kLogErfc));
  return copySign(select(size < 1, small, large), x);
}

} // namespace mlir::nd::scalar
