#include "Complex.h"

#include "mlir/Dialect/Complex/IR/Complex.h"

namespace mlir::nd::scalar {
using arith::FastMathFlags;

Complex partsOf(Scalar z) {
  Emitter &e = *z.emitter;
  if (auto made = z.value.getDefiningOp<complex::CreateOp>())
    return {e.wrap(made.getReal()), e.wrap(made.getImaginary())};
  Type part = cast<ComplexType>(z.type()).getElementType();
  return {e.create<complex::ReOp>(part, z), e.create<complex::ImOp>(part, z)};
}

Scalar join(Complex z) {
  return z.re.emitter->create<complex::CreateOp>(ComplexType::get(z.re.type()),
                                                 {z.re, z.im});
}

Complex select(Scalar condition, Complex whenTrue, Complex whenFalse) {
  return {select(condition, whenTrue.re, whenFalse.re),
          select(condition, whenTrue.im, whenFalse.im)};
}

static Scalars listed(Complex z) { return {z.re, z.im}; }
static Complex unlisted(ArrayRef<Scalar> parts) { return {parts[0], parts[1]}; }

Complex branch(Scalar condition, function_ref<Complex()> whenTrue,
               function_ref<Complex()> whenFalse) {
  return unlisted(condition.emitter->branch(
      condition, [&] { return listed(whenTrue()); },
      [&] { return listed(whenFalse()); }));
}

Complex outline(StringRef name, Complex (*function)(Complex), Complex z) {
  return unlisted(z.re.emitter->specialize(
      ("complex_" + name).str(), listed(z),
      [&](ArrayRef<Scalar> x) { return listed(function(unlisted(x))); }));
}

Complex outline(StringRef name, Complex (*function)(Complex, Complex),
                Complex z, Complex w) {
  return unlisted(z.re.emitter->specialize(
      ("complex_" + name).str(), {z.re, z.im, w.re, w.im},
      [&](ArrayRef<Scalar> x) {
        return listed(function({x[0], x[1]}, {x[2], x[3]}));
      }));
}

static Scalar isInfinite(Complex z) { return isInf(z.re) | isInf(z.im); }

/// The magnitude of the larger part, or NaN if either is.
static Scalar largerPart(Complex z) {
  return fromBits(
      apply<arith::MaxUIOp>(magnitudeBits(z.re), magnitudeBits(z.im)));
}

/// Infinite parts become 1 and others 0, keeping their signs.
static Complex direction(Complex z) {
  auto unit = [](Scalar x) {
    return copySign(select(isInf(x), 1, x.like(0)), x);
  };
  return {unit(z.re), unit(z.im)};
}

static Complex scale(Complex z, Scalar exponent) {
  return {scale(z.re, exponent), scale(z.im, exponent)};
}

Complex cx::basicMultiply(Complex z, Complex w, FastMathFlags flags) {
  auto times = [&](Scalar a, Scalar b) { return withFlags(a * b, flags); };
  return {withFlags(times(z.re, w.re) - times(z.im, w.im), flags),
          withFlags(times(z.re, w.im) + times(z.im, w.re), flags)};
}

/// The product when the textbook's is NaN in both parts: an infinity if an
/// operand is one or a partial product overflowed.
static Complex recoverProduct(Complex z, Complex w) {
  auto prepared = [](Complex x) {
    auto number = [](Scalar part) {
      return select(isNan(part), copySign(part.like(0), part), part);
    };
    return select(isInfinite(x), direction(x), {number(x.re), number(x.im)});
  };
  Scalar infinite = isInfinite(z) | isInfinite(w) | isInf(z.re * w.re) |
                    isInf(z.im * w.im) | isInf(z.re * w.im) |
                    isInf(z.im * w.re);
  Scalar factor = select(infinite, kInf, z.re.like(kNan));
  Complex product = cx::basicMultiply(prepared(z), prepared(w));
  return {factor * product.re, factor * product.im};
}

Complex cx::multiply(Complex z, Complex w, FastMathFlags flags) {
  Complex product = basicMultiply(z, w, flags);
  return branch(
      eitherNan(product.re, product.re) & eitherNan(product.im, product.im),
      [&] { return outline("recover_product", recoverProduct, z, w); },
      [&] { return product; });
}

static Complex timesConjugate(Complex z, Complex w) {
  return {z.re * w.re + z.im * w.im, z.im * w.re - z.re * w.im};
}

Complex cx::basicDivide(Complex z, Complex w, FastMathFlags flags) {
  Complex product = timesConjugate(z, w);
  Scalar norm = timesConjugate(w, w).re;
  return {withFlags(product.re / norm, flags),
          withFlags(product.im / norm, flags)};
}

static Complex divideAnything(Complex z, Complex w) {
  // Both operands are scaled far up, which saves the smaller part of each.
  int top = Format(z.re).bias - 7;
  int divisorTop = top / 4;
  Scalar zShift = (top - divisorTop) - unpack(largerPart(z)).exponent;
  Scalar wShift = divisorTop - unpack(largerPart(w)).exponent;
  Scalar zInfinite = isInfinite(z);
  Scalar wInfinite = isInfinite(w);
  Complex divisor = select(wInfinite, direction(w), scale(w, wShift));
  Complex product = timesConjugate(
      select(zInfinite, direction(z), scale(z, zShift)), divisor);
  Scalar norm = timesConjugate(divisor, divisor).re * twoTo(-2 * divisorTop);
  auto part = [&](Scalar numerator, Scalar dividend) {
    Scalar quotient = copySign(nearQuotient(numerator, norm), numerator);
    Scalar result = scale(quotient, wShift - zShift - 2 * divisorTop);
    result = select(zInfinite, numerator * kInf, result);
    result = select(wInfinite, select(zInfinite, kNan, numerator * 0), result);
    return select(isZero(largerPart(w)),
                  copySign(w.re.like(kInf), w.re) * dividend, result);
  };
  return {part(product.re, z.re), part(product.im, z.im)};
}

Complex cx::divide(Complex z, Complex w) {
  auto isModerate = [](Scalar x) { return (x > twoTo(-30)) & (x < twoTo(30)); };
  Scalar size = largerPart(z);
  return branch(
      (isModerate(size) | isZero(size)) & isModerate(largerPart(w)),
      [&] {
        Complex product = timesConjugate(z, w);
        Scalar norm = timesConjugate(w, w).re;
        return Complex{copySign(nearQuotient(product.re, norm), product.re),
                       copySign(nearQuotient(product.im, norm), product.im)};
      },
      [&] { return outline("divide_anything", divideAnything, z, w); });
}

/// The exponent of the larger part, limited so that it and its negation are
/// those of normal numbers.
static Scalar commonExponent(Complex z) {
  Format format(z.re);
  Scalar exponent = (bitsOf(largerPart(z)) >> format.fraction) - format.bias;
  return atLeast(atMost(exponent, format.bias - 1), 1 - format.bias);
}

static Complex times(Complex z, Scalar factor) {
  return {z.re * factor, z.im * factor};
}

/// For parts that are neither huge nor tiny.
static Scalar length(Complex z) {
  return nearSqrt(mad(z.re, z.re, z.im * z.im));
}

static Scalar lengthOfAnything(Complex z) {
  Scalar exponent = commonExponent(z);
  Scalar result =
      length(times(z, powerOfTwo(-exponent))) * powerOfTwo(exponent);
  result = select(isZero(z.re) | isZero(z.im), largerPart(z), result);
  return select(isInfinite(z), kInf, result);
}

Scalar hypot(Scalar x, Scalar y) {
  return x.emitter->specialize("hypot", {x, y}, [](ArrayRef<Scalar> parts) {
    return Scalars{lengthOfAnything(unlisted(parts))};
  })[0];
}

Complex cx::sign(Complex z) {
  Complex scaled = select(isInfinite(z), direction(z),
                          times(z, powerOfTwo(-commonExponent(z))));
  Scalar size = length(scaled);
  Scalar undefined = eitherNan(z.re, z.im) | (isInf(z.re) & isInf(z.im));
  auto part = [&](Scalar x) {
    return select(
        undefined, kNan,
        select(equal(size, 0), 0, copySign(nearQuotient(x, size), x)));
  };
  return {part(scaled.re), part(scaled.im)};
}

Complex cx::sqrt(Complex z) {
  Scalar half = shiftRightSigned(commonExponent(z), 1);
  Complex scaled = times(z, powerOfTwo(-(half + half)));
  Scalar larger =
      nearSqrt((abs(scaled.re) + length(scaled)) * 0.5) * powerOfTwo(half);
  larger = select(isInf(z.re), kInf, larger);
  Scalar smaller =
      select(equal(larger, 0), 0, magnitude(z.im) / (larger + larger));
  Scalar left = signBit(z.re);
  Scalar infinite = isInf(z.im);
  return {
      select(infinite, kInf, select(left, smaller, larger)),
      select(infinite, z.im, copySign(select(left, larger, smaller), z.im))};
}

} // namespace mlir::nd::scalar
