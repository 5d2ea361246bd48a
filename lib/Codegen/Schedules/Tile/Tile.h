#ifndef ND_LIB_CODEGEN_SCHEDULES_TILE_TILE_H
#define ND_LIB_CODEGEN_SCHEDULES_TILE_TILE_H

#include "Codegen/Schedules/Schedule.h"

namespace mlir::nd {

/// A transpose through local memory. `along` is the destination's fastest axis
/// and `across` a source's. A workgroup copies its tile of such sources into
/// local memory with vectors across, then computes with vectors along, as the
/// stream does.
///
/// Take the transpose of 1,024 x 1,024 aligned f32. A small tile is 32 x 32, or
/// 4 KiB, so there are 1,024 workgroups. Each of a workgroup's 128 threads
/// reads two vectors of 4 from the source's rows, waits at the barrier, and
/// writes two to the destination's. Both sides move runs of 128 bytes.
class TileSchedule final : public Schedule {
public:
  static constexpr StringLiteral kName = "tile";
  static SmallVector<TileSchedule, 2> propose(const KernelSite &site);

  void visit(Options &options) override { options.option("small", isSmall); }
  bool accepts(const Signature &signature) const override;
  HostInt suits(ImplicitLocOpBuilder &builder, const Signature &signature,
                const ndopt::Target &target, const Nest &nest) override;
  std::unique_ptr<KernelWriter> lower(Launch &launch,
                                      const Nest &nest) const override;

  /// Whether tile and workgroup are halved.
  bool isSmall = false;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_TILE_TILE_H
