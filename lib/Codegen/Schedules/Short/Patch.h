#ifndef ND_LIB_CODEGEN_SCHEDULES_SHORT_PATCH_H
#define ND_LIB_CODEGEN_SCHEDULES_SHORT_PATCH_H

#include "Codegen/Builder/KernelBuilder.h"
#include "Codegen/Builder/Launch.h"

namespace mlir::nd {

/// The axes of a thread's *patch* of a nest, from the fastest in memory. Any
/// but the lanes may have size 1.
enum PatchAxis : uint8_t {
  /// Kept, and short.
  kChannels,
  /// Reduced.
  kTerms,
  /// Kept, and long: a thread has a few indices of it.
  kLanes,
  /// Reduced, with any stride.
  kLines,
};

/// A nest, with those axes picked out.
struct PatchNest {
  PatchNest(const Signature &signature, const Nest &nest);

  /// Whether each line of the operand's patch is one run of memory.
  HostInt isDense(unsigned number) const;
  /// How many lanes further on each line is than the last, if they overlap as
  /// in a window; or else 0.
  HostInt getSlide(unsigned number) const;
  /// The different ones in the operand's patch.
  HostInt countElements(unsigned number) const;

  const Signature &signature;
  /// Lanes in a patch.
  int width;
  std::array<HostAxis, 4> axes;
  /// The other kept axes.
  SmallVector<HostAxis> outer;
};

/// One operand's elements in a patch, numbered as they would lie if dense. The
/// driver unrolls every loop over them, so they stay in registers. A patch that
/// slides has one line, with more lanes.
class Patch {
public:
  using Index = std::array<DeviceInt, 4>;

  /// `extents` are those of a full operand, and constants to the driver.
  Patch(Launch &launch, const Nest &nest, const PatchNest &patchNest,
        unsigned number, const Index &extents);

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
  DeviceInt getAddress(KernelBuilder &builder, Index index) const;
  DeviceInt getNumber(Index index) const;
  DeviceInt countVectorsInLine() const {
    return extents[kChannels] * extents[kTerms] * extents[kLanes] / width;
  }
  void forEachElement(
      KernelBuilder &builder,
      function_ref<void(const DeviceInt &, const Index &)> visit) const;
  /// Gives each vector's number, its address, and that one's alignment.
  void
  forEachVector(KernelBuilder &builder,
                function_ref<void(const DeviceInt &, const DeviceInt &, int)>
                    visit) const;

  int width;
  int vectorBytes;
  Index extents;
  Index strides;
  DeviceInt slide = 0;
  /// How many more lanes than a full operand it has.
  DeviceInt overhang = 0;
  /// Of vectors; 0 if it is not dense.
  DeviceInt alignment = 0;

  // Of the running thread.
  DeviceInt start;
  DeviceInt lanes;
  DeviceInt takesVectors;
  Batch vectors, elements;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SHORT_PATCH_H
