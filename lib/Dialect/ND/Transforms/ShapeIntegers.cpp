// Converts between symbols, `arith` ops and the integers of the ops' formulas.

#include "ShapeAnalysis.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "nd/Dialect/ND/IR/ViewOps.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::nd {

using enum Symbols::Operator;
using Source = Symbols::Source;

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
    scratchIntegers[argument] = x;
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

Sym ShapeAnalysis::getSym(OpFoldResult integer) {
  if (auto value = dyn_cast<Value>(integer))
    return getSym(value);
  return toSym({scratchBuilder, integer});
}

Sym ShapeAnalysis::getSym(Value integer) {
  auto &known =
      integer.getParentBlock() == &scratch ? scratchIntegers : integers;
  if (auto found = known.find(integer); found != known.end())
    return symbols.simplify(found->second);
  Operation *op = integer.getDefiningOp();
  Sym result = op ? evaluate(op) : symbols.get(Source::Itself, integer);
  return known[integer] = result;
}

void ShapeAnalysis::clearScratch() {
  scratch.clear();
  scratch.eraseArguments(0, scratch.getNumArguments());
  scratchArguments.clear();
  scratchIntegers.clear();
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

Sym ShapeAnalysis::evaluate(Operation *op) {
  Value result = op->getResult(0);
  auto opaque = [&] { return symbols.get(Source::Itself, result); };
  auto binary = [&](Symbols::Operator kind, bool swapped = false) {
    Sym a = getSym(op->getOperand(0));
    Sym b = getSym(op->getOperand(1));
    return swapped ? symbols.apply(kind, b, a) : symbols.apply(kind, a, b);
  };
  auto arithmetic = [&](Symbols::Operator kind, bool swapped = false) {
    return op->getOperand(0).getType().isIndex() ? binary(kind, swapped)
                                                 : opaque();
  };
  return TypeSwitch<Operation *, Sym>(op)
      .Case([&](arith::ConstantOp constant) -> Sym {
        if (!result.getType().isIndex() && !result.getType().isInteger(1))
          return opaque();
        return toSym({scratchBuilder, constant.getValue()});
      })
      .Case([&](DimOp dim) { return getShape(dim.getSource())[dim.getAxis()]; })
      .Case([&](arith::AddIOp) { return arithmetic(Add); })
      .Case([&](arith::SubIOp) { return arithmetic(Sub); })
      .Case([&](arith::MulIOp) { return arithmetic(Mul); })
      .Case([&](arith::DivSIOp) { return arithmetic(Div); })
      .Case([&](arith::RemSIOp) { return arithmetic(Rem); })
      .Case([&](arith::MinSIOp) { return arithmetic(Min); })
      .Case([&](arith::MaxSIOp) { return arithmetic(Max); })
      .Case([&](arith::AndIOp) { return binary(And); })
      .Case([&](arith::OrIOp) { return binary(Or); })
      .Case([&](arith::XOrIOp) { return binary(Xor); })
      .Case([&](arith::SelectOp select) {
        Sym condition = getSym(Value(select.getCondition()));
        Sym a = getSym(select.getTrueValue());
        return symbols.apply(Select, condition, a,
                             getSym(select.getFalseValue()));
      })
      .Case([&](arith::CmpIOp compare) {
        using enum arith::CmpIPredicate;
        arith::CmpIPredicate predicate = compare.getPredicate();
        if (predicate == eq || predicate == ne)
          return binary(predicate == eq ? Equal : NotEqual);
        if (predicate == slt || predicate == sgt)
          return arithmetic(Less, predicate == sgt);
        if (predicate == sle || predicate == sge)
          return arithmetic(AtMost, predicate == sge);
        return opaque();
      })
      .Default([&](Operation *) { return opaque(); });
}

} // namespace mlir::nd
