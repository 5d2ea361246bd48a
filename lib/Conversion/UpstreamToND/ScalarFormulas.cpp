#include "ScalarFormulas.h"

#include <numbers>

using namespace mlir;
using namespace mlir::nd;

namespace {

/// A value with operators, so that formulas read as on paper.
struct Term {
  ArrayBuilder *builder;
  Value value;

  template <class... Terms>
  Term operator()(StringRef mnemonic, Terms... others) const {
    return {builder, builder->apply(
                         mnemonic, SmallVector<Value>{value, others.value...})};
  }
  Term number(double constant) const {
    return {builder, builder->constant(constant, value)};
  }
  /// An integer with this byte in each of its own.
  Term bytes(uint8_t byte) const {
    APInt bits = APInt::getSplat(width(), APInt(8, byte));
    return {builder, builder->spread(builder->getIntegerAttr(
                                         getElementTypeOrSelf(value), bits),
                                     value)};
  }
  unsigned width() const {
    return getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  }
  Term as(Type type) const { return {builder, builder->cast(value, type)}; }
  Term widened() const {
    return width() < 32 ? as(builder->getF32Type()) : *this;
  }

  Term operator+(Term other) const { return (*this)("add", other); }
  Term operator-(Term other) const { return (*this)("sub", other); }
  Term operator*(Term other) const { return (*this)("mul", other); }
  Term operator/(Term other) const { return (*this)("div", other); }
  Term operator&(Term other) const { return (*this)("bitwise_and", other); }
  Term operator*(double factor) const { return *this * number(factor); }
  Term operator<(double bound) const { return (*this)("less", number(bound)); }
  Term operator>>(unsigned count) const {
    return (*this)("bitwise_right_shift", number(count));
  }
};

} // namespace

Value nd::countOnes(ArrayBuilder &builder, Value x) {
  Term bits{&builder, x};
  Term pairs = bits - ((bits >> 1) & bits.bytes(0x55));
  Term nibbles = (pairs & bits.bytes(0x33)) + ((pairs >> 2) & bits.bytes(0x33));
  Term octets = (nibbles + (nibbles >> 4)) & bits.bytes(0x0F);
  return ((octets * bits.bytes(1)) >> (bits.width() - 8)).value;
}

Value nd::countLeadingZeros(ArrayBuilder &builder, Value x) {
  Term bits{&builder, x};
  for (unsigned count = 1; count < bits.width(); count *= 2)
    bits = bits("bitwise_or", bits >> count);
  return countOnes(builder, bits("bitwise_invert").value);
}

Value nd::countTrailingZeros(ArrayBuilder &builder, Value x) {
  Term bits{&builder, x};
  return countOnes(builder,
                   (bits("bitwise_invert") & (bits - bits.number(1))).value);
}

Value nd::cubeRoot(ArrayBuilder &builder, Value x) {
  Term wide = Term{&builder, x}.widened();
  Term size = wide("abs");
  Term guess = size("pow", size.number(1.0 / 3));
  // One of Newton's steps makes up for the rounding of the exponent.
  Term better = guess + (((size / (guess * guess)) - guess) * (1.0 / 3));
  return better("isfinite")("where", better, guess)("copysign", wide).value;
}

/// For x >= 0, erfc(x) is 2x exp(-x^2) / pi times the integral over t > 0 of
/// exp(-t^2) / (t^2 + x^2). With a term for the pole, the midpoint rule in
/// steps of h is off by about exp(-(pi / h)^2).
Value nd::complementaryError(ArrayBuilder &builder, Value x) {
  using std::numbers::pi;
  Term wide = Term{&builder, x}.widened();
  double step = wide.width() == 32 ? 0.7 : 0.5;
  Term size = wide("abs")("minimum", wide.number(28));
  Term square = size * size;
  Term sum = size.number(0);
  for (int n = wide.width() == 32 ? 6 : 12; n >= 0; --n) {
    double t = (n + 0.5) * step;
    sum = sum + (size.number(std::exp(-t * t)) / (square + size.number(t * t)));
  }
  // The square of `head` is exact; `square` would lose digits of the result.
  Term head = (size * 16)("floor") * (1.0 / 16);
  Term tail = sum * size * (2 * step / pi) *
              ((head - size) * (head + size))("exp") *
              (head * head)("negative")("exp");
  Term pole =
      size.number(2) / (size.number(1) + (size * (2 * pi / step))("exp"));
  Term upper = (size < pi / step)("where", tail + pole, tail);
  return (wide < 0)("where", wide.number(2) - upper, upper).value;
}

/// Two parts of 26 bits or fewer, whose products are exact.
static std::pair<Term, Term> split(Term x) {
  Term scaled = x * 134217729.0;
  Term high = scaled - (scaled - x);
  return {high, x - high};
}

Value nd::multiplyAdd(ArrayBuilder &builder, Value a, Value b, Value c) {
  Type f64 = builder.getF64Type();
  Term x = Term{&builder, a}.as(f64);
  Term y = Term{&builder, b}.as(f64);
  Term z = Term{&builder, c}.as(f64);
  Term product = x * y;
  Term sum = product + z;
  if (getElementTypeOrSelf(a) != f64)
    return sum.value;
  // Dekker's and Knuth's exact errors of a product and of a sum.
  auto [xHigh, xLow] = split(x);
  auto [yHigh, yLow] = split(y);
  Term lostInProduct = (xHigh * yHigh) - product + (xHigh * yLow) +
                       (xLow * yHigh) + (xLow * yLow);
  Term added = sum - product;
  Term lost = (product - (sum - added)) + (z - added) + lostInProduct;
  Term matters =
      lost("isfinite")("logical_and", lost("not_equal", lost.number(0)));
  return matters("where", sum + lost, sum).value;
}
