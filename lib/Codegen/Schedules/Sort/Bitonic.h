#ifndef ND_LIB_CODEGEN_SCHEDULES_SORT_BITONIC_H
#define ND_LIB_CODEGEN_SCHEDULES_SORT_BITONIC_H

#include "Codegen/Schedules/Schedule.h"

namespace mlir::nd {

/// A bitonic sorting network for `nd.order`, on rows that fit in the registers
/// of one workgroup. It is stable because records that compare equal are the
/// same in every bit; see `OrderKey`.
///
/// Take rows of 1,000 f32. Each is padded to 1,024 slots, so a tile of 4,096
/// holds four, and each of 256 threads holds 16 consecutive slots. Of the
/// network's 55 stages, 34 compare slots of one thread, 20 those of one
/// subgroup, and one goes through local memory.
class BitonicSchedule final : public Schedule {
public:
  static constexpr StringLiteral kName = "bitonic";
  static SmallVector<BitonicSchedule, 2> propose(const KernelSite &site);

  bool accepts(const Signature &signature) const override;
  HostInt suits(ImplicitLocOpBuilder &builder, const Signature &signature,
                const ndopt::Target &target, const Nest &nest) override;
  std::unique_ptr<KernelWriter> lower(Launch &launch,
                                      const Nest &nest) const override;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SORT_BITONIC_H
