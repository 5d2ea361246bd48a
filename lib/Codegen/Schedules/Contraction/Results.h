#ifndef ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_RESULTS_H
#define ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_RESULTS_H

#include "Multiplier.h"

namespace mlir::nd {

/// Takes a tile's sums to memory, through the ops that follow the reduction. A
/// thread takes a vector of neighbouring columns at a time, so the kernel has
/// only that many copies of those ops.
///
/// If the terms are sliced, sums go to scratch memory instead, and a later
/// dispatch adds the slices up, always in the same order.
class Results {
public:
  Results(Launch &launch, const Geometry &geometry, ScalarBody &body);

  void store(KernelBuilder &builder, const Assignment &assignment,
             const Multiplier &multiplier, const Known &uniforms,
             Value local) const;
  /// The later dispatch. It has `hostGatheringGroups` workgroups.
  void gather(KernelBuilder &builder, const Known &uniforms) const;

  HostInt hostGatheringGroups;

private:
  /// A vector of results: its matrix in the batch, its row and first column.
  struct Index {
    DeviceInt matrix, row, column;
  };
  using Visitor = function_ref<void(const FlatAxes::Place &)>;
  void whenInside(KernelBuilder &builder, const Index &index,
                  Visitor visit) const;
  DeviceInt getPartialAddress(KernelBuilder &builder, const DeviceInt &slice,
                              const Index &index) const;
  void finish(KernelBuilder &builder, const FlatAxes::Place &place,
              const Words &states, const Known &uniforms) const;

  const Geometry &geometry;
  const Signature &signature;
  ScalarBody &body;
  const int width;
  const Accumulators sums;
  SmallVector<unsigned> inputs, outputs;
  DenseMap<unsigned, LaneLayout> layouts;
  DeviceInt isSliced;
  DeviceInt slices;
  DeviceInt partials;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_RESULTS_H
