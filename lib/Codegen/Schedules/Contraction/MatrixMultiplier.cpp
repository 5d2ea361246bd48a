// Subgroups load matrices from the staged panels, which costs about as much as
// multiplying them. So a large product's factors are first *packed*: a dispatch
// of the same pipeline stages each once, and saves every thread's share of each
// matrix to scratch memory. A share is then one load, with no local memory and
// no edges.

#include "ContractionTuning.h"
#include "Multiplier.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

namespace {

constexpr int kShareBytes = 16;

/// Between a share's order and that in scratch memory. Any would do, but in
/// this one NVIDIA's units take the words as they were loaded, with no moves.
Words reorder(Words share, Side side) {
  if (side == kLeft)
    std::swap(share[1], share[2]);
  return share;
}

class MatrixMultiplier final : public Multiplier {
public:
  MatrixMultiplier(Launch &launch, const Geometry &geometry, ScalarBody &body);

  void prepare(Launch &launch) const override;
  void enter(KernelBuilder &builder, const Known &uniforms, Value local,
             function_ref<void()> tiles) override;
  void accumulate(KernelBuilder &builder, const Assignment &assignment,
                  const Known &uniforms, Value local) override;
  void spill(KernelBuilder &builder, const DeviceInt &part,
             Value local) const override;

private:
  Value declare(KernelBuilder &builder, MatrixUse use, int64_t count) const;
  void load(KernelBuilder &builder, const Panels::Staged &staged, Value local,
            Side side, const DeviceInt &block, const DeviceInt &product,
            const DeviceInt &index) const;
  void multiply(KernelBuilder &builder, const DeviceInt &column) const;
  void pack(KernelBuilder &builder, const Known &uniforms, Value local);
  void multiplyPacked(KernelBuilder &builder,
                      const Assignment &assignment) const;
  DeviceInt getPackedAddress(KernelBuilder &builder,
                             const Assignment &assignment, Side side) const;
  /// Matrices of a side in a tile, for each product.
  DeviceInt countMatrices(Side side) const {
    return tiling.workers[side] * tiling.blocks[side];
  }
  int64_t getMatrixBytes() const {
    return int64_t{kShareBytes} * grain.workerThreads;
  }

  const Geometry &geometry;
  const Grain &grain;
  const Tiling<DeviceInt> &tiling;
  Panels panels;
  /// Products in a step.
  DeviceInt products;

  bool mayPack = false;
  HostInt hostPackingGroups;
  HostInt hostPackingWork;
  Grid packingGrid;
  DeviceInt packingGroups;
  PerSide<DeviceInt> packed;
  DeviceInt isPacked = 0;
  DeviceInt turn;

  /// Whether the driver gives a thread the share that the host expected.
  DeviceInt hasShares = 0;
  PerSide<Value> factors;
  Value sums;
};

} // namespace

MatrixMultiplier::MatrixMultiplier(Launch &launch, const Geometry &geometry,
                                   ScalarBody &body)
    : geometry(geometry), grain(geometry.grain), tiling(geometry.tiling),
      panels(launch, geometry, body), products(tiling.depth / grain.depth) {
  int bytes = geometry.parts.factors[kLeft].bytes;
  // Drivers are slow to put bytes into matrices one by one.
  mayPack = bytes > 1;
  for (Side side : kSides)
    mayPack &=
        int64_t{grain.block[side]} * grain.depth * bytes == getMatrixBytes();
  if (!mayPack)
    return;

  const Tiling<HostInt> &host = geometry.choice.host;
  const HostInt &rows = geometry.sides[kLeft].hostCount;
  const HostInt &columns = geometry.sides[kRight].hostCount;
  HostInt fewestUses = select(
      panels.sides[kLeft].hostIsAligned & panels.sides[kRight].hostIsAligned,
      tuning::kFewestPackedUses, tuning::kFewestUnalignedPackedUses);
  HostInt packs =
      (host.copies == 1) & (rows * columns >= (rows + columns) * fewestUses);
  PerSide<HostInt> sizes;
  for (Side side : kSides)
    sizes[side] = geometry.batch.hostCount * geometry.hostTiles[side] *
                  host.extent(grain, side) * geometry.hostSteps * host.depth *
                  bytes;
  packs = packs & (sizes[kLeft] + sizes[kRight] <= tuning::kMostPackedBytes);
  // The last requests are for products that never run.
  HostInt overrun = (host.extent(grain, kLeft) + host.extent(grain, kRight)) *
                    grain.depth * bytes * tuning::kPackedAhead;
  HostInt scratch =
      launch.scratch(select(packs, sizes[kLeft] + sizes[kRight] + overrun, 0));
  packed = {launch.parameter("packed_left_address", scratch),
            launch.parameter("packed_right_address", scratch + sizes[kLeft])};
  packingGrid =
      Grid(launch,
           {ceilDiv(geometry.hostSteps, tuning::kPackedSteps),
            max(geometry.hostTiles[kLeft], geometry.hostTiles[kRight]),
            geometry.batch.hostCount},
           {});
  hostPackingGroups = select(packs, packingGrid.hostCount, 0);
  hostPackingWork = select(packs, sizes[kLeft] + sizes[kRight], 0) / bytes *
                    launch.signature.costOfPoint();
  packingGroups = launch.parameter("packing_groups", packingGrid.hostCount);
  isPacked = launch.specialization("is_packed", packs) != 0;
  turn = launch.turn();
}

void MatrixMultiplier::prepare(Launch &launch) const {
  launch.setWork(hostPackingWork);
  launch.dispatch(hostPackingGroups);
}

Value MatrixMultiplier::declare(KernelBuilder &builder, MatrixUse use,
                                int64_t count) const {
  Type element = geometry.parts.factors[kLeft].stagedType;
  if (use == MatrixUse::Sums)
    element = isa<FloatType>(element)
                  ? Type(builder.getF32Type())
                  : (element.isUnsignedInteger()
                         ? builder.getIntegerType(32, /*isSigned=*/false)
                         : builder.getI32Type());
  auto type = ViewType::get(
      builder.getContext(),
      {count, use == MatrixUse::Right ? grain.depth : grain.block[kLeft],
       use == MatrixUse::Left ? grain.depth : grain.block[kRight]},
      element, {}, ndopt::Access::ReadWrite, ndopt::AddressSpace::Private);
  return MatricesOp::create(builder, type, use);
}

/// Loads a staged block's matrix for one product into the side's `index`th.
void MatrixMultiplier::load(KernelBuilder &builder,
                            const Panels::Staged &staged, Value local,
                            Side side, const DeviceInt &block,
                            const DeviceInt &product,
                            const DeviceInt &index) const {
  const Panel &panel = panels.sides[side];
  auto loadFrom = [&](const DeviceInt &line, const DeviceInt &inLine,
                      int length, bool byColumns) {
    int words = length * geometry.parts.factors[side].bytes / 4;
    Value position =
        builder.i32(staged.bases[side] + line * panel.pitch +
                    (words >= 4 ? inLine * (words / 4) : inLine / (4 / words)));
    Value lane = builder.i32(words >= 4 ? 0 : inLine * words % 4);
    LoadMatrixOp::create(builder, factors[side], builder.i32(index), local,
                         position, lane, builder.i32(panel.pitch), byColumns);
  };
  builder.either(
      panel.hasLinesOfTerms,
      [&] {
        loadFrom(product * grain.depth, block, grain.block[side],
                 side == kLeft);
      },
      [&] {
        loadFrom(block * grain.block[side], product, grain.depth,
                 side == kRight);
      });
}

/// Multiplies every left matrix by the only right one.
void MatrixMultiplier::multiply(KernelBuilder &builder,
                                const DeviceInt &column) const {
  builder.loop(tiling.blocks[kLeft], Unroll::Yes, [&](DeviceInt row) {
    Value result = builder.i32(row * tiling.blocks[kRight] + column);
    MultiplyMatricesOp::create(builder, factors[kLeft], builder.i32(row),
                               factors[kRight], builder.i32(DeviceInt(0)), sums,
                               result);
  });
}

/// Of this thread's share of the assignment's first matrix. A side is ordered
/// by matrix of the batch, tile, product, and matrix of the tile.
DeviceInt MatrixMultiplier::getPackedAddress(KernelBuilder &builder,
                                             const Assignment &assignment,
                                             Side side) const {
  DeviceInt tiles = ceilDiv(builder.narrow(geometry.sides[side].count),
                            geometry.extent(side));
  DeviceInt step =
      builder.widen(assignment.matrix * tiles + assignment.tiles[side]) *
          geometry.steps +
      assignment.firstStep;
  return packed[side] +
         step * (products * countMatrices(side) * getMatrixBytes()) +
         builder.thread() % grain.workerThreads * kShareBytes;
}

/// A workgroup takes a few steps of the same tile number on both sides.
void MatrixMultiplier::pack(KernelBuilder &builder, const Known &uniforms,
                            Value local) {
  SmallVector<DeviceInt> at =
      packingGrid.coordinates(builder, builder.workgroup());
  DeviceInt firstStep = builder.narrow(at[0]) * tuning::kPackedSteps;
  Assignment assignment{.matrix = builder.narrow(at[2]),
                        .tiles = {builder.narrow(at[1]), builder.narrow(at[1])},
                        .firstStep = firstStep,
                        .steps = min(builder.narrow(geometry.steps) - firstStep,
                                     tuning::kPackedSteps)};
  PerSide<DeviceInt> wanted;
  for (Side side : kSides)
    wanted[side] = assignment.tiles[side] * geometry.extent(side) <
                   builder.narrow(geometry.sides[side].count);

  DeviceInt subgroup = builder.thread() / grain.workerThreads;
  auto save = [&](const Panels::Staged &staged, Side side) {
    DeviceInt count = products * countMatrices(side);
    DeviceInt first = getPackedAddress(builder, assignment, side) +
                      (staged.number - firstStep) * count * getMatrixBytes();
    constexpr int kSubgroups = tuning::kContractionSubgroups;
    builder.loop(ceilDiv(count, kSubgroups), Unroll::Yes, [&](DeviceInt round) {
      DeviceInt number = round * kSubgroups + subgroup;
      builder.when((count >= kSubgroups) | (number < count), [&] {
        load(builder, staged, local, side, number % countMatrices(side),
             number / countMatrices(side), 0);
        Words share = builder.fromVector(GetShareOp::create(
            builder, factors[side], builder.i32(DeviceInt(0))));
        builder.write(reorder(share, side), first + number * getMatrixBytes(),
                      kShareBytes, kShareBytes);
      });
    });
  };
  panels.sweep(
      builder, assignment, uniforms, local,
      [&](const Panels::Staged &staged) {
        for (Side side : kSides)
          builder.when(wanted[side], [&] { save(staged, side); });
      },
      wanted);
}

void MatrixMultiplier::enter(KernelBuilder &builder, const Known &uniforms,
                             Value local, function_ref<void()> tiles) {
  factors = {declare(builder, MatrixUse::Left,
                     geometry.most([](const Tiling<int64_t> &fixed) {
                       return fixed.blocks[kLeft];
                     })),
             declare(builder, MatrixUse::Right, 1)};
  if (!mayPack)
    return tiles();
  // Some drivers give several threads the same elements.
  hasShares = 1;
  for (Value matrices : factors)
    hasShares =
        hasShares &
        (builder.wrap(ShareBytesOp::create(builder, matrices).getResult()) ==
         kShareBytes);
  builder.either(
      isPacked & (turn == 0),
      [&] {
        builder.when(hasShares & (builder.workgroup() < packingGroups),
                     [&] { pack(builder, uniforms, local); });
      },
      tiles);
}

void MatrixMultiplier::multiplyPacked(KernelBuilder &builder,
                                      const Assignment &assignment) const {
  constexpr int kRing = tuning::kPackedAhead + 1;
  Geometry::Worker worker = geometry.getWorker(builder);
  PerSide<DeviceInt> starts;
  PerSide<Batch> shares;
  for (Side side : kSides) {
    starts[side] = getPackedAddress(builder, assignment, side) +
                   worker.place[side] * getMatrixBytes();
    shares[side] = Batch(builder, kRing * geometry.most([&](const auto &fixed) {
      return fixed.blocks[side];
    }),
                         kShareBytes / 4);
  }
  auto request = [&](const DeviceInt &first, const DeviceInt &product) {
    for (Side side : {kRight, kLeft}) {
      DeviceInt stride = countMatrices(side) * getMatrixBytes();
      DeviceInt start = starts[side] + builder.widen(first) * stride;
      builder.loop(tiling.blocks[side], Unroll::Yes, [&](DeviceInt block) {
        DeviceInt offset =
            product * stride + block * tiling.workers[side] * getMatrixBytes();
        shares[side].set(
            builder, product % kRing * tiling.blocks[side] + block,
            builder.read(start + offset, kShareBytes, kShareBytes));
      });
    }
  };
  auto receive = [&](Side side, const DeviceInt &product,
                     const DeviceInt &block, const DeviceInt &index) {
    Value share = builder.toVector(
        reorder(shares[side].get(builder,
                                 product % kRing * tiling.blocks[side] + block),
                side));
    SetShareOp::create(builder, share, factors[side], builder.i32(index));
  };
  auto multiplyShares = [&](const DeviceInt &product) {
    builder.loop(tiling.blocks[kLeft], Unroll::Yes,
                 [&](DeviceInt row) { receive(kLeft, product, row, row); });
    builder.loop(tiling.blocks[kRight], Unroll::Yes, [&](DeviceInt column) {
      receive(kRight, product, column, 0);
      multiply(builder, column);
    });
  };
  builder.loop(kRing - 1, Unroll::Yes,
               [&](DeviceInt product) { request(0, product); });
  DeviceInt total = assignment.steps * products;
  builder.loop(total / kRing, Unroll::No, [&](DeviceInt round) {
    builder.loop(kRing, Unroll::Yes, [&](DeviceInt product) {
      request(round * kRing, product + (kRing - 1));
      // The driver would otherwise move the loads, and run out of registers.
      builder.barrier();
      multiplyShares(product);
    });
  });
  builder.loop(kRing - 1, Unroll::Yes, [&](DeviceInt product) {
    builder.when(product < total % kRing, [&] { multiplyShares(product); });
  });
}

void MatrixMultiplier::accumulate(KernelBuilder &builder,
                                  const Assignment &assignment,
                                  const Known &uniforms, Value local) {
  sums = declare(builder, MatrixUse::Sums,
                 geometry.most([](const Tiling<int64_t> &fixed) {
                   return fixed.blocks[kLeft] * fixed.blocks[kRight];
                 }));
  Geometry::Worker worker = geometry.getWorker(builder);
  auto multiplyStaged = [&](const Panels::Staged &staged) {
    builder.loop(products, Unroll::Yes, [&](DeviceInt product) {
      builder.loop(tiling.blocks[kLeft], Unroll::Yes, [&](DeviceInt row) {
        load(builder, staged, local, kLeft,
             geometry.getBlock(worker, kLeft, row), product, row);
      });
      builder.loop(tiling.blocks[kRight], Unroll::Yes, [&](DeviceInt column) {
        load(builder, staged, local, kRight,
             geometry.getBlock(worker, kRight, column), product, 0);
        multiply(builder, column);
      });
    });
  };
  builder.either(
      isPacked & hasShares, [&] { multiplyPacked(builder, assignment); },
      [&] {
        panels.sweep(builder, assignment, uniforms, local, multiplyStaged);
      });
}

void MatrixMultiplier::spill(KernelBuilder &builder, const DeviceInt &part,
                             Value local) const {
  Geometry::Worker worker = geometry.getWorker(builder);
  DeviceInt pitch = tiling.spilledPitch(grain, 1);
  DeviceInt firstRow = worker.copy * tiling.spilledRows(grain) +
                       worker.place[kLeft] * grain.block[kLeft];
  worker.copy = 0;
  builder.loop(tiling.blocks[kRight], Unroll::Yes, [&](DeviceInt column) {
    Value index = builder.i32(part * tiling.blocks[kRight] + column);
    Value position = builder.i32(firstRow * pitch +
                                 geometry.getBlock(worker, kRight, column) *
                                     (grain.block[kRight] / 4));
    StoreMatrixOp::create(builder, sums, index, local, position,
                          builder.i32(DeviceInt(0)), builder.i32(pitch),
                          /*byColumns=*/false);
  });
}

std::unique_ptr<Multiplier> nd::multiplyInMatrixUnits(Launch &launch,
                                                      const Geometry &geometry,
                                                      ScalarBody &body) {
  return std::make_unique<MatrixMultiplier>(launch, geometry, body);
}
