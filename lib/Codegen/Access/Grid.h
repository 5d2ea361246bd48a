#ifndef ND_LIB_CODEGEN_ACCESS_GRID_H
#define ND_LIB_CODEGEN_ACCESS_GRID_H

#include "Codegen/Builder/KernelBuilder.h"
#include "Codegen/Builder/Launch.h"

namespace mlir::nd {

/// n / d is (n * reciprocal(d)) >> 62, whenever both are below 2^31.
inline constexpr int kReciprocalBits = 62;
inline HostInt reciprocal(const HostInt &divisor) {
  return (int64_t{1} << kReciprocalBits) / divisor + 1;
}
DeviceInt quickQuotient(KernelBuilder &builder, const DeviceInt &dividend,
                        const DeviceInt &reciprocal);

/// Turns a linear index into coordinates, the first varying fastest. Axes of
/// size 1 at the end cost nothing, and division is a multiplication, which is
/// longer if the grid needs more than 31 bits.
class Grid {
public:
  Grid() = default;
  /// A grid of `leading` sizes followed by those of `axes`.
  Grid(Launch &launch, ArrayRef<HostInt> leading, ArrayRef<HostAxis> axes);

  /// The number of points, on the host.
  HostInt hostCount;

  /// `index` and the coordinates are `i64`.
  SmallVector<DeviceInt> coordinates(KernelBuilder &builder,
                                     DeviceInt index) const;

private:
  struct Divisor {
    DeviceInt value;
    DeviceInt reciprocal;
  };
  SmallVector<Divisor> divisors;
  DeviceInt usedRank;
  DeviceInt isWide;
};

/// Moves `addresses` by `coordinates` along `axes`.
PerOperand<DeviceInt> advance(PerOperand<DeviceInt> addresses,
                              ArrayRef<DeviceAxis> axes,
                              ArrayRef<DeviceInt> coordinates);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_ACCESS_GRID_H
