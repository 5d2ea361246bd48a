// A group has one root, so a reduction of a reduction takes a temporary. If the
// first has only a few terms, as a small window or pool does, the group of the
// second can ask for each of them instead.
//
// `max(sum(windows(x, 3), -1))` is then `max(x[:-2] + x[1:-1] + x[2:])`.

#include "CostRule.h"
#include "Pairing.h"
#include "ViewSinker.h"
#include "nd/Dialect/ND/IR/Traits.h"

namespace mlir::nd {

/// For each element of the second reduction's operand. Each is a read.
constexpr int64_t kMostUnrolledTerms = 6;
/// For each of its results, if it is a small pool. With more, a thread could no
/// longer hold the pool.
constexpr int64_t kMostPooledTerms = 12;

/// Or 0, if that is unknown.
static int64_t countTerms(ReduceOp op, ShapeAnalysis &shapes) {
  Shape from = shapes.getShape(op.getSource());
  Sym terms = 1;
  for (int64_t axis : op.getAxes())
    terms = terms * from[axis];
  return terms.getConstant().value_or(0);
}

/// Whether reading `value` term by term would get a join under it stored, or
/// the operand of a window.
static bool takesTemporary(Value value, int64_t terms, ShapeAnalysis &shapes) {
  SetVector<Value> values;
  values.insert(value);
  for (size_t k = 0; k < std::min(values.size(), kMostVisits); ++k) {
    Operation *op = values[k].getDefiningOp();
    if (isa_and_present<ConcatOp>(op) &&
        std::cmp_greater(terms * op->getNumOperands(),
                         kMostChosenReadsTogether))
      return true;
    if (!isa_and_present<CostOpInterface, ViewOpInterface>(op))
      continue;
    if (op->hasTrait<SlidesTrait>() &&
        !isWorthRecomputing(op->getOperand(0), terms * kStagedEvaluations,
                            shapes))
      return true;
    values.insert_range(op->getOperands());
  }
  return false;
}

bool ViewSinker::isWorthUnrolling(ReduceOp op) {
  auto asked = requests.find(op);
  if (asked == requests.end() || asked->second.size() != 1 ||
      homes.contains(op) || !canPair(op.getKind(), getDeviceElement(op)))
    return false;
  const Use &use = asked->second.front().use;
  const Draft &draft = *use.draft;
  if (draft.reduced == 0 || !use.scope->isUnguarded() || use.crossesSeams ||
      draft.inputs.size() + draft.open >= kCrowdedOperands)
    return false;
  int64_t terms = countTerms(op, shapes);
  int64_t row = product(ArrayRef(draft.sizes).take_back(draft.reduced))
                    .getConstant()
                    .value_or(0);
  return terms >= 2 && terms * use.evaluations <= kMostUnrolledTerms &&
         (row > kMostPooledTerms || terms * row <= kMostPooledTerms) &&
         !takesTemporary(op.getSource(), terms, shapes);
}

Value ViewSinker::expandReduction(ReduceOp op, const Use &use) {
  ArrayRef<int64_t> axes = op.getAxes();
  Shape from = shapes.getShape(op.getSource());
  ImplicitLocOpBuilder builder = use.draft->getBuilder(op.getLoc());
  Pairing pairing(builder, op.getKind(), getDeviceElement(op));
  pairing.startReduction();
  int64_t terms = countTerms(op, shapes);
  for (int64_t term = 0; term < terms; ++term) {
    Use inner = use.at(IndexMap(from.size()));
    ArrayRef<Affine> kept = use.map;
    int64_t rest = term;
    for (int64_t axis = std::ssize(from); axis-- > 0;) {
      if (!llvm::is_contained(axes, axis)) {
        inner.map[axis] = kept.consume_back();
        continue;
      }
      int64_t size = from[axis].getConstant().value_or(1);
      inner.map[axis] = {rest % size, Shape(use.scope->getRank())};
      rest /= size;
    }
    // The terms are different elements, unless a view says otherwise.
    inner.evaluations = term == 0 ? use.evaluations : 0;
    pairing.add(request(op.getSource(), std::move(inner)));
  }
  return pairing.getTotal();
}

} // namespace mlir::nd
