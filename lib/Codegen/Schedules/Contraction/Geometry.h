#ifndef ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_GEOMETRY_H
#define ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_GEOMETRY_H

#include "Tiling.h"

namespace mlir::nd {

/// What a workgroup covers. All are `i32`.
struct Assignment {
  /// The first matrix of the batch.
  DeviceInt matrix;
  /// The tile's number along each side.
  PerSide<DeviceInt> tiles;
  DeviceInt slice;
  DeviceInt firstStep;
  DeviceInt steps;
};

/// How one launch cuts a contraction into tiles, slices and steps.
struct Geometry {
  Geometry(Launch &launch, const ContractionParts &parts, const Nest &nest);

  /// Runs `work` unless workgroup `number` has no tile.
  void assign(KernelBuilder &builder, const DeviceInt &number,
              function_ref<void(const Assignment &)> work) const;

  struct Step {
    /// What it adds to each operand's address.
    PerOperand<DeviceInt> offsets;
    /// How many of its terms exist.
    DeviceInt terms;
    DeviceInt isPartial;
  };
  Step locateStep(KernelBuilder &builder, const DeviceInt &number) const;

  DeviceInt extent(Side side) const { return tiling.extent(grain, side); }
  /// The most that `measure` gives for any tiling that a launch may choose.
  int64_t most(function_ref<int64_t(const Tiling<int64_t> &)> measure) const;
  /// The running thread's worker: where it is in its grid, and which grid.
  struct Worker {
    PerSide<DeviceInt> place;
    DeviceInt copy;
  };
  Worker getWorker(KernelBuilder &builder) const;
  /// Which of a side's staged blocks is a worker's `block`th.
  DeviceInt getBlock(const Worker &worker, Side side,
                     const DeviceInt &block) const {
    return (worker.copy * tiling.blocks[side] + block) * tiling.workers[side] +
           worker.place[side];
  }

  const ContractionParts &parts;
  const Grain grain;
  const SmallVector<Tiling<int64_t>> tilings;
  const Loops loops;
  const TilingChoice choice;
  const Tiling<DeviceInt> &tiling = choice.device;

  PerSide<HostInt> hostAlongDepth;
  PerSide<HostInt> hostTiles;
  HostInt hostSteps;
  HostInt hostSlices;
  /// Of one slice.
  HostInt hostGroups;

  PerOperand<DeviceInt> addresses;
  PerSide<FlatAxes> sides;
  FlatAxes batch;
  SmallVector<DeviceAxis> depth;
  DeviceInt steps;
  /// A specialization constant.
  DeviceInt hasOneStep;

private:
  Grid groupGrid;
  Grid stepGrid;
  DeviceInt groups;
  DeviceInt sliceSteps;
  // Specialization constants.
  DeviceInt band;
  DeviceInt hasPartialSteps;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_GEOMETRY_H
