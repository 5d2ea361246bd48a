// Floats are tried as f64, whose rounding hides no real difference.

#include "Associativity.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

#include <random>

using namespace mlir;

static constexpr int kTrials = 128;
static constexpr double kTolerance = 1e-12;

using Numbers = SmallVector<TypedAttr>;

static Type widen(Type type) {
  return isa<FloatType>(type) ? Float64Type::get(type.getContext()) : type;
}

/// Null unless `value` is a constant integer or float.
static TypedAttr getNumber(Value value) {
  Attribute constant;
  matchPattern(value, m_Constant(&constant));
  if (auto real = dyn_cast_if_present<FloatAttr>(constant))
    return FloatAttr::get(widen(real.getType()), real.getValueAsDouble());
  return dyn_cast_if_present<IntegerAttr>(constant);
}

/// What upstream's folder makes of `op` on these operands, if anything.
static TypedAttr evaluate(Operation &op, ArrayRef<TypedAttr> operands) {
  Block scratch;
  OpBuilder builder(op.getContext());
  builder.setInsertionPointToEnd(&scratch);
  IRMapping constants;
  for (auto [operand, number] : llvm::zip(op.getOperands(), operands))
    constants.map(operand,
                  arith::ConstantOp::create(builder, op.getLoc(), number));
  Operation *copy = builder.clone(op, constants);
  copy->getResult(0).setType(widen(op.getResult(0).getType()));
  SmallVector<Value> folded;
  if (failed(builder.tryFold(copy, folded)) || folded.empty())
    return {};
  return getNumber(folded.front());
}

namespace {

class Trials {
public:
  explicit Trials(Block &body) : body(body) {
    for (Operation &op : body)
      for (Value operand : op.getOperands())
        if (TypedAttr number = getNumber(operand))
          constants[number.getType()].push_back(number);
  }

  /// Whether `(a + b) + c` is `a + (b + c)` for the next samples. Null if they
  /// tell nothing, as after a division by zero.
  std::optional<bool> tryNext();

private:
  TypedAttr draw(Type type);
  Numbers drawTerms();
  /// Empty if either is, or if an op does not fold.
  Numbers combine(const Numbers &partials, const Numbers &terms);

  Block &body;
  DenseMap<Type, Numbers> constants;
  /// The body's values, and those from outside it, which last for one trial.
  DenseMap<Value, TypedAttr> known;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): compiling is repeatable
  std::minstd_rand random;
};

} // namespace

TypedAttr Trials::draw(Type type) {
  type = widen(type);
  if (const Numbers &own = constants[type]; !own.empty() && random() % 4 == 0)
    return own[random() % own.size()];
  // Mostly few values, so that ties are common.
  int64_t reach = random() % 4 == 0 ? 40 : 3;
  int64_t number = static_cast<int64_t>(random() % ((2 * reach) + 1)) - reach;
  if (isa<FloatType>(type))
    return FloatAttr::get(type, static_cast<double>(number) / 4);
  return IntegerAttr::get(
      type, APInt(64, number)
                .trunc(type.isIndex() ? 64 : type.getIntOrFloatBitWidth()));
}

Numbers Trials::drawTerms() {
  return llvm::map_to_vector(body.back().getOperandTypes(),
                             [&](Type type) { return draw(type); });
}

Numbers Trials::combine(const Numbers &partials, const Numbers &terms) {
  if (partials.empty() || terms.empty())
    return {};
  for (auto [argument, number] : llvm::zip(
           body.getArguments(), llvm::concat<const TypedAttr>(terms, partials)))
    known[argument] = number;
  auto read = [&](Operation &op) {
    return llvm::map_to_vector(op.getOperands(), [&](Value operand) {
      TypedAttr &number = known[operand];
      if (!number)
        number =
            getNumber(operand) ? getNumber(operand) : draw(operand.getType());
      return number;
    });
  };
  for (Operation &op : body.without_terminator()) {
    if (op.hasTrait<OpTrait::ConstantLike>())
      continue;
    TypedAttr result = evaluate(op, read(op));
    if (!result)
      return {};
    known[op.getResult(0)] = result;
  }
  return read(body.back());
}

std::optional<bool> Trials::tryNext() {
  known.clear();
  Numbers a = drawTerms();
  Numbers b = drawTerms();
  Numbers c = drawTerms();
  Numbers early = combine(combine(a, b), c);
  Numbers late = combine(a, combine(b, c));
  if (early.empty() || late.empty())
    return std::nullopt;
  for (auto [first, second] : llvm::zip(early, late)) {
    if (first == second)
      continue;
    if (!isa<FloatAttr>(first))
      return false;
    double x = cast<FloatAttr>(first).getValueAsDouble();
    double y = cast<FloatAttr>(second).getValueAsDouble();
    if (!std::isfinite(x - y))
      return std::nullopt;
    if (std::abs(x - y) > kTolerance * std::max(1.0, std::abs(x)))
      return false;
  }
  return true;
}

/// Whether it computes one number from others, whatever their precision.
static bool isPlainArithmetic(Operation &op) {
  auto isNumber = [](Type type) { return type.isSignlessIntOrIndexOrFloat(); };
  return op.getNumResults() == 1 && op.getNumRegions() == 0 &&
         !isa<arith::BitcastOp>(op) &&
         (op.getNumOperands() != 0 || getNumber(op.getResult(0))) &&
         isNumber(op.getResult(0).getType()) &&
         llvm::all_of(op.getOperandTypes(), isNumber);
}

bool nd::mayReassociate(Block &body) {
  TypeRange results = body.back().getOperandTypes();
  TypeRange arguments(body.getArguments());
  if (arguments.drop_back(results.size()) != results ||
      !llvm::all_of(
          results,
          [](Type type) { return type.isSignlessIntOrIndexOrFloat(); }) ||
      !llvm::all_of(body.without_terminator(), isPlainArithmetic))
    return false;
  Trials trials(body);
  int passed = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::optional<bool> holds = trials.tryNext();
    if (holds == false)
      return false;
    passed += holds ? 1 : 0;
  }
  return passed >= kTrials / 2;
}
