#ifndef ND_LIB_CODEGEN_SCHEDULES_SCATTER_COMPRESS_H
#define ND_LIB_CODEGEN_SCHEDULES_SCATTER_COMPRESS_H

#include "Codegen/Schedules/Schedule.h"

namespace mlir::nd {

/// The kernel of an `nd.compress`. A workgroup takes a *tile* of the indices,
/// packs the selected elements in local memory, and writes them as one run.
///
/// Take 2^20 f32, which make 512 tiles of 2,048. The first dispatch computes
/// only the mask, and counts each tile. The second adds up 4 *blocks* of 128
/// counts. In the third, a workgroup for each block finds where its tiles
/// start, and the last writes them. A single tile takes only that one.
class CompressSchedule final : public Schedule {
public:
  static constexpr StringLiteral kName = "compress";
  static SmallVector<CompressSchedule, 2> propose(const KernelSite &) {
    return {CompressSchedule()};
  }

  bool aims() const override { return true; }
  bool accepts(const Signature &signature) const override;
  HostInt suits(ImplicitLocOpBuilder &, const Signature &,
                const ndopt::Target &, const Nest &) override {
    return 1;
  }
  std::unique_ptr<KernelWriter> lower(Launch &launch,
                                      const Nest &nest) const override;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SCATTER_COMPRESS_H
