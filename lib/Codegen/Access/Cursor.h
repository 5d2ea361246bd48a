#ifndef ND_LIB_CODEGEN_ACCESS_CURSOR_H
#define ND_LIB_CODEGEN_ACCESS_CURSOR_H

#include "Codegen/Builder/KernelBuilder.h"

namespace mlir::nd {

/// A layout class holds the step in elements plus `kStepBias`, or 0 for any
/// other stride, and flags.
namespace layout_class {
inline constexpr int kStepBias = 2;
inline constexpr int kStepMask = 7;
inline constexpr int kAligned = 8;
inline constexpr int kFolded = 16;
inline constexpr int kSpreadOut = 32;

/// Whether each lane lies `step` elements past the one before.
DeviceInt hasStep(const DeviceInt &layoutClass, int step);
DeviceInt isUnalignedVector(const DeviceInt &layoutClass);
} // namespace layout_class

/// n / d == (n * (2^20 / d + 1)) >> 20 whenever n * d < 2^20.
inline constexpr int kPeriodBits = 20;

/// The lanes of a vector that lie inside its run. Idle lanes touch no memory
/// outside it: they hold zero, or repeat the nearest active lane.
struct ActiveLanes {
  /// The position in the run of the first, as an `i64`.
  DeviceInt first;
  /// Idle lanes before it, and active lanes, as `i32`.
  DeviceInt skipped;
  DeviceInt count;

  DeviceInt has(const DeviceInt &lane) const {
    return ((((1 << count) - 1) << skipped) & (1 << lane)) != 0;
  }
  /// How far past `first` the nearest active lane's element is.
  DeviceInt step(const DeviceInt &lane) const {
    return min(max(lane - skipped, 0), count - 1);
  }
};

/// The elements that one thread takes of one operand.
struct Vector {
  int bytes() const { return elementInfo(element).bytes; }
  int packedWords() const { return (bytes() * width + 3) / 4; }
  /// An unaligned vector of narrow elements is cut from the two aligned ones
  /// that it straddles. Wider elements are read one by one, which takes fewer
  /// registers.
  bool readsPairs() const;
  int requestedWords() const {
    return readsPairs() ? 2 * packedWords() + 1 : packedWords();
  }
  /// Turns what `Cursor::read` gave into bytes in the order of the lanes.
  Words arrange(KernelBuilder &builder, ArrayRef<DeviceInt> requested,
                const DeviceInt &layoutClass) const;

  Type element;
  int width;
};

/// A vector's place in memory. Each kind of access becomes a function, of which
/// the driver keeps the part for one layout class.
struct Cursor {
  /// Nothing here waits for memory in the common case. With a step of 0, only
  /// lane 0 is read, even if it is idle.
  Words read(KernelBuilder &builder) const;
  /// Stores the active lanes, and no other byte.
  void write(KernelBuilder &builder, const Words &packed) const;
  /// Of the lane's element, or of the nearest active lane's.
  DeviceInt nearestAddress(KernelBuilder &builder,
                           const DeviceInt &lane) const {
    return laneAddress(builder, lanes.skipped + lanes.step(lane));
  }

  Vector vector;
  bool folds = false;
  /// Whether a zero in an idle lane could set off a fault.
  bool mayFault = false;
  ActiveLanes lanes;
  DeviceInt layoutClass;
  /// Of lane 0, even if it is idle.
  DeviceInt address;
  DeviceInt stride;
  /// For a folded run: what the end of a period adds, how far into its period
  /// the first active lane is, and the period's reciprocal in `kPeriodBits`.
  DeviceInt jump;
  DeviceInt inPeriod;
  DeviceInt reciprocal;

private:
  Words
  call(KernelBuilder &builder, StringRef action, ArrayRef<DeviceInt> extra,
       function_ref<Words(const Cursor &, ArrayRef<DeviceInt>)> body) const;
  DeviceInt laneAddress(KernelBuilder &builder, const DeviceInt &lane) const;
  Words readLanes(KernelBuilder &builder) const;
  Words readWhole(KernelBuilder &builder) const;
  void writeLanes(KernelBuilder &builder, const Words &packed) const;
  void writeWhole(KernelBuilder &builder, const Words &packed) const;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_ACCESS_CURSOR_H
