// Elementwise ops on real floats. Halves are computed in f32 and rounded back,
// which for `+ - * /` and `sqrt` equals rounding once.

#include "Elements.h"
#include "Maths/Complex.h"
#include "Maths/Real.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nd::scalar {
namespace {

/// The bits of both operands, in the low end of an i32 or i64.
struct Bits {
  Scalar a;
  Scalar b;
  Format format;

  Scalar size(Scalar x) const { return x & (format.sign - 1); }
  Scalar isNegative(Scalar x) const { return notEqual(x & format.sign, 0); }
  Scalar isNan(Scalar x) const {
    return lessUnsigned(format.infinity, size(x));
  }
  /// A signed integer that orders as the float does, with both zeros equal.
  Scalar rank(Scalar x) const {
    return select(isNegative(x), format.sign - x, x);
  }
};

} // namespace

static Scalar nextAfter(const Bits &x) {
  Scalar outwards = (x.rank(x.a) < x.rank(x.b)) ^ x.isNegative(x.a);
  Scalar next = select(outwards, x.a + 1, x.a - 1);
  next = select(equal(x.size(x.a), 0), (x.b & x.format.sign) | 1, next);
  next = select(equal(x.rank(x.a), x.rank(x.b)), x.b, next);
  return select(x.isNan(x.a) | x.isNan(x.b), x.format.nan, next);
}

static Scalar sign(const Bits &x) {
  Scalar unit =
      select(equal(x.size(x.a), 0), 0, (x.a & x.format.sign) | x.format.one);
  return select(x.isNan(x.a), x.a, unit);
}

/// The ops that work on bits, and so never flush a subnormal.
static auto bitRule(StringRef name) {
  using X = const Bits &;
  static const llvm::StringMap<Scalar (*)(X)> rules = {
      {"conj", [](X x) { return x.a; }},
      {"negative", [](X x) { return x.a ^ x.format.sign; }},
      {"abs", [](X x) { return x.size(x.a); }},
      {"copysign", [](X x) { return x.size(x.a) | (x.b & x.format.sign); }},
      {"sign", sign},
      {"nextafter", nextAfter},
      {"signbit", [](X x) { return x.isNegative(x.a); }},
      {"isnan", [](X x) { return x.isNan(x.a); }},
      {"isinf", [](X x) { return equal(x.size(x.a), x.format.infinity); }},
      {"isfinite",
       [](X x) { return lessUnsigned(x.size(x.a), x.format.infinity); }},
  };
  return rules.lookup(name);
}

/// Compares by ranks where flushing a subnormal could change the answer.
static Scalar compare(Scalar (*test)(Operand, Operand), Scalar a, Scalar b) {
  auto isNormal = [](Scalar x) {
    auto known = dyn_cast_if_present<FloatAttr>(x.constant());
    return known && !known.getValue().isZero() &&
           !known.getValue().isDenormal();
  };
  if (!(mayFlush(a) || mayFlush(b)) || isNormal(a) || isNormal(b))
    return test(a, b);
  Bits x{bitsOf(a), bitsOf(b), Format(a)};
  return test(x.rank(x.a), x.rank(x.b)) & ~eitherNan(a, b);
}

/// Whether the constant `bound` is the extreme, if one comparison can tell; or
/// else null. It is not if `x` is NaN.
static Scalar reachesBound(Element x, Element bound, bool greatest) {
  if (!bound.carrier.constant())
    return {};
  auto known = dyn_cast_if_present<FloatAttr>(widen(bound).constant());
  if (!known || isEmulated(widen(bound)))
    return {};
  APFloat limit = known.getValue();
  Scalar wide = widen(x);
  Format format(wide);
  // As signed integers, -0 to -infinity are the least.
  if (greatest && limit.isPosZero())
    return bitsOf(wide) <= (format.sign | format.infinity);
  if (!limit.isNormal())
    return {};
  if (limit.isNegative() != greatest || !mayFlush(wide))
    return greatest ? wide < widen(bound) : wide > widen(bound);
  // A subnormal `x` is the result. A driver would make that comparison and the
  // choice into its own minimum or maximum, which flushes it.
  uint64_t start = limit.bitcastToAPInt().getZExtValue();
  return lessUnsigned(bitsOf(wide) - start,
                      format.infinity - (start & ~format.sign) + 1);
}

/// Orders the bits themselves, which puts -0 below +0.
static Scalar extreme(Element first, Element second, bool greatest) {
  if (first.carrier.constant())
    std::swap(first, second);
  if (Scalar reaches = reachesBound(first, second, greatest); reaches.value)
    return select(reaches, second.carrier, first.carrier);
  Format format(first.type);
  int spare = static_cast<int>(first.carrier.width()) - format.width;
  Scalar a = bitsOf(first.carrier);
  Scalar b = bitsOf(second.carrier);
  if (spare > 0) {
    a = a << spare;
    b = b << spare;
  }
  Scalar high = atLeast(a, b);
  Scalar low = atMost(a, b);
  // The bits of two negative numbers are in the opposite order.
  Scalar result =
      greatest ? select(high < 0, low, high) : select(high < 0, high, low);
  result = select(eitherNan(widen(first), widen(second)), format.nan,
                  spare > 0 ? result >> spare : result);
  return first.carrier.isFloat() ? fromBits(result) : result;
}

/// Whether `fmod`'s result is a divisor away from that of floored division.
static Scalar needsFlooring(Scalar rest, Scalar divisor) {
  return ~isZero(rest) & (signBit(rest) ^ signBit(divisor));
}

/// `x` plus a remainder that is no larger. The remainder of two normal numbers
/// can be subnormal, and must count even on a device that flushes.
static Scalar addRemainder(Scalar x, Scalar rest) {
  if (!mayFlush(x))
    return x + rest;
  return unless(abs(x) < twoTo(-100), x + rest, [&] {
    auto lifted = [](Scalar y) {
      Scalar bits = magnitudeBits(y);
      Scalar tiny = copySign(toFloat(bits, y.type()) * twoTo(64 - 149), y);
      return select(bits < Format(y).smallestNormal, tiny, y * twoTo(64));
    };
    return (lifted(x) + lifted(rest)) * twoTo(-64);
  });
}

static Scalar remainder(Scalar a, Scalar b) {
  Scalar rest = apply<arith::RemFOp>(a, b);
  return select(needsFlooring(rest, b), addRemainder(b, rest),
                copySign(rest, b));
}

/// As in Python: the quotient of the multiple of `b` that `remainder` leaves.
static Scalar floorDivide(Scalar a, Scalar b) {
  Scalar rest = select(isZero(b), 0, apply<arith::RemFOp>(a, b));
  Scalar quotient = select(isZero(rest), a, addRemainder(a, negated(rest))) / b;
  quotient = select(needsFlooring(rest, b), quotient - 1, quotient);
  Scalar whole = apply<math::FloorOp>(quotient);
  whole = select(quotient - whole > 0.5, whole + 1, whole);
  return timesSign(copySign(whole, a), b);
}

static Scalar logAddExp(Scalar a, Scalar b) {
  return a.emitter->specialize("logaddexp", {a, b}, [](ArrayRef<Scalar> x) {
    return Scalars{real::logAddExp(x[0], x[1])};
  })[0];
}

template <class Op>
static Scalar unary(Scalar a, Scalar) {
  return apply<Op>(a);
}

/// The ops on values. A unary op ignores `b`.
static auto valueRule(StringRef name) {
  static const llvm::StringMap<Scalar (*)(Scalar, Scalar)> rules = {
      {"add", apply<arith::AddFOp, Scalar>},
      {"sub", apply<arith::SubFOp, Scalar>},
      {"mul", apply<arith::MulFOp, Scalar>},
      {"div", apply<arith::DivFOp, Scalar>},
      {"fmod", apply<arith::RemFOp, Scalar>},
      {"pow", apply<math::PowFOp, Scalar>},
      {"atan2", apply<math::Atan2Op, Scalar>},
      {"remainder", remainder},
      {"floor_divide", floorDivide},
      {"logaddexp", logAddExp},
      {"hypot", hypot},
      {"complex", [](Scalar a, Scalar b) { return join({a, b}); }},
      {"reciprocal", [](Scalar a, Scalar) { return 1 / a; }},
      {"angle",
       [](Scalar a, Scalar) {
         return select(isNan(a), a,
                       select(signBit(a), std::numbers::pi, a.like(0)));
       }},
      {"equal", [](Scalar a, Scalar b) { return compare(equal, a, b); }},
      {"less", [](Scalar a, Scalar b) { return compare(operator<, a, b); }},
      {"less_equal",
       [](Scalar a, Scalar b) { return compare(operator<=, a, b); }},
      {"floor", unary<math::FloorOp>},
      {"ceil", unary<math::CeilOp>},
      {"trunc", unary<math::TruncOp>},
      {"round", unary<math::RoundEvenOp>},
      {"sqrt", unary<math::SqrtOp>},
      {"exp", unary<math::ExpOp>},
      {"exp2", unary<math::Exp2Op>},
      {"expm1", unary<math::ExpM1Op>},
      {"log", unary<math::LogOp>},
      {"log2", unary<math::Log2Op>},
      {"log10", unary<math::Log10Op>},
      {"log1p", unary<math::Log1pOp>},
      {"erf", unary<math::ErfOp>},
      {"sin", unary<math::SinOp>},
      {"cos", unary<math::CosOp>},
      {"tan", unary<math::TanOp>},
      {"asin", unary<math::AsinOp>},
      {"acos", unary<math::AcosOp>},
      {"atan", unary<math::AtanOp>},
      {"sinh", unary<math::SinhOp>},
      {"cosh", unary<math::CoshOp>},
      {"tanh", unary<math::TanhOp>},
      {"asinh", unary<math::AsinhOp>},
      {"acosh", unary<math::AcoshOp>},
      {"atanh", unary<math::AtanhOp>},
  };
  return rules.at(name);
}

/// For halves, an f32 that rounds as the result should, for less work; or else
/// null.
static Scalar lowerForHalves(const Function &function, Element a, Element b) {
  const ndopt::Target &target = a.carrier.emitter->target;
  if (!isHalf(a.type) || !target.computesFloat(32))
    return {};
  StringRef name = function.name;
  if (name == "div" && a.type.isF16() &&
      target.has(ndopt::Feature::FusedMultiplyAdd))
    return real::divideHalves(widen(a), widen(b));
  if (bitEnumContainsAll(function.flags, arith::FastMathFlags::afn))
    return {};
  if (name == "exp")
    return a.type.isF16() ? real::halfExp(widen(a)) : real::brainExp(widen(a));
  if (name != "sin" && name != "cos")
    return {};
  Scalar x = widen(a);
  Scalar usual = name == "sin" ? real::halfSin(x) : real::halfCos(x);
  return a.type.isF16() ? usual : unless(abs(x) >= twoTo(16), usual, [&] {
    return valueRule(name)(x, x);
  });
}

static bool onlyScales(StringRef name, Scalar a, Scalar b) {
  auto isPowerOfTwo = [](Scalar x) {
    auto known = dyn_cast_if_present<FloatAttr>(x.constant());
    return known && known.getValue().getExactLog2Abs() != INT_MIN;
  };
  return (name == "mul" && isPowerOfTwo(a)) ||
         ((name == "mul" || name == "div") && isPowerOfTwo(b));
}

Scalar lowerFloatOp(const Function &function, ArrayRef<Element> operands) {
  StringRef name = function.name;
  Element a = operands.front();
  Element b = operands.back();
  if (auto rule = bitRule(name)) {
    Scalar result =
        rule({bitsOf(a.carrier), bitsOf(b.carrier), Format(a.type)});
    return isa<FloatType>(carrierType(function.resultType)) ? fromBits(result)
                                                            : result;
  }
  if (name == "minimum" || name == "maximum")
    return extreme(a, b, name == "maximum");
  if (isNativeHalf(*a.carrier.emitter, a.type) &&
      llvm::is_contained({"add", "sub", "mul"}, name))
    return fromNativeHalf(withFlags(
        valueRule(name)(toNativeHalf(a.carrier), toNativeHalf(b.carrier)),
        function.flags));

  if (Scalar shortcut = lowerForHalves(function, a, b); shortcut.value)
    return narrowResult(shortcut, a.type);
  Scalar x = widen(a);
  Scalar y = widen(b);
  Scalar result = valueRule(name)(x, y);
  if (!isa<FloatType>(function.resultType))
    return result;
  if (auto op = result.value.getDefiningOp<math::TanhOp>();
      op && isHalf(a.type) && name == "tanh")
    op->setAttr(real::kHalfResultAttrName, UnitAttr::get(op.getContext()));
  withFlags(result, function.flags);
  if (llvm::is_contained({"floor", "ceil", "trunc", "round"}, name))
    return narrow(result, function.resultType, /*isExact=*/true);
  if (llvm::is_contained({"sqrt", "fmod", "remainder", "floor_divide"}, name))
    return narrow(result, function.resultType);
  return narrowResult(result, function.resultType, onlyScales(name, x, y));
}

} // namespace mlir::nd::scalar
