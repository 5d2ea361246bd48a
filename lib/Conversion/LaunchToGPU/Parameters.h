#ifndef ND_LIB_CONVERSION_LAUNCHTOGPU_PARAMETERS_H
#define ND_LIB_CONVERSION_LAUNCHTOGPU_PARAMETERS_H

#include "Codegen/Builder/KernelBuilder.h"
#include "nd/Dialect/ND/IR/LaunchOps.h"

namespace mlir::nd {

/// One integer that a launch passes to its kernel.
struct LaunchParameter {
  enum class Kind : uint8_t {
    /// The number of workgroups along axis `part`.
    Grid,
    /// Where an index out of range is reported.
    FaultAddress,
    Address,
    Size,
    /// In elements.
    Stride,
    /// The low or high 64 bits of a scalar.
    Bits
  };
  bool operator==(const LaunchParameter &) const = default;
  /// Such as "argument1_size0".
  std::string name() const;

  Kind kind;
  unsigned argument = 0;
  /// An axis, or a half of a scalar.
  int64_t part = 0;
};

/// The parameters of a launch, in the order of their slots. What its types fix
/// is left out.
class LaunchParameters {
public:
  explicit LaunchParameters(LaunchOp launch);

  ArrayRef<LaunchParameter> all() const { return slots; }
  bool has(LaunchParameter parameter) const {
    return llvm::is_contained(slots, parameter);
  }
  /// An `i64`. Assumes that it `has` the parameter.
  DeviceInt read(KernelBuilder &builder, LaunchParameter parameter) const;

private:
  SmallVector<LaunchParameter> slots;
};

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_LAUNCHTOGPU_PARAMETERS_H
