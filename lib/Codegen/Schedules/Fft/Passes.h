#ifndef ND_LIB_CODEGEN_SCHEDULES_FFT_PASSES_H
#define ND_LIB_CODEGEN_SCHEDULES_FFT_PASSES_H

#include "OnChip.h"

namespace mlir::nd {

/// Runs the `nd.dft`s of a kernel in several passes over memory, each a
/// dispatch. It is for rows that are too long for `FftSchedule`, or that lie
/// side by side and are too long for a workgroup to hold several.
///
/// The passes are the stages of `Stockham` again, with scratch memory between
/// them and whole transforms for butterflies. Take 2^18 points as 512 x 512. In
/// both passes a workgroup reads every 512th point for each of 8 neighbouring
/// butterflies. The first computes the op's operand as it reads, and the second
/// computes the outputs as it writes.
///
/// A length with a large prime factor takes three transforms, by Bluestein's
/// method: one of the chirp, and two of each row.
class FftPassesSchedule final : public FftScheduleBase {
public:
  static constexpr StringLiteral kName = "fft_passes";
  static SmallVector<FftPassesSchedule, 2> propose(const KernelSite &site);

  bool accepts(const Signature &signature) const override;
  HostInt suits(ImplicitLocOpBuilder &builder, const Signature &signature,
                const ndopt::Target &target, const Nest &nest) override;
  std::unique_ptr<KernelWriter> lower(Launch &launch,
                                      const Nest &nest) const override;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_FFT_PASSES_H
