#ifndef ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_TILING_H
#define ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_TILING_H

#include "Loops.h"

namespace mlir::nd {

/// What every tiling of one kernel is made of. A *worker* is what multiplies:
/// a thread, or a subgroup with a matrix unit. A *block* is the results that it
/// gets from one read of each side in local memory.
struct Grain {
  explicit Grain(const ContractionParts &parts);

  int threads;
  int workerThreads = 1;
  PerSide<int> block;
  /// Terms that a block takes at once.
  int depth = 1;
  /// Rows of a block that a worker can write to local memory on their own.
  int spilledHeight = 1;
  /// Results that a thread stores at once.
  int storedWidth;
  /// Of local memory.
  int words;
};

/// How a workgroup covers its results. All numbers are powers of two.
///
/// The workers form `copies` grids, each for one matrix of a batch. A worker's
/// blocks lie a grid's length apart, so that neighbours read neighbours: along
/// a side, block `b` of worker `w` is the tile's `b * workers + w`th.
template <class Int>
struct Tiling {
  /// Rows or columns of a tile.
  Int extent(const Grain &grain, Side side) const {
    return workers[side] * blocks[side] * grain.block[side];
  }
  /// Vectors that stage one step of a side.
  Int vectors(const Grain &grain, const Factor &factor, Side side) const {
    return copies * extent(grain, side) * depth / factor.width();
  }
  /// Vectors from one line of staged elements to the next, with a gap that
  /// moves it to other banks. A line holds one term's, or one row's or
  /// column's.
  Int pitch(const Grain &grain, const Factor &factor, Side side,
            bool isOfTerm) const {
    return (isOfTerm ? copies * extent(grain, side) : depth) / factor.width() +
           1;
  }
  Int room(const Grain &grain, const Factor &factor, Side side,
           bool isOfTerm) const {
    return (isOfTerm ? depth : copies * extent(grain, side)) *
           pitch(grain, factor, side, isOfTerm);
  }
  /// Results leave through local memory, in parts with `spilledHeight` rows of
  /// each worker: this many rows of each copy, this many vectors apart.
  Int spilledRows(const Grain &grain) const {
    return workers[kLeft] * grain.spilledHeight;
  }
  Int spilledPitch(const Grain &grain, int64_t sumWords) const {
    return extent(grain, kRight) * sumWords / 4 +
           (grain.workerThreads > 1 ? 2 : 0);
  }

  PerSide<Int> workers;
  PerSide<Int> blocks;
  Int copies = 1;
  /// Terms in a step.
  Int depth = 1;
  /// With two, a step is staged while others still read the last.
  Int buffers = 1;
  /// Whether it would cut longer sums into runs too short for memory.
  bool isForOneStep = false;
};

/// Those that fit the target's registers and local memory; perhaps none.
SmallVector<Tiling<int64_t>> listTilings(const ContractionParts &parts,
                                         const Grain &grain);

/// A tiling, and how many workgroups share the terms of a tile.
struct TilingChoice {
  /// The one of `tilings` that should be the quickest.
  TilingChoice(Launch &launch, const ContractionParts &parts,
               const Grain &grain, ArrayRef<Tiling<int64_t>> tilings,
               const Loops &loops);

  Tiling<HostInt> host;
  Tiling<DeviceInt> device;
  HostInt hostSlices;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_TILING_H
