#ifndef ND_LIB_CODEGEN_SCHEDULES_SHORT_PATCH_H
#define ND_LIB_CODEGEN_SCHEDULES_SHORT_PATCH_H

#include "Codegen/Builder/KernelBuilder.h"
#include "PatchNest.h"

namespace mlir::nd {

/// One operand's elements in a patch, numbered run by run. The driver unrolls
/// every loop over them, so they stay in registers. A patch that slides has one
/// line, with more lanes.
class Patch {
public:
  using Index = std::array<DeviceInt, 4>;

  /// `extents` are those of a full operand, and constants to the driver.
  Patch(Launch &launch, const PatchNest &patchNest, unsigned number,
        const Index &extents);

  /// Precedes the rest. Lanes from `count` on, which is the rest of their axis,
  /// repeat the one before and are not stored.
  void enter(KernelBuilder &builder, const DeviceInt &address,
             const DeviceInt &firstLane, const DeviceInt &count);
  /// Starts to read an input, and then waits for it.
  void request(KernelBuilder &builder) const;
  void receive(KernelBuilder &builder) const;
  void store(KernelBuilder &builder) const;

  Words get(KernelBuilder &builder, const Index &index) const;
  void set(KernelBuilder &builder, const Index &index,
           const Words &words) const;

  const Operand &operand;

private:
  friend class Relay;

  DeviceInt getOffset(KernelBuilder &builder, const Index &index) const;
  DeviceInt getAddress(KernelBuilder &builder, Index index) const;
  DeviceInt getNumber(const Index &index) const;
  DeviceInt countElements() const {
    return runLength * runs[kChannels] * runs[kTerms] * runs[kLines];
  }
  DeviceInt countPiecesInRun() const {
    return runLength * operand.bytes() / max(pieceBytes, 1);
  }
  /// The word of that number, of the elements as they lie in memory.
  DeviceInt getPackedWord(KernelBuilder &builder,
                          const DeviceInt &number) const;
  /// Gives each piece's first word's number, its address, and its bytes.
  void
  forEachPiece(KernelBuilder &builder,
               function_ref<void(const DeviceInt &, const DeviceInt &, int)>
                   visit) const;

  // Constants to the driver.
  Index extents;
  /// Likewise, but 1 along the axes of a run.
  Index runs;
  /// What a step along each axis adds to an element's number.
  Index pitches;
  /// In elements, rounded up to whole pieces.
  DeviceInt runLength;
  /// How many more lanes than a full operand it has.
  DeviceInt overhang = 0;
  DeviceInt pieceBytes = 0;

  Index strides;

  // Of the running thread.
  DeviceInt start;
  DeviceInt lanes;
  /// Whether every piece lies within the array.
  DeviceInt isWhole;
  Batch packed, elements;
};

/// The indices within `extents`, numbered with the first axis fastest.
DeviceInt countIndices(const Patch::Index &extents);
Patch::Index toIndex(DeviceInt number, const Patch::Index &extents);
DeviceInt toNumber(const Patch::Index &index, const Patch::Index &extents);
/// Visits each, in a loop that the driver unrolls.
void forEachIndex(KernelBuilder &builder, const Patch::Index &extents,
                  function_ref<void(const Patch::Index &)> visit);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SHORT_PATCH_H
