#include "Geometry.h"

#include "ContractionTuning.h"

using namespace mlir;
using namespace mlir::nd;

Geometry::Geometry(Launch &launch, const ContractionParts &parts,
                   const Nest &nest)
    : parts(parts), grain(parts), tilings(listTilings(parts, grain)),
      loops(parts, nest), choice(launch, parts, grain, tilings, loops),
      addresses(launch.addresses(nest)) {
  for (Side side : kSides) {
    const Factor &factor = parts.factors[side];
    hostAlongDepth[side] = loops.readsAlongDepth(factor, side);
    HostInt granule = max(select(hostAlongDepth[side], 1, factor.width()),
                          side == kRight ? grain.storedWidth : 1);
    sides[side] =
        FlatAxes(launch, loops.sides[side], granule,
                 [&](unsigned number) { return parts.ignores(number, side); });
    hostTiles[side] =
        ceilDiv(sides[side].hostCount, choice.host.extent(grain, side));
  }
  batch = FlatAxes(launch, loops.batch, 1, [](unsigned) { return false; });

  const HostInt &terms = loops.depth.front().size;
  depth = launch.strides(loops.depth);
  depth.front().size = launch.parameter("terms", terms);
  hasPartialSteps = launch.specialization("has_partial_steps",
                                          terms % choice.host.depth != 0) != 0;
  stepGrid = Grid(launch, ceilDiv(terms, choice.host.depth),
                  ArrayRef(loops.depth).drop_front());
  hostSteps = stepGrid.hostCount;
  HostInt hostSliceSteps = ceilDiv(hostSteps, choice.hostSlices);
  hostSlices = ceilDiv(hostSteps, hostSliceSteps);
  steps = launch.parameter("steps", hostSteps);
  hasOneStep = launch.specialization("has_one_step", hostSteps == 1) != 0;
  sliceSteps = launch.parameter("slice_steps", hostSliceSteps);

  HostInt hostBand = select(hostTiles[kLeft] >= 2 * tuning::kRowTilesInBand,
                            tuning::kRowTilesInBand, 1);
  band = launch.specialization("band", hostBand);
  groupGrid = Grid(launch,
                   {hostTiles[kRight], ceilDiv(hostTiles[kLeft], hostBand),
                    ceilDiv(batch.hostCount, choice.host.copies), hostSlices},
                   {});
  hostGroups = groupGrid.hostCount / hostSlices * hostBand;
  groups = launch.parameter("groups", groupGrid.hostCount * hostBand);
}

void Geometry::assign(KernelBuilder &builder, const DeviceInt &number,
                      function_ref<void(const Assignment &)> work) const {
  SmallVector<DeviceInt> at =
      groupGrid.coordinates(builder, builder.widen(number / band));
  for (DeviceInt &coordinate : at)
    coordinate = builder.narrow(coordinate);
  DeviceInt firstStep = at[3] * builder.narrow(sliceSteps);
  Assignment assignment{.matrix = at[2] * tiling.copies,
                        .tiles = {at[1] * band + number % band, at[0]},
                        .slice = at[3],
                        .firstStep = firstStep,
                        .steps = select(hasOneStep, 1,
                                        min(builder.narrow(steps) - firstStep,
                                            builder.narrow(sliceSteps)))};
  builder.when((number < builder.narrow(groups)) &
                   (assignment.tiles[kLeft] * extent(kLeft) <
                    builder.narrow(sides[kLeft].count)),
               [&] { work(assignment); });
}

Geometry::Step Geometry::locateStep(KernelBuilder &builder,
                                    const DeviceInt &number) const {
  SmallVector<DeviceInt> at =
      stepGrid.coordinates(builder, builder.widen(number));
  DeviceInt first = builder.narrow(at.front()) * tiling.depth;
  DeviceInt remaining = builder.narrow(depth.front().size) - first;
  at.front() = builder.widen(first);
  return {advance(PerOperand<DeviceInt>(addresses.size(), 0), depth, at),
          select(hasPartialSteps, min(remaining, tiling.depth), tiling.depth),
          hasPartialSteps & (remaining < tiling.depth)};
}

int64_t
Geometry::most(function_ref<int64_t(const Tiling<int64_t> &)> measure) const {
  return *llvm::max_element(llvm::map_to_vector(tilings, measure));
}

Geometry::Worker Geometry::getWorker(KernelBuilder &builder) const {
  DeviceInt number = builder.thread() / grain.workerThreads;
  // Neighbours take two rows by turns. NVIDIA's local memory then delivers both
  // sides' vectors twice as fast, since lanes share them in pairs.
  int rows = parts.unit ? 1 : 2;
  DeviceInt row = number / rows / tiling.workers[kRight] * rows + number % rows;
  return {{row % tiling.workers[kLeft], number / rows % tiling.workers[kRight]},
          row / tiling.workers[kLeft]};
}
