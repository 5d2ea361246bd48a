#include "UnrollJoins.h"

#include "mlir/IR/IRMapping.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/KernelOps.h"

namespace mlir::nd {

using Kind = GroupInput::Kind;

constexpr int64_t kLongestUnrolledAxis = 4;

static bool is(Operation *op, StringRef mnemonic) {
  return op->getName().stripDialect() == mnemonic;
}

/// The elementwise op that does the work of an `nd.combine` or an `nd.prefix`
/// on two terms; or else nothing.
static StringRef getPairing(Operation *op) {
  Type type = op->getOperand(0).getType();
  if (!type.isIntOrFloat() || type.isInteger(1))
    return {};
  switch (isa<CombineOp>(op) ? cast<CombineOp>(op).getKind()
                             : cast<PrefixOp>(op).getKind()) {
  case Combiner::Add:
    return "add";
  case Combiner::Mul:
    return "mul";
  case Combiner::Min:
    return "minimum";
  case Combiner::Max:
    return "maximum";
  default:
    return {};
  }
}

static bool canUnroll(const Group &group, size_t axis,
                      ArrayRef<Operation *> ops) {
  std::optional<int64_t> size = group.sizes[axis].getConstant();
  // Rows side by side would crowd the registers, unless they are interleaved.
  if (size < 2 || size > kLongestUnrolledAxis ||
      (group.reduced != 0 && axis + 1 < group.getKeptRank()) ||
      ops.size() * *size > kMaxKernelOps ||
      (group.inputs.size() + group.outputs.size()) * *size > kMaxKernelOperands)
    return false;
  bool isReduced = axis >= group.getKeptRank();
  return llvm::all_of(ops, [&](Operation *op) {
    if (isa<CombineOp, PrefixOp>(op))
      return isReduced ? !getPairing(op).empty() : isa<CombineOp>(op);
    return isElementwise(op) || isa<ImmediateOp, FetchOp, FaultOp>(op);
  });
}

/// An axis that alone moves a ramp that guards some fetch.
static std::optional<size_t> findAxis(const Group &group) {
  if (group.opaque || group.atomic ||
      llvm::any_of(group.outputs, [](const GroupOutput &output) {
        return output.array.isOverwritable();
      }))
    return std::nullopt;
  SmallVector<Operation *> ops = group.getLiveOps();
  DenseSet<Value> guards;
  for (Operation *op : llvm::reverse(ops))
    if (auto fetch = dyn_cast<FetchOp>(op))
      guards.insert(fetch.getCondition());
    else if ((is(op, "less") || is(op, "greater_equal") ||
              is(op, "logical_and")) &&
             guards.contains(op->getResult(0)))
      guards.insert_range(op->getOperands());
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
class Unroller {
public:
  Unroller(const Group &group, size_t axis, Block &scratch);
  /// `wholes` is the greatest `Transfer::whole` in use.
  Group run(int64_t &wholes);

private:
  void fixPosition(Affine &affine, size_t position) const;
  Value addInput(GroupInput input, Type type);
  void copyInput(const GroupInput &input);
  Value getBoolean(bool value);
  Value fold(Operation *op, ArrayRef<Value> operands);
  void copyOp(Operation *op);
  void combinePositions(Operation *op);
  void copyOutput(const GroupOutput &output, int64_t &wholes);

  const Group &group;
  size_t axis;
  Block &scratch;
  ImplicitLocOpBuilder builder;
  Group unrolled;
  /// For each position along the axis.
  SmallVector<IRMapping, kLongestUnrolledAxis> copies;
  /// The new values that are known integers or booleans.
  DenseMap<Value, int64_t> known;
};
} // namespace

Unroller::Unroller(const Group &group, size_t axis, Block &scratch)
    : group(group), axis(axis), scratch(scratch),
      builder(group.loc, group.loc.getContext()),
      unrolled{group.loc, group.sizes, group.reduced},
      copies(*group.sizes[axis].getConstant()) {
  builder.setInsertionPointToEnd(&scratch);
  unrolled.sizes.erase(unrolled.sizes.begin() + axis);
  unrolled.reduced -= axis >= group.getKeptRank() ? 1 : 0;
}

void Unroller::fixPosition(Affine &affine, size_t position) const {
  affine.offset =
      affine.offset + affine.strides[axis] * static_cast<int64_t>(position);
  affine.strides.erase(affine.strides.begin() + axis);
}

Value Unroller::addInput(GroupInput input, Type type) {
  input.argument = scratch.addArgument(type, input.argument.getLoc());
  unrolled.setFootprint(input);
  return unrolled.inputs.emplace_back(std::move(input)).argument;
}

void Unroller::copyInput(const GroupInput &input) {
  bool varies = llvm::any_of(input.map, [&](const Affine &position) {
    return position.strides[axis] != 0;
  });
  Value value;
  for (auto [position, mapping] : llvm::enumerate(copies)) {
    if (varies || !value) {
      GroupInput copy = input;
      for (Affine &affine : copy.map)
        fixPosition(affine, position);
      if (copy.kind == Kind::Ramp &&
          llvm::all_of(copy.map[0].strides, [](Sym step) { return step == 0; }))
        copy.kind = Kind::Integer;
      value = addInput(copy, input.argument.getType());
      if (copy.kind == Kind::Integer)
        if (std::optional<int64_t> number = copy.map[0].offset.getConstant())
          known[value] = *number;
    }
    mapping.map(input.argument, value);
  }
}

Value Unroller::getBoolean(bool value) {
  auto type = RankedTensorType::get({}, builder.getI1Type());
  Value result = ImmediateOp::create(builder, type.getElementType(),
                                     DenseElementsAttr::get(type, value));
  known[result] = value ? 1 : 0;
  return result;
}

/// Settles the choice of a part. Null if the op has to stay.
Value Unroller::fold(Operation *op, ArrayRef<Value> operands) {
  auto get = [&](size_t k) -> std::optional<int64_t> {
    auto found = known.find(operands[k]);
    return found == known.end() ? std::nullopt : std::optional(found->second);
  };
  if ((is(op, "less") || is(op, "greater_equal")) && get(0) && get(1) &&
      operands[0].getType().isSignlessInteger(64))
    return getBoolean((get(0) < get(1)) == is(op, "less"));
  if (is(op, "where") && get(0))
    return operands[get(0) != 0 ? 1 : 2];
  if (is(op, "logical_and") && operands[0].getType().isInteger(1))
    for (size_t k : {0, 1})
      if (get(k))
        return operands[get(k) != 0 ? 1 - k : k];
  if (!isa<FetchOp>(op) || get(1) != 0 || get(2) != 1)
    return {};
  GroupInput element =
      *llvm::find_if(unrolled.inputs, [&](const GroupInput &input) {
        return input.argument == operands[0];
      });
  element.kind = Kind::Element;
  return addInput(element, element.array.element);
}

void Unroller::copyOp(Operation *op) {
  SmallVector<Value> before;
  Value result;
  for (auto [position, mapping] : llvm::enumerate(copies)) {
    auto operands = llvm::map_to_vector(
        op->getOperands(), [&](Value value) { return mapping.lookup(value); });
    if (position == 0 || operands != before) {
      result = fold(op, operands);
      if (!result) {
        Operation *copy = builder.clone(*op, mapping);
        if (copy->getNumResults() == 0)
          unrolled.effects.push_back(copy);
        else
          result = copy->getResult(0);
      }
    }
    if (result)
      mapping.map(op->getResult(0), result);
    before = operands;
  }
  if (auto immediate = dyn_cast<ImmediateOp>(op))
    if (auto integers = dyn_cast<DenseIntElementsAttr>(immediate.getValue());
        integers && integers.getSplatValue<APInt>().isZero())
      known[result] = 0;
}

/// For an `nd.combine` or an `nd.prefix` along the axis.
void Unroller::combinePositions(Operation *op) {
  Value result = op->getResult(0);
  Type type = result.getType();
  StringRef pairing = getPairing(op);
  bool rounds = isa<FloatType>(type) && (pairing == "add" || pairing == "mul");
  Type wide =
      rounds && type.getIntOrFloatBitWidth() < 32 ? builder.getF32Type() : type;
  auto convert = [&](Value value, Type to) {
    return value.getType() == to
               ? value
               : createElementwise(builder, op->getLoc(), "cast", value, to);
  };
  auto combine = dyn_cast<CombineOp>(op);
  Value total;
  // As in NumPy, a sum starts from +0.
  if (combine && rounds && pairing == "add" && unrolled.reduced == 0)
    total = ImmediateOp::create(builder, wide,
                                cast<DenseElementsAttr>(builder.getZeroAttr(
                                    RankedTensorType::get({}, wide))));
  for (IRMapping &mapping : copies) {
    Value term = convert(mapping.lookup(op->getOperand(0)), wide);
    total =
        total ? createElementwise(builder, op->getLoc(), pairing, {total, term})
              : term;
    if (!combine)
      mapping.map(result, convert(total, type));
  }
  if (!combine)
    return;
  if (unrolled.reduced != 0)
    total = CombineOp::create(builder, combine.getKind(), total);
  total = convert(total, type);
  for (IRMapping &mapping : copies)
    mapping.map(result, total);
}

void Unroller::copyOutput(const GroupOutput &output, int64_t &wholes) {
  Transfer whole = output.array;
  bool hasAxis = axis < whole.sizes.size();
  if (hasAxis) {
    whole.sizes.erase(whole.sizes.begin() + axis);
    whole.whole = whole.whole != 0 ? whole.whole : ++wholes;
  }
  for (size_t position : llvm::seq(hasAxis ? copies.size() : 1)) {
    Transfer part = whole;
    if (hasAxis)
      fixPosition(part.at, position);
    auto yield = YieldOp::create(
        builder, copies[position].lookup(output.yielded->get()));
    unrolled.outputs.push_back({&yield->getOpOperand(0), std::move(part)});
  }
}

Group Unroller::run(int64_t &wholes) {
  for (const GroupInput &input : group.inputs)
    copyInput(input);
  for (Operation *op : group.getLiveOps()) {
    builder.setLoc(op->getLoc());
    if (isa<CombineOp, PrefixOp>(op) && unrolled.reduced < group.reduced)
      combinePositions(op);
    else
      copyOp(op);
  }
  for (const GroupOutput &output : group.outputs)
    copyOutput(output, wholes);
  return std::move(unrolled);
}

bool unrollJoins(MutableArrayRef<Group> groups, Block &scratch) {
  int64_t wholes = 0;
  for (const Group &group : groups)
    for (const GroupOutput &output : group.outputs)
      wholes = std::max(wholes, output.array.whole);
  bool changed = false;
  for (Group &group : groups)
    if (std::optional<size_t> axis = findAxis(group)) {
      group = Unroller(group, *axis, scratch).run(wholes);
      changed = true;
    }
  return changed;
}

} // namespace mlir::nd
