#ifndef ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_PANELS_H
#define ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_PANELS_H

#include "Geometry.h"

namespace mlir::nd {

/// One side's part of a tile, on its way into local memory. Each thread has
/// the same few vectors of it in every step.
///
/// A vector lies along whichever axis memory does. Threads that multiply need
/// the rows or columns of one term side by side, so for them a vector of terms
/// is scattered; matrix units take either order.
class Panel {
public:
  Panel(Launch &launch, const Geometry &geometry, Side side);

  /// Finds the thread's vectors.
  void enter(KernelBuilder &builder, const Assignment &assignment);
  /// Starts to read a step's operands into registers.
  void request(KernelBuilder &builder, const Geometry::Step &step) const;
  /// Computes the factor from them, into `local` from vector `base` on. Rows
  /// and columns past the end hold anything; a product's missing terms are
  /// zeros.
  void stage(KernelBuilder &builder, const Geometry::Step &step,
             ScalarBody &body, const Known &uniforms, Value local,
             const DeviceInt &base) const;

  HostInt hostIsAligned = 1;
  // Specialization constants.
  /// Whether a line of local memory holds one term of every row or column.
  DeviceInt hasLinesOfTerms;
  /// In vectors: from one line to the next, and of all of them.
  DeviceInt pitch;
  DeviceInt room;

private:
  /// One of the thread's vectors, in the tile.
  struct Slot {
    DeviceInt number, copy, position, term;
    /// As it lies in memory, it is vector `inLine` of line `line + skipped`.
    /// The driver knows `skipped`, and sees that only if it is added last.
    DeviceInt line, skipped, inLine;
  };
  void forEachSlot(KernelBuilder &builder,
                   function_ref<void(const Slot &)> visit) const;
  SmallVector<LaneLayout::Span> getSpans(KernelBuilder &builder,
                                         const Slot &slot,
                                         const Geometry::Step &step,
                                         bool isWhole) const;
  Words compute(KernelBuilder &builder, const Slot &slot,
                const Geometry::Step &step, ScalarBody &body,
                const Known &uniforms) const;

  const Geometry &geometry;
  const Factor &factor;
  const Side side;
  /// For each of the factor's inputs.
  SmallVector<LaneLayout> layouts;
  DeviceInt alongDepth;
  DeviceInt hasPartialVectors;

  // Of the running thread.
  DeviceInt isAtEdge;
  /// For each slot, each input's address in the first step, and then how many
  /// rows or columns it has.
  Batch places;
  Batch requests;
};

/// Both sides' panels, and the loop over steps that keeps them filled.
class Panels {
public:
  Panels(Launch &launch, const Geometry &geometry, ScalarBody &body)
      : sides{Panel(launch, geometry, kLeft), Panel(launch, geometry, kRight)},
        geometry(geometry), body(body) {}

  struct Staged {
    /// The step's number, and how many terms it has.
    DeviceInt number, terms;
    /// The vector of local memory at which each panel begins.
    PerSide<DeviceInt> bases;
  };
  /// Has the whole workgroup `use` each step, while the next is being read. A
  /// side that is not `wanted` is left out.
  void sweep(KernelBuilder &builder, const Assignment &assignment,
             const Known &uniforms, Value local,
             function_ref<void(const Staged &)> use,
             const PerSide<DeviceInt> &wanted = {1, 1});

  PerSide<Panel> sides;

private:
  const Geometry &geometry;
  ScalarBody &body;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_PANELS_H
