// No schedule transposes what a kernel fetches. So a group that pads an array
// and transposes it, in either order, is cut where the array begins and ends.
// The inside then reads it plainly, and the rest does not read it at all.

#include "GroupCopier.h"
#include "SettleGuards.h"

namespace mlir::nd {

using Kind = GroupInput::Kind;

namespace {
/// A test that `offset` plus the index along `axis` is within `size`.
struct Bounds {
  Operation *test;
  size_t axis;
  Sym offset;
  Sym size;
};
} // namespace

static bool isTransposed(const Group &group, FetchOp fetch) {
  const GroupInput *place = findInput(group, fetch.getPlace());
  if (!place || !fetch.getOffset().getDefiningOp<ImmediateOp>())
    return false;
  Shape strides = group.locate(place->array, place->map).at.strides;
  int64_t bytes = elementInfo(place->array.element).bytes;
  return strides.size() > 1 && strides.back() != 0 && strides.back() != bytes &&
         llvm::is_contained(strides, bytes);
}

/// Recognises what `Scope::isWithin` builds.
static std::optional<Bounds> readBounds(const Group &group, Operation *op) {
  if (op->getName().stripDialect() != "less" ||
      !op->getOperand(0).getType().isUnsignedInteger(64))
    return std::nullopt;
  auto findCast = [&](unsigned number, Kind kind) -> const Affine * {
    Operation *cast = op->getOperand(number).getDefiningOp();
    const GroupInput *input = cast && cast->getName().stripDialect() == "cast"
                                  ? findInput(group, cast->getOperand(0))
                                  : nullptr;
    return input && input->kind == kind ? input->map.data() : nullptr;
  };
  const Affine *ramp = findCast(0, Kind::Ramp);
  const Affine *size = findCast(1, Kind::Integer);
  std::optional<size_t> axis = ramp ? findCountedAxis(*ramp) : std::nullopt;
  if (!axis || !size)
    return std::nullopt;
  return Bounds{op, *axis, ramp->offset, size->offset};
}

static std::optional<Bounds> findBounds(const Group &group) {
  for (Operation *op : findGuardOps(
           group, [&](FetchOp fetch) { return isTransposed(group, fetch); }))
    if (std::optional<Bounds> bounds = readBounds(group, op))
      return bounds;
  return std::nullopt;
}

SmallVector<Group, 0> cutPadding(const Group &group, Symbols &symbols,
                                 int64_t whole, Block &scratch) {
  std::optional<Bounds> bounds =
      group.reduced == 0 ? findBounds(group) : std::nullopt;
  if (!bounds)
    return {};
  using enum Symbols::Operator;
  Sym length = group.sizes[bounds->axis];
  auto clamp = [&](Sym position) {
    return symbols.apply(Min, symbols.apply(Max, position - bounds->offset, 0),
                         length);
  };
  Sym start = clamp(0);
  Sym end = clamp(bounds->size);
  SmallVector<Group, 0> pieces;
  for (auto [from, to, isInside] : {std::tuple(Sym(0), start, false),
                                    {end, length, false},
                                    {start, end, true}})
    if (isInside || from != to)
      pieces.push_back(copyRange(group, bounds->axis, from, to,
                                 {{bounds->test, isInside}}, whole, scratch));
  return pieces;
}

} // namespace mlir::nd
