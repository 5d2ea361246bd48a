#ifndef ND_LIB_CODEGEN_SCHEDULES_WINDOW_WINDOW_H
#define ND_LIB_CODEGEN_SCHEDULES_WINDOW_WINDOW_H

#include "Codegen/Schedules/Schedule.h"

namespace mlir::nd {

/// For a reduction whose operands slide: the next output reads what this one
/// does, `decimation` taps on. A workgroup computes each sample and each tap
/// once, into local memory; a thread then keeps several neighbouring outputs in
/// registers, so that one read serves many products.
///
/// Take a filter of 32 f32 taps with 10,000 outputs. Each of 128 threads keeps
/// 9 outputs, so a workgroup has 1,152 and there are 9 workgroups. Each reads
/// 1,183 samples from memory, where a plain reduction would read 36,864.
///
/// A window may also slide down columns, such as an image's 3 channels. A
/// workgroup then takes up to 32 of them side by side, and shares its threads
/// among them. It does the same with rows that are too short to keep it busy.
class WindowSchedule final : public Schedule {
public:
  static constexpr StringLiteral kName = "window";
  static SmallVector<WindowSchedule, 2> propose(const KernelSite &site);

  void visit(Options &options) override {
    options.option("stays", stays);
    options.flag("by_columns", byColumns);
    options.flag("marches", marches);
  }
  bool accepts(const Signature &signature) const override;
  HostInt suits(ImplicitLocOpBuilder &builder, const Signature &signature,
                const ndopt::Target &target, const Nest &nest) override;
  std::unique_ptr<KernelWriter> lower(Launch &launch,
                                      const Nest &nest) const override;

  /// For each operand, whether it stays put as the window slides.
  SmallVector<bool> stays;
  /// Whether it slides along some other axis than the fastest.
  bool byColumns = false;
  /// If so, whether registers take the place of local memory; see March.h.
  bool marches = false;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_WINDOW_WINDOW_H
