// The formulas for the inverse functions and for tanh are those of Kahan's
// "Branch Cuts for Complex Elementary Functions".

#include "Complex.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::nd::scalar {
using std::numbers::ln2;
using std::numbers::pi;

/// `i * conj(z)`, which turns a hyperbolic function into its circular twin.
static Complex swapped(Complex z) { return {z.im, z.re}; }

/// `cos(angle) + i sin(angle)`.
static Complex phase(Scalar angle) {
  Emitter &e = *angle.emitter;
  auto op = math::SincosOp::create(e.builder, e.loc, angle.value);
  return {e.wrap(op.getCos()), e.wrap(op.getSin())};
}

/// Beyond this, 1 is negligible beside a number.
static double hugeFor(Scalar x) { return twoTo(Format(x).fraction + 2); }

/// Up to this, `exp` is finite.
static double safeExponent(Scalar x) { return (Format(x).bias - 1) * ln2; }

/// A power that overflows may still give a finite part when times a tiny sine.
/// So it is applied as `base^(2 * kSpare) * root * root`.
static constexpr int kSpare = 32;

template <class ExpOp>
static Complex polar(double sparePower, Scalar exponent, Scalar angle) {
  Scalar large = exponent > safeExponent(exponent);
  Scalar root =
      apply<ExpOp>(select(large, mad(exponent, 0.5, -kSpare), exponent));
  Scalar spare = select(large, sparePower, root.like(1));
  Scalar again = select(large, root, 1);
  Complex unit = phase(angle);
  Complex result{unit.re * spare * root * again,
                 unit.im * spare * root * again};
  Complex limit{root, select(large, kNan, copySign(root, angle))};
  result = select(isInf(exponent) & ~isFinite(angle), limit, result);
  return {result.re, select(isZero(angle), angle, result.im)};
}

Complex cx::exp(Complex z) {
  return polar<math::ExpOp>(std::exp(2 * kSpare), z.re, z.im);
}

Complex cx::exp2(Complex z) {
  return polar<math::Exp2Op>(twoTo(2 * kSpare), z.re, z.im * ln2);
}

Complex cx::expm1(Complex z) {
  Complex power = exp(z);
  Scalar sine = apply<math::SinOp>(z.im * 0.5);
  Scalar versine = 2 * sine * sine;
  Scalar nearZero = apply<math::ExpM1Op>(z.re) * (1 - versine) - versine;
  return {select(abs(z.re) < 1, nearZero, power.re - 1), power.im};
}

static Scalar logOfMagnitude(Complex z) {
  Scalar larger = atLeast(abs(z.re), abs(z.im));
  auto nearOne = [&] {
    Pair x = exactProduct(z.re, z.re);
    Pair y = exactProduct(z.im, z.im);
    Pair sum = exactSum(x.high, y.high);
    return Scalars{
        0.5 * apply<math::Log1pOp>(sum.high - 1 + (sum.low + x.low + y.low))};
  };
  auto elsewhere = [&] {
    // The magnitude itself might overflow, or lose bits as a subnormal.
    constexpr int kShift = 60;
    auto byRange = [&](double huge, double tiny, double otherwise) {
      return select(
          larger > twoTo(kShift), huge,
          select(larger < twoTo(-kShift), tiny, larger.like(otherwise)));
    };
    Scalar factor = byRange(0.5, twoTo(kShift), 1);
    return Scalars{apply<math::LogOp>(hypot(z.re * factor, z.im * factor)) +
                   byRange(ln2, -kShift * ln2, -0.0)};
  };
  return larger.emitter->branch((larger > 0.5) & (larger < 2), nearOne,
                                elsewhere)[0];
}

Complex cx::log(Complex z) {
  return {logOfMagnitude(z), apply<math::Atan2Op>(z.im, z.re)};
}

Complex cx::log1p(Complex z) {
  Complex far = log({1 + z.re, z.im});
  Scalar nearZero = 0.5 * apply<math::Log1pOp>(z.re * (2 + z.re) + z.im * z.im);
  Scalar small = (abs(z.re) < 0.5) & (abs(z.im) < 0.5);
  return {select(small, nearZero, far.re), far.im};
}

/// By repeated squaring, as in NumPy, so that `1j ** 2` is exactly -1.
static Complex integerPower(Complex z, Scalar exponent) {
  Complex one{z.re.like(1), z.re.like(0)};
  Scalar count = roundProduct(abs(exponent), 1).integer;
  auto isOdd = [](Scalar n) { return notEqual(n & 1, 0); };
  Complex first = select(isOdd(count), z, one);
  Scalars state = z.re.emitter->loop(
      {count >> 1, z.re, z.im, first.re, first.im, isOdd(count)},
      [](ArrayRef<Scalar> s) { return s[0] > 0; },
      [&](ArrayRef<Scalar> s) {
        Complex square = cx::multiply({s[1], s[2]}, {s[1], s[2]});
        Complex sofar{s[3], s[4]};
        // Multiplying by the initial 1 would turn an infinite part into NaN.
        Complex next =
            select(isOdd(s[0]),
                   select(s[5], cx::multiply(sofar, square), square), sofar);
        return Scalars{s[0] >> 1, square.re, square.im,
                       next.re,   next.im,   s[5] | isOdd(s[0])};
      });
  Complex power{state[3], state[4]};
  return branch(
      exponent < 0, [&] { return cx::divide(one, power); },
      [&] { return power; });
}

Complex cx::pow(Complex z, Complex w) {
  Scalar isSmallInteger = isZero(w.im) & (abs(w.re) < 100) &
                          equal(roundProduct(w.re, 1).real, w.re);
  Complex result = branch(
      isSmallInteger, [&] { return integerPower(z, w.re); },
      [&] { return exp(multiply(w, log(z))); });
  Scalar ofZero = select(w.re > 0, 0, z.re.like(kNan));
  return select(isZero(z.re) & isZero(z.im) & ~(isZero(w.re) & isZero(w.im)),
                {ofZero, ofZero}, result);
}

/// `cosh(z)` if `even`, and otherwise `sinh(z)`.
static Complex hyperbolic(Complex z, bool even) {
  Scalar x = z.re;
  Scalars factors = x.emitter->branch(
      abs(x) > safeExponent(x),
      [&] {
        Scalar spare = x.like(std::exp(2 * kSpare) / 2);
        return Scalars{spare, copySign(spare, x),
                       apply<math::ExpOp>(mad(abs(x), 0.5, -kSpare))};
      },
      [&] {
        return Scalars{apply<math::CoshOp>(x), apply<math::SinhOp>(x),
                       x.like(1)};
      });
  Scalar forRe = factors[even ? 0 : 1];
  Scalar forIm = factors[even ? 1 : 0];
  Complex unit = phase(z.im);
  // A zero factor wins over an infinite or undefined one.
  auto product = [&](Scalar a, Scalar b) {
    return select(isZero(a) | isZero(b), timesSign(copySign(a.like(0), a), b),
                  a * b * factors[2] * factors[2]);
  };
  return {
      select(isInf(x) & ~isFinite(z.im), forRe * kInf, product(forRe, unit.re)),
      product(forIm, unit.im)};
}

Complex cx::sinh(Complex z) { return hyperbolic(z, /*even=*/false); }
Complex cx::cosh(Complex z) { return hyperbolic(z, /*even=*/true); }

Complex cx::tanh(Complex z) {
  Scalar x = z.re;
  Scalar tangent = apply<math::TanOp>(z.im);
  Scalar secantSquared = mad(tangent, tangent, 1);
  Complex result = branch(
      abs(x) > std::log(hugeFor(x)) / 2 + 1,
      [&] {
        Scalar im =
            4 * tangent / secantSquared * apply<math::ExpOp>(-2 * abs(x));
        return Complex{
            select(isFinite(z.im) | isInf(x), copySign(x.like(1), x), kNan),
            select(isInf(x) & ~isFinite(z.im), copySign(x.like(0), z.im), im)};
      },
      [&] {
        Scalar s = apply<math::SinhOp>(x);
        Scalar denominator = mad(secantSquared * s, s, 1);
        return Complex{secantSquared * nearSqrt(mad(s, s, 1)) * s / denominator,
                       tangent / denominator};
      });
  return {select(isZero(x), x, result.re),
          select(isZero(z.im), z.im, result.im)};
}

Complex cx::sin(Complex z) { return swapped(sinh(swapped(z))); }
Complex cx::cos(Complex z) { return cosh({negated(z.im), z.re}); }
Complex cx::tan(Complex z) { return swapped(tanh(swapped(z))); }

/// What asin, acos and acosh share. The real part of `asin(z)` is the angle of
/// the point (`re`, `z.re`), and its imaginary part has the magnitude `im`.
static Complex arcParts(Complex z) {
  Scalar x = magnitude(z.re);
  Scalar y = magnitude(z.im);
  Complex parts =
      branch((x > hugeFor(x)) | (y > hugeFor(x)),
             [&] { return Complex{y, logOfMagnitude(z) + ln2}; },
             [&] {
               Complex below = outline("sqrt", cx::sqrt, {1 - x, y});
               Complex above = outline("sqrt", cx::sqrt, {1 + x, y});
               return Complex{below.re * above.re + below.im * above.im,
                              apply<math::AsinhOp>(below.re * above.im +
                                                   below.im * above.re)};
             });
  return {select(isZero(x), 1, parts.re), parts.im};
}

Complex cx::asin(Complex z) {
  Complex parts = outline("arc_parts", arcParts, z);
  return {apply<math::Atan2Op>(z.re, parts.re), copySign(parts.im, z.im)};
}

Complex cx::acos(Complex z) {
  Complex parts = outline("arc_parts", arcParts, z);
  return {apply<math::Atan2Op>(parts.re, z.re),
          copySign(parts.im, negated(z.im))};
}

Complex cx::acosh(Complex z) {
  Complex angle = acos(z);
  return {magnitude(angle.im), copySign(angle.re, z.im)};
}

Complex cx::atanh(Complex z) {
  Scalar x = magnitude(z.re);
  Scalar y = magnitude(z.im);
  Complex result = branch(
      (x > hugeFor(x)) | (y > hugeFor(x)),
      [&] {
        Scalar half = hypot(x * 0.5, y * 0.5);
        return Complex{select(isInf(half), 0, x * 0.25 / half / half),
                       select(isNan(y) | isNan(half), kNan, y.like(pi / 2))};
      },
      [&] {
        Scalar gap = 1 - x;
        Scalar re = 0.25 * apply<math::Log1pOp>(4 * x / (gap * gap + y * y));
        // At the pole the square of y may underflow.
        re = unless(equal(x, 1) & (y < 1 / hugeFor(x)), re,
                    [&] { return 0.5 * (ln2 - apply<math::LogOp>(y)); });
        return Complex{
            re, 0.5 * apply<math::Atan2Op>(y + y, gap * (1 + x) - y * y)};
      });
  return {select(isZero(x), z.re, copySign(result.re, z.re)),
          copySign(result.im, z.im)};
}

Complex cx::asinh(Complex z) { return swapped(asin(swapped(z))); }
Complex cx::atan(Complex z) { return swapped(atanh(swapped(z))); }

} // namespace mlir::nd::scalar
