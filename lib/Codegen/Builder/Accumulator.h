#ifndef ND_LIB_CODEGEN_BUILDER_ACCUMULATOR_H
#define ND_LIB_CODEGEN_BUILDER_ACCUMULATOR_H

#include "ScalarBody.h"

namespace mlir::nd {

/// The running state of one `nd.combine` or `nd.prefix`. Halves accumulate in
/// f32 and booleans in words, and argmin and argmax carry a position too.
class Accumulator {
public:
  explicit Accumulator(Operation *op);

  /// The values that a term is made of.
  SmallVector<Value> inputs() const { return op->getOperands(); }
  Value result() const { return op->getResult(0); }
  size_t words() const;

  /// Lets the driver know if positions have only one word.
  void boundPositions(Launch &launch, const Nest &nest);

  Words identity(KernelBuilder &builder) const;
  /// The state that holds only the term in `known`.
  Words term(KernelBuilder &builder, const Known &known) const;
  /// Commutative to the bit, NaN payloads aside.
  Words merge(KernelBuilder &builder, const Words &a, const Words &b) const;
  /// Likewise, where `b` has the greater position if it has one. Not after
  /// `boundPositions`, which drops the word that tells the identity apart.
  Words append(KernelBuilder &builder, const Words &a, const Words &b) const;
  Words finish(KernelBuilder &builder, const Words &state) const;

  Combiner kind;
  Type type;

  /// Whether the last of the `inputs` is a position.
  bool locates() const {
    return kind == Combiner::ArgMin || kind == Combiner::ArgMax;
  }

private:
  Words addIdentity(KernelBuilder &builder, const Words &state) const;
  bool ranks() const;
  Words rank(KernelBuilder &builder, const Words &words, bool undoes) const;
  /// Whether the term in `b` beats that in `a`, and whether they tie.
  std::pair<DeviceInt, DeviceInt> compare(KernelBuilder &builder,
                                          ArrayRef<DeviceInt> a,
                                          ArrayRef<DeviceInt> b) const;
  Words mergeLocated(KernelBuilder &builder, ArrayRef<DeviceInt> a,
                     ArrayRef<DeviceInt> b, const DeviceInt &isShort) const;

  Operation *op;
  DeviceInt hasShortPositions = 0;
};

/// Several accumulators, each repeated for `copies` rows, as one list of words.
class Accumulators {
public:
  Accumulators(SmallVector<Accumulator> members, int copies)
      : members(std::move(members)), copies(copies) {}

  SmallVector<Value> inputs() const;
  size_t words() const;
  Words identity(KernelBuilder &builder) const;
  Words merge(KernelBuilder &builder, const Words &a, const Words &b) const;
  /// One copy's state for the terms in `known`.
  Words term(KernelBuilder &builder, const Known &known) const;
  /// Adds each copy's results to its row.
  void finish(KernelBuilder &builder, const Words &state,
              MutableArrayRef<Known> rows) const;
  /// The same accumulators for one row.
  Accumulators single() const { return {members, 1}; }

  SmallVector<Accumulator> members;
  int copies;
};

/// A body's reductions. Those that need no other's result share a pass along
/// the row.
SmallVector<Accumulators> groupIntoPasses(Block &body);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_BUILDER_ACCUMULATOR_H
