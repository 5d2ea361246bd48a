#include "ContractionParts.h"

#include "nd/Dialect/ND/IR/Cost.h"
#include "nd/Dialect/ND/IR/Elementwise.h"

using namespace mlir;
using namespace mlir::nd;

namespace {
/// What a value varies with, as bits.
enum Variation : uint8_t {
  kWithRows = 1,
  kWithColumns = 2,
  kWithBoth = kWithRows | kWithColumns,
  /// It is read from an array, if only one that ignores both sides.
  kWithArrays = 4,
  /// It follows from a reduction, or from an array that no term reads.
  kWithResults = 8,
};
} // namespace

SmallVector<unsigned> nd::findTermInputs(const Signature &signature) {
  SmallVector<Value> terms;
  for (CombineOp combine : signature.body.getOps<CombineOp>())
    llvm::append_range(terms, combine->getOperands());
  return signature.findInputs(terms);
}

/// Fills in the factors' values and the terms' size.
bool ContractionParts::findFactors() {
  DenseMap<Value, int> variations;
  for (auto [number, operand] : llvm::enumerate(signature.operands)) {
    if (operand.isOutput || !operand.isArray())
      continue;
    int sides = (ignores(number, kLeft) ? 0 : kWithRows) |
                (ignores(number, kRight) ? 0 : kWithColumns);
    variations[operand.value] =
        sides == kWithBoth ? kWithResults : sides | kWithArrays;
  }
  for (Operation &op : signature.body) {
    int variation = 0;
    for (Value operand : op.getOperands())
      variation |= variations.lookup(operand);
    if (isa<CombineOp>(op)) {
      if ((variation & kWithResults) != 0)
        return false;
      sums.members.emplace_back(&op);
      variation = kWithResults;
    }
    for (Value result : op.getResults())
      variations[result] = variation;
  }

  llvm::SetVector<Value> needed(llvm::from_range, sums.inputs());
  termSize = std::ssize(sums.members);
  for (size_t next = 0; next < needed.size(); ++next) {
    Value value = needed[next];
    int variation = variations.lookup(value);
    if ((variation & kWithBoth) == kWithBoth) {
      // Staging saves nothing if each term reads memory anyway.
      if (isa<FetchOp>(value.getDefiningOp()))
        return false;
      termSize += getElementwiseCost(value.getDefiningOp());
      needed.insert_range(value.getDefiningOp()->getOperands());
    } else if (variation != 0) {
      factors[(variation & kWithColumns) != 0 ? kRight : kLeft]
          .values.push_back(value);
    }
  }
  // Only the staging of one side, or the store, would decide a fault.
  return llvm::none_of(signature.body.getOps<FaultOp>(), [&](FaultOp fault) {
    int variation = 0;
    for (Value operand : fault->getOperands())
      variation |= variations.lookup(operand);
    return (variation & (kWithBoth | kWithResults)) == kWithBoth;
  });
}

void ContractionParts::findProduct() {
  const Accumulator &sum = sums.members.front();
  Operation *product = findDefinition("nd.mul", sum.inputs().front());
  if (sums.members.size() != 1 || sum.kind != Combiner::Add || !product ||
      !llvm::all_of(factors, [&](const Factor &factor) {
        return factor.values.size() == 1 &&
               llvm::is_contained(product->getOperands(), factor.values[0]);
      }))
    return;
  isProduct = true;
  needsAnnexG =
      isa<ComplexType>(sum.type) && !product->hasAttr(kBasicRangeAttrName);
  termSize = 1;
  for (Factor &factor : factors)
    factor.stagedType = sum.type;
}

/// Whether a unit for `element` may take a factor of type `given` in its place.
static bool holdsExactly(Type element, Type given) {
  if (isa<FloatType>(element))
    return given == element || given.isInteger(8) || given.isInteger(1);
  return given == element;
}

/// A product of halves is exact in f32, and the low bits of a product of
/// integers do not depend on its width. So a unit may take the factors as they
/// were before they were widened.
bool ContractionParts::findMatrixUnit() {
  Type sumType = sums.members.front().type;
  if (!isProduct || wordCount(sumType) != 1)
    return false;
  PerSide<Value> narrow;
  for (Side side : kSides) {
    narrow[side] = factors[side].values.front();
    Operation *cast = findDefinition("nd.cast", narrow[side]);
    if (cast && narrow[side].getType() == sumType &&
        elementInfo(cast->getOperand(0).getType()).bytes <
            elementInfo(sumType).bytes)
      narrow[side] = cast->getOperand(0);
  }
  for (Value candidate : narrow) {
    Type element = candidate.getType();
    unit = target.matrixUnit(elementInfo(element).type);
    if (!unit || isa<FloatType>(element) != isa<FloatType>(sumType) ||
        !llvm::all_of(narrow, [&](Value value) {
          return holdsExactly(element, value.getType());
        }))
      continue;
    for (Side side : kSides) {
      factors[side].values = {narrow[side]};
      factors[side].stagedType = element;
    }
    return true;
  }
  return false;
}

ContractionParts::ContractionParts(const Signature &signature,
                                   const ContractionSchedule &schedule)
    : signature(signature), target(lookupTarget(signature.body.getParentOp())),
      ignoring{schedule.ignoresRows, schedule.ignoresColumns} {
  for (const SmallVector<bool> &flags : ignoring)
    if (flags.size() != signature.operands.size() ||
        llvm::is_contained(
            ArrayRef(flags).drop_front(signature.body.getNumArguments()), true))
      return;
  bool writesTerms = llvm::any_of(signature.operands, [](const Operand &o) {
    return o.isOutput && !o.perRow;
  });
  // Loops inside ops would meet lavapipe's limit within a few steps.
  if (signature.keptRank < 2 || writesTerms ||
      signature.mostEvaluations() != INT64_MAX || !findFactors() ||
      sums.members.empty())
    return;
  findProduct();
  if (schedule.usesMatrixUnits && !findMatrixUnit())
    return;

  for (Side side : kSides) {
    Factor &factor = factors[side];
    factor.inputs = signature.findInputs(factor.values);
    auto own = llvm::filter_to_vector(
        factor.inputs, [&](unsigned number) { return !ignores(number, side); });
    size_t words = 0;
    for (Value value : factor.values)
      words +=
          factor.stagedType ? wordCount(factor.stagedType) : wordsIn(value);
    if (own.empty() || words > 4)
      return;
    factor.bytes = unit ? elementInfo(factor.stagedType).bytes
                        : 4 * static_cast<int>(llvm::PowerOf2Ceil(words));
    for (unsigned number : llvm::reverse(own))
      if (const Operand &operand = signature.operands[number];
          operand.isFull() && operand.role != Role::Ramp)
        factor.lead = number;
  }

  // Most GPUs are slow at f64, or emulate it.
  constexpr int64_t kComplexSize = 4;
  constexpr int64_t kFloat64Cost = 6;
  constexpr int64_t kEmulatedCost = 64;
  const ndopt::ElementInfo &sum = elementInfo(sums.members.front().type);
  bool isComplex = sum.kind == ndopt::ElementKind::Complex;
  termSize *= isComplex ? kComplexSize : 1;
  isEmulated = (isComplex || sum.kind == ndopt::ElementKind::Float) &&
               !target.computesFloat(8 * sum.alignment());
  termCost = termSize * (sum.alignment() == 8 ? kFloat64Cost : 1);
  if (isEmulated)
    termCost = termSize * kEmulatedCost;
  isUsable = true;
}
