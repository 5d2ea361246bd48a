// A group that chooses among the parts of a join by its position along a very
// short axis does better without that axis: each index then computes all of
// the positions, and knows which part each one reads.
//
// `mean(stack([x, y], -1), -1)` loops over `[n, 2]`, and fetches from `x` or
// from `y` as a ramp says. Unrolled, it loops over `[n]`, and is `(x + y) / 2`.

#include "Dialect/ND/IR/Combiners.h"
#include "GroupCopier.h"
#include "Pairing.h"
#include "SettleGuards.h"
#include "nd/Dialect/ND/IR/Elementwise.h"

namespace mlir::nd {

using Kind = GroupInput::Kind;

constexpr int64_t kLongestUnrolledJoin = 4;

static bool canUnroll(const Group &group, size_t axis,
                      ArrayRef<Operation *> ops) {
  std::optional<int64_t> size = group.sizes[axis].getConstant();
  // Rows side by side would crowd the registers, unless they are interleaved.
  if (size < 2 || size > kLongestUnrolledJoin ||
      (group.reduced != 0 && axis + 1 < group.getKeptRank()) ||
      ops.size() * kLongestUnrolledJoin > kMaxKernelOps ||
      (group.inputs.size() + group.outputs.size()) * kLongestUnrolledJoin >
          kMaxKernelOperands)
    return false;
  // Only a few results are stored together when they are interleaved.
  if (axis + 1 == group.sizes.size() && group.reduced == 0 &&
      group.outputs.size() > 1)
    return false;
  bool isReduced = axis >= group.getKeptRank();
  return llvm::all_of(ops, [&](Operation *op) {
    if (isa<CombineOp, PrefixOp>(op))
      return isReduced ? canPair(getCombiner(op), op->getOperand(0).getType())
                       : isa<CombineOp>(op);
    return isElementwise(op) || isa<ImmediateOp, FetchOp, FaultOp>(op);
  });
}

/// An axis that alone moves a ramp that guards some fetch.
static std::optional<size_t> findAxis(const Group &group) {
  SmallVector<Operation *> ops = group.getLiveOps();
  DenseSet<Value> guards = findGuards(ops, [](FetchOp) { return true; });
  for (const GroupInput &input : group.inputs) {
    if (input.kind != Kind::Ramp || !guards.contains(input.argument))
      continue;
    const Affine &ramp = input.map[0];
    auto moving =
        llvm::filter_to_vector(llvm::seq(ramp.strides.size()),
                               [&](size_t k) { return ramp.strides[k] != 0; });
    if (moving.size() == 1 && ramp.offset.getConstant() &&
        ramp.strides[moving[0]].getConstant() &&
        canUnroll(group, moving[0], ops))
      return moving[0];
  }
  return std::nullopt;
}

namespace {
class Unroller : GroupCopier {
public:
  Unroller(const Group &group, size_t axis, Block &scratch);
  Group run(int64_t whole);

private:
  void fixPosition(Affine &affine, size_t position) const;
  void copyInput(const GroupInput &input);
  void copyToEach(Operation *op);
  void combinePositions(Operation *op);
  void copyOutput(const GroupOutput &output, int64_t whole);

  const Group &group;
  size_t axis;
  /// For each position along the axis.
  SmallVector<IRMapping, kLongestUnrolledJoin> copies;
};
} // namespace

Unroller::Unroller(const Group &group, size_t axis, Block &scratch)
    : GroupCopier(group, scratch), group(group), axis(axis),
      copies(group.sizes[axis].getConstant().value_or(0)) {
  copy.sizes.erase(copy.sizes.begin() + axis);
  copy.reduced -= axis >= group.getKeptRank() ? 1 : 0;
}

void Unroller::fixPosition(Affine &affine, size_t position) const {
  affine.offset =
      affine.offset + affine.strides[axis] * static_cast<int64_t>(position);
  affine.strides.erase(affine.strides.begin() + axis);
}

void Unroller::copyInput(const GroupInput &input) {
  bool varies = llvm::any_of(input.map, [&](const Affine &position) {
    return position.strides[axis] != 0;
  });
  Value value;
  for (auto [position, mapping] : llvm::enumerate(copies)) {
    if (varies || !value) {
      GroupInput fixed = input;
      for (Affine &affine : fixed.map)
        fixPosition(affine, position);
      if (fixed.kind == Kind::Ramp &&
          llvm::all_of(fixed.map[0].strides,
                       [](Sym step) { return step == 0; }))
        fixed.kind = Kind::Integer;
      value = addInput(fixed, input.argument.getType());
    }
    mapping.map(input.argument, value);
  }
}

/// Positions at which it has the same operands share a copy.
void Unroller::copyToEach(Operation *op) {
  SmallVector<Value> before;
  Value result;
  for (auto [position, mapping] : llvm::enumerate(copies)) {
    auto operands = llvm::map_to_vector(
        op->getOperands(), [&](Value value) { return mapping.lookup(value); });
    if (position == 0 || operands != before)
      result = copyOp(op, mapping);
    else if (result)
      mapping.map(op->getResult(0), result);
    before = operands;
  }
}

/// For an `nd.combine` or an `nd.prefix` along the axis.
void Unroller::combinePositions(Operation *op) {
  Value result = op->getResult(0);
  Pairing pairing(builder, getCombiner(op), result.getType());
  bool reduces = isa<CombineOp>(op);
  if (reduces && copy.reduced == 0)
    pairing.startReduction();
  for (IRMapping &mapping : copies) {
    pairing.add(mapping.lookup(op->getOperand(0)));
    if (!reduces)
      mapping.map(result, pairing.getTotal());
  }
  if (!reduces)
    return;
  if (copy.reduced != 0)
    pairing.combineRow();
  Value total = pairing.getTotal();
  for (IRMapping &mapping : copies)
    mapping.map(result, total);
}

void Unroller::copyOutput(const GroupOutput &output, int64_t whole) {
  if (axis >= output.array.sizes.size())
    return addOutput(copies[0].lookup(output.yielded->get()), output.array);
  for (auto [position, mapping] : llvm::enumerate(copies)) {
    Transfer part = output.array;
    part.sizes.erase(part.sizes.begin() + axis);
    part.whole = part.whole != 0 ? part.whole : whole;
    fixPosition(part.at, position);
    addOutput(mapping.lookup(output.yielded->get()), part);
  }
}

Group Unroller::run(int64_t whole) {
  for (const GroupInput &input : group.inputs)
    copyInput(input);
  for (Operation *op : group.getLiveOps()) {
    builder.setLoc(op->getLoc());
    if (isa<CombineOp, PrefixOp>(op) && copy.reduced < group.reduced)
      combinePositions(op);
    else
      copyToEach(op);
  }
  for (const GroupOutput &output : group.outputs)
    copyOutput(output, whole);
  return std::move(copy);
}

SmallVector<Group, 0> unrollJoin(const Group &group, int64_t whole,
                                 Block &scratch) {
  std::optional<size_t> axis = findAxis(group);
  if (!axis)
    return {};
  return {Unroller(group, *axis, scratch).run(whole)};
}

} // namespace mlir::nd
