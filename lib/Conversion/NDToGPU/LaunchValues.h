#ifndef ND_LIB_CONVERSION_NDTOGPU_LAUNCHVALUES_H
#define ND_LIB_CONVERSION_NDTOGPU_LAUNCHVALUES_H

#include "Codegen/Builder/Launch.h"

namespace mlir::nd {

/// The `index` values that one launch of a kernel depends on: first where the
/// kernel stands, then as its launcher receives them.
struct LaunchValues {
  /// An operand. A scalar has its low bits in `offset` and no axes, and only
  /// memory has an `address`. A null value is 0.
  struct Array {
    Value address;
    Value offset;
    SmallVector<Value, 4> sizes;
    /// In units of `unit` bytes.
    SmallVector<Value, 4> strides;
    int unit = 1;
    /// The rest of a 16-byte scalar.
    Value highBits;
  };

  /// Emits what it needs, and leaves `faults` to the caller.
  LaunchValues(ImplicitLocOpBuilder &builder, KernelOp kernel,
               const Signature &signature);

  /// Visits every value that is not null, always in the same order. `isShape`
  /// tells sizes and strides from the rest.
  void forEach(function_ref<void(Value &, bool isShape)> visit);

  /// The kernel's loops as they are written, before coalescing.
  Nest getNest(ImplicitLocOpBuilder &builder, const Signature &signature) const;

  SmallVector<Value, 4> sizes;
  SmallVector<Array, 0> operands;
  /// All the memory that each `Role::Reference` may fetch from.
  SmallVector<Array, 0> referenced;
  /// Where each `nd.fault` of the body reports.
  SmallVector<Value, 2> faults;
};

/// The begin and end addresses of an array in memory.
std::array<Value, 2> getSpan(ImplicitLocOpBuilder &builder,
                             const LaunchValues::Array &array);

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_NDTOGPU_LAUNCHVALUES_H
