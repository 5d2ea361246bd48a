// A reduction or a scan of a few terms, as elementwise ops.

#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_PAIRING_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_PAIRING_H

#include "nd/Dialect/ND/IR/KernelOps.h"

namespace mlir::nd {

/// Whether an elementwise op does the work of `kind` on two terms.
bool canPair(Combiner kind, Type type);

/// Combines terms one after another, and halves in f32.
class Pairing {
public:
  Pairing(ImplicitLocOpBuilder &builder, Combiner kind, Type type);

  /// As in NumPy, a whole sum starts from +0.
  void startReduction();
  void add(Value term);
  /// Goes on to combine the total along the group's row.
  void combineRow();
  /// Of the terms so far, in their type.
  Value getTotal() const { return convert(total, type); }

private:
  Value convert(Value value, Type to) const;

  ImplicitLocOpBuilder &builder;
  Combiner kind;
  Type type;
  Type wide;
  Value total;
};

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_PAIRING_H
