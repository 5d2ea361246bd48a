#include "CostRule.h"

#include "Gathers.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/Traits.h"

namespace mlir::nd {

// In additions. A device can do a few dozen in the time that it takes to write
// an element and read it back.
constexpr int64_t kRoundTripCost = 32;
/// A gather of rows may well leave some out, and streams the rest, so that its
/// arithmetic runs while it waits for memory.
constexpr int64_t kGatheredRowsCost = 44;
constexpr int64_t kReadCost = 2;
constexpr int64_t kGuardedReadCost = 6;
constexpr int64_t kScatteredReadCost = 16;
constexpr int64_t kShiftCost = 2;
/// No device computes in bf16, so each op also rounds in software.
constexpr int64_t kRoundingCost = 6;
/// Of choosing a part, and reading it.
constexpr int64_t kJoinCost = 4;

/// Whether it divides integers by a constant power of two.
static bool dividesByShifting(Operation *op) {
  if (!llvm::is_contained({"floor_divide", "remainder"},
                          op->getName().stripDialect()))
    return false;
  auto fill = op->getOperand(1).getDefiningOp<FillOp>();
  auto divisor = fill ? fill.getValue().getDefiningOp<ImmediateOp>() : nullptr;
  auto integers =
      divisor ? dyn_cast<DenseIntElementsAttr>(divisor.getValue()) : nullptr;
  return integers && integers.getSplatValue<APInt>().isPowerOf2();
}

static int64_t getReadCost(Reading reading) {
  if (reading == Reading::Scattered)
    return kScatteredReadCost;
  return reading == Reading::Guarded ? kGuardedReadCost : kReadCost;
}

bool isWorthRecomputing(Value value, int64_t evaluations, ShapeAnalysis &shapes,
                        Reading reading) {
  if (evaluations <= 1)
    return true;
  // A value is computed once for each view that it is seen through.
  SetVector<std::pair<Value, Operation *>> visits;
  visits.insert({value, nullptr});
  // A temporary would be read each time too.
  int64_t readCost = getReadCost(reading);
  int64_t cost = -readCost;
  // A gather does not scatter the reads of what is constant along its rows.
  bool isScattered = reading == Reading::Scattered;
  for (size_t k = 0; k < visits.size(); ++k) {
    auto [current, view] = visits[k];
    Operation *op = current.getDefiningOp();
    if (!isa_and_present<CostOpInterface, ViewOpInterface>(op) ||
        shapes.getPlacement(current)) {
      if (isa_and_present<ConcatOp>(op))
        cost += kJoinCost;
      else if (isa_and_present<IotaOp>(op))
        ++cost;
      else if (isa<TensorType>(current.getType()))
        cost +=
            isScattered && view && !variesAlongRows(view->getResult(0), shapes)
                ? kReadCost
                : readCost;
      continue;
    }
    if (auto costed = dyn_cast<CostOpInterface>(op))
      cost += dividesByShifting(op) ? kShiftCost : costed.getCost();
    if (!isElementwise(op))
      view = op;
    else if (getElementTypeOrSelf(current).isBF16() &&
             op->getNumOperands() == 2)
      cost += kRoundingCost;
    for (Value operand : op->getOperands())
      if (!operand.getType().isIndex())
        visits.insert({operand, view});
    if (visits.size() > kMostVisits)
      return false;
  }
  return std::max<int64_t>(cost, 1) * (evaluations - 1) <=
         (reading == Reading::GatheredRows ? kGatheredRowsCost
                                           : kRoundTripCost);
}

} // namespace mlir::nd
