#ifndef ND_LIB_CODEGEN_SCHEDULES_SHORT_PATCHNEST_H
#define ND_LIB_CODEGEN_SCHEDULES_SHORT_PATCHNEST_H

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
constexpr std::array kPatchAxes = {kChannels, kTerms, kLanes, kLines};

/// A nest, with those axes picked out.
struct PatchNest {
  PatchNest(const Signature &signature, const Nest &nest);

  /// How one array lies in a patch. An axis is *dense* if it steps over just
  /// the dense ones before it. If the lanes are, they make a *run* of memory
  /// with those, and the array has such a run for each index of the others.
  struct Layout {
    std::array<HostInt, 4> isDense;
    /// The elements of a lane that lie side by side.
    HostInt side;
  };

  /// How many lanes further on each line is than the last, if they overlap as
  /// in a window; or else 0.
  HostInt getSlide(unsigned number) const;
  /// The different ones in the operand's patch.
  HostInt countElements(unsigned number) const;
  /// The most bytes of a run, or else of a lane, that one access can move; or
  /// 0.
  HostInt getPieceBytes(unsigned number) const;

  const Signature &signature;
  const Nest &nest;
  std::array<HostAxis, 4> axes;
  /// The other kept axes.
  SmallVector<HostAxis> outer;
  PerOperand<Layout> layouts;
  /// That the driver can be given copies of the body for.
  int64_t mostElements;
  /// Lanes in a patch; a power of two.
  HostInt width = 1;

private:
  void pickAxes();
  void chooseWidth();
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SHORT_PATCHNEST_H
