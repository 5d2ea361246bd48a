#ifndef ND_LIB_CODEGEN_SCHEDULES_BOX_BOX_H
#define ND_LIB_CODEGEN_SCHEDULES_BOX_BOX_H

#include "Codegen/Schedules/Schedule.h"

namespace mlir::nd {

/// For what neither a stream nor a tile covers well: short or ragged axes, and
/// sources that each prefer another axis. A workgroup covers a range of up to
/// four axes, chosen at launch. Support/Box.h describes its geometry.
///
/// Take 1,000 matrices of 33 x 33 f32, each to be transposed. Tiles of 64 x 32
/// would take two for a matrix, and only 27% of their area would lie inside it.
/// A box can take whole matrices instead, as many as fit 15 KiB of local memory
/// at 4,356 bytes each, and then reads and writes one unbroken run.
class BoxSchedule final : public Schedule {
public:
  static constexpr StringLiteral kName = "box";
  static SmallVector<BoxSchedule, 2> propose(const KernelSite &site);

  bool accepts(const Signature &signature) const override;
  HostInt suits(ImplicitLocOpBuilder &builder, const Signature &signature,
                const ndopt::Target &target, const Nest &nest) override;
  std::unique_ptr<KernelWriter> lower(Launch &launch,
                                      const Nest &nest) const override;

private:
  /// The results of the `nd.box` that `suits` emits; the device has none.
  SmallVector<HostInt> geometry;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_BOX_BOX_H
