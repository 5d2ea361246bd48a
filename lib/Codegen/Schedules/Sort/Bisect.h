#ifndef ND_LIB_CODEGEN_SCHEDULES_SORT_BISECT_H
#define ND_LIB_CODEGEN_SCHEDULES_SORT_BISECT_H

#include "Codegen/Schedules/Schedule.h"

namespace mlir::nd {

/// A binary search for `nd.bisect`, with a thread for each row.
///
/// Take 25 in the row 10, 20, 30, 40, 50. The answer is one of 0 to 5. The
/// thread computes 30, which leaves 0 to 2; 10, which leaves 1 or 2; and 20.
class BisectSchedule final : public Schedule {
public:
  static constexpr StringLiteral kName = "bisect";
  static SmallVector<BisectSchedule, 2> propose(const KernelSite &site);

  bool accepts(const Signature &signature) const override;
  HostInt suits(ImplicitLocOpBuilder &builder, const Signature &signature,
                const ndopt::Target &target, const Nest &nest) override;
  std::unique_ptr<KernelWriter> lower(Launch &launch,
                                      const Nest &nest) const override;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SORT_BISECT_H
