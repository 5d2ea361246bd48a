#include "ChainParts.h"

#include "ChainTuning.h"
#include "nd/Dialect/ND/IR/Elementwise.h"

namespace mlir::nd::chain {

/// What `value` is a conversion of, between real floats; or else itself.
static Value skipCast(Value value) {
  Operation *cast = findDefinition("nd.cast", value);
  return cast && isa<FloatType>(cast->getOperand(0).getType()) &&
                 isa<FloatType>(value.getType())
             ? cast->getOperand(0)
             : value;
}

static Value skipCasts(Value value) {
  while (skipCast(value) != value)
    value = skipCast(value);
  return value;
}

size_t Parts::countPassesBefore(ValueRange wanted) const {
  size_t count = 0;
  for (Value value : wanted)
    count = std::max(count, depths.lookup(value));
  return count;
}

bool Parts::findScores(CombineOp op) {
  term = op.getValue();
  Type type = term.getType();
  if (scores || op.getKind() != Combiner::Add ||
      !(type.isF32() || type.isF64()) ||
      !isWithin(term, kRows | kColumns | kTerms))
    return false;
  scores = op;
  // The last values that only one side has a part in.
  llvm::SetVector<Value> needed;
  needed.insert(term);
  for (size_t next = 0; next < needed.size(); ++next) {
    Value value = needed[next];
    Value *side = isWithin(value, kRows | kTerms) ? &left : &right;
    if (isWithin(value, kRows | kTerms) || isWithin(value, kColumns | kTerms)) {
      if (signature.findInputs(value).empty())
        continue;
      if (*side || value.getType() != type)
        return false;
      *side = value;
    } else if (Operation *source = value.getDefiningOp()) {
      needed.insert_range(source->getOperands());
    } else {
      return false;
    }
  }
  Operation *product = findDefinition("nd.mul", term);
  isProduct = product && llvm::is_contained(product->getOperands(), left) &&
              llvm::is_contained(product->getOperands(), right);
  return left && right;
}

bool Parts::findMixing(CombineOp op) {
  Operation *product = findDefinition("nd.mul", op.getValue());
  if (mixed || !scores || op.getKind() != Combiner::Add || !product ||
      op.getType() != scores.getType())
    return false;
  mixed = op;
  weights = product->getOperand(0);
  values = product->getOperand(1);
  if (!isWithin(values, kColumns | kLanes))
    std::swap(weights, values);
  return isWithin(values, kColumns | kLanes) &&
         isWithin(weights, kRows | kColumns | kCombined);
}

bool Parts::classify() {
  for (auto [operand, variation] :
       llvm::zip(signature.operands, operandVariations))
    if (!operand.isOutput)
      variations[operand.value] = variation;
  for (Operation &op : signature.body.without_terminator()) {
    // Rows and columns past the end are computed too, from anything.
    if (isa<FaultOp, FetchOp, PrefixOp>(op))
      return false;
    int variation = 0;
    for (Value operand : op.getOperands())
      variation |= variations.lookup(operand);
    size_t depth = countPassesBefore(op.getOperands());
    if (auto combine = dyn_cast<CombineOp>(op)) {
      if (combine.getAxis() == 1) {
        if (!findScores(combine))
          return false;
        variation = kColumns;
      } else if (combine.getAxis() != 0 || (variation & kTerms) != 0) {
        return false;
      } else if ((variation & kLanes) != 0) {
        if (!findMixing(combine))
          return false;
        variation = kLanes;
      } else {
        passes.resize(std::max(passes.size(), ++depth));
        passes[depth - 1].emplace_back(combine);
        variation = 0;
      }
      variation |= kRows | kCombined;
    }
    variations[op.getResult(0)] = variation;
    depths[op.getResult(0)] = depth;
  }
  // Only a second product writes lanes.
  if (!mixed && llvm::any_of(operandVariations, [](int variation) {
        return (variation & kLanes) != 0;
      }))
    return false;
  return scores &&
         llvm::all_of(signature.operands, [&](const Operand &operand) {
           return !operand.isOutput ||
                  isWithin(operand.value,
                           kRows | kCombined |
                               (operand.perRow || !mixed ? 0 : kLanes));
         });
}

/// If `value` is `exp(x - max(x))`, so at most 1 whatever its type, the
/// maximum.
static CombineOp findShift(Value value) {
  Operation *exp = findDefinition("nd.exp", skipCasts(value));
  Operation *sub = exp ? findDefinition("nd.sub", exp->getOperand(0)) : nullptr;
  auto max = sub ? sub->getOperand(1).getDefiningOp<CombineOp>() : nullptr;
  return max && max.getKind() == Combiner::Max &&
                 max.getValue() == sub->getOperand(0)
             ? max
             : nullptr;
}

/// Dividing the finished sum saves a pass, but rounds differently.
void Parts::deferDivision() {
  Operation *quotient = findDefinition("nd.div", skipCasts(weights));
  if (!quotient || !quotient->hasAttr(kFastMathAttrName) ||
      !isWithin(quotient->getOperand(1), kRows | kCombined))
    return;
  Value dividend = quotient->getOperand(0);
  if (dividend.getType() != staged && !findShift(dividend))
    return;
  weights = dividend;
  divisor = quotient->getOperand(1);
}

/// Whether the maximum only scales the weights and their sum alike.
bool Parts::isShiftFree() const {
  auto sum = divisor ? skipCasts(divisor).getDefiningOp<CombineOp>() : nullptr;
  CombineOp shift = findShift(weights);
  // In a half, a difference from a poor guess would have few digits left.
  if (!shift || elementInfo(shift.getType()).bytes < 4 || !sum ||
      sum.getKind() != Combiner::Add ||
      skipCasts(sum.getValue()) != skipCasts(weights) || passes.size() != 2 ||
      passes[0].size() + passes[1].size() != 2)
    return false;
  DenseSet<Value> shifted{shift};
  for (Operation &op : signature.body)
    if (llvm::any_of(op.getOperands(),
                     [&](Value value) { return shifted.contains(value); }) &&
        &op != mixed.getDefiningOp()) {
      if (op.hasTrait<OpTrait::IsTerminator>())
        return false;
      shifted.insert(op.getResult(0));
    }
  return true;
}

/// A product of halves is exact in f32, so a unit may take the factors as they
/// were before they were widened.
bool Parts::findMatrixUnit() {
  staged = skipCast(left).getType();
  if (!isProduct || !scores.getType().isF32() || elementInfo(staged).bytes != 2)
    return false;
  for (Value *factor : {&left, &right, &weights, &values})
    if (*factor && (*factor = skipCast(*factor)).getType() != staged)
      return false;
  unit = target.matrixUnit(elementInfo(staged).type);
  return unit && unit->rows == unit->columns && unit->rows == unit->depth;
}

Parts::Parts(const Signature &signature, const ChainSchedule &schedule)
    : signature(signature), target(lookupTarget(signature.body.getParentOp())),
      matrixWidth(schedule.matrixWidth),
      operandVariations(signature.operands.size()) {
  for (auto [flags, axis] : {std::pair(&schedule.readsRows, kRows),
                             {&schedule.readsColumns, kColumns},
                             {&schedule.readsTerms, kTerms},
                             {&schedule.readsLanes, kLanes}}) {
    if (flags->size() != operandVariations.size())
      return;
    for (auto [variation, reads] : llvm::zip(operandVariations, *flags))
      variation |= reads ? axis : 0;
  }
  // Loops inside ops would meet lavapipe's limit within a few steps.
  if (signature.reducedRank != 3 || signature.mostEvaluations() != INT64_MAX ||
      !llvm::is_contained({0, tuning::kWidestChain / 2, tuning::kWidestChain},
                          matrixWidth) ||
      !classify())
    return;
  staged = scores.getType();
  if (matrixWidth != 0 && !findMatrixUnit())
    return;
  if (mixed) {
    deferDivision();
    mixingPass = countPassesBefore(weights);
    passes.resize(std::max(passes.size(), mixingPass + 1));
    guessesMaximum = isShiftFree();
  }
  isUsable = true;
}

} // namespace mlir::nd::chain
