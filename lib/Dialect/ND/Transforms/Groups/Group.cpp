#include "Group.h"

namespace mlir::nd {

bool mayWrite(Operation *op, Value view) {
  return !isa<MemoryEffectOpInterface>(op) ||
         hasEffect<MemoryEffects::Write>(op, view);
}

Group Group::around(Operation *op, int64_t time,
                    function_ref<StridedArray(Value)> getArray) {
  Group group{.loc = op->getLoc(), .opaque = op};
  for (Value view : op->getOperands()) {
    if (!isa<ViewType>(view.getType()))
      continue;
    StridedArray array = getArray(view);
    // Even memory that it only writes may keep what was stored before.
    group.inputs.push_back({.kind = GroupInput::Kind::Place,
                            .array = {array, time - 1},
                            .footprint = array});
    if (mayWrite(op, view))
      group.outputs.push_back({nullptr, {array, time}});
  }
  return group;
}

Shape Group::trimRow(MutableArrayRef<Affine> positions) const {
  for (const Affine &position : positions)
    if (llvm::any_of(ArrayRef(position.strides).take_back(reduced),
                     [](Sym stride) { return stride != 0; }))
      return sizes;
  for (Affine &position : positions)
    position.strides.pop_back_n(reduced);
  return Shape(ArrayRef(sizes).drop_back(reduced));
}

StridedArray Group::locate(const StridedArray &array,
                           const IndexMap &map) const {
  Affine at = compose(array.at, map, sizes.size());
  Shape trimmed = trimRow(at);
  return {array.base, array.element, std::move(trimmed), std::move(at)};
}

void Group::setFootprint(GroupInput &input) const {
  if (input.kind == GroupInput::Kind::Place)
    input.footprint = input.array;
  else if (input.kind == GroupInput::Kind::Element)
    input.footprint = locate(input.array, input.map);
}

SmallVector<Operation *> Group::getLiveOps() const {
  SmallVector<Operation *> order;
  llvm::SmallPtrSet<Operation *, 32> seen;
  SmallVector<std::pair<Operation *, unsigned>> stack;
  auto push = [&](Operation *op) {
    if (op && seen.insert(op).second)
      stack.emplace_back(op, 0);
  };
  auto visit = [&](Operation *start) {
    for (push(start); !stack.empty();) {
      auto &[op, next] = stack.back();
      if (next == op->getNumOperands())
        order.push_back(stack.pop_back_val().first);
      else
        push(op->getOperand(next++).getDefiningOp());
    }
  };
  for (const GroupOutput &output : outputs)
    visit(output.yielded->get().getDefiningOp());
  llvm::for_each(effects, visit);
  return order;
}

} // namespace mlir::nd
