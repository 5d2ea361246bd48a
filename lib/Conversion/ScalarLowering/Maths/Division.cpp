// Correctly rounded quotients, roots and remainders. With a fused multiply-add,
// ordinary operands take Markstein's iterations. Everything else, subnormals
// included, takes an estimate and corrects it by an integer remainder, which is
// small enough that wrapping arithmetic finds it.

#include "Real.h"

namespace mlir::nd::scalar {

/// A float in [1, 2], in units of the last place of 1.
static Scalar inLastPlaces(Scalar significand) {
  Format format(significand);
  return bitsOf(significand) - (format.one - format.smallestNormal);
}

/// Rounds to the nearest float. `digits` is a normalized significand followed
/// by two more bits, the last of which is set if any later one would be.
static Scalar pack(const Format &format, Scalar digits, Scalar exponent) {
  Scalar biased = exponent + format.bias;
  Scalar dropped = atMost(atLeast(3 - biased, 2), format.fraction + 5);
  Scalar belowHalf = (1 << (dropped - 1)) - 1;
  Scalar kept = (digits + belowHalf + ((digits >> dropped) & 1)) >> dropped;
  Scalar bits = kept + (atLeast(biased - 1, 0) << format.fraction);
  return fromBits(select(exponent > format.bias, format.infinity, bits));
}

static Scalar divideAnything(Scalar a, Scalar b) {
  Format format(a);
  Unpacked x = unpack(a);
  Unpacked y = unpack(b);
  Scalar below = resize(x.significand < y.significand, format.width);
  Scalar doubled = fromBits(bitsOf(x.significand) + (below << format.fraction));
  Scalar q = inLastPlaces(nearQuotient(doubled, y.significand));
  Scalar divisor = inLastPlaces(y.significand);
  Scalar rest =
      (inLastPlaces(x.significand) << (below + format.fraction)) - q * divisor;
  // The estimate is less than one place off. What follows its last bit matters
  // only as being under, at or over a half; at a half is impossible, and an
  // inexact quotient is odd in the lowest digit.
  Scalar size = select(rest < 0, -rest, rest);
  Scalar quarters =
      select(size + size > divisor, 3, resize(size > 0, format.width));
  Scalar digits = (q << 2) + select(rest < 0, -quarters, quarters);
  Scalar result = pack(format, digits, x.exponent - y.exponent - below);

  Scalar vanishes = isZero(a) | isInf(b);
  Scalar overflows = isInf(a) | isZero(b);
  result = select(vanishes, 0, select(overflows, kInf, result));
  result = timesSign(timesSign(result, a), b);
  return select((vanishes & overflows) | eitherNan(a, b), kNan, result);
}

/// Whether `x` is far enough from both ends of f32's range that quotients and
/// their residuals are normal.
static Scalar isModerate(Scalar x) {
  double limit = twoTo(x.width() == 32 ? 60 : 120);
  return (abs(x) > 1 / limit) & (abs(x) < limit);
}

/// Just below a power of two, a refined reciprocal can still round the wrong
/// way.
static Scalar hasAwkwardReciprocal(Scalar x) {
  return equal(~bitsOf(x) & (Format(x).smallestNormal - 16), 0);
}

/// Has no branch, and little that depends on the dividend, which suits a
/// divisor that a row shares. Subnormal operands count as zero.
static Scalar divideNormals(Scalar a, Scalar b) {
  Format format(a);
  uint64_t step = format.smallestNormal;
  // Moving the divisor towards 1, but not past it, gives a factor that leaves
  // the range only if the quotient does.
  Scalar field = bitsOf(b) & format.infinity;
  Scalar move =
      atLeast(atMost(field, format.one + step), format.one - step) - field;
  Scalar divisor = fromBits(bitsOf(b) + move);
  Scalar factor = select(equal(field, 0), kInf, fromBits(move + format.one));
  factor = select(isFinite(b), factor, select(isNan(b), b, 0));

  Scalar r = roughReciprocal(divisor);
  Scalar gap = (~bitsOf(b) & 15) + 1;
  Scalar nearest = (bitsOf(r) + 32) & ~(step - 1);
  r = select(hasAwkwardReciprocal(b), fromBits(nearest + ((gap + 1) >> 1)), r);

  Scalar dividend = fromBits((bitsOf(a) & ~format.infinity) | format.one);
  Scalar q = mad(dividend, r, dividend * (residual(1, divisor, r) * r));
  q = mad(residual(dividend, q, divisor), r, q);
  return select(eitherNan(a, a), a,
                q * (fromBits(bitsOf(a) & format.infinity) * factor));
}

/// Leaves unusual operands to `slowly`. It needs a fused multiply-add.
static Scalar divideModerate(Scalar a, Scalar b,
                             function_ref<Scalar()> slowly) {
  Scalar r = roughReciprocal(b);
  Scalar first = a * r;
  Scalar q = mad(residual(a, first, b), r, first);
  q = mad(residual(a, q, b), r, q);
  Scalar usual =
      (isModerate(a) | isZero(a)) & isModerate(b) & ~hasAwkwardReciprocal(b);
  return unless(~usual, copySign(q, first), slowly);
}

static bool dividesOnlyNormals(Scalar x) {
  return x.width() == 32 && !isEmulated(x) && hasFma(x) &&
         !x.emitter->target.has(ndopt::Feature::ShaderDenormPreserveFloat32);
}

Scalar real::divide(Scalar a, Scalar b) {
  return dividesOnlyNormals(a) ? divideNormals(a, b)
                               : divideWithSubnormals(a, b);
}

Scalar real::divideOnce(Scalar a, Scalar b) {
  if (!dividesOnlyNormals(a))
    return divideWithSubnormals(a, b);
  return divideModerate(a, b, [&] { return divideNormals(a, b); });
}

/// Nothing leaves f32's range, and one correction is enough for so few digits.
Scalar real::divideHalves(Scalar a, Scalar b) {
  Scalar extreme = copySign(select(isZero(b), kInf, b.like(0)), b);
  Scalar r = select(isZero(b) | isInf(b), extreme, roughReciprocal(b));
  Scalar q = a * select(isNan(b), b, r);
  Scalar rest = residual(a, q, b);
  return select(abs(rest) > 0, mad(rest, r, q), q);
}

Scalar real::divideWithSubnormals(Scalar a, Scalar b) {
  if (isEmulated(a))
    return a / b;
  auto slowly = [&] {
    return a.emitter->call("divide_anything", {a, b}, [](ArrayRef<Scalar> x) {
      return Scalars{divideAnything(x[0], x[1])};
    })[0];
  };
  if (!hasFma(a))
    return a.constant() && b.constant() ? a / b : slowly();
  return divideModerate(a, b, slowly);
}

static Scalar sqrtOfAnything(Scalar x) {
  Format format(x);
  auto [significand, exponent] = unpack(x);
  Scalar odd = exponent & 1;
  Scalar root = inLastPlaces(
      nearSqrt(fromBits(bitsOf(significand) + (odd << format.fraction))));
  Scalar rest =
      (inLastPlaces(significand) << (odd + format.fraction)) - root * root;
  root = root + resize(rest > root, format.width) -
         resize(rest <= -root, format.width);
  Scalar biased = shiftRightSigned(exponent, 1) + (format.bias - 1);
  Scalar result = fromBits(root + (biased << format.fraction));
  result = select(isFinite(x), result, x);
  return select(isZero(x), x, select(signBit(x), kNan, result));
}

Scalar real::sqrt(Scalar x) {
  if (isEmulated(x))
    return nearSqrt(x);
  auto slowly = [&] {
    return x.emitter->call("sqrt_of_anything", x,
                           [](ArrayRef<Scalar> operands) {
                             return Scalars{sqrtOfAnything(operands[0])};
                           })[0];
  };
  if (!hasFma(x))
    return slowly();
  Scalar r = roughInverseSqrt(x);
  Scalar root = x * r;
  Scalar half = r * 0.5;
  Scalar error = mad(-root, half, 0.5);
  root = mad(root, error, root);
  root = mad(residual(x, root, root), mad(half, error, half), root);
  Scalar zero = isZero(x);
  Scalar usual = ((x > twoTo(-70)) & (x < twoTo(120))) | zero;
  return unless(~usual, select(zero, x, root), slowly);
}

static Scalar remainderOfAnything(Scalar a, Scalar b) {
  Emitter &e = *a.emitter;
  Format format(a);
  Unpacked x = unpack(a);
  Unpacked y = unpack(b);
  Scalar divisor = inLastPlaces(y.significand);
  Scalar inverse = roughReciprocal(y.significand) * twoTo(-format.fraction);
  Scalar invalid = ~isFinite(a) | isZero(b) | isNan(b);
  Scalar unchanged = magnitudeBits(a) < magnitudeBits(b);

  // Long division, by as many bits at a time as leave an estimate of the
  // quotient less than one too large or too small.
  auto step = [&](ArrayRef<Scalar> state) {
    Scalar shift = atMost(state[1], format.fraction - 4);
    Scalar estimate = toFloat(state[0], a.type()) * powerOfTwo(shift) * inverse;
    Scalar rest =
        (state[0] << shift) - roundProduct(estimate, 1).integer * divisor;
    return Scalars{select(rest < 0, rest + divisor, rest), state[1] - shift};
  };
  Scalar gap = select(invalid | unchanged, 0, x.exponent - y.exponent);
  Scalar rest = e.loop(
      step({inLastPlaces(x.significand), gap}),
      [](ArrayRef<Scalar> state) { return state[1] > 0; }, step)[0];

  Scalar bits = bitsOf(toFloat(rest, a.type()));
  Scalar digits = ((bits & (format.smallestNormal - 1)) | format.smallestNormal)
                  << 2;
  Scalar exponent =
      (bits >> format.fraction) + y.exponent - (format.bias + format.fraction);
  Scalar result = select(equal(rest, 0), 0, pack(format, digits, exponent));
  return select(invalid, kNan, select(unchanged, a, timesSign(result, a)));
}

Scalar real::fmod(Scalar a, Scalar b) {
  auto slowly = [&] {
    return a.emitter->call("remainder_of_anything", {a, b},
                           [](ArrayRef<Scalar> x) {
                             return Scalars{remainderOfAnything(x[0], x[1])};
                           })[0];
  };
  if (!hasFma(a) || isEmulated(a))
    return slowly();
  Scalar x = abs(a);
  Scalar y = abs(b);
  Scalar estimate = x * roughReciprocal(y);
  Scalar rest = residual(x, roundProduct(estimate, 1).real, y);
  rest = copySign(select(rest < 0, rest + y, rest), a);
  Scalar usual = isModerate(b) & (estimate < twoTo(Format(a).fraction - 3));
  return unless(~usual, select(x < y, a, rest), slowly);
}

} // namespace mlir::nd::scalar
