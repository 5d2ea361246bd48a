#ifndef ND_LIB_CODEGEN_SCHEDULES_SCATTER_SCATTER_H
#define ND_LIB_CODEGEN_SCHEDULES_SCATTER_SCATTER_H

#include "Codegen/Schedules/Schedule.h"

namespace mlir::nd {

/// The kernel of an `nd.scatter`. A thread computes a vector of updates and
/// hands each to an `Arbiter`, which may go over them several times.
///
/// Take `x[[2, 0, 2]] = [7, 8, 9]`. One dispatch clears a table with a word for
/// each element. In the next, update number n raises its element's word to n +
/// 1, which leaves 2, 0, 3. In the third, the updates that find their own
/// number there write their values: 8 and 9.
class ScatterSchedule final : public Schedule {
public:
  static constexpr StringLiteral kName = "scatter";
  static SmallVector<ScatterSchedule, 2> propose(const KernelSite &site);

  void visit(Options &options) override { options.option("tallies", tallies); }
  bool aims() const override { return true; }
  bool accepts(const Signature &signature) const override;
  HostInt suits(ImplicitLocOpBuilder &builder, const Signature &signature,
                const ndopt::Target &target, const Nest &nest) override;
  std::unique_ptr<KernelWriter> lower(Launch &launch,
                                      const Nest &nest) const override;

  /// Whether a workgroup first adds up many updates in local memory, as it can
  /// for a small destination of integers.
  bool tallies = false;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SCATTER_SCATTER_H
