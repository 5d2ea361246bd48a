#ifndef ND_LIB_CODEGEN_ACCESS_GRID_H
#define ND_LIB_CODEGEN_ACCESS_GRID_H

#include "Codegen/Builder/KernelBuilder.h"
#include "Codegen/Builder/Launch.h"

namespace mlir::nd {

/// n / d is (n * reciprocal(d)) >> 62, whenever both are below 2^31.
inline constexpr int kReciprocalBits = 62;
inline IntExpr reciprocal(const IntExpr &divisor) {
  return (int64_t{1} << kReciprocalBits) / divisor + 1;
}
IntExpr quickQuotient(KernelBuilder &device, const IntExpr &dividend,
                      const IntExpr &reciprocal);

/// Turns a linear index into coordinates, the first varying fastest. Axes of
/// size 1 at the end cost nothing, and division is a multiplication, which is
/// longer if the grid needs more than 31 bits.
class Grid {
public:
  Grid() = default;
  /// A grid of `leading` sizes followed by those of `axes`.
  Grid(Launch &launch, ArrayRef<IntExpr> leading, ArrayRef<Axis> axes);

  /// The number of points, on the host.
  IntExpr hostCount;

  /// `index` and the coordinates are `i64`.
  SmallVector<IntExpr> coordinates(KernelBuilder &device, IntExpr index) const;

private:
  struct Divisor {
    IntExpr value;
    IntExpr reciprocal;
  };
  SmallVector<Divisor> divisors;
  IntExpr usedRank;
  IntExpr isWide;
};

/// Moves `addresses` by `coordinates` along `axes`.
PerOperand advance(PerOperand addresses, ArrayRef<Axis> axes,
                   ArrayRef<IntExpr> coordinates);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_ACCESS_GRID_H
