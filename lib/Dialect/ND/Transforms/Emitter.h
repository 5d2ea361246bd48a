#ifndef ND_LIB_TRANSFORMS_EMITTER_H
#define ND_LIB_TRANSFORMS_EMITTER_H

#include "Kernel.h"

namespace mlir::nd {

/// Creates the ops for arrays in memory and for kernels whose operands are
/// known not to race.
class Emitter {
public:
  Emitter(Symbols &symbols, ImplicitLocOpBuilder &builder)
      : symbols(symbols), builder(builder) {}

  /// Creates the view of `root` on first use, so that use must dominate all.
  Value getRoot(Root *root);
  /// Allocates `root` with no elements unless `condition` holds.
  void allocateIf(Root *root, Value condition);
  Value getView(const Access &array);
  void emitKernel(const Kernel &kernel);

private:
  Value getBuffer(Value tensor);
  Value getOperand(const Kernel &kernel, const Input &input);
  SmallVector<Value> getIndices(ArrayRef<Sym> values, int64_t unit = 1);

  Symbols &symbols;
  ImplicitLocOpBuilder &builder;
  DenseMap<Root *, Value> roots;
};

} // namespace mlir::nd

#endif // ND_LIB_TRANSFORMS_EMITTER_H
