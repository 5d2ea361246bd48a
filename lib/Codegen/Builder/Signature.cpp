#include "Signature.h"

#include "Codegen/Tuning.h"
#include "nd/Dialect/ND/IR/Cost.h"

using namespace mlir;
using namespace mlir::nd;

Signature::Signature(KernelOp kernel)
    : body(*kernel.getBody()),
      reducedRank(static_cast<int64_t>(kernel.getReduced())),
      atomic(kernel.getAtomic()) {
  int64_t rank = std::ssize(kernel.getSizes());
  keptRank = std::max<int64_t>(rank - reducedRank, 1);
  for (Value operand :
       llvm::concat<Value>(kernel.getInputs(), kernel.getOutputs())) {
    auto array = dyn_cast<ShapedType>(operand.getType());
    Role role = Role::Memory;
    if (!array)
      role = Role::Scalar;
    else if (isa<TensorType>(array))
      role = Role::Ramp;
    else if (operands.size() < body.getNumArguments() &&
             isa<ViewType>(body.getArgument(operands.size()).getType()))
      role = Role::Reference;
    addOperand({role, reducedRank != 0 && array && array.getRank() < rank});
  }
}

Signature::Signature(ScheduledOp scheduled)
    : body(*scheduled.getBody()),
      keptRank(static_cast<int64_t>(scheduled.getKept())),
      reducedRank(static_cast<int64_t>(scheduled.getReduced())),
      atomic(scheduled.getAtomic()) {
  for (StringRef name : scheduled.getRoles().getAsValueRange<StringAttr>())
    addOperand(OperandRole::parse(name).value_or(OperandRole()));
}

void Signature::addOperand(OperandRole role) {
  unsigned number = operands.size();
  unsigned inputs = body.getNumArguments();
  Value value = number < inputs
                    ? Value(body.getArgument(number))
                    : body.getTerminator()->getOperand(number - inputs);
  operands.push_back({.role = role.role,
                      .perRow = role.perRow,
                      .isOutput = number >= inputs,
                      .element = getElementTypeOrSelf(value),
                      .value = value});
}

SmallVector<unsigned>
Signature::find(const std::function<bool(const Operand &)> &predicate) const {
  SmallVector<unsigned> numbers;
  for (auto [number, operand] : llvm::enumerate(operands))
    if (predicate(operand))
      numbers.push_back(number);
  return numbers;
}

SmallVector<Value> Signature::valuesOf(ArrayRef<unsigned> numbers) const {
  return llvm::map_to_vector(
      numbers, [&](unsigned number) { return operands[number].value; });
}

std::optional<unsigned> Signature::lead() const {
  for (bool output : {true, false})
    for (auto [number, operand] : llvm::enumerate(operands))
      if (operand.isMemory() && operand.isFull() && operand.isOutput == output)
        return number;
  return std::nullopt;
}

int Signature::vectorWidth(ArrayRef<unsigned> numbers) const {
  int widest = 0;
  for (unsigned number : numbers)
    if (operands[number].role != Role::Ramp)
      widest = std::max(widest, operands[number].bytes());
  if (widest == 0)
    return 1;
  std::optional<unsigned> first = lead();
  return tuning::kAccessBytes /
         std::max(first ? operands[*first].bytes() : widest, widest / 2);
}

int64_t Signature::mostEvaluations() const {
  // Each of these loops at most once for each bit of its type.
  int64_t trips = 0;
  for (Operation &op : body) {
    StringRef name = op.getName().stripDialect();
    bool divides =
        llvm::is_contained({"floor_divide", "fmod", "remainder"}, name);
    if (!divides && name != "pow")
      continue;
    Type type = op.getResult(0).getType();
    if (isa<FloatType>(type) == divides)
      trips += int64_t{8} * elementInfo(type).bytes;
  }
  return trips == 0 ? INT64_MAX : tuning::kMostScalarTrips / trips;
}

int64_t Signature::costOfPoint() const {
  // A strided access moves a whole line, and most GPUs are slow at f64, or
  // emulate it.
  constexpr int64_t kAccess = 16;
  constexpr int64_t kComplexFactor = 4;
  constexpr int64_t kFloat64Factor = 32;
  int64_t cost = 1;
  for (const Operand &operand : operands)
    cost += operand.isFull() && operand.role != Role::Ramp ? kAccess : 0;
  for (Operation &op : body.without_terminator()) {
    int64_t factor = 1;
    for (Type type : op.getOperandTypes()) {
      auto complex = dyn_cast<ComplexType>(type);
      bool isWide = (complex ? complex.getElementType() : type).isF64();
      factor = std::max(factor, (complex ? kComplexFactor : 1) *
                                    (isWide ? kFloat64Factor : 1));
    }
    cost += factor * getElementwiseCost(&op);
  }
  return cost;
}

bool Signature::nestsReductions() const {
  return llvm::any_of(body.getOps<CombineOp>(), [](CombineOp combine) {
    return combine.getAxis().has_value();
  });
}

SmallVector<unsigned> Signature::findInputs(ArrayRef<Value> values) const {
  DenseSet<Value> needed(llvm::from_range, values);
  for (Operation &op : llvm::reverse(body))
    if (op.getNumResults() == 1 && !isa<CombineOp>(op) &&
        needed.contains(op.getResult(0)))
      needed.insert_range(op.getOperands());
  return find([&](const Operand &operand) {
    return !operand.isOutput && operand.isArray() &&
           needed.contains(operand.value);
  });
}

Operation *nd::findDefinition(StringRef name, Value value) {
  Operation *op = value.getDefiningOp();
  return op && op->getName().getStringRef() == name ? op : nullptr;
}
