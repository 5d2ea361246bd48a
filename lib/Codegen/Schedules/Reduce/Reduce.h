#ifndef ND_LIB_CODEGEN_SCHEDULES_REDUCE_REDUCE_H
#define ND_LIB_CODEGEN_SCHEDULES_REDUCE_REDUCE_H

#include "Team.h"

namespace mlir::nd {

/// Reductions that need no other's result share a pass over the row, and a last
/// pass writes the full-shaped outputs. If rows are sliced, each pass is a
/// dispatch: a phase.
///
/// Take the sums of 1,000 rows of 1,024 aligned f32. A row is 256 vectors,
/// which 64 threads share, 4 each, so a workgroup of 256 takes 4 rows and there
/// are 250 workgroups. One row of 2^24 would be cut into 2,048 slices instead,
/// with a workgroup for each, and a second dispatch would add up their sums.
class ReduceSchedule final : public TeamSchedule {
public:
  static constexpr StringLiteral kName = "reduce";
  static SmallVector<ReduceSchedule, 2> propose(const KernelSite &site);
  /// Whether an elementwise kernel would write the full-shaped outputs in less
  /// time than a last pass does. `nest` need not be coalesced.
  static HostInt writesRowsBadly(const Signature &signature, const Nest &nest);

  void visit(Options &options) override {
    TeamSchedule::visit(options);
    options.flag("folded", folds);
  }
  bool accepts(const Signature &signature) const override;
  HostInt suits(ImplicitLocOpBuilder &builder, const Signature &signature,
                const ndopt::Target &target, const Nest &nest) override;
  std::unique_ptr<KernelWriter> lower(Launch &launch,
                                      const Nest &nest) const override;

  /// Whether lanes cross a short axis first, such as an image's channels.
  bool folds = false;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_REDUCE_REDUCE_H
