#include "GroupCopier.h"

namespace mlir::nd {

using Kind = GroupInput::Kind;

static bool is(Operation *op, StringRef mnemonic) {
  return op->getName().stripDialect() == mnemonic;
}

const GroupInput *findInput(const Group &group, Value value) {
  auto found = llvm::find_if(group.inputs, [&](const GroupInput &input) {
    return input.argument == value;
  });
  return found == group.inputs.end() ? nullptr : &*found;
}

DenseSet<Value> findGuards(ArrayRef<Operation *> ops,
                           function_ref<bool(FetchOp)> wanted) {
  DenseSet<Value> guards;
  for (Operation *op : llvm::reverse(ops))
    if (auto fetch = dyn_cast<FetchOp>(op); fetch && wanted(fetch))
      guards.insert(fetch.getCondition());
    else if ((is(op, "less") || is(op, "greater_equal") ||
              is(op, "logical_and")) &&
             guards.contains(op->getResult(0)))
      guards.insert_range(op->getOperands());
  return guards;
}

SmallVector<Operation *> findGuardOps(const Group &group,
                                      function_ref<bool(FetchOp)> wanted) {
  SmallVector<Operation *> ops = group.getLiveOps();
  DenseSet<Value> guards = findGuards(ops, wanted);
  llvm::erase_if(ops, [&](Operation *op) {
    return op->getNumResults() != 1 || !guards.contains(op->getResult(0));
  });
  return ops;
}

std::optional<size_t> findCountedAxis(const Affine &ramp) {
  const Shape &steps = ramp.strides;
  const Sym *step = llvm::find(steps, 1);
  if (step == steps.end() || llvm::count(steps, 0) + 1 != std::ssize(steps))
    return std::nullopt;
  return step - steps.begin();
}

GroupCopier::GroupCopier(const Group &original, Block &scratch)
    : copy{original.loc, original.sizes, original.reduced},
      builder(original.loc, original.loc.getContext()), scratch(scratch) {
  builder.setInsertionPointToEnd(&scratch);
}

Value GroupCopier::addInput(GroupInput input, Type type) {
  input.argument = scratch.addArgument(type, input.argument.getLoc());
  if (input.kind == Kind::Integer)
    if (std::optional<int64_t> number = input.map[0].offset.getConstant())
      known[input.argument] = *number;
  copy.setFootprint(input);
  return copy.inputs.emplace_back(std::move(input)).argument;
}

Value GroupCopier::getBoolean(bool value) {
  auto type = RankedTensorType::get({}, builder.getI1Type());
  Value result = ImmediateOp::create(builder, type.getElementType(),
                                     DenseElementsAttr::get(type, value));
  known[result] = value ? 1 : 0;
  return result;
}

Value GroupCopier::fold(Operation *op, ArrayRef<Value> operands) {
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
  GroupInput element = *findInput(copy, operands[0]);
  element.kind = Kind::Element;
  return addInput(element, element.array.element);
}

Value GroupCopier::copyOp(Operation *op, IRMapping &mapping) {
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value value) { return mapping.lookup(value); });
  if (Value folded = fold(op, operands)) {
    mapping.map(op->getResult(0), folded);
    return folded;
  }
  Operation *cloned = builder.clone(*op, mapping);
  if (cloned->getNumResults() == 0) {
    copy.effects.push_back(cloned);
    return {};
  }
  if (auto immediate = dyn_cast<ImmediateOp>(op))
    if (auto integers = dyn_cast<DenseIntElementsAttr>(immediate.getValue());
        integers && integers.getSplatValue<APInt>().isZero())
      known[cloned->getResult(0)] = 0;
  return cloned->getResult(0);
}

void GroupCopier::addOutput(Value value, const Transfer &array) {
  copy.outputs.push_back(
      {&YieldOp::create(builder, value)->getOpOperand(0), array});
}

Group copyRange(const Group &group, size_t axis, Sym start, Sym end,
                const DenseMap<Operation *, bool> &tests, int64_t whole,
                Block &scratch) {
  GroupCopier copier(group, scratch);
  Shape &sizes = copier.copy.sizes;
  sizes[axis] = end - start;
  bool dropsAxis = sizes[axis] == 1;
  if (dropsAxis)
    sizes.erase(sizes.begin() + axis);
  auto advance = [&](Affine &affine) {
    affine.offset = affine.offset + affine.strides[axis] * start;
    if (dropsAxis)
      affine.strides.erase(affine.strides.begin() + axis);
  };
  IRMapping mapping;
  for (GroupInput input : group.inputs) {
    llvm::for_each(input.map, advance);
    mapping.map(input.argument,
                copier.addInput(input, input.argument.getType()));
  }
  for (Operation *op : group.getLiveOps())
    if (auto test = tests.find(op); test != tests.end())
      mapping.map(op->getResult(0), copier.getBoolean(test->second));
    else
      copier.copyOp(op, mapping);
  for (const GroupOutput &output : group.outputs) {
    Transfer part = output.array;
    advance(part.at);
    part.sizes = Shape(ArrayRef(sizes).take_front(part.at.strides.size()));
    part.whole = part.whole != 0 ? part.whole : whole;
    copier.addOutput(mapping.lookup(output.yielded->get()), part);
  }
  return std::move(copier.copy);
}

} // namespace mlir::nd
