#ifndef ND_LIB_TARGET_PLANWRITER_H
#define ND_LIB_TARGET_PLANWRITER_H

#include "mlir/IR/Operation.h"
#include "nd/Format/Module.h"

#include <unordered_map>

namespace mlir::nd {

using Register = uint32_t;
using Registers = SmallVector<Register>;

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

  ndopt::schema::StepT &append(Opcode opcode, ArrayRef<Register> operands,
                               uint32_t index = 0);
  /// Appends a step with one result.
  Register compute(Opcode opcode, ArrayRef<Register> operands,
                   uint32_t index = 0);

private:
  ndopt::schema::FunctionT &function;
  std::unordered_map<int64_t, Register> shared;
};

/// Appends the steps of an `arith` op, if a plan can compute it. Integers
/// narrower than a register are held zero-extended.
std::optional<Register>
exportArithmetic(PlanWriter &plan, Operation *op,
                 const DenseMap<Value, Register> &values);

} // namespace mlir::nd

#endif // ND_LIB_TARGET_PLANWRITER_H
