#ifndef ND_LIB_CODEGEN_SCHEDULES_SHORT_SHORT_H
#define ND_LIB_CODEGEN_SCHEDULES_SHORT_SHORT_H

#include "Codegen/Schedules/Schedule.h"

namespace mlir::nd {

/// For reductions and scans whose rows are too short to fill a vector. A thread
/// takes several neighbouring rows whole, in registers, and reads and writes
/// them as the vectors that they make up together.
///
/// Take the weighted sum of the 3 channels of a `uint8` image. A thread has 8
/// pixels, which are 3 loads of 8 bytes, and it stores 8 sums. Pooling 2 x 2
/// pixels of the image instead, it has 8 x 3 results, from 3 loads of 16 bytes
/// in each of 2 lines. With 4 x 4 it has only 2 x 3, since all must fit its
/// registers. A short window's lines overlap, and are read once.
class ShortSchedule final : public Schedule {
public:
  static constexpr StringLiteral kName = "short";
  static SmallVector<ShortSchedule, 2> propose(const KernelSite &) {
    SmallVector<ShortSchedule, 2> schedules(2);
    schedules.front().relays = true;
    return schedules;
  }

  void visit(Options &options) override { options.flag("relays", relays); }
  bool accepts(const Signature &signature) const override;
  HostInt suits(ImplicitLocOpBuilder &builder, const Signature &signature,
                const ndopt::Target &target, const Nest &nest) override;
  std::unique_ptr<KernelWriter> lower(Launch &launch,
                                      const Nest &nest) const override;

  /// Whether an output takes a `Relay`. Its local memory lets fewer threads
  /// run, even in a kernel that specializes its use away.
  bool relays = false;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SHORT_SHORT_H
