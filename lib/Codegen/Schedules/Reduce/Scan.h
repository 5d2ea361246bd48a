#ifndef ND_LIB_CODEGEN_SCHEDULES_REDUCE_SCAN_H
#define ND_LIB_CODEGEN_SCHEDULES_REDUCE_SCAN_H

#include "Team.h"

namespace mlir::nd {

/// A running total, for `nd.prefix`. A few long rows are cut into slices that
/// fit a workgroup's registers, and a `Lookback` gives each the total before
/// it.
///
/// Take the running sum of 2^24 ones in f32, which makes 2,048 slices of 8,192.
/// The fourth finds 8,192 for each of the three before it, and counts on from
/// 24,576.
///
/// Long columns, rows with more slices than a `Lookback` takes, and a scan that
/// overwrites its input read it twice instead: a first dispatch stores the
/// total of each slice, and the second gathers those.
class ScanSchedule final : public TeamSchedule {
public:
  static constexpr StringLiteral kName = "scan";
  static SmallVector<ScanSchedule, 2> propose(const KernelSite &site);

  void visit(Options &options) override {
    TeamSchedule::visit(options);
    options.option("looks_back", looksBack);
  }
  bool accepts(const Signature &signature) const override;
  HostInt suits(ImplicitLocOpBuilder &builder, const Signature &signature,
                const ndopt::Target &target, const Nest &nest) override;
  std::unique_ptr<KernelWriter> lower(Launch &launch,
                                      const Nest &nest) const override;

  bool looksBack = false;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_REDUCE_SCAN_H
