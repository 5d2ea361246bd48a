#ifndef ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_MULTIPLIER_H
#define ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_MULTIPLIER_H

#include "Panels.h"

namespace mlir::nd {

/// Holds a tile's sums in registers, and adds terms to them.
class Multiplier {
public:
  virtual ~Multiplier() = default;

  /// Dispatches what must run before the tiles do.
  virtual void prepare(Launch &launch) const {}
  /// Runs `tiles`, unless this is such a dispatch, and then does its work.
  virtual void enter(KernelBuilder &builder, const Known &uniforms, Value local,
                     function_ref<void()> tiles) {
    tiles();
  }
  /// Sums the assignment's terms.
  virtual void accumulate(KernelBuilder &builder, const Assignment &assignment,
                          const Known &uniforms, Value local) = 0;
  /// Writes each worker's `part`th few rows to `local`, as `Tiling` says. The
  /// driver must know `part`.
  virtual void spill(KernelBuilder &builder, const DeviceInt &part,
                     Value local) const = 0;
};

/// Each thread has results of its own, and runs the body on each pair.
std::unique_ptr<Multiplier>
multiplyInThreads(Launch &launch, const Geometry &geometry, ScalarBody &body);

/// Each subgroup has cooperative matrices of results.
std::unique_ptr<Multiplier> multiplyInMatrixUnits(Launch &launch,
                                                  const Geometry &geometry,
                                                  ScalarBody &body);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_MULTIPLIER_H
