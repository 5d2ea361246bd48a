#ifndef ND_LIB_CODEGEN_SCHEDULES_REDUCE_SCAN_H
#define ND_LIB_CODEGEN_SCHEDULES_REDUCE_SCAN_H

#include "Team.h"

namespace mlir::nd {

/// A running total, for `nd.prefix`. If rows are sliced, a first dispatch finds
/// each slice's total, and each slice then starts from the totals before it.
///
/// Take the running sum of 2^24 ones in f32. The row is cut into 2,048 slices
/// of 8,192, and the first dispatch stores 8,192 for each. In the second,
/// workgroup 3 adds up the three totals before its own, and counts on from
/// 24,576.
class ScanSchedule final : public TeamSchedule {
public:
  static constexpr StringLiteral kName = "scan";
  static SmallVector<ScanSchedule, 2> propose(const KernelSite &site);

  bool accepts(const Signature &signature) const override;
  std::unique_ptr<KernelWriter> lower(Launch &launch,
                                      const Nest &nest) const override;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_REDUCE_SCAN_H
