#include "Recomputation.h"

#include "Dialect/ND/Transforms/Groups/Group.h"
#include "Dialect/ND/Transforms/Prepare/Supported.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

namespace mlir::nd {

/// In additions: well below what it takes to write an element and read it back.
constexpr int64_t kMostCost = 16;
/// Looking no further than this keeps compile time linear.
constexpr size_t kMostVisits = 64;

Recomputation::Recomputation(func::FuncOp function,
                             const SetVector<Value> &owned,
                             const ShapeAnalysis &shapes)
    : shapes(shapes), distinct(owned.begin(), owned.end()) {
  for (Operation *op : listProgramOps(function.front())) {
    size_t position = positions.size() + 1;
    positions[op] = position;
    if (isa<AllocOp>(op) && llvm::none_of(op->getUsers(), endsStageOrBlock))
      distinct.insert(op->getResult(0));
    for (Value view : op->getOperands()) {
      if (!isa<ViewType>(view.getType()) || endsStageOrBlock(op))
        continue;
      if (isa<ViewOpInterface>(op)) {
        Value base = bases.lookup_or(view, view);
        bases[op->getResult(0)] = base;
      } else if (mayWrite(op, view)) {
        writes[getAliasKey(view)].push_back(position);
      }
    }
  }
}

Value Recomputation::getAliasKey(Value view) const {
  Value base = bases.lookup_or(view, view);
  return isDistinct(base) ? base : Value();
}

/// The outermost loop that holds `at` but not the definition of `value`.
static Operation *findLoopBetween(Value value, Operation *at) {
  Operation *loop = nullptr;
  while (at->getBlock() != value.getParentBlock()) {
    at = at->getParentOp();
    loop = isa<LoopLikeOpInterface>(at) ? at : loop;
  }
  return loop;
}

bool Recomputation::isCurrent(Value tensor, Operation *at) const {
  auto load = tensor.getDefiningOp<LoadOp>();
  auto found = writes.find(load ? getAliasKey(load.getView()) : Value());
  if (found == writes.end())
    return true;
  // In a loop, the writes that follow have run in the turn before.
  if (Operation *loop = findLoopBetween(tensor, at))
    at = loop->getNextNode();
  const size_t *next =
      llvm::upper_bound(found->second, load ? getPosition(load) : 0);
  return next == found->second.end() || *next >= getPosition(at);
}

/// Whether a view of a tensor may be more than other strides on its memory.
bool Recomputation::needsCopy(Operation *op) const {
  Value result = op->getResult(0);
  return isa<ReshapeOp, BitcastOp>(op) && !shapes.getPlacement(result);
}

/// Reading one array and doing a little arithmetic is no slower than reading
/// the result. A loop would do it in every turn, so there only views are free.
bool Recomputation::isCheap(Value tensor, Operation *at) const {
  bool isRepeated = findLoopBetween(tensor, at) != nullptr;
  SetVector<Value> visits;
  visits.insert(tensor);
  int64_t cost = 0;
  size_t arrays = 0;
  for (size_t k = 0; k < visits.size(); ++k) {
    Value value = visits[k];
    Operation *op = value.getDefiningOp();
    if (!op || isa<LoadOp>(op)) {
      if (!isCurrent(value, at))
        return false;
      arrays += cast<ShapedType>(value.getType()).getRank() != 0 ? 1 : 0;
      continue;
    }
    if (isElementwise(op))
      cost += cast<CostOpInterface>(op).getCost();
    else if (!isa<ViewOpInterface, ConstantOp, FillOp, IotaOp>(op) ||
             (isRepeated && needsCopy(op)))
      return false;
    for (Value operand : op->getOperands())
      if (isa<TensorType>(operand.getType()))
        visits.insert(operand);
    if (visits.size() > kMostVisits || cost > kMostCost)
      return false;
  }
  return cost == 0 || arrays <= (isRepeated ? 0 : 1);
}

bool Recomputation::isWorthwhile(Value tensor, Operation *at) const {
  if (isCheap(tensor, at))
    return true;
  // Nothing can return a tensor of a storage type.
  if (!toElementType(getElementTypeOrSelf(tensor)))
    return true;
  auto view = tensor.getDefiningOp<ViewOpInterface>();
  if (!view || needsCopy(view))
    return false;
  // Its source is then kept instead, which may be far larger than a slice.
  Value source = view.getSource();
  return !isa<SliceOp>(view) ||
         !(source.hasOneUse() || isa<BlockArgument>(source) ||
           source.getDefiningOp<LoadOp>());
}

} // namespace mlir::nd
