#ifndef ND_LIB_TARGET_PLANWRITER_H
#define ND_LIB_TARGET_PLANWRITER_H

#include "mlir/IR/Operation.h"
#include "nd/Format/Module.h"
#include "llvm/ADT/StringMap.h"

#include <unordered_map>

namespace mlir::nd {

using Register = uint32_t;
using Registers = SmallVector<Register>;

/// Strides count elements.
struct ArrayRegisters {
  Register address = 0;
  Registers sizes;
  Registers strides;
};

/// Those of an argument or a result that is an array.
ArrayRegisters registersOf(const ndopt::schema::ValueT &value);

/// Appends registers and steps to a function's plan.
class PlanWriter {
public:
  using Opcode = ndopt::schema::Opcode;

  explicit PlanWriter(ndopt::schema::FunctionT &function)
      : function(function) {}

  /// Each returns the first of consecutive registers.
  Register reserve(size_t count);
  Register constants(ArrayRef<int64_t> values);
  Register constant(int64_t value);
  ArrayRegisters reserveArray(size_t rank);

  ndopt::schema::StepT &append(Opcode opcode, ArrayRef<Register> operands,
                               uint32_t index = 0);
  /// Appends a step with one result.
  Register compute(Opcode opcode, ArrayRef<Register> operands,
                   uint32_t index = 0);
  /// Sets all of `to` at once, so some may be among `from`.
  void copy(ArrayRef<Register> to, ArrayRef<Register> from);
  /// The steps up to `endSkip`, which takes what this returns, run only if
  /// `condition` holds.
  size_t beginSkip(Register condition);
  void endSkip(size_t skip);
  void repeatFrom(size_t step);
  size_t countSteps() const { return function.steps.size(); }

  /// The position of `text` among the function's messages.
  uint32_t message(StringRef text);

private:
  ndopt::schema::FunctionT &function;
  std::unordered_map<int64_t, Register> shared;
  llvm::StringMap<uint32_t> messages;
};

/// Appends the steps of an `arith` op, if a plan can compute it. Integers
/// narrower than a register are held zero-extended.
std::optional<Register>
exportArithmetic(PlanWriter &plan, Operation *op,
                 const DenseMap<Value, Register> &values);

} // namespace mlir::nd

#endif // ND_LIB_TARGET_PLANWRITER_H
