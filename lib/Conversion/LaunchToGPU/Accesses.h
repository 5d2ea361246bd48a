#ifndef ND_LIB_CONVERSION_LAUNCHTOGPU_ACCESSES_H
#define ND_LIB_CONVERSION_LAUNCHTOGPU_ACCESSES_H

#include "Parameters.h"

namespace mlir::nd {

/// Lowers what a kernel does with its views and its local and private memory.
class Accesses {
public:
  /// Emits, where `builder` stands, what every access to `kernel`'s arrays
  /// needs.
  Accesses(KernelBuilder &builder, gpu::GPUFuncOp kernel,
           const LaunchParameters &parameters, const ndopt::Target &target);

  /// If `op` is one of those, emits what replaces it, and gives the new result
  /// or else a null value.
  std::optional<Value> lower(Operation *op);

private:
  /// A view has an address and counts bytes; an attribution has words.
  struct Array {
    unsigned argument = 0;
    Type element;
    DeviceInt address;
    Value words;
    SmallVector<DeviceInt> sizes, strides;
  };

  void addView(BlockArgument view);
  void addAttribution(BlockArgument memory, ndopt::AddressSpace space);

  /// Builds `access` to run only if the indices are in range, in a checked
  /// launch. Otherwise gives `fallback`.
  Words guard(const Array &array, ValueRange indices, const Words &fallback,
              function_ref<Words(const DeviceInt &place)> access);
  Value load(const Array &array, ValueRange indices);
  void store(Value value, const Array &array, ValueRange indices);
  void update(AtomicElementOp op);

  KernelBuilder &builder;
  const LaunchParameters &parameters;
  const ndopt::Target &target;
  DenseMap<Value, Array> arrays;
};

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_LAUNCHTOGPU_ACCESSES_H
