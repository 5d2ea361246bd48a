// Drivers get arithmetic on known floats wrong: `x * 0` becomes 0, a choice
// between 0 and -1 gives -0, and two conversions become one. They also know
// more values than we do, such as `i - i`. So a kernel mixes the values that a
// driver might work out with a zero that arrives at launch.

#ifndef ND_LIB_CODEGEN_BUILDER_CONCEALMENT_H
#define ND_LIB_CODEGEN_BUILDER_CONCEALMENT_H

#include "KernelBuilder.h"
#include "Launch.h"

namespace mlir::nd {

class Concealment {
public:
  /// Passes the zero only if the kernel's body needs it.
  explicit Concealment(Launch &launch);

  /// What users of `value`, in the kernel's body, get in place of its `copy`.
  Value apply(KernelBuilder &builder, Value value, Value copy) const;

private:
  /// Each word takes a multiple of the zero of its own. Drivers would cancel a
  /// common one, or move it out of a choice.
  DenseMap<Value, int64_t> firstFactors;
  DeviceInt zero;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_BUILDER_CONCEALMENT_H
