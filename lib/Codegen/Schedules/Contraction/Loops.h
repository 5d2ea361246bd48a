#ifndef ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_LOOPS_H
#define ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_LOOPS_H

#include "Codegen/Access/Cursor.h"
#include "Codegen/Access/Grid.h"
#include "ContractionParts.h"

namespace mlir::nd {

/// The host's axes of a contraction, sorted by their strides. Each group has
/// its fastest first, and ends in axes of size 1 if it has room to spare.
struct Loops {
  Loops(const ContractionParts &parts, const Nest &nest);

  /// Whether a side's vectors lie along the first reduced axis, rather than its
  /// own first axis.
  HostInt readsAlongDepth(const Factor &factor, Side side) const;

  PerOperand<HostInt> addresses;
  /// Those of the rows, and of the columns.
  PerSide<SmallVector<HostAxis>> sides;
  /// The other kept axes.
  SmallVector<HostAxis> batch;
  /// The reduced axes. Steps go along the first, and then start it again.
  SmallVector<HostAxis> depth;
};

/// Several axes, walked by one index below 2^31.
class FlatAxes {
public:
  FlatAxes() = default;
  /// The first axis counts as a multiple of `granule` long, so that no vector
  /// runs from its end into its start. Operands for which `stays` holds get no
  /// strides.
  FlatAxes(Launch &launch, ArrayRef<HostAxis> hostAxes, const HostInt &granule,
           function_ref<bool(unsigned)> stays);

  struct Place {
    PerOperand<DeviceInt> addresses;
    /// How many of the vector's elements exist, at least 1.
    DeviceInt lanes;
    /// If not, the other members are those of a vector that does exist.
    DeviceInt exists;
  };
  /// Moves `addresses` to the vector of `width` elements at `index`.
  Place locate(KernelBuilder &builder, PerOperand<DeviceInt> addresses,
               const DeviceInt &index, const DeviceInt &width = 1) const;

  HostInt hostCount = 1;
  DeviceInt count = 1;
  /// The first axis's true size.
  DeviceInt length = 1;
  SmallVector<DeviceAxis> axes;

private:
  Grid grid;
};

/// How the lanes of one operand's vectors lie in memory.
class LaneLayout {
public:
  LaneLayout() = default;
  /// Lanes lie along the first reduced axis if `alongDepth` holds, and
  /// otherwise along the first axis of `side`.
  LaneLayout(Launch &launch, const Loops &loops, unsigned operand, int width,
             Side side, const HostInt &alongDepth);

  /// The first `lanes` elements from `address` on, which lie `stride` apart.
  struct Span {
    DeviceInt address, stride, lanes;
  };
  /// Packed, as in memory. It waits for memory only if they are unaligned.
  Words read(KernelBuilder &builder, const Span &span) const;
  void write(KernelBuilder &builder, const Span &span,
             const Words &packed) const;
  /// Gives `lanes` what was read, or their places if the operand is no memory.
  void deliver(KernelBuilder &builder, const Span &span, const Words &packed,
               MutableArrayRef<Known> lanes) const;
  /// What `read` gives.
  int words() const;

  HostInt hostIsAligned;

private:
  Cursor getCursor(KernelBuilder &builder, const Span &span) const;

  const Signature *signature = nullptr;
  const Operand *operand = nullptr;
  int width = 1;
  DeviceInt kind;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_CONTRACTION_LOOPS_H
