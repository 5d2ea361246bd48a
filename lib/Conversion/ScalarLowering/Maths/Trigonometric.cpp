#include "Coefficients.h"
#include "Real.h"

namespace mlir::nd::scalar {
using std::numbers::pi;

/// `count` words of the digits of 2 / pi, starting `offset` digits after a word
/// of zeros that precedes the point. A barrel shifter stands in for a table in
/// memory.
static Scalars digitsOfTwoOverPi(Scalar offset, int maxOffset, size_t count) {
  size_t lastStart = maxOffset / 32;
  Scalars words{offset.like(0)};
  for (uint32_t word : std::span(kTwoOverPi).first(lastStart + count))
    words.push_back(offset.like(word));
  for (size_t step = llvm::bit_floor(lastStart); step > 0; step /= 2) {
    Scalar moves = notEqual(offset & (32 * step), 0);
    for (size_t i = 0; i < count + step && i + step < words.size(); ++i)
      words[i] = select(moves, words[i + step], words[i]);
  }
  Scalar bits = offset & 31;
  for (size_t i = 0; i < count; ++i)
    words[i] = words[i] << bits | (words[i + 1] >> 1) >> (31 - bits);
  words.truncate(count);
  return words;
}

/// The low words of `factor * digits`. Words come most significant first.
static Scalars wrappingProduct(Scalar factor, ArrayRef<Scalar> digits) {
  Scalars product(digits.size(), digits[0].like(0));
  for (size_t limb = 0; limb < factor.width() / 32; ++limb) {
    Scalar multiplier = resize(resize(factor >> (32 * limb), 32), 64);
    Scalar carry = multiplier.like(0);
    for (size_t i = digits.size(); i-- > limb;) {
      Scalar sum = multiplier * resize(digits[i], 64) +
                   resize(product[i - limb], 64) + carry;
      product[i - limb] = resize(sum, 32);
      carry = sum >> 32;
    }
  }
  return product;
}

/// Payne and Hanek's reduction: multiplies by just those digits of 2 / pi that
/// reach the quadrant and the fraction. Gives the remainder's two parts and the
/// quadrant.
static Scalars reduceHuge(Scalar x) {
  Format format(x);
  bool isDouble = format.width == 64;
  Scalar bits = bitsOf(x);
  Scalar exponent = resize(bits >> format.fraction, 32) - format.bias;
  // The first digit that counts is worth 2 when times the last place of x.
  int toOffset = 32 - 2 - format.fraction;
  Scalars words = wrappingProduct(
      (bits & (format.smallestNormal - 1)) | format.smallestNormal,
      digitsOfTwoOverPi(exponent + toOffset, format.bias + 1 + toOffset,
                        isDouble ? 6 : 3));
  Scalar quadrant = (words[0] + (1 << 29)) >> 30;
  words[0] = words[0] - (quadrant << 30);

  // The fraction, in pieces that convert exactly. Emulation pays for each.
  int step = isDouble && isEmulated(x) ? 32 : 16;
  Scalars pieces;
  for (Scalar word : ArrayRef(words).take_front(isDouble ? 4 : 2))
    if (step == 32)
      pieces.push_back(resize(word, 64, /*isSigned=*/pieces.empty()));
    else
      pieces.append({pieces.empty() ? shiftRightSigned(word, 16) : word >> 16,
                     word & 0xffff});
  auto term = [&](int i) {
    return toFloat(pieces[i], x.type()) * twoTo(2 - step * (i + 1));
  };
  Pair turns{term(0), x.like(0)};
  for (int i = 1; i < static_cast<int>(pieces.size()); ++i) {
    Pair sum = orderedSum(turns.high, term(i));
    turns = {sum.high, turns.low + sum.low};
  }
  Pair r = turns * pairLike(x, kHalfPi);
  return {select(isFinite(x), r.high, kNan), r.low, quadrant};
}

/// Cody and Waite's reduction of a magnitude, unless it is huge.
static Scalars reduce(Scalar size) {
  Emitter &e = *size.emitter;
  std::span<const double> halfPi = kHalfPi.of(size);
  Rounded k = roundProduct(size, 2 / pi);
  Pair second = exactProduct(k.real, -halfPi[1]);
  Pair r = orderedSum(residual(size, k.real, halfPi[0]), second.high);
  Scalars usual{r.high, r.low + mad(k.real, -halfPi[2], second.low),
                resize(k.integer, 32)};
  return e.branch(
      size >= twoTo(size.width() == 32 ? 20 : 40),
      [&] {
        return e.call("reduce_huge", size,
                      [](ArrayRef<Scalar> x) { return reduceHuge(x[0]); });
      },
      [&] { return usual; });
}

/// The sine and cosine of what is left of `|x|` after `quadrant` right angles.
static std::pair<real::SinCos, Scalar> sincosInQuadrant(Scalar x) {
  Scalars reduced = reduce(abs(x));
  auto [r, low] = orderedSum(reduced[0], reduced[1]);
  Scalar z = r * r;
  return {{r + mad(polynomial(z, kSin), z * r, low),
           1 + mad(mad(polynomial(z, kCos), z, -0.5), z, -(r * low))},
          reduced[2]};
}

/// `x`, negated if bit 1 of the i32 `quadrant` is set.
static Scalar negatedInLowerHalf(Scalar x, Scalar quadrant) {
  return fromBits(bitsOf(x) ^ resize(quadrant & 2, x.width())
                                  << (x.width() - 2));
}

real::SinCos real::sincos(Scalar x) {
  auto [part, quadrant] = sincosInQuadrant(x);
  Scalar odd = notEqual(quadrant & 1, 0);
  return {keepTiny(x, timesSign(negatedInLowerHalf(
                                    select(odd, part.cos, part.sin), quadrant),
                                x)),
          negatedInLowerHalf(select(odd, part.sin, part.cos), quadrant + 1)};
}

/// `sin(size - halfTurns * pi)`, for an angle within a right angle of zero, and
/// negated if the i32 `parity` is odd.
static Scalar roughSine(Scalar size, Scalar halfTurns, Scalar parity) {
  static constexpr std::array kTaylor = {-1.0 / 6, 1.0 / 120, -1.0 / 5040,
                                         1.0 / 362880};
  std::span<const double> halfPi = kHalfPi.of(size);
  Scalar r =
      mad(halfTurns, -2 * halfPi[1], residual(size, halfTurns, 2 * halfPi[0]));
  return fromBits(bitsOf(oddPolynomial(r, {kTaylor, {}})) ^ parity << 31);
}

Scalar real::halfSin(Scalar x) {
  Rounded k = roundProduct(abs(x), 1 / pi);
  return timesSign(roughSine(abs(x), k.real, k.integer), x);
}

Scalar real::halfCos(Scalar x) {
  Rounded k = roundProduct(abs(x) + pi / 2, 1 / pi);
  return roughSine(abs(x), k.real - 0.5, k.integer);
}

Scalar real::tan(Scalar x) {
  auto [part, quadrant] = sincosInQuadrant(x);
  Scalar odd = notEqual(quadrant & 1, 0);
  return keepTiny(x, timesSign(nearQuotient(select(odd, -part.cos, part.sin),
                                            select(odd, part.sin, part.cos)),
                               x));
}

/// `rightAngles * pi / 2 - angle`.
static Scalar complement(int rightAngles, Scalar angle) {
  std::span<const double> halfPi = kHalfPi.of(angle);
  return rightAngles * halfPi[0] - (angle - rightAngles * halfPi[1]);
}

/// `asin(x)` if `small`, and otherwise `acos(|x|) / 2`.
static Scalar arcOfReduced(Scalar x, Scalar small) {
  Scalar z = select(small, x * x, mad(abs(x), -0.5, 0.5));
  Scalar sine = select(small, x, nearSqrt(z));
  return mad(polynomial(z, kAsin), z * sine, sine);
}

Scalar real::asin(Scalar x) {
  Scalar small = abs(x) <= 0.5;
  Scalar arc = arcOfReduced(x, small);
  Scalar result = select(small, arc, copySign(complement(1, arc + arc), x));
  return keepTiny(x, select(abs(x) <= 1, result, kNan));
}

Scalar real::acos(Scalar x) {
  Scalar small = abs(x) <= 0.5;
  Scalar arc = arcOfReduced(x, small);
  Scalar result = select(small, complement(1, arc),
                         select(x < 0, complement(2, arc + arc), arc + arc));
  return select(abs(x) <= 1, result, kNan);
}

Scalar real::atan(Scalar x) {
  Scalar size = abs(x);
  Scalar steep = size > 1;
  Scalar arc = oddPolynomial(
      select(steep, nearQuotient(1, atMost(size, twoTo(60))), size), kAtan);
  return keepTiny(x, copySign(select(steep, complement(1, arc), arc), x));
}

Scalar real::atan2(Scalar y, Scalar x) {
  Scalar steep = magnitudeBits(y) > magnitudeBits(x);
  Scalar lesser = magnitude(select(steep, x, y));
  Scalar greater = magnitude(select(steep, y, x));
  Scalar slope =
      select(isZero(lesser), 0,
             select(isInf(lesser), 1, divideWithSubnormals(lesser, greater)));
  Scalar arc = keepTiny(slope, oddPolynomial(slope, kAtan));
  Scalar left = signBit(x);
  Scalar angle = select(steep, complement(1, select(left, -arc, arc)),
                        select(left, complement(2, arc), arc));
  return select(eitherNan(x, y), kNan, copySign(angle, y));
}

} // namespace mlir::nd::scalar
