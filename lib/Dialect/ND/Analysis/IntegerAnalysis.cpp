#include "IntegerAnalysis.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "nd/Dialect/ND/IR/ViewOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::nd {

using enum Symbols::Operator;
using Source = Symbols::Source;

Sym IntegerAnalysis::getSym(OpFoldResult integer) {
  if (auto value = dyn_cast<Value>(integer))
    return getSym(value);
  return IntExpr(symbols.getBuilder(), integer).toStatic();
}

Sym IntegerAnalysis::getSym(Value integer) {
  if (auto found = integers.find(integer); found != integers.end())
    return symbols.simplify(found->second);
  auto computed = dyn_cast<OpResult>(integer);
  Sym result =
      computed ? evaluate(computed) : symbols.get(Source::Itself, integer);
  return integers[integer] = result;
}

Shape IntegerAnalysis::getSyms(ValueRange values) {
  return llvm::map_to_vector<4>(values,
                                [&](Value value) { return getSym(value); });
}

Value IntegerAnalysis::read(Operation *op) {
  if (op->getNumResults() != 1 || !op->getResult(0).getType().isIntOrIndex() ||
      !isa_and_present<arith::ArithDialect>(op->getDialect()))
    return {};
  Value result = op->getResult(0);
  (void)getSym(result);
  return result;
}

Sym IntegerAnalysis::evaluate(OpResult result) {
  Operation *op = result.getOwner();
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
        return getSym(OpFoldResult(constant.getValue()));
      })
      .Case([&](DimOp dim) {
        std::optional<Sym> size =
            findSize(dim.getSource(), dim.getAxisAttr().getInt());
        return size ? *size
                    : symbols.get(Source::Size, dim.getSource(),
                                  dim.getAxisAttr().getInt());
      })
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
