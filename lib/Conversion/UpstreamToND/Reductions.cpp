#include "Reductions.h"

#include "Associativity.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::nd;

static Block &getBody(const Reduction &reduction) {
  return reduction.op->getRegion(0).front();
}

static ValueRange getPartials(const Reduction &reduction) {
  return getBody(reduction).getArguments().take_back(reduction.initial.size());
}

static Sizes getKeptSizes(const Reduction &reduction) {
  Sizes kept;
  for (auto [loop, size] : llvm::enumerate(reduction.loops))
    if (!llvm::is_contained(reduction.axes, static_cast<int64_t>(loop)))
      kept.push_back(size);
  return kept;
}

/// One application of the body; `lifter` has all that it reads but `partials`.
static SmallVector<Value> applyBody(const Reduction &reduction, Lifter &lifter,
                                    ValueRange partials) {
  for (auto [scalar, tensor] : llvm::zip(getPartials(reduction), partials))
    lifter.bind(scalar, tensor);
  return llvm::map_to_vector(getBody(reduction).back().getOperands(),
                             [&](Value scalar) { return lifter.lift(scalar); });
}

// Term by term.

/// Loops along the reduced axes for which `counters` has no position yet.
static SmallVector<Value> reduceInOrder(ArrayBuilder &builder,
                                        const Reduction &reduction,
                                        Lifter &terms, ValueRange partials,
                                        SmallVector<Value> counters) {
  if (counters.size() < reduction.axes.size()) {
    IntExpr count = reduction.loops[reduction.axes[counters.size()]];
    if (count.is(0))
      return partials;
    auto loop =
        scf::ForOp::create(builder, IntExpr(0).get(builder), count.get(builder),
                           IntExpr(1).get(builder), partials);
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(loop.getBody());
    counters.push_back(loop.getInductionVar());
    SmallVector<Value> results = reduceInOrder(
        builder, reduction, terms, loop.getRegionIterArgs(), counters);
    for (auto [result, partial] : llvm::zip(results, partials))
      result = builder.retype(result, partial.getType());
    scf::YieldOp::create(builder, results);
    return loop.getResults();
  }
  auto pick = [&](Value tensor) {
    for (auto [axis, counter] :
         llvm::reverse(llvm::zip(reduction.axes, counters)))
      tensor = builder.pick(tensor, axis, builder.integer(counter));
    return tensor;
  };
  Lifter lifter(builder, reduction.op, getKeptSizes(reduction),
                [&](BlockArgument input) { return pick(terms.lift(input)); });
  for (int64_t loop = 0; loop < std::ssize(reduction.loops); ++loop)
    lifter.bindLoop(loop, pick(builder.iota(reduction.loops, loop)));
  return applyBody(reduction, lifter, partials);
}

// By a tree.

/// Memory whose first axis runs over `initial` and then the terms, in order.
static Value lineUp(ArrayBuilder &builder, const Reduction &reduction,
                    Value initial, Value terms) {
  SmallVector<int64_t> order = reduction.axes;
  Sizes sizes{1};
  for (auto [loop, size] : llvm::enumerate(reduction.loops)) {
    if (llvm::is_contained(reduction.axes, static_cast<int64_t>(loop))) {
      sizes.front() = sizes.front() * size;
    } else {
      order.push_back(static_cast<int64_t>(loop));
      sizes.push_back(size);
    }
  }
  terms = builder.transpose(terms, order);
  if (reduction.axes.size() > 1)
    terms = builder.reshape(terms, sizes);
  return builder.copyToMemory(
      builder.concat({builder.expandDims(initial, 0), terms}, 0));
}

/// Each turn combines neighbouring runs of `span` terms, whose results lie
/// where they begin: of five, 0 with 1 and 2 with 3, then 0 with 2, then 0
/// with 4.
static SmallVector<Value>
reduceByTree(ArrayBuilder &builder, const Reduction &reduction, Lifter &terms) {
  ValueRange inputs =
      getBody(reduction).getArguments().take_front(reduction.initial.size());
  SmallVector<Value> lines;
  for (auto [initial, input] : llvm::zip(reduction.initial, inputs))
    lines.push_back(lineUp(builder, reduction, initial, terms.lift(input)));
  IntExpr count = builder.size(lines.front(), 0);
  auto test = [&](OpBuilder &, Location, ValueRange span) {
    scf::ConditionOp::create(
        builder, (builder.integer(span[0]) < count).getCondition(builder),
        span);
  };
  auto turn = [&](OpBuilder &, Location, ValueRange carried) {
    IntExpr span = builder.integer(carried[0]);
    IntExpr twice = span * 2;
    Sizes sizes = getKeptSizes(reduction);
    sizes.insert(sizes.begin(), (count + span - 1) / twice);
    Lifter lifter(builder, reduction.op, sizes);
    SmallVector<Value> firsts;
    SmallVector<Value> partials;
    for (auto [line, input] : llvm::zip(lines, inputs)) {
      firsts.push_back(builder.take(line, 0, 0, sizes.front(), twice));
      partials.push_back(builder.load(firsts.back()));
      lifter.bind(input, builder.load(builder.take(line, 0, span, sizes.front(),
                                                   twice)));
    }
    for (auto [result, first] :
         llvm::zip(applyBody(reduction, lifter, partials), firsts))
      builder.store(result, first);
    scf::YieldOp::create(builder, twice.get(builder));
  };
  Value one = IntExpr(1).get(builder);
  scf::WhileOp::create(builder, one.getType(), one, test, turn);
  return llvm::map_to_vector(lines, [&](Value line) {
    return builder.load(builder.pick(line, 0, 0));
  });
}

// Searches for an extreme.

namespace {

/// Which index stays, of those that come with equal values.
enum class Tie : uint8_t { First, Last, Least, Greatest };

/// A body that only compares and selects: a term's value with the best so far,
/// and perhaps their indices. So a few trials show all that it can do.
class Search {
public:
  /// Null unless the body is a search whose values are the output `output`.
  static std::optional<Search> find(const Reduction &reduction, size_t output);

  SmallVector<Value> build(ArrayBuilder &builder, const Reduction &reduction,
                           Lifter &terms) const;

private:
  /// What the body yields: whether each is the term's, and not the best's.
  struct Outcome {
    bool takesValue;
    bool takesIndex;
    bool operator==(const Outcome &) const = default;
  };
  enum class Role : uint8_t { Condition, Value, Index };
  struct Sample {
    Role role;
    double number;
  };
  using Samples = DenseMap<Value, Sample>;

  static std::optional<Sample> evaluate(Operation *op, ArrayRef<Sample> x);
  std::optional<Outcome> tryOut(double ofTerm, double ofBest,
                                double termIndex) const;
  /// Null if it depends on the indices.
  std::optional<Outcome> tryOut(double ofTerm, double ofBest) const;
  std::optional<Tie> findTie(double ofBoth) const;
  bool findRules();
  Value pickIndex(ArrayBuilder &builder, const Reduction &reduction,
                  Lifter &terms, Value candidates, Tie rule) const;

  Block *body = nullptr;
  /// In the body; those of indices may be null.
  Value value, bestValue, nextValue, index, bestIndex, nextIndex;

  Combiner extreme = Combiner::Max;
  Tie tie = Tie::First;
  /// What a NaN does to a best value that is a number.
  Outcome atNaN = {false, false};
  Tie tieOfNaNs = Tie::First;
};

} // namespace

/// What `partial` is compared with or chosen instead of.
static Value findRival(Value partial) {
  for (Operation *user : partial.getUsers())
    for (Value operand : user->getOperands())
      if (operand != partial && operand.getType() == partial.getType())
        return operand;
  return {};
}

std::optional<Search> Search::find(const Reduction &reduction, size_t output) {
  ValueRange partials = getPartials(reduction);
  if (reduction.axes.size() != 1 || partials.size() > 2)
    return std::nullopt;
  Search search;
  search.body = &getBody(reduction);
  search.bestValue = partials[output];
  search.nextValue = search.body->back().getOperand(output);
  search.value = findRival(search.bestValue);
  if (partials.size() == 2) {
    search.bestIndex = partials[1 - output];
    search.nextIndex = search.body->back().getOperand(1 - output);
    search.index = findRival(search.bestIndex);
    if (!search.index || search.index == search.value ||
        !search.index.getType().isSignlessInteger() ||
        search.index.getType().isInteger(1) ||
        isStorageType(search.index.getType()))
      return std::nullopt;
  }
  // A term must not depend on the partial results.
  DenseSet<Value> running(partials.begin(), partials.end());
  for (Operation &op : *search.body)
    if (op.getNumRegions() != 0 ||
        llvm::any_of(op.getOperands(),
                     [&](Value operand) { return running.contains(operand); }))
      running.insert_range(op.getResults());
  if (!search.value || running.contains(search.value) ||
      running.contains(search.index) || search.value.getType().isInteger(1) ||
      isStorageType(search.value.getType()) ||
      !search.value.getType().isSignlessIntOrFloat() || !search.findRules())
    return std::nullopt;
  return search;
}

std::optional<Search::Sample> Search::evaluate(Operation *op,
                                               ArrayRef<Sample> x) {
  using namespace arith;
  if (x.size() < 2 || x.back().role != x[x.size() - 2].role)
    return std::nullopt;
  double a = x[0].number;
  double b = x[1].number;
  auto truth = [](bool holds) {
    return Sample{Role::Condition, holds ? 1.0 : 0.0};
  };
  if (isa<SelectOp>(op))
    return a != 0 ? x[1] : x[2];
  if (x[0].role == Role::Condition) {
    if (isa<AndIOp, OrIOp>(op))
      return truth(a + b >= (isa<AndIOp>(op) ? 2 : 1));
    return isa<XOrIOp>(op) ? std::optional(truth(a != b)) : std::nullopt;
  }
  if (auto compare = dyn_cast<CmpFOp>(op))
    return truth(
        applyCmpPredicate(compare.getPredicate(), APFloat(a), APFloat(b)));
  if (auto compare = dyn_cast<CmpIOp>(op);
      compare && compare.getPredicate() < CmpIPredicate::ult)
    return truth(applyCmpPredicate(compare.getPredicate(),
                                   APInt(8, static_cast<uint64_t>(a)),
                                   APInt(8, static_cast<uint64_t>(b))));
  if (isa<MaximumFOp, MinimumFOp>(op) && std::isunordered(a, b))
    return Sample{x[0].role, NAN};
  if (isa<MaximumFOp, MaxNumFOp, MaxSIOp>(op))
    return Sample{x[0].role, std::fmax(a, b)};
  if (isa<MinimumFOp, MinNumFOp, MinSIOp>(op))
    return Sample{x[0].role, std::fmin(a, b)};
  return std::nullopt;
}

std::optional<Search::Outcome> Search::tryOut(double ofTerm, double ofBest,
                                              double termIndex) const {
  Samples samples = {{value, {Role::Value, ofTerm}},
                     {bestValue, {Role::Value, ofBest}}};
  if (index)
    samples.insert_range(Samples{{index, {Role::Index, termIndex}},
                                 {bestIndex, {Role::Index, 2}}});
  for (Operation &op : body->without_terminator()) {
    SmallVector<Sample> operands;
    for (Value operand : op.getOperands()) {
      APInt bit;
      if (samples.contains(operand))
        operands.push_back(samples.at(operand));
      else if (operand.getType().isInteger(1) &&
               matchPattern(operand, m_ConstantInt(&bit)))
        operands.push_back({Role::Condition, bit.isOne() ? 1.0 : 0.0});
    }
    if (operands.size() == op.getNumOperands())
      if (std::optional<Sample> result = evaluate(&op, operands))
        samples.try_emplace(op.getResult(0), *result);
  }
  auto has = [&](Value result, Role role) {
    return samples.contains(result) && samples.at(result).role == role;
  };
  if (!has(nextValue, Role::Value) || (index && !has(nextIndex, Role::Index)))
    return std::nullopt;
  double next = samples.at(nextValue).number;
  bool takesValue = std::isnan(ofTerm) ? std::isnan(next) : next == ofTerm;
  return Outcome{takesValue, index ? samples.at(nextIndex).number == termIndex
                                   : takesValue};
}

std::optional<Search::Outcome> Search::tryOut(double ofTerm,
                                              double ofBest) const {
  std::optional<Outcome> below = tryOut(ofTerm, ofBest, 1);
  std::optional<Outcome> level = tryOut(ofTerm, ofBest, 2);
  return below && level && below == tryOut(ofTerm, ofBest, 3) &&
                 below->takesValue == level->takesValue
             ? below
             : std::nullopt;
}

std::optional<Tie> Search::findTie(double ofBoth) const {
  std::optional<Outcome> below = tryOut(ofBoth, ofBoth, 1);
  std::optional<Outcome> above = tryOut(ofBoth, ofBoth, 3);
  if (!below || !above)
    return std::nullopt;
  if (below->takesIndex == above->takesIndex)
    return below->takesIndex ? Tie::Last : Tie::First;
  return below->takesIndex ? Tie::Least : Tie::Greatest;
}

bool Search::findRules() {
  constexpr Outcome kKeeps = {false, false};
  constexpr Outcome kTakes = {true, true};
  extreme = tryOut(2, 1) == kTakes ? Combiner::Max : Combiner::Min;
  double better = extreme == Combiner::Max ? 3 : 1;
  std::optional<Tie> ofNumbers = findTie(2);
  if (tryOut(better, 2) != kTakes || tryOut(2, better) != kKeeps || !ofNumbers)
    return false;
  tie = *ofNumbers;
  if (!isa<FloatType>(value.getType()))
    return true;
  std::optional<Outcome> meeting = tryOut(NAN, 2);
  std::optional<Outcome> afterwards = tryOut(2, NAN);
  std::optional<Tie> ofNaNs = findTie(NAN);
  if (!meeting || !ofNaNs)
    return false;
  atNaN = *meeting;
  tieOfNaNs = *ofNaNs;
  if (atNaN == kTakes)
    return afterwards == kKeeps;
  bool keepsIndex = !index || tieOfNaNs == Tie::First;
  // NaNs are ignored; or the first of them stays, and freezes the index.
  return !atNaN.takesIndex && keepsIndex &&
         (afterwards == kKeeps || (afterwards == kTakes && atNaN == kKeeps));
}

/// The extreme of each row of `tensor`, among the elements that `mask` marks.
static Value reduceMarked(ArrayBuilder &builder, Combiner kind, Value tensor,
                          Value mask, ArrayRef<int64_t> axes) {
  Type type = getElementTypeOrSelf(tensor);
  bool isMax = kind == Combiner::Max;
  unsigned width = type.getIntOrFloatBitWidth();
  Value identity =
      isa<FloatType>(type)
          ? builder.constant(isMax ? -HUGE_VAL : HUGE_VAL, tensor)
          : builder.spread(builder.getIntegerAttr(
                               type, isMax ? APInt::getSignedMinValue(width)
                                           : APInt::getSignedMaxValue(width)),
                           tensor);
  return builder.reduce(kind, builder.apply("where", {mask, tensor, identity}),
                        axes);
}

/// Compares each element of `tensor` with what its row was reduced to.
static Value compareToRow(ArrayBuilder &builder, const Reduction &reduction,
                          StringRef mnemonic, Value tensor, Value ofRow) {
  return builder.apply(
      mnemonic,
      {tensor, builder.broadcast(builder.expandDims(ofRow, reduction.axes),
                                 reduction.loops)});
}

Value Search::pickIndex(ArrayBuilder &builder, const Reduction &reduction,
                        Lifter &terms, Value candidates, Tie rule) const {
  Combiner kind =
      rule == Tie::First || rule == Tie::Least ? Combiner::Min : Combiner::Max;
  if (rule == Tie::First || rule == Tie::Last) {
    Value places = builder.iota(reduction.loops, reduction.axes.front());
    candidates = compareToRow(
        builder, reduction, "equal", places,
        reduceMarked(builder, kind, places, candidates, reduction.axes));
  }
  return reduceMarked(builder, kind, terms.lift(index), candidates,
                      reduction.axes);
}

/// Only the best number of a row and one of its NaNs can affect the outcome, so
/// the body is applied to those two.
SmallVector<Value> Search::build(ArrayBuilder &builder,
                                 const Reduction &reduction,
                                 Lifter &terms) const {
  SmallVector<Value> results = reduction.initial;
  auto offer = [&](Value best, Value candidates, Tie rule) {
    Lifter lifter(builder, reduction.op, getKeptSizes(reduction));
    lifter.bind(value, best);
    if (index)
      lifter.bind(index,
                  pickIndex(builder, reduction, terms, candidates, rule));
    Value exists = builder.reduce(Combiner::Or, candidates, reduction.axes);
    SmallVector<Value> following = applyBody(reduction, lifter, results);
    for (auto [result, next] : llvm::zip(results, following))
      result = builder.apply("where", {exists, next, result});
  };
  Value values = terms.lift(value);
  Value counts = builder.apply("equal", {values, values});
  Value isNaN = builder.apply("logical_not", counts);
  if (atNaN.takesValue && !atNaN.takesIndex) {
    Value places = builder.iota(reduction.loops, reduction.axes.front());
    counts = compareToRow(
        builder, reduction, "less", places,
        reduceMarked(builder, Combiner::Min, places, isNaN, reduction.axes));
  }
  Value best = reduceMarked(builder, extreme, values, counts, reduction.axes);
  Value isBest = compareToRow(builder, reduction, "equal", values, best);
  offer(best, builder.apply("logical_and", {isBest, counts}), tie);
  if (atNaN.takesValue)
    offer(builder.constant(NAN, best), isNaN, tieOfNaNs);
  return results;
}

SmallVector<Value> nd::reduceByBody(ArrayBuilder &builder,
                                    const Reduction &reduction, Lifter &terms) {
  for (size_t output = 0; output < reduction.initial.size(); ++output)
    if (std::optional<Search> search = Search::find(reduction, output))
      return search->build(builder, reduction, terms);
  if (mayReassociate(getBody(reduction)))
    return reduceByTree(builder, reduction, terms);
  // Before the loop, so that each turn only takes a view.
  for (Value input :
       getBody(reduction).getArguments().drop_back(reduction.initial.size()))
    terms.lift(input);
  return reduceInOrder(builder, reduction, terms, reduction.initial, {});
}
