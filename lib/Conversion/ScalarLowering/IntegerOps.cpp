// Elementwise ops on booleans and integers. SPIR-V leaves division by zero,
// signed remainders and long shifts undefined, so none is emitted.

#include "Elements.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nd::scalar {
namespace {

/// Operands extended to 32 or 64 bits. A unary op's `b` is its `a`.
struct Integers {
  Scalar a;
  Scalar b;
  bool hasSign;
  unsigned width;

  Scalar less(Scalar x, Scalar y) const {
    return hasSign ? x < y : lessUnsigned(x, y);
  }
  Scalar boolean(bool value) const {
    return a.emitter->constant(a.emitter->builder.getBoolAttr(value));
  }
  Scalar isNegative(Scalar x) const { return hasSign ? x < 0 : boolean(false); }
  Scalar abs(Scalar x) const { return select(isNegative(x), -x, x); }
};

struct Division {
  Scalar quotient;
  Scalar remainder;
};

} // namespace

static Scalar product(Scalar a, Scalar b) { return conceal(a) * conceal(b); }

/// NVIDIA's driver can take the OR of two booleans for their AND, if a kernel
/// has both. Their sum, once narrowed, is the same boolean.
static Scalar either(const Integers &x) {
  if (x.width == 1 &&
      x.a.emitter->target.needs(ndopt::Workaround::ConcealBooleans))
    return x.a + x.b;
  return x.a | x.b;
}

static Scalar highProduct(const Integers &x) {
  if (x.width < 64) {
    Scalar exact =
        product(resize(x.a, 64, x.hasSign), resize(x.b, 64, x.hasSign));
    return resize(exact >> x.width, x.a.width());
  }
  auto low = [](Scalar whole) { return resize(resize(whole, 32), 64); };
  Scalar inner = (x.a >> 32) * low(x.b) + ((low(x.a) * low(x.b)) >> 32);
  Scalar outer = low(x.a) * (x.b >> 32) + low(inner);
  Scalar high = (x.a >> 32) * (x.b >> 32) + (inner >> 32) + (outer >> 32);
  if (!x.hasSign)
    return high;
  // Without its sign, a negative factor is too large by 2^64.
  return high - (shiftRightSigned(x.a, 63) & x.b) -
         (shiftRightSigned(x.b, 63) & x.a);
}

static Division truncatedDivision(const Integers &x) {
  Scalar byZero = equal(x.b, 0);
  Scalar size = x.abs(x.a) / select(byZero, 1, x.abs(x.b));
  Scalar quotient = select(x.isNegative(x.a ^ x.b), -size, size);
  return {select(byZero, 0, quotient),
          select(byZero, 0, x.a - product(quotient, x.b))};
}

static Division flooredDivision(const Integers &x) {
  if (auto known = dyn_cast_if_present<IntegerAttr>(x.b.constant());
      known && known.getValue().isPowerOf2() &&
      !known.getValue().isNegative()) {
    unsigned count = known.getValue().logBase2();
    return {x.hasSign ? shiftRightSigned(x.a, count) : x.a >> count,
            x.a & (x.b - 1)};
  }
  auto [quotient, remainder] = truncatedDivision(x);
  Scalar roundedUp = x.isNegative(x.a ^ x.b) & notEqual(remainder, 0);
  return {select(roundedUp, quotient - 1, quotient),
          select(roundedUp, remainder + x.b, remainder)};
}

static Scalar power(const Integers &x) {
  Scalar negative = x.isNegative(x.b);
  Scalar result = x.a.emitter->loop(
      {x.a.like(1), x.a, select(negative, x.b & 1, x.b)},
      [](ArrayRef<Scalar> s) { return notEqual(s[2], 0); },
      [](ArrayRef<Scalar> s) {
        return Scalars{product(s[0], select(equal(s[2] & 1, 0), 1, s[1])),
                       product(s[1], s[1]), s[2] >> 1};
      })[0];
  return select(negative & notEqual(x.abs(x.a), 1), 0, result);
}

static Scalar shiftLeft(const Integers &x) {
  return select(lessUnsigned(x.b, x.width),
                conceal(x.a) << (x.b & (x.width - 1)), 0);
}

static Scalar shiftRight(const Integers &x) {
  Scalar inside = lessUnsigned(x.b, x.width);
  if (x.hasSign)
    return shiftRightSigned(x.a, select(inside, x.b, x.width - 1));
  return select(inside, x.a >> (x.b & (x.width - 1)), 0);
}

Scalar lowerIntegerOp(const Function &function, ArrayRef<Element> operands) {
  using X = const Integers &;
  static const llvm::StringMap<Scalar (*)(X)> rules = {
      {"add", [](X x) { return x.a + x.b; }},
      {"sub", [](X x) { return x.a - x.b; }},
      {"mul", [](X x) { return product(x.a, x.b); }},
      {"mul_high", highProduct},
      {"floor_divide", [](X x) { return flooredDivision(x).quotient; }},
      {"remainder", [](X x) { return flooredDivision(x).remainder; }},
      {"fmod", [](X x) { return truncatedDivision(x).remainder; }},
      {"pow", power},
      {"negative", [](X x) { return -x.a; }},
      {"abs", [](X x) { return x.abs(x.a); }},
      {"sign",
       [](X x) {
         return select(x.isNegative(x.a), -1,
                       resize(notEqual(x.a, 0), x.a.width()));
       }},
      {"signbit", [](X x) { return x.isNegative(x.a); }},
      {"isnan", [](X x) { return x.boolean(false); }},
      {"isinf", [](X x) { return x.boolean(false); }},
      {"isfinite", [](X x) { return x.boolean(true); }},
      {"equal", [](X x) { return equal(x.a, x.b); }},
      {"less", [](X x) { return x.less(x.a, x.b); }},
      {"less_equal", [](X x) { return ~x.less(x.b, x.a); }},
      {"minimum", [](X x) { return select(x.less(x.a, x.b), x.a, x.b); }},
      {"maximum", [](X x) { return select(x.less(x.a, x.b), x.b, x.a); }},
      {"logical_and", [](X x) { return x.a & x.b; }},
      {"logical_or", either},
      {"logical_xor", [](X x) { return x.a ^ x.b; }},
      {"bitwise_and", [](X x) { return x.a & x.b; }},
      {"bitwise_or", either},
      {"bitwise_xor", [](X x) { return x.a ^ x.b; }},
      {"bitwise_invert", [](X x) { return ~x.a; }},
      {"bitwise_left_shift", shiftLeft},
      {"bitwise_right_shift", shiftRight},
  };
  Element a = operands.front();
  Element b = operands.back();
  if (llvm::is_contained({"floor", "ceil", "trunc", "round", "conj"},
                         function.name))
    return a.carrier;
  if (function.name == "logical_not" ||
      (function.name == "bitwise_invert" && a.type.isInteger(1)))
    return ~a.carrier;
  Integers x{widen(a), widen(b), isSigned(a.type),
             a.type.getIntOrFloatBitWidth()};
  return narrow(rules.at(function.name)(x), function.resultType);
}

} // namespace mlir::nd::scalar
