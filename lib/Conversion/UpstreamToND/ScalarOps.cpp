// What each `arith`, `math` and `complex` op means in elementwise ops. Upstream
// keeps signedness in its ops, and nd in its types.

#include "Lifter.h"
#include "ScalarFormulas.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

/// How an op reads integers. As a number, an `i1` is widened to 8 bits. A
/// storage type is widened too, unless it is `Untouched`.
enum class Reads : uint8_t { Bits, Signed, Unsigned, Untouched };

/// One application of an op, to operands that are already read its way.
struct Call {
  ArrayBuilder &builder;
  Operation *op;
  SmallVector<Value> x;

  template <class... Values>
  Value operator()(StringRef mnemonic, Values... operands) const {
    return builder.apply(mnemonic, SmallVector<Value>{operands...});
  }
  Type getResultType() const {
    return getLiftedType(getElementTypeOrSelf(op->getResult(0)));
  }
};

struct Meaning {
  /// The op that does the same; none for a conversion, or with `expand`.
  StringRef mnemonic;
  Reads reads = Reads::Bits;
  Value (*expand)(const Call &) = nullptr;
  std::optional<Combiner> reducesAs;
};

} // namespace

static Type getUnsigned(Type integer) {
  return IntegerType::get(integer.getContext(),
                          std::max(8U, integer.getIntOrFloatBitWidth()),
                          IntegerType::Unsigned);
}

static Value read(ArrayBuilder &builder, Value x, Reads reads) {
  Type type = getElementTypeOrSelf(x);
  if (reads == Reads::Bits || reads == Reads::Untouched || !type.isInteger())
    return x;
  if (reads == Reads::Signed)
    return type.isInteger(1)
               ? builder.apply("negative", builder.cast(x, builder.getI8Type()))
               : x;
  Type wide = getUnsigned(getDeviceType(type));
  x = builder.cast(x, wide);
  if (toElementType(type))
    return x;
  Attribute mask = builder.getIntegerAttr(
      wide, APInt::getLowBitsSet(wide.getIntOrFloatBitWidth(),
                                 type.getIntOrFloatBitWidth()));
  return builder.apply("bitwise_and", {x, builder.spread(mask, x)});
}

/// As `read`, for an op that computes, which none does on a storage type.
static Value readNumber(ArrayBuilder &builder, Value x, Reads reads) {
  x = read(builder, x, reads);
  Type type = getElementTypeOrSelf(x);
  if (reads == Reads::Untouched || !isStorageType(type))
    return x;
  return builder.cast(x, type.isInteger() ? getDeviceType(type)
                                          : builder.getF32Type());
}

/// Converts to `type`; unlike `nd.cast`, a boolean is an integer's lowest bit.
static Value narrow(ArrayBuilder &builder, Value x, Type type) {
  Type from = getElementTypeOrSelf(x);
  if (type.isInteger(1) && from != type) {
    x = builder.cast(x, builder.getI8Type());
    x = builder.apply("bitwise_and", {x, builder.constant(1, x)});
  }
  return builder.cast(x, type);
}

static Value compareIntegers(const Call &c) {
  using enum arith::CmpIPredicate;
  arith::CmpIPredicate predicate = cast<arith::CmpIOp>(c.op).getPredicate();
  if (predicate == eq || predicate == ne)
    return c(predicate == eq ? "equal" : "not_equal", c.x[0], c.x[1]);
  Reads reads = predicate < ult ? Reads::Signed : Reads::Unsigned;
  static constexpr std::array<StringLiteral, 4> kOrders = {
      "less", "less_equal", "greater", "greater_equal"};
  size_t order = static_cast<size_t>(predicate) - static_cast<size_t>(slt);
  return c(kOrders[order % 4], read(c.builder, c.x[0], reads),
           read(c.builder, c.x[1], reads));
}

static Value compareFloats(const Call &c) {
  using enum arith::CmpFPredicate;
  arith::CmpFPredicate predicate = cast<arith::CmpFOp>(c.op).getPredicate();
  if (predicate == UNE)
    return c("not_equal", c.x[0], c.x[1]);
  // Each predicate that holds for NaN is the opposite of one that does not.
  bool inverted = predicate > ORD;
  if (predicate == UNO || predicate == AlwaysTrue)
    predicate = predicate == UNO ? ORD : AlwaysFalse;
  else if (inverted)
    predicate = static_cast<arith::CmpFPredicate>(static_cast<int>(UNO) -
                                                  static_cast<int>(predicate));
  Value a = c.x[0];
  Value b = c.x[1];
  Value holds;
  if (predicate == AlwaysFalse) {
    holds = c("less", a, a);
  } else if (predicate == ONE || predicate == ORD) {
    Value below = c(predicate == ONE ? "less" : "less_equal", a, b);
    holds = c("logical_or", below, c("greater", a, b));
  } else {
    static constexpr std::array<StringLiteral, 5> kOrders = {
        "equal", "greater", "greater_equal", "less", "less_equal"};
    holds =
        c(kOrders[static_cast<size_t>(predicate) - static_cast<size_t>(OEQ)], a,
          b);
  }
  return inverted ? c("logical_not", holds) : holds;
}

static Value divideTowardsZero(const Call &c) {
  return c("floor_divide", c("sub", c.x[0], c("fmod", c.x[0], c.x[1])), c.x[1]);
}

static Value divideUpwards(const Call &c) {
  Value inexact =
      c.builder.cast(c("remainder", c.x[0], c.x[1]), c.builder.getI1Type());
  Value carry = c.builder.cast(inexact, getElementTypeOrSelf(c.x[0]));
  return c("add", c("floor_divide", c.x[0], c.x[1]), carry);
}

static Value extremeOfNumbers(const Call &c) {
  Value a = c("where", c("isnan", c.x[0]), c.x[1], c.x[0]);
  Value b = c("where", c("isnan", c.x[1]), c.x[0], c.x[1]);
  return c(isa<arith::MinNumFOp>(c.op) ? "minimum" : "maximum", a, b);
}

static Value roundHalfAway(const Call &c) {
  Value whole = c("trunc", c.x[0]);
  Value rest = c("sub", c.x[0], whole);
  // Twice the rest is exact, and truncates to 1 from a half on.
  Value away = c("add", whole, c("trunc", c("add", rest, rest)));
  return c("copysign", c("where", c("isinf", c.x[0]), c.x[0], away), c.x[0]);
}

static Value raiseToInteger(const Call &c) {
  // Converting the exponent may lose its parity, which decides the sign.
  Value odd = narrow(c.builder, c.x[1], c.builder.getI1Type());
  Value exponent = c.builder.cast(c.x[1], getElementTypeOrSelf(c.x[0]));
  Value magnitude = c("pow", c("abs", c.x[0]), exponent);
  return c("where", odd, c("copysign", magnitude, c.x[0]), magnitude);
}

static Value reciprocalRoot(const Call &c) {
  return c("reciprocal", c("sqrt", c.x[0]));
}

static Value toUnsigned(const Call &c) {
  return c.builder.cast(c.x[0], getUnsigned(c.getResultType()));
}

static Value reinterpret(const Call &c) {
  if (!isa<ShapedType>(c.x[0].getType()))
    return createElementwise(c.builder, c.builder.getLoc(), "reinterpret",
                             c.x[0], c.getResultType());
  return BitcastOp::create(c.builder, c.x[0], c.getResultType());
}

static Value multiplyByTextbook(const Call &c) {
  Value product = c("mul", c.x[0], c.x[1]);
  product.getDefiningOp()->setDiscardableAttr(kBasicRangeAttrName,
                                              c.builder.getUnitAttr());
  return product;
}

template <Value (*Formula)(ArrayBuilder &, Value)>
static Value unary(const Call &c) {
  return Formula(c.builder, c.x[0]);
}

template <Value (*Formula)(ArrayBuilder &, Value)>
static Value countOf(const Call &c) {
  bool isBit = c.getResultType().isInteger(1);
  if (isBit && Formula != countOnes)
    return c("equal", c.x[0], c.builder.constant(0, c.x[0]));
  Value count = Formula(c.builder, c.x[0]);
  if (!isStorageType(c.getResultType()) || Formula == countOnes)
    return count;
  // The zeros that widening added do not count.
  unsigned width = c.getResultType().getIntOrFloatBitWidth();
  unsigned added = getElementTypeOrSelf(count).getIntOrFloatBitWidth() - width;
  return Formula == countLeadingZeros
             ? c("sub", count, c.builder.constant(added, count))
             : c("minimum", count, c.builder.constant(width, count));
}

static Value fuse(const Call &c) {
  return multiplyAdd(c.builder, c.x[0], c.x[1], c.x[2]);
}

static llvm::StringMap<Meaning> listMeanings() {
  using enum Reads;
  llvm::StringMap<Meaning> meanings = {
      {"arith.addf", {"add", Bits, nullptr, Combiner::Add}},
      {"arith.addi", {"add", Signed, nullptr, Combiner::Add}},
      {"arith.andi", {"bitwise_and", Bits, nullptr, Combiner::And}},
      {"arith.bitcast", {"", Untouched, reinterpret}},
      {"arith.ceildivsi", {"", Signed, divideUpwards}},
      {"arith.ceildivui", {"", Unsigned, divideUpwards}},
      {"arith.cmpf", {"", Bits, compareFloats}},
      {"arith.cmpi", {"", Bits, compareIntegers}},
      {"arith.divf", {"div"}},
      {"arith.divsi", {"", Signed, divideTowardsZero}},
      {"arith.divui", {"floor_divide", Unsigned}},
      {"arith.extf", {}},
      {"arith.extsi", {"", Signed}},
      {"arith.extui", {"", Unsigned}},
      {"arith.floordivsi", {"floor_divide", Signed}},
      {"arith.fptosi", {}},
      {"arith.fptoui", {"", Bits, toUnsigned}},
      {"arith.index_cast", {"", Signed}},
      {"arith.index_castui", {"", Unsigned}},
      {"arith.maximumf", {"maximum", Bits, nullptr, Combiner::Max}},
      {"arith.maxnumf", {"", Bits, extremeOfNumbers, Combiner::Max}},
      {"arith.maxsi", {"maximum", Signed, nullptr, Combiner::Max}},
      {"arith.maxui", {"maximum", Unsigned, nullptr, Combiner::Max}},
      {"arith.minimumf", {"minimum", Bits, nullptr, Combiner::Min}},
      {"arith.minnumf", {"", Bits, extremeOfNumbers, Combiner::Min}},
      {"arith.minsi", {"minimum", Signed, nullptr, Combiner::Min}},
      {"arith.minui", {"minimum", Unsigned, nullptr, Combiner::Min}},
      {"arith.mulf", {"mul", Bits, nullptr, Combiner::Mul}},
      {"arith.muli", {"mul", Bits, nullptr, Combiner::Mul}},
      {"arith.negf", {"negative"}},
      {"arith.ori", {"bitwise_or", Bits, nullptr, Combiner::Or}},
      {"arith.remf", {"fmod"}},
      {"arith.remsi", {"fmod", Signed}},
      {"arith.remui", {"remainder", Unsigned}},
      {"arith.select", {"where", Untouched}},
      {"arith.shli", {"bitwise_left_shift", Signed}},
      {"arith.shrsi", {"bitwise_right_shift", Signed}},
      {"arith.shrui", {"bitwise_right_shift", Unsigned}},
      {"arith.sitofp", {"", Signed}},
      {"arith.subf", {"sub", Bits, nullptr, Combiner::Add}},
      {"arith.subi", {"sub", Signed, nullptr, Combiner::Add}},
      {"arith.truncf", {}},
      {"arith.trunci", {}},
      {"arith.uitofp", {"", Unsigned}},
      {"arith.xori", {"bitwise_xor"}},
      {"builtin.unrealized_conversion_cast", {}},
      {"complex.add", {"add", Bits, nullptr, Combiner::Add}},
      {"complex.create", {"complex"}},
      {"complex.eq", {"equal"}},
      {"complex.im", {"imag_part"}},
      {"complex.mul", {"", Bits, multiplyByTextbook, Combiner::Mul}},
      {"complex.neg", {"negative"}},
      {"complex.neq", {"not_equal"}},
      {"complex.re", {"real_part"}},
      {"complex.rsqrt", {"", Bits, reciprocalRoot}},
      {"math.absf", {"abs"}},
      {"math.absi", {"abs"}},
      {"math.cbrt", {"", Bits, unary<cubeRoot>}},
      {"math.clampf", {"clip"}},
      {"math.ctlz", {"", Unsigned, countOf<countLeadingZeros>}},
      {"math.ctpop", {"", Unsigned, countOf<countOnes>}},
      {"math.cttz", {"", Unsigned, countOf<countTrailingZeros>}},
      {"math.erfc", {"", Bits, unary<complementaryError>}},
      {"math.fma", {"", Bits, fuse}},
      {"math.fpowi", {"", Signed, raiseToInteger}},
      {"math.ipowi", {"pow", Signed}},
      {"math.powf", {"pow"}},
      {"math.round", {"", Bits, roundHalfAway}},
      {"math.roundeven", {"round"}},
      {"math.rsqrt", {"", Bits, reciprocalRoot}},
      {"tensor.bitcast", {"", Untouched, reinterpret}},
  };
  for (StringRef name :
       {"abs", "angle", "conj", "cos", "div", "exp", "expm1", "log", "log1p",
        "pow", "sign", "sin", "sqrt", "sub", "tan", "tanh"})
    meanings[("complex." + name).str()] = {name};
  for (StringRef name :
       {"acos",  "acosh", "asin",     "asinh", "atan",     "atan2",
        "atanh", "ceil",  "copysign", "cos",   "cosh",     "erf",
        "exp",   "exp2",  "expm1",    "floor", "isfinite", "isinf",
        "isnan", "log",   "log10",    "log1p", "log2",     "sin",
        "sinh",  "sqrt",  "tan",      "tanh",  "trunc"})
    meanings[("math." + name).str()] = {name};
  for (StringRef name :
       {"add", "and", "mul", "or", "shl", "sub", "xor", "divs", "divu", "maxs",
        "maxu", "mins", "minu", "rems", "remu", "shrs", "shru"})
    meanings[("index." + name).str()] =
        meanings.lookup(("arith." + name + "i").str());
  meanings["index.casts"] = meanings.lookup("arith.index_cast");
  meanings["index.castu"] = meanings.lookup("arith.index_castui");
  return meanings;
}

static const Meaning *findMeaning(Operation *op) {
  static const llvm::StringMap<Meaning> meanings = listMeanings();
  auto found = meanings.find(op->getName().getStringRef());
  return found == meanings.end() ? nullptr : &found->second;
}

/// TOSA's conversions change signedness, and only that, with such a cast.
static bool changesSignedness(UnrealizedConversionCastOp cast) {
  if (cast->getNumOperands() != 1)
    return false;
  Type from = cast->getOperand(0).getType();
  Type to = cast->getResult(0).getType();
  Type element = getElementTypeOrSelf(to);
  return element.isInteger() && succeeded(verifyCompatibleShape(from, to)) &&
         getElementTypeOrSelf(from).isInteger(element.getIntOrFloatBitWidth());
}

bool nd::canTranslate(Operation *op) {
  if (!findMeaning(op) || op->getNumResults() != 1)
    return false;
  if (auto cast = dyn_cast<UnrealizedConversionCastOp>(op);
      cast && !changesSignedness(cast))
    return false;
  if (auto truncate = dyn_cast<arith::TruncFOp>(op);
      truncate && truncate.getRoundingmode().value_or(
                      arith::RoundingMode::to_nearest_even) !=
                      arith::RoundingMode::to_nearest_even)
    return false;
  bool keepsBits = findMeaning(op)->expand == reinterpret;
  auto takes = [&](Value value) {
    if (keepsBits && !toArrayElementType(getElementTypeOrSelf(value)))
      return false;
    return isa<TensorType>(value.getType()) ? getArray(value) != nullptr
                                            : hasLiftedType(value.getType());
  };
  return takes(op->getResult(0)) && llvm::all_of(op->getOperands(), takes);
}

Value nd::translate(ArrayBuilder &builder, Operation *op, ValueRange operands) {
  const Meaning &meaning = *findMeaning(op);
  Call call{builder, op, {}};
  bool onlyConverts = !meaning.expand && meaning.mnemonic.empty();
  for (Value operand : operands)
    call.x.push_back(onlyConverts
                         ? read(builder, operand, meaning.reads)
                         : readNumber(builder, operand, meaning.reads));
  Value result = call.x.front();
  if (meaning.expand)
    result = meaning.expand(call);
  else if (!meaning.mnemonic.empty())
    result = builder.apply(meaning.mnemonic, call.x);
  return narrow(builder, result, call.getResultType());
}

bool nd::canReduceWith(Operation *combiner) {
  return canTranslate(combiner) && findMeaning(combiner)->reducesAs;
}

Value nd::translateReduction(ArrayBuilder &builder, Operation *combiner,
                             Value tensor, ArrayRef<int64_t> axes,
                             Value initial) {
  const Meaning &meaning = *findMeaning(combiner);
  Combiner kind = meaning.reducesAs.value_or(Combiner::Add);
  // A storage type is rounded once, at the end.
  if (isStorageType(getElementTypeOrSelf(tensor))) {
    tensor = readNumber(builder, tensor, meaning.reads);
    initial = readNumber(builder, initial, meaning.reads);
  }
  Value anyNumber;
  if (meaning.expand == extremeOfNumbers) {
    Value isNumber = builder.apply("equal", {tensor, tensor});
    anyNumber = builder.reduce(Combiner::Or, isNumber, axes);
    Value identity =
        builder.constant(kind == Combiner::Min ? HUGE_VAL : -HUGE_VAL, tensor);
    tensor = builder.apply("where", {isNumber, tensor, identity});
  }
  Value reduced = narrow(
      builder, builder.reduce(kind, read(builder, tensor, meaning.reads), axes),
      getElementTypeOrSelf(tensor));
  if (anyNumber)
    reduced = builder.apply("where", {anyNumber, reduced, initial});
  return translate(builder, combiner, {initial, reduced});
}
