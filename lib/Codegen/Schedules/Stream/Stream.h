#ifndef ND_LIB_CODEGEN_SCHEDULES_STREAM_STREAM_H
#define ND_LIB_CODEGEN_SCHEDULES_STREAM_STREAM_H

#include "Codegen/Schedules/Schedule.h"

namespace mlir::nd {

/// The plain elementwise kernel: each thread computes one vector of 16 bytes,
/// or two, with no loop left once the driver has specialized it.
///
/// Take a row of 1,000 f32 whose destination starts 8 bytes past a multiple of
/// 16. Peeling aligns the stores: thread 0 takes 2 elements, the next 249 take
/// 4 each, and the last takes 2. These 251 threads need two workgroups of 128.
class StreamSchedule final : public Schedule {
public:
  static constexpr StringLiteral kName = "stream";
  static SmallVector<StreamSchedule, 2> propose(const KernelSite &site);

  void visit(Options &options) override {
    options.option("leftover", leftover, {"peel", "shift"});
  }
  bool accepts(const Signature &signature) const override;
  HostInt suits(ImplicitLocOpBuilder &builder, const Signature &signature,
                const ndopt::Target &target, const Nest &nest) override;
  std::unique_ptr<KernelWriter> lower(Launch &launch,
                                      const Nest &nest) const override;

  Leftover leftover = Leftover::Peel;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_STREAM_STREAM_H
