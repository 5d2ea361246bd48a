#include "PlanWriter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nd;
using Opcode = PlanWriter::Opcode;

static ArrayRegisters registersFrom(Register address, Register rank) {
  Register first = address + 1;
  return {address, llvm::to_vector(llvm::seq(first, first + rank)),
          llvm::to_vector(llvm::seq(first + rank, first + 2 * rank))};
}

ArrayRegisters nd::registersOf(const ndopt::schema::ValueT &value) {
  return registersFrom(value.first_register, value.sizes.size());
}

ArrayRegisters PlanWriter::reserveArray(size_t rank) {
  return registersFrom(reserve(1 + 2 * rank), rank);
}

Register PlanWriter::reserve(size_t count) {
  return constants(SmallVector<int64_t>(count, 0));
}

Register PlanWriter::constants(ArrayRef<int64_t> values) {
  llvm::append_range(function.registers, values);
  return function.registers.size() - values.size();
}

Register PlanWriter::constant(int64_t value) {
  auto [entry, isNew] = shared.try_emplace(value);
  if (isNew)
    entry->second = constants(value);
  return entry->second;
}

ndopt::schema::StepT &
PlanWriter::append(Opcode opcode, ArrayRef<Register> operands, uint32_t index) {
  auto &step =
      *function.steps.emplace_back(std::make_unique<ndopt::schema::StepT>());
  step.opcode = opcode;
  step.operands = operands.vec();
  step.index = index;
  return step;
}

Register PlanWriter::compute(Opcode opcode, ArrayRef<Register> operands,
                             uint32_t index) {
  Register result = reserve(1);
  append(opcode, operands, index).results = {result};
  return result;
}

void PlanWriter::copy(ArrayRef<Register> to, ArrayRef<Register> from) {
  Registers sources(from);
  llvm::SmallDenseSet<Register, 16> overwritten;
  for (auto [target, source] : llvm::zip_equal(to, sources)) {
    if (overwritten.contains(source))
      source = compute(Opcode::Copy, source);
    if (target != source)
      overwritten.insert(target);
  }
  for (auto [target, source] : llvm::zip(to, sources))
    if (target != source)
      append(Opcode::Copy, source).results = {target};
}

size_t PlanWriter::beginSkip(Register condition) {
  append(Opcode::SkipUnless, condition);
  return countSteps() - 1;
}

void PlanWriter::endSkip(size_t skip) {
  function.steps[skip]->index = countSteps() - skip - 1;
}

void PlanWriter::repeatFrom(size_t step) {
  append(Opcode::Repeat, {}, countSteps() - step);
}

uint32_t PlanWriter::message(StringRef text) {
  auto [entry, isNew] = messages.try_emplace(text, function.messages.size());
  if (isNew)
    function.messages.push_back(text.str());
  return entry->second;
}

static unsigned bitsOf(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

static Register extendSign(PlanWriter &plan, Register value, unsigned bits) {
  if (bits == 64)
    return value;
  Register sign = plan.constant(int64_t{1} << (bits - 1));
  return plan.compute(Opcode::Sub,
                      {plan.compute(Opcode::Xor, {value, sign}), sign});
}

static Register compare(PlanWriter &plan, arith::CmpIPredicate predicate,
                        Registers operands, unsigned bits) {
  using enum arith::CmpIPredicate;
  bool ordered = predicate != eq && predicate != ne;
  if (ordered)
    for (Register &operand : operands)
      operand =
          llvm::is_contained({ult, ule, ugt, uge}, predicate)
              ? plan.compute(Opcode::Xor, {operand, plan.constant(INT64_MIN)})
              : extendSign(plan, operand, bits);
  if (llvm::is_contained({sgt, ugt, sle, ule}, predicate))
    std::swap(operands[0], operands[1]);
  Register result =
      plan.compute(ordered ? Opcode::Less : Opcode::Equal, operands);
  return llvm::is_contained({ne, sle, ule, sge, uge}, predicate)
             ? plan.compute(Opcode::Xor, {result, plan.constant(1)})
             : result;
}

static Register divideRounding(PlanWriter &plan, const Registers &operands,
                               bool up) {
  Register zero = plan.constant(0);
  Register isExact =
      plan.compute(Opcode::Equal, {plan.compute(Opcode::Rem, operands), zero});
  Register isNegative =
      plan.compute(Opcode::Less, {plan.compute(Opcode::Xor, operands), zero});
  Register correction =
      plan.compute(Opcode::Select, {isNegative, plan.constant(up ? 0 : -1),
                                    plan.constant(up ? 1 : 0)});
  return plan.compute(
      Opcode::Add, {plan.compute(Opcode::Div, operands),
                    plan.compute(Opcode::Select, {isExact, zero, correction})});
}

/// Complementing a negative number before and after shifts ones in.
static Register shiftRightSigned(PlanWriter &plan, Register value,
                                 Register count) {
  Register zero = plan.constant(0);
  Register sign = plan.compute(
      Opcode::Sub, {zero, plan.compute(Opcode::Less, {value, zero})});
  Register shifted = plan.compute(
      Opcode::ShiftRight, {plan.compute(Opcode::Xor, {value, sign}), count});
  return plan.compute(Opcode::Xor, {shifted, sign});
}

static std::optional<Opcode> opcodeOf(Operation *op) {
  auto is = [](Opcode opcode) { return [opcode](auto) { return opcode; }; };
  return TypeSwitch<Operation *, std::optional<Opcode>>(op)
      .Case<arith::AddIOp>(is(Opcode::Add))
      .Case<arith::SubIOp>(is(Opcode::Sub))
      .Case<arith::MulIOp>(is(Opcode::Mul))
      .Case<arith::DivSIOp, arith::DivUIOp>(is(Opcode::Div))
      .Case<arith::RemSIOp, arith::RemUIOp>(is(Opcode::Rem))
      .Case<arith::MinSIOp>(is(Opcode::Min))
      .Case<arith::MaxSIOp>(is(Opcode::Max))
      .Case<arith::AndIOp>(is(Opcode::And))
      .Case<arith::OrIOp>(is(Opcode::Or))
      .Case<arith::XOrIOp>(is(Opcode::Xor))
      .Case<arith::ShLIOp>(is(Opcode::ShiftLeft))
      .Case<arith::ShRUIOp>(is(Opcode::ShiftRight))
      .Case<arith::SelectOp>(is(Opcode::Select))
      .Default(std::nullopt);
}

std::optional<Register>
nd::exportArithmetic(PlanWriter &plan, Operation *op,
                     const DenseMap<Value, Register> &values) {
  auto fits = [](Type type) {
    return type.isIntOrIndexOrFloat() && bitsOf(type) > 0 && bitsOf(type) <= 64;
  };
  if (op->getNumResults() != 1 || !fits(op->getResult(0).getType()) ||
      !llvm::all_of(op->getOperandTypes(), fits))
    return std::nullopt;
  unsigned bits = bitsOf(op->getResult(0).getType());
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value value) { return values.at(value); });
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    auto real = dyn_cast<FloatAttr>(constant.getValue());
    APInt value = real ? real.getValue().bitcastToAPInt()
                       : cast<IntegerAttr>(constant.getValue()).getValue();
    return plan.constant(static_cast<int64_t>(value.getZExtValue()));
  }
  if (auto comparison = dyn_cast<arith::CmpIOp>(op))
    return compare(plan, comparison.getPredicate(), operands,
                   bitsOf(comparison.getLhs().getType()));
  if (isa<arith::IndexCastOp, arith::ExtSIOp, arith::IndexCastUIOp,
          arith::ExtUIOp, arith::TruncIOp>(op)) {
    Register value = operands.front();
    if (isa<arith::IndexCastOp, arith::ExtSIOp>(op))
      value = extendSign(plan, value, bitsOf(op->getOperand(0).getType()));
    return bits == 64 ? value
                      : plan.compute(Opcode::And,
                                     {value, plan.constant(static_cast<int64_t>(
                                                 llvm::maxUIntN(bits)))});
  }
  if (bits < 64 &&
      !isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::SelectOp>(op))
    return std::nullopt;
  if (isa<arith::FloorDivSIOp, arith::CeilDivSIOp, arith::CeilDivUIOp>(op))
    return divideRounding(plan, operands, !isa<arith::FloorDivSIOp>(op));
  if (isa<arith::ShRSIOp>(op))
    return shiftRightSigned(plan, operands[0], operands[1]);
  if (std::optional<Opcode> opcode = opcodeOf(op))
    return plan.compute(*opcode, operands);
  return std::nullopt;
}
