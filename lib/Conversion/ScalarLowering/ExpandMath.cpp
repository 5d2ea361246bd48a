#include "EmulateFloats.h"
#include "Maths/Real.h"
#include "Maths/Subroutines.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "nd/Conversion/ScalarLowering.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nd {
#define GEN_PASS_DEF_EXPANDMATH
#include "nd/Conversion/ScalarLowering.h.inc"
} // namespace mlir::nd

using namespace mlir;
using namespace mlir::nd;
using namespace mlir::nd::scalar;
using ndopt::Workaround;
using X = ArrayRef<Scalar>;
using Rule = Scalars (*)(X);

template <Scalar (*function)(Scalar)>
static Scalars unary(X x) {
  return {function(x[0])};
}

template <Scalar (*function)(Scalar, Scalar)>
static Scalars binary(X x) {
  return {function(x[0], x[1])};
}

static Rule libraryRule(StringRef name) {
  static const llvm::StringMap<Rule> rules = {
      {"divf", binary<real::divide>},
      {"divide_once", binary<real::divideOnce>},
      {"remf", binary<real::fmod>},
      {"sqrt", unary<real::sqrt>},
      {"exp", unary<real::exp>},
      {"exp2", unary<real::exp2>},
      {"expm1", unary<real::expm1>},
      {"log", unary<real::log>},
      {"log2", unary<real::log2>},
      {"log10", unary<real::log10>},
      {"log1p", unary<real::log1p>},
      {"powf", binary<real::pow>},
      {"erf", unary<real::erf>},
      {"sin", [](X x) { return Scalars{real::sincos(x[0]).sin}; }},
      {"cos", [](X x) { return Scalars{real::sincos(x[0]).cos}; }},
      {"sincos",
       [](X x) {
         auto [sin, cos] = real::sincos(x[0]);
         return Scalars{sin, cos};
       }},
      {"tan", unary<real::tan>},
      {"asin", unary<real::asin>},
      {"acos", unary<real::acos>},
      {"atan", unary<real::atan>},
      {"atan2", binary<real::atan2>},
      {"sinh", unary<real::sinh>},
      {"cosh", unary<real::cosh>},
      {"tanh", unary<real::tanh>},
      {"asinh", unary<real::asinh>},
      {"acosh", unary<real::acosh>},
      {"atanh", unary<real::atanh>},
  };
  return rules.lookup(name);
}

template <class Op>
static Scalar device(Scalar x) {
  return approximate(apply<Op>(x));
}

/// Upstream's pattern would take a remainder, which is a subroutine.
static Scalar approximatePow(Scalar x, Scalar y) {
  Scalar size = device<math::ExpOp>(y * device<math::LogOp>(abs(x)));
  Scalar ofNegative =
      select(isWhole(y * 0.5), size, select(isWhole(y), -size, kNan));
  return select(equal(y, 0), 1, select(x < 0, ofNegative, size));
}

/// Approximations of f32 in terms of the device's instructions.
static Rule approximateRule(StringRef name) {
  using namespace std::numbers;
  static const llvm::StringMap<Rule> rules = {
      {"exp2", [](X x) { return Scalars{device<math::ExpOp>(x[0] * ln2)}; }},
      {"log2", [](X x) { return Scalars{device<math::LogOp>(x[0]) * log2e}; }},
      {"log10",
       [](X x) { return Scalars{device<math::LogOp>(x[0]) * log10e}; }},
      {"powf", binary<approximatePow>},
      {"tan",
       [](X x) {
         return Scalars{real::divide(device<math::SinOp>(x[0]),
                                     device<math::CosOp>(x[0]))};
       }},
  };
  return rules.lookup(name);
}

static bool isDeviceInstruction(Operation *op, bool hasApproximations) {
  if (isa<math::FloorOp, math::CeilOp>(op))
    return true;
  return hasApproximations && isa<math::SqrtOp, math::ExpOp, math::LogOp,
                                  math::SinOp, math::CosOp, math::TanhOp>(op);
}

/// Rounds away from a subnormal that the device would take for zero.
template <class Op>
static Scalar roundOutwards(Scalar x, double unit) {
  Scalar result = device<Op>(x);
  if (!mayFlush(x))
    return result;
  Format format(x);
  Scalar beyondZero = bitsOf(x) - ((unit < 0 ? format.sign : 0) + 1);
  return select(lessUnsigned(beyondZero, format.smallestNormal), unit, result);
}

/// lavapipe's own instruction has only f32's precision, and loses the sign of
/// 0.
static Scalar roundToEven(Scalar x) {
  double whole = twoTo(Format(x).fraction);
  return select(abs(x) < whole, copySign(abs(x) + whole - whole, x), x);
}

static Rule roundingRule(Operation *op) {
  if (isa<math::FloorOp>(op))
    return [](X x) { return Scalars{roundOutwards<math::FloorOp>(x[0], -1)}; };
  if (isa<math::CeilOp>(op))
    return [](X x) { return Scalars{roundOutwards<math::CeilOp>(x[0], 1)}; };
  if (isa<math::RoundEvenOp>(op))
    return unary<roundToEven>;
  if (isa<math::TruncOp>(op))
    return [](X x) {
      return Scalars{copySign(device<math::FloorOp>(abs(x[0])), x[0])};
    };
  return nullptr;
}

static bool isConstantZero(Scalar x) {
  auto known = dyn_cast_if_present<FloatAttr>(x.constant());
  return known && known.getValue().isZero();
}

/// Drivers simplify `x * 0` and `x + 0` whatever they are told, which is wrong
/// for infinities, NaN and -0.
static Rule zeroRule(Operation *op, X operands) {
  if (llvm::none_of(operands, isConstantZero))
    return nullptr;
  if (isa<arith::MulFOp>(op))
    return [](X x) {
      Scalar zero = timesSign(copySign(x[0].like(0), x[0]), x[1]);
      return Scalars{select(isFinite(x[0]) & isFinite(x[1]), zero, kNan)};
    };
  static constexpr auto add = [](Scalar x, Scalar zero) {
    if (!isConstantZero(zero))
      std::swap(x, zero);
    return Scalars{select(isZero(x), fromBits(bitsOf(x) & bitsOf(zero)), x)};
  };
  if (isa<arith::AddFOp>(op))
    return [](X x) { return add(x[0], x[1]); };
  if (isa<arith::SubFOp>(op))
    return [](X x) { return add(x[0], negated(x[1])); };
  return nullptr;
}

/// Applies `rule` in f32 if the operands are narrower.
static Scalars inSingleOrWider(X operands, Emitter::Body rule) {
  Type type = operands.front().type();
  if (operands.front().width() >= 32)
    return rule(operands);
  Type f32 = Float32Type::get(type.getContext());
  Scalars results = rule(llvm::map_to_vector<4>(
      operands, [&](Scalar x) { return toFloat(x, f32); }));
  return llvm::map_to_vector<4>(results,
                                [&](Scalar x) { return toFloat(x, type); });
}

/// Whether it comes from outside the function, where other calls may share it.
static bool isGiven(Value value) {
  Operation *op = value.getDefiningOp();
  while (isa_and_present<CastOpInterface, arith::XOrIOp>(op) &&
         op->getNumOperands() > 0)
    op = op->getOperand(0).getDefiningOp();
  return !op || op->hasTrait<OpTrait::ConstantLike>();
}

static Scalars expandFloatOp(Emitter &e, arith::ArithFastMathInterface op,
                             X operands) {
  StringRef name = op->getName().stripDialect();
  arith::FastMathFlagsAttr flags = op.getFastMathFlagsAttr();
  bool approximates =
      flags && bitEnumContainsAll(flags.getValue(), arith::FastMathFlags::afn);
  bool hasApproximations =
      operands.front().width() < 64 && e.target.computesFloat(32);
  if (approximates && isDeviceInstruction(op, hasApproximations))
    return {};
  if (isEmulated(operands.front()) && isa<arith::DivFOp, math::SqrtOp>(op))
    return {};
  if (isa<math::RoundEvenOp>(op) && !isEmulated(operands.front()) &&
      !e.target.needs(Workaround::SpellOutRoundEven))
    return {};
  Rule inlined = nullptr;
  if (!approximates && e.target.needs(Workaround::SpellOutZeroArithmetic))
    inlined = zeroRule(op, operands);
  if (approximates && hasApproximations)
    inlined = approximateRule(name);
  if (isa<math::TanhOp>(op) && hasApproximations &&
      (operands.front().width() < 32 || op->hasAttr(real::kHalfResultAttrName)))
    inlined = unary<real::halfTanh>;
  if (!inlined)
    inlined = roundingRule(op);
  if (inlined)
    return inSingleOrWider(operands, inlined);
  if (isa<arith::DivFOp>(op) && !isGiven(op->getOperand(1)))
    name = "divide_once";
  if (Rule rule = libraryRule(name))
    return inSingleOrWider(operands,
                           [&](X x) { return e.specialize(name, x, rule); });
  return {};
}

static Scalar divideLongs(Emitter &e, Scalar a, Scalar b) {
  return e.specialize("quotient", {a, b}, binary<longQuotient>)[0];
}

static Scalars replaceSubroutine(Emitter &e, Operation *op) {
  Scalar a = e.wrap(op->getOperand(0));
  Scalar b = e.wrap(op->getOperands().back());
  Type result = op->getResult(0).getType();
  if (isa<arith::ExtFOp>(op) && a.type().isF32() && result.isF64() &&
      !isEmulated(e.target, result))
    return {extendBits(bitsOf(a), a.type(), result)};
  if (!result.isInteger(64))
    return {};
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op) && a.type().isF32())
    return {singleToLong(a)};
  auto known = dyn_cast_if_present<IntegerAttr>(b.constant());
  if (known && known.getValue().isPowerOf2())
    return {};
  if (isa<arith::DivUIOp>(op))
    return {divideLongs(e, a, b)};
  if (isa<arith::RemUIOp>(op))
    return {a - divideLongs(e, a, b) * b};
  return {};
}

static Scalars expand(Emitter &e, Operation *op) {
  if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
          op->getDialect()) ||
      op->getNumOperands() == 0)
    return {};
  // An expansion may have become a constant, and `zeroRule` must see those that
  // follow from it.
  if (std::optional<Scalar> known = e.evaluate(op))
    return {*known};
  if (e.target.needs(Workaround::SpellOutLongOps) ||
      isEmulated(e.target, op->getOperand(0).getType()))
    if (Scalars replaced = replaceSubroutine(e, op); !replaced.empty())
      return replaced;
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  if (!flagged || !isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(
                      op->getOperand(0).getType()))
    return {};
  return expandFloatOp(e, flagged,
                       llvm::map_to_vector<4>(op->getOperands(), [&](Value x) {
                         return e.wrap(x);
                       }));
}

void nd::expandMath(Operation *root) {
  rewriteScalars(root, expand);
  emulateFloats(root);
}

namespace {
struct ExpandMathPass : nd::impl::ExpandMathBase<ExpandMathPass> {
  void runOnOperation() override { expandMath(getOperation()); }
};
} // namespace
