// Converts between symbols and the integers of the ops' formulas.

#include "ShapeAnalysis.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::nd {

IntExpr ShapeAnalysis::getInteger(Value index) { return toExpr(getSym(index)); }

Sizes ShapeAnalysis::getSizes(Value array) {
  Sizes sizes;
  for (Sym size : getShape(array))
    sizes.push_back(toExpr(size));
  return sizes;
}

IntExpr ShapeAnalysis::toExpr(Sym x) {
  x = symbols.simplify(x);
  if (std::optional<int64_t> constant = x.getConstant())
    return *constant;
  Value &argument = scratchArguments[x];
  if (!argument) {
    argument =
        scratch.addArgument(scratchBuilder.getIndexType(), function.getLoc());
    integers[argument] = x;
  }
  return {scratchBuilder, argument};
}

Sym ShapeAnalysis::toSym(const IntExpr &x) {
  if (std::optional<int64_t> constant = x.getConstant())
    return *constant;
  return getSym(x.get(scratchBuilder));
}

Shape ShapeAnalysis::toShape(const Sizes &sizes) {
  Shape shape;
  for (const IntExpr &size : sizes)
    shape.push_back(toSym(size));
  return shape;
}

std::optional<Sym> ShapeAnalysis::findSize(Value array, int64_t axis) {
  return getShape(array)[axis];
}

void ShapeAnalysis::clearScratch() {
  for (Operation &op : scratch)
    integers.erase(op.getResult(0));
  for (Value argument : scratch.getArguments())
    integers.erase(argument);
  scratch.clear();
  scratch.eraseArguments(0, scratch.getNumArguments());
  scratchArguments.clear();
}

ShapeAnalysis::Outcome ShapeAnalysis::recall(Operation *op,
                                             std::vector<Sym> given,
                                             function_ref<Outcome()> formula) {
  constexpr size_t kMostOutcomes = 1024;
  if (std::exchange(assumptionsOfOutcomes, symbols.getAssumptions()) !=
          symbols.getAssumptions() ||
      outcomes.size() == kMostOutcomes)
    outcomes.clear();

  auto add = [&](auto uniqued) {
    given.emplace_back(
        reinterpret_cast<intptr_t>(uniqued.getAsOpaquePointer()));
  };
  given.insert(given.end(), {std::ssize(given), current ? 1 : 0});
  add(op->getName());
  add(op->getAttrDictionary());
  llvm::for_each(op->getResultTypes(), add);
  for (Value operand : op->getOperands()) {
    add(operand.getType());
    if (operand.getType().isIndex())
      given.push_back(getSym(operand));
    else
      llvm::append_range(given, getShape(operand));
  }

  auto [entry, isNew] = outcomes.try_emplace(std::move(given));
  if (isNew) {
    llvm::SaveAndRestore fresh(stridesFit, true);
    entry->second = formula();
    entry->second.stridesFit = stridesFit;
    clearScratch();
  }
  stridesFit &= entry->second.stridesFit;
  return entry->second;
}

} // namespace mlir::nd
