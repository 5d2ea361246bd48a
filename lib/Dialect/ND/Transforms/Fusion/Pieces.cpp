// Arithmetic on joined arrays is done piece by piece, so that each piece reads
// one part of each and nothing is joined in memory. `exp(concat(x, y))` is two
// groups: one for `x`, and one for `y`.

#include "CostRule.h"
#include "ViewSinker.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

namespace mlir::nd {

/// Enough for a stencil that rolls both ways along two axes.
constexpr size_t kMostPieces = 16;

SmallVector<ConcatOp> findServingJoins(Value value, ShapeAnalysis &shapes) {
  SmallVector<ConcatOp> joins;
  SetVector<Operation *> serving;
  if (Operation *op = value.getDefiningOp(); op && isElementwise(op))
    serving.insert(op);
  for (size_t k = 0; k < std::min(serving.size(), kMostVisits); ++k)
    for (Value operand : serving[k]->getOperands()) {
      Operation *op = operand.getDefiningOp();
      if (!op || !(isElementwise(op) || isa<ConcatOp>(op)) ||
          shapes.getPlacement(operand) ||
          !llvm::all_of(op->getUsers(), [&](Operation *user) {
            return isa<DimOp>(user) || serving.contains(user);
          }))
        continue;
      if (auto join = dyn_cast<ConcatOp>(op); !join)
        serving.insert(op);
      else if (!llvm::is_contained(joins, join))
        joins.push_back(join);
    }
  return joins;
}

/// Those at which `value` is cut. It may be one itself, if the launch is to
/// decide its form.
static SmallVector<ConcatOp> findJoins(Value value, ShapeAnalysis &shapes) {
  SmallVector<ConcatOp> joins = findServingJoins(value, shapes);
  if (auto join = value.getDefiningOp<ConcatOp>())
    joins.push_back(join);
  llvm::erase_if(joins,
                 [&](ConcatOp join) { return isBetterChosen(join, shapes); });
  return joins;
}

namespace {
/// The concatenations whose parts meet in the same places.
struct Partition {
  size_t axis;
  /// Where each part begins, and the last ends.
  Shape bounds;
  SmallVector<ConcatOp, 1> joins;

  size_t size() const { return bounds.size() - 1; }
};
} // namespace

static SmallVector<Partition> findPartitions(Value value,
                                             ShapeAnalysis &shapes) {
  SmallVector<Partition> partitions;
  size_t pieces = 1;
  for (ConcatOp join : findJoins(value, shapes)) {
    Partition own{join.getAxis(), {0}, {join}};
    for (Value part : join.getInputs())
      own.bounds.push_back(own.bounds.back() + shapes.getShape(part)[own.axis]);
    auto *same = llvm::find_if(partitions, [&](const Partition &other) {
      return other.axis == own.axis && other.bounds == own.bounds;
    });
    if (same != partitions.end()) {
      same->joins.push_back(join);
    } else if (pieces * own.size() <= kMostPieces) {
      pieces *= own.size();
      partitions.push_back(std::move(own));
    }
  }
  return partitions;
}

/// As `isChosenAtLaunch`, for all of the joins at once.
static Sym getConditionToChoose(ArrayRef<Partition> partitions,
                                ShapeAnalysis &shapes) {
  if (partitions.size() != 1)
    return 0;
  auto conditions =
      llvm::map_to_vector(partitions[0].joins, [&](ConcatOp join) {
        return isChosenAtLaunch(join, shapes);
      });
  return llvm::all_equal(conditions) ? conditions[0] : 0;
}

void ViewSinker::addPieces(Location loc, Value value, Transfer to,
                           function_ref<Value(const Use &)> compute) {
  SmallVector<Partition> partitions =
      value ? findPartitions(value, shapes) : SmallVector<Partition>();
  size_t count = 1;
  for (const Partition &partition : partitions)
    count *= partition.size();
  if (count > 1 && to.whole == 0)
    to.whole = ++wholes;
  Symbols &symbols = shapes.getSymbols();

  // Tiny rows go to a group that chooses among the parts, and others to the
  // pieces. Whichever is not wanted has no rows.
  Shape whole = to.sizes;
  if (Sym isChosen = getConditionToChoose(partitions, shapes); isChosen != 0) {
    using enum Symbols::Operator;
    size_t rows = llvm::find_if(whole, [](Sym size) { return size != 1; }) -
                  whole.begin();
    Shape sizes = whole;
    sizes[rows] = symbols.apply(Select, isChosen, to.sizes[rows], 0);
    whole[rows] = symbols.apply(Select, isChosen, 0, to.sizes[rows]);
    Use use = addGroup(loc, sizes);
    use.draft->isAlternative = isChosen != 1;
    for (ConcatOp join : partitions[0].joins)
      partsInPieces[{use.draft, join}] = {use.map, {}, 0};
    addOutput(use, compute(use), to);
    if (isChosen == 1)
      return;
  }

  for (size_t number = 0; number < count; ++number) {
    Shape starts(to.sizes.size());
    Shape sizes = whole;
    SmallVector<bool> isCut(sizes.size());
    SmallVector<size_t> parts;
    for (size_t rest = number; const Partition &partition : partitions) {
      parts.push_back(std::exchange(rest, rest / partition.size()) %
                      partition.size());
      size_t axis = partition.axis;
      Sym start = partition.bounds[parts.back()];
      Sym end = partition.bounds[parts.back() + 1];
      if (std::exchange(isCut[axis], true)) {
        using enum Symbols::Operator;
        start = symbols.apply(Max, start, starts[axis]);
        end = symbols.apply(
            Max, start, symbols.apply(Min, end, starts[axis] + sizes[axis]));
      }
      starts[axis] = start;
      sizes[axis] = end - start;
    }
    Use use = addGroup(loc, sizes);
    for (auto [position, start] : llvm::zip(use.map, starts))
      position.offset = start;
    // Between them, the pieces ask for each element once.
    use.evaluations = number == 0 ? 1 : 0;
    for (auto [partition, part] : llvm::zip(partitions, parts))
      for (ConcatOp join : partition.joins)
        partsInPieces[{use.draft, join}] = {use.map, join.getInputs()[part],
                                            partition.bounds[part]};
    addOutput(use, compute(use), to);
  }
}

std::optional<Value> ViewSinker::requestPart(ConcatOp join, Use use) {
  auto found = partsInPieces.find({use.draft, join});
  if (found == partsInPieces.end() || use.scope != use.outermost ||
      use.map != found->second.map)
    return std::nullopt;
  if (!found->second.part)
    return expandJoin(join, use);
  Sym &offset = use.map[join.getAxis()].offset;
  offset = offset - found->second.start;
  return request(found->second.part, std::move(use));
}

} // namespace mlir::nd
