#include "Gathers.h"

#include "CostRule.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

namespace mlir::nd {

bool variesAlongRows(Value tensor, ShapeAnalysis &shapes) {
  if (shapes.getShape(tensor).empty())
    return false;
  auto view = tensor.getDefiningOp<ViewOpInterface>();
  return !view || !view.isIndexMap() ||
         llvm::any_of(shapes.getIndexMap(view), [](const Affine &position) {
           return position.strides.back() != 0;
         });
}

/// Whether neighbours along `axis` come from neighbours in memory. Of the
/// operands of an elementwise op, the first that has the axis decides.
static bool isFastestAxis(Value value, size_t axis, ShapeAnalysis &shapes) {
  SmallVector<std::pair<Value, size_t>> open = {{value, axis}};
  for (size_t k = 0; k < kMostVisits && !open.empty(); ++k) {
    std::tie(value, axis) = open.pop_back_val();
    Operation *op = value.getDefiningOp();
    auto view = dyn_cast_if_present<ViewOpInterface>(op);
    if (const Placement *placement = shapes.getPlacement(value)) {
      if (Sym step = placement->at.strides[axis]; step != 0)
        return step == getElementBytes(value) ||
               step == -getElementBytes(value);
    } else if (view && view.isIndexMap()) {
      for (auto [from, position] : llvm::enumerate(shapes.getIndexMap(view)))
        if (position.strides[axis] != 0)
          open.emplace_back(view.getSource(), from);
    } else if (op && isElementwise(op)) {
      for (Value operand : llvm::reverse(op->getOperands()))
        open.emplace_back(operand, axis);
    } else if (!isa_and_present<FillOp, IotaOp>(op)) {
      return axis + 1 == shapes.getShape(value).size();
    }
  }
  return false;
}

static bool picksInRows(GatherOp gather, size_t axis, ShapeAnalysis &shapes) {
  Shape from = shapes.getShape(gather.getSource());
  int64_t counterpart = static_cast<int64_t>(axis) + std::ssize(from) -
                        std::ssize(shapes.getShape(gather));
  return gather.getAxes().size() == 1 && counterpart >= 0 &&
         counterpart != gather.getAxes()[0] && from[counterpart] != 1 &&
         variesAlongRows(gather.getIndices()[0], shapes) &&
         isFastestAxis(gather.getSource(), gather.getAxes()[0], shapes);
}

bool isGatheredInRows(Value value, size_t axis, ShapeAnalysis &shapes) {
  auto countUsers = [](Value used) {
    llvm::SmallDenseSet<Operation *> users;
    for (Operation *user : used.getUsers())
      if (!isa<DimOp>(user))
        users.insert(user);
    return users.size();
  };
  SetVector<Value> values;
  values.insert(value);
  for (size_t k = 0; k < std::min(values.size(), kMostVisits); ++k) {
    Operation *op = values[k].getDefiningOp();
    if (!op || shapes.getPlacement(values[k]) || countUsers(values[k]) != 1)
      continue;
    if (auto gather = dyn_cast<GatherOp>(op);
        gather && picksInRows(gather, axis, shapes))
      return true;
    if (isElementwise(op))
      values.insert_range(op->getOperands());
  }
  return false;
}

/// Whether `wanted` holds for the strides of some array that it reads to find
/// where to fetch, and that changes along its last axis.
static bool hasIndices(const Group &group,
                       function_ref<bool(ArrayRef<Sym>)> wanted) {
  DenseSet<Value> steering;
  SmallVector<Operation *> ops = group.getLiveOps();
  for (Operation *op : llvm::reverse(ops))
    if (auto fetch = dyn_cast<FetchOp>(op))
      steering.insert(fetch.getOffset());
    else if (op->getNumResults() == 1 && steering.contains(op->getResult(0)))
      steering.insert_range(op->getOperands());
  return llvm::any_of(group.inputs, [&](const GroupInput &input) {
    return input.kind == GroupInput::Kind::Element &&
           steering.contains(input.argument) && !group.sizes.empty() &&
           input.footprint.at.strides.back() != 0 &&
           wanted(input.footprint.at.strides);
  });
}

bool gathersElements(const Group &group) {
  return hasIndices(group, [](ArrayRef<Sym>) { return true; });
}

bool gathersColumns(const Group &group) {
  return hasIndices(group, [](ArrayRef<Sym> strides) {
    return strides.size() > 1 && strides.end()[-2] == 0;
  });
}

} // namespace mlir::nd
