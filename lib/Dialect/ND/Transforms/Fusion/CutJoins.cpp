// A group that chooses among the parts of a join is cut where they meet, so
// that each piece reads one part plainly. That costs a dispatch for each, and
// is done in three cases.
//
// In `softmax(concat([tanh(x), y]), -1)`, the `tanh` is stored, as several
// groups choose among the parts. Once those have merged and are cut, it merges
// into the piece that reads it.
//
// In `normalize(stack([x, y]), 1)`, each pass would test every element again.
//
// In `stack([x, y])[:, :, i]`, a row of `x` then has the cache to itself.

#include "Gathers.h"
#include "GroupCopier.h"
#include "SettleGuards.h"

namespace mlir::nd {

using Kind = GroupInput::Kind;

namespace {
/// A test of whether the index along `axis` is below `bound`, or else is not.
struct Boundary {
  Operation *test;
  size_t axis;
  Sym bound;
  bool isBelow;
};
} // namespace

/// Recognises what `ViewSinker::expandJoin` builds.
static std::optional<Boundary> readBoundary(const Group &group, Operation *op) {
  StringRef name = op->getName().stripDialect();
  if (name != "less" && name != "greater_equal")
    return std::nullopt;
  const GroupInput *ramp = findInput(group, op->getOperand(0));
  const GroupInput *bound = findInput(group, op->getOperand(1));
  if (!ramp || !bound || ramp->kind != Kind::Ramp ||
      bound->kind != Kind::Integer)
    return std::nullopt;
  std::optional<size_t> axis = findCountedAxis(ramp->map[0]);
  if (!axis)
    return std::nullopt;
  return Boundary{op, *axis, bound->map[0].offset - ramp->map[0].offset,
                  name == "less"};
}

/// Those that guard the `wanted` fetches.
static SmallVector<Boundary>
findBoundaries(const Group &group, function_ref<bool(FetchOp)> wanted) {
  SmallVector<Boundary> boundaries;
  for (Operation *op : findGuardOps(group, wanted))
    if (std::optional<Boundary> boundary = readBoundary(group, op))
      boundaries.push_back(*boundary);
  return boundaries;
}

/// Whether it reads all of a `computed` temporary, whose rows the group
/// reduces.
static bool readsComputedRows(const Group &group, FetchOp fetch,
                              const DenseSet<Value> &computed) {
  const GroupInput *place = findInput(group, fetch.getPlace());
  if (!place || !computed.contains(place->array.base) ||
      !fetch.getOffset().getDefiningOp<ImmediateOp>())
    return false;
  StridedArray seen = group.locate(place->array, place->map);
  return seen.sizes.size() == group.sizes.size() &&
         seen.sizes.back() == place->array.sizes.back() &&
         seen.at.strides.back() == elementInfo(seen.element).bytes;
}

/// Whether it writes whole rows, and `axis` is not their arrays' fastest, along
/// which the pieces would share sectors of memory.
static bool writesSlabs(const Group &group, size_t axis) {
  bool writesRows = false;
  for (const GroupOutput &output : group.outputs) {
    const StridedArray &array = output.array;
    if (array.sizes.size() != group.sizes.size())
      continue;
    if (array.at.strides[axis] == elementInfo(array.element).bytes)
      return false;
    writesRows = true;
  }
  return writesRows;
}

static std::optional<size_t> findAxis(const Group &group,
                                      const DenseSet<Value> &computed) {
  // Only a stack is unrolled, which is what crowds the cache.
  if (group.reduced == 0)
    return group.sizes.size() > 2 && group.sizes[0].getConstant() &&
                   gathersColumns(group)
               ? std::optional<size_t>(0)
               : std::nullopt;
  for (const Boundary &boundary : findBoundaries(group, [&](FetchOp fetch) {
         return readsComputedRows(group, fetch, computed);
       }))
    if (boundary.axis < group.getKeptRank())
      return boundary.axis;
  for (const Boundary &boundary :
       findBoundaries(group, [](FetchOp) { return true; }))
    if (boundary.axis < group.getKeptRank() &&
        writesSlabs(group, boundary.axis))
      return boundary.axis;
  return std::nullopt;
}

SmallVector<Group, 0> cutJoin(const Group &group,
                              const DenseSet<Value> &computed, Symbols &symbols,
                              int64_t whole, Block &scratch) {
  constexpr size_t kMostPieces = 4;
  std::optional<size_t> axis = findAxis(group, computed);
  if (!axis || group.ownsRow)
    return {};
  SmallVector<Boundary> boundaries =
      findBoundaries(group, [](FetchOp) { return true; });
  llvm::erase_if(boundaries,
                 [&](const Boundary &other) { return other.axis != *axis; });

  auto isAtMost = [&](Sym a, Sym b) {
    return symbols.apply(Symbols::Operator::AtMost, a, b) == 1;
  };
  // Their order must be known, and all must lie within the axis.
  Shape cuts = {0, group.sizes[*axis]};
  for (const Boundary &boundary : boundaries) {
    if (llvm::is_contained(cuts, boundary.bound))
      continue;
    Sym *next = llvm::find_if(
        cuts, [&](Sym cut) { return isAtMost(boundary.bound, cut); });
    if (next == cuts.begin() || next == cuts.end() ||
        !isAtMost(next[-1], boundary.bound) || cuts.size() > kMostPieces)
      return {};
    cuts.insert(next, boundary.bound);
  }
  if (cuts.size() == 2)
    return {};

  SmallVector<Group, 0> pieces;
  for (size_t k = 1; k < cuts.size(); ++k) {
    DenseMap<Operation *, bool> tests;
    for (const Boundary &boundary : boundaries)
      tests[boundary.test] =
          llvm::is_contained(ArrayRef(cuts).drop_front(k), boundary.bound) ==
          boundary.isBelow;
    pieces.push_back(
        copyRange(group, *axis, cuts[k - 1], cuts[k], tests, whole, scratch));
  }
  if (group.reduced != 0)
    return pieces;

  // Parts gain by sharing their indices, unless the rows are long. The launch
  // decides, by leaving no columns to either the pieces or the whole.
  using enum Symbols::Operator;
  Sym length = group.sizes.back();
  Sym isLong = symbols.apply(AtMost, kShortestLongGather, length);
  if (isLong.getConstant())
    return isLong == 1 ? pieces : SmallVector<Group, 0>();
  auto resize = [&](const Group &form, Sym ifLong, Sym ifShort) {
    return copyRange(form, form.sizes.size() - 1, 0,
                     symbols.apply(Select, isLong, ifLong, ifShort),
                     DenseMap<Operation *, bool>(), whole, scratch);
  };
  for (Group &piece : pieces)
    piece = resize(piece, length, 0);
  pieces.push_back(resize(group, 0, length));
  return pieces;
}

} // namespace mlir::nd
