#ifndef ND_LIB_CODEGEN_BUILDER_SIGNATURE_H
#define ND_LIB_CODEGEN_BUILDER_SIGNATURE_H

#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "nd/Dialect/ND/IR/KernelOps.h"

namespace mlir::nd {

/// An input or output of a kernel. A row is all the indices that reduce to one
/// result; an array is *full* if it has every axis, and not one element a row.
struct Operand {
  Role role;
  /// Whether it lacks the reduced axes.
  bool perRow;
  bool isOutput;
  Type element;
  /// The body's argument, or the value yielded.
  Value value;

  int bytes() const { return elementInfo(element).bytes; }
  /// What one step of its stride adds to its address.
  int unit() const { return role == Role::Ramp ? 1 : bytes(); }
  bool isMemory() const { return role == Role::Memory; }
  bool isReference() const { return role == Role::Reference; }
  bool isSource() const { return isMemory() && !isOutput; }
  bool isArray() const { return role != Role::Scalar; }
  bool isFull() const { return isArray() && !perRow; }
};

/// All that a kernel's code depends on: no size, stride or address.
struct Signature {
  explicit Signature(KernelOp kernel);
  explicit Signature(ScheduledOp scheduled);

  /// The numbers of the operands that satisfy `predicate`.
  SmallVector<unsigned>
  find(const std::function<bool(const Operand &)> &predicate) const;
  SmallVector<Value> valuesOf(ArrayRef<unsigned> numbers) const;
  /// The full-shaped operand whose layout the kernel follows: the first such
  /// output, or else the first such input in memory.
  std::optional<unsigned> lead() const;
  /// How many lanes make one access of the lead, and at most two of any of
  /// `numbers`.
  int vectorWidth(ArrayRef<unsigned> numbers) const;
  /// How often one thread may evaluate the body before the loops inside its ops
  /// could exceed `tuning::kMostScalarTrips`.
  int64_t mostEvaluations() const;
  /// How many additions one point of the nest may be worth on a slow device,
  /// with its accesses to memory. At least 1.
  int64_t costOfPoint() const;
  /// Whether some `nd.combine` works along only one of the reduced axes, which
  /// then keep their order.
  bool nestsReductions() const;
  /// The input arrays that `values` are computed from, short of any
  /// `nd.combine`.
  SmallVector<unsigned> findInputs(ArrayRef<Value> values) const;

  Block &body;
  /// Inputs, then outputs.
  SmallVector<Operand> operands;
  /// At least 1: a missing axis has size 1.
  int64_t keptRank;
  int64_t reducedRank;
  std::optional<Combiner> atomic;

private:
  void addOperand(OperandRole role);
};

/// The op, if `value` is the result of one called `name`.
Operation *findDefinition(StringRef name, Value value);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_BUILDER_SIGNATURE_H
