// Drivers inline every call, so these are written for the fewest instructions,
// and without branches or loops. Bits that are shifted out leave a 1 in the
// lowest place (the sticky bit), which is all that rounding needs of them.

#include "SoftFloat.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::nd::scalar {
namespace {

constexpr int kPoint = 62;
constexpr uint64_t kLowWord = 0xffffffff;

/// The magnitude `digits * 2^(exponent - bias - kPoint)`, of an i64 and an i32.
/// It is normalized if `kPoint` is its highest bit, or if it is zero.
struct Number {
  Scalar digits;
  Scalar exponent;
};

/// An integer of 128 bits.
struct Wide {
  Scalar high;
  Scalar low;
};

/// The magnitudes of two floats, in order.
struct Sizes {
  Scalar greater;
  Scalar lesser;
};

} // namespace

static Format formatOf(Scalar bits) {
  Builder &builder = bits.emitter->builder;
  return Format(bits.width() == 32 ? builder.getF32Type()
                                   : builder.getF64Type());
}

static Scalar asLong(Scalar x) { return resize(x, 64); }

static Scalar sizeOf(Scalar bits, const Format &format) {
  return asLong(bits) & (format.sign - 1);
}

static Sizes sorted(Scalar a, Scalar b) {
  Scalar swaps = a < b;
  return {select(swaps, b, a), select(swaps, a, b)};
}

/// Gives `size` the sign bit of `sign`, and its width.
static Scalar withSign(Scalar size, Scalar sign) {
  return resize(size, sign.width()) | (sign & formatOf(sign).sign);
}

/// An i32, which is 64 for zero.
static Scalar leadingZeros(Scalar x) {
  Scalar high = resize(x >> 32, 32);
  Scalar isShort = equal(high, 0);
  return apply<math::CountLeadingZerosOp>(
             select(isShort, resize(x, 32), high)) +
         select(isShort, 32, high.like(0));
}

static Scalar sticky(Scalar lost) { return asLong(notEqual(lost, 0)); }

/// For an i64 count below 64.
static Scalar shiftSticky(Scalar x, Scalar count) {
  Scalar kept = x >> count;
  return kept | asLong(notEqual(kept << count, x));
}

/// A subnormal comes out as it is stored, not normalized.
static Number fieldsOf(Scalar size, const Format &format) {
  Scalar exponent = atLeast(resize(size >> format.fraction, 32), 1);
  Scalar digits = size - (asLong(exponent - 1) << format.fraction);
  return {digits << (kPoint - format.fraction), exponent};
}

static Number normalized(Number x) {
  Scalar shift = leadingZeros(x.digits) - 1;
  return {x.digits << asLong(shift), x.exponent - shift};
}

/// The bits, as an i64, of the float that is nearest to a normalized number.
static Scalar rounded(Number x, const Format &format) {
  int spare = kPoint - format.fraction;
  Scalar digits =
      shiftSticky(x.digits, asLong(atMost(atLeast(1 - x.exponent, 0), 63)));
  digits =
      (digits + llvm::maxUIntN(spare - 1) + ((digits >> spare) & 1)) >> spare;
  // The leading digit, and any carry from rounding, add to the exponent field.
  Scalar field = atMost(atLeast(x.exponent - 1, 0), 2 * format.bias);
  Scalar size = digits + (asLong(field) << format.fraction);
  return select(equal(digits, 0), 0,
                apply<arith::MinUIOp>(size, format.infinity));
}

Scalar soft::add(Scalar a, Scalar b) {
  Format format = formatOf(a);
  Scalar sizeA = sizeOf(a, format);
  Scalar sizeB = sizeOf(b, format);
  auto [greater, lesser] = sorted(sizeA, sizeB);
  Number x = fieldsOf(greater, format);
  Number y = fieldsOf(lesser, format);
  // Both move down a place, to make room for a carry.
  Scalar term =
      shiftSticky(y.digits, asLong(atMost(x.exponent - y.exponent + 1, 63)));
  Scalar subtracts = (a ^ b) < 0;
  Scalar sum = (x.digits >> 1) + select(subtracts, -term, term);
  Scalar size = rounded(normalized({sum, x.exponent + 1}), format);

  Scalar cancels = subtracts & equal(greater, lesser);
  Scalar special =
      select(cancels | (greater > format.infinity), format.nan, greater);
  return withSign(select(greater < format.infinity, size, special),
                  select(cancels, 0, select(sizeA < sizeB, b, a)));
}

/// Of numbers below 2^63.
static Wide wideProduct(Scalar a, Scalar b) {
  Scalar aLow = a & kLowWord;
  Scalar bLow = b & kLowWord;
  Scalar aHigh = a >> 32;
  Scalar bHigh = b >> 32;
  Scalar low = aLow * bLow;
  Scalar middle = aLow * bHigh + aHigh * bLow + (low >> 32);
  return {aHigh * bHigh + (middle >> 32), (middle << 32) | (low & kLowWord)};
}

/// The exact product, whose highest bit is 60 or 61 of the high word, and that
/// word's exponent. Two subnormals give fewer bits, but far below any float.
static std::pair<Wide, Scalar> productOf(Sizes sizes, const Format &format) {
  Number x = fieldsOf(sizes.greater, format);
  Number y = normalized(fieldsOf(sizes.lesser, format));
  return {wideProduct(x.digits, y.digits),
          x.exponent + y.exponent + (2 - format.bias)};
}

/// For factors that are not both finite.
static Scalar specialProduct(Sizes sizes, const Format &format) {
  return select((sizes.greater > format.infinity) | equal(sizes.lesser, 0),
                format.nan, sizes.greater);
}

Scalar soft::multiply(Scalar a, Scalar b) {
  Format format = formatOf(a);
  Sizes sizes = sorted(sizeOf(a, format), sizeOf(b, format));
  auto [product, exponent] = productOf(sizes, format);
  Scalar shift = 2 - (product.high >> (kPoint - 1));
  Scalar size = rounded({(product.high << shift) | sticky(product.low),
                         exponent - resize(shift, 32)},
                        format);
  return withSign(select(sizes.greater < format.infinity, size,
                         specialProduct(sizes, format)),
                  a ^ b);
}

static Wide select(Scalar condition, Wide whenTrue, Wide whenFalse) {
  return {select(condition, whenTrue.high, whenFalse.high),
          select(condition, whenTrue.low, whenFalse.low)};
}

static Wide negatedIf(Scalar condition, Wide x) {
  return select(condition, {-x.high - sticky(x.low), -x.low}, x);
}

/// For an i32 count below 128.
static Wide shiftSticky(Wide x, Scalar count) {
  x = select(count < 64, x, {x.high.like(0), x.high | sticky(x.low)});
  count = asLong(count & 63);
  return {x.high >> count,
          ((x.high << 1) << (63 - count)) | shiftSticky(x.low, count)};
}

/// `exponent` is that of the high word. If that is empty, the lowest bit of the
/// other is dropped.
static Number normalized(Wide x, Scalar exponent) {
  Scalar isShort = equal(x.high, 0);
  x = select(isShort, {x.low >> 1, x.low.like(0)}, x);
  Scalar shift = leadingZeros(x.high) - 1;
  Scalar count = asLong(shift);
  return {(x.high << count) | ((x.low >> 1) >> (63 - count)) |
              sticky(x.low << count),
          select(isShort, exponent - 63, exponent) - shift};
}

Scalar soft::multiplyAdd(Scalar a, Scalar b, Scalar c) {
  Format format = formatOf(a);
  Sizes sizes = sorted(sizeOf(a, format), sizeOf(b, format));
  auto [product, exponent] = productOf(sizes, format);
  exponent = select(equal(sizes.lesser, 0), 0, exponent);
  Scalar sizeC = sizeOf(c, format);
  Number z = fieldsOf(sizeC, format);
  Wide addend{z.digits >> 1, z.digits.like(0)};

  // The term with the lower exponent is aligned with the other.
  Scalar gap = exponent - (z.exponent + 1);
  Scalar addendLeads = gap < 0;
  Scalar productSign = a ^ b;
  Wide first = select(addendLeads, addend, product);
  Wide second =
      negatedIf((productSign ^ c) < 0,
                shiftSticky(select(addendLeads, product, addend),
                            atMost(select(addendLeads, -gap, gap), 127)));
  Scalar low = first.low + second.low;
  Wide sum{first.high + second.high + asLong(lessUnsigned(low, first.low)),
           low};
  Scalar flips = sum.high < 0;
  Scalar size = rounded(
      normalized(negatedIf(flips, sum), exponent - atMost(gap, 0)), format);
  Scalar sign = select(addendLeads, c, productSign);
  sign = select(equal(sum.high | sum.low, 0), productSign & c,
                select(flips, ~sign, sign));

  Scalar special = withSign(specialProduct(sizes, format), productSign);
  Scalar isFiniteC = sizeC < format.infinity;
  return select(sizes.greater < format.infinity,
                select(isFiniteC, withSign(size, sign), c),
                select(isFiniteC | equal(special, c), special, format.nan));
}

/// Just under 2^63 / `x`, to 29 bits, for `x` in (2^31, 2^32].
static Scalar integerReciprocal(Scalar x) {
  // The best line is 48/17 - 32/17 x, and Newton's steps approach from below.
  Scalar r =
      (uint64_t{48} << 31) / 17 - ((x * ((uint64_t{16} << 32) / 17)) >> 32);
  for (int step = 0; step < 3; ++step)
    r = (r * (-(x * r) >> 32)) >> 31;
  return r;
}

Scalar soft::divide(Scalar a, Scalar b) {
  Format format = formatOf(a);
  Scalar sizeA = sizeOf(a, format);
  Scalar sizeB = sizeOf(b, format);
  Number x = normalized(fieldsOf(sizeA, format));
  Number y = normalized(fieldsOf(sizeB, format));
  Scalar below = x.digits < y.digits;
  Scalar divisor = y.digits >> 10;
  Scalar rest = select(below, x.digits >> 9, x.digits >> 10);
  Scalar inverse = integerReciprocal((divisor >> 21) + 1);

  // Long division by 27 bits. A digit is at most one too small, so what is
  // left stays under two divisors, and wrapping arithmetic finds it.
  Scalar quotient = rest.like(0);
  for (int step = 0; step < 2; ++step) {
    Scalar digit = ((rest >> 22) * inverse) >> 35;
    rest = (rest << 27) - digit * divisor;
    quotient = (quotient << 27) + digit;
  }
  Scalar isShort = rest >= divisor;
  Scalar digits = ((quotient + asLong(isShort)) << 8) |
                  sticky(select(isShort, rest - divisor, rest));
  Scalar size = rounded(
      {digits, x.exponent - y.exponent - resize(below, 32) + format.bias},
      format);

  Scalar vanishes = equal(sizeA, 0) | equal(sizeB, format.infinity);
  Scalar overflows = equal(sizeA, format.infinity) | equal(sizeB, 0);
  size = select(vanishes, select(overflows, format.nan, size.like(0)),
                select(overflows, format.infinity, size));
  return withSign(
      select(atLeast(sizeA, sizeB) > format.infinity, format.nan, size), a ^ b);
}

/// Just under 2^46 / sqrt(`x`), to 28 bits, for `x` in (2^30, 2^32].
static Scalar integerInverseSqrt(Scalar x) {
  // A line that is within 9%, then Newton's steps.
  Scalar r = uint64_t{2289862000} - ((x * 654123000) >> 31);
  for (int step = 0; step < 4; ++step)
    r = (r * (((uint64_t{3} << 62) - ((x * r) >> 30) * r) >> 31)) >> 32;
  return r - 1;
}

Scalar soft::sqrt(Scalar x) {
  Format format = formatOf(x);
  Scalar size = sizeOf(x, format);
  Number y = normalized(fieldsOf(size, format));
  Scalar twiceExponent = y.exponent + format.bias;
  // In [1, 4), with 52 bits after the point.
  Scalar square = (y.digits >> 10) << asLong(twiceExponent & 1);
  Scalar inverse = integerInverseSqrt((square >> 22) + 1);

  // The root to 27 bits and then twice to 54, each time from below.
  Scalar root = ((square >> 22) * inverse) >> 34;
  root = (root << 27) + ((((square << 2) - root * root) * inverse) >> 32);
  auto restAfter = [&](Scalar r) { return (square << 56) - r * r; };
  root = root + (((restAfter(root) >> 26) * inverse) >> 60);
  root = root + asLong(restAfter(root) > (root << 1));
  Scalar result = rounded(
      {(root << 8) | sticky(restAfter(root)), twiceExponent >> 1}, format);

  Scalar special =
      select(equal(size, 0) | equal(x, format.infinity), x, format.nan);
  return select(lessUnsigned(x - 1, format.infinity - 1),
                resize(result, x.width()), special);
}

Scalar soft::floor(Scalar x) {
  Format format = formatOf(x);
  Scalar size = x & (format.sign - 1);
  Scalar exponent = (size >> format.fraction) - format.bias;
  Scalar fraction = (format.smallestNormal - 1) >>
                    atMost(atLeast(exponent, 0), format.fraction);
  Scalar grows = lessUnsigned(format.sign, x);
  return withSign(select(exponent < 0, select(grows, format.one, x.like(0)),
                         select(grows, size + fraction, size) & ~fraction),
                  x);
}

Scalar soft::compare(arith::CmpFPredicate predicate, Scalar a, Scalar b) {
  Format format = formatOf(a);
  Scalar sizeA = a & (format.sign - 1);
  Scalar sizeB = b & (format.sign - 1);
  Scalar unordered = atLeast(sizeA, sizeB) > format.infinity;
  // These order as the floats do, with both zeros equal.
  Scalar x = select(a < 0, -sizeA, sizeA);
  Scalar y = select(b < 0, -sizeB, sizeB);
  switch (predicate) {
    using enum arith::CmpFPredicate;
  case AlwaysFalse:
    return unordered.like(0);
  case OEQ:
    return equal(x, y) & ~unordered;
  case OGT:
    return (x > y) & ~unordered;
  case OGE:
    return (x >= y) & ~unordered;
  case OLT:
    return (x < y) & ~unordered;
  case OLE:
    return (x <= y) & ~unordered;
  case ONE:
    return notEqual(x, y) & ~unordered;
  case ORD:
    return ~unordered;
  case UEQ:
    return equal(x, y) | unordered;
  case UGT:
    return (x > y) | unordered;
  case UGE:
    return (x >= y) | unordered;
  case ULT:
    return (x < y) | unordered;
  case ULE:
    return (x <= y) | unordered;
  case UNE:
    return notEqual(x, y) | unordered;
  case UNO:
    return unordered;
  case AlwaysTrue:
    return unordered.like(1);
  }
  llvm_unreachable("every predicate is handled");
}

Scalar soft::convert(Scalar x, const Format &from, const Format &to) {
  Scalar size = sizeOf(x, from);
  Number y = normalized(fieldsOf(size, from));
  Scalar result =
      select(size < from.infinity,
             rounded({y.digits, y.exponent + (to.bias - from.bias)}, to),
             select(size > from.infinity, to.nan, size.like(to.infinity)));
  Scalar sign = (asLong(x) >> (from.width - 1)) << (to.width - 1);
  return resize(result | sign, to.width);
}

Scalar soft::fromInteger(Scalar x, bool isSigned, const Format &to) {
  Scalar size = isSigned ? select(x < 0, -x, x) : x;
  Scalar shift = leadingZeros(size) & 63;
  Scalar digits = size << asLong(shift);
  Scalar result =
      rounded({(digits >> 1) | (digits & 1), (to.bias + 63) - shift}, to);
  return resize(isSigned ? result | (x >> 63) << (to.width - 1) : result,
                to.width);
}

/// `x * 2^point`, rounded towards zero, if that fits in 64 bits.
static Scalar toFixed(Scalar x, int point) {
  Format format = formatOf(x);
  Number y = fieldsOf(sizeOf(x, format), format);
  Scalar shift = (format.bias + 63 - point) - y.exponent;
  Scalar size = select(shift < 64, (y.digits << 1) >> asLong(shift & 63), 0);
  return select(x < 0, -size, size);
}

Scalar soft::toInteger(Scalar x) { return toFixed(x, 0); }

Scalar soft::polynomial(Scalar x, std::span<const double> coefficients) {
  Format format = formatOf(x);
  constexpr int kHalf = kPoint / 2;
  auto split = [](Scalar y) {
    return Wide{shiftRightSigned(y, kHalf), y & llvm::maxUIntN(kHalf)};
  };
  auto fixed = [](double term) {
    return std::llround(std::ldexp(term, kPoint));
  };
  Wide factor = split(toFixed(x, kPoint));
  Scalar sum = factor.high.like(fixed(coefficients.back()));
  for (double term :
       llvm::reverse(coefficients.first(coefficients.size() - 1))) {
    auto [high, low] = split(sum);
    sum = high * factor.high + fixed(term) +
          shiftRightSigned(high * factor.low + low * factor.high, kHalf);
  }
  Scalar bias =
      x.emitter->constant(x.emitter->builder.getI32Type(), format.bias);
  // Converting NaN or an infinity leaves any digits, even the highest.
  Scalar size = select(sum < 0, -sum, sum) & llvm::maxIntN(64);
  return withSign(rounded(normalized({size, bias}), format),
                  resize(sum >> (64 - format.width), format.width));
}

} // namespace mlir::nd::scalar
