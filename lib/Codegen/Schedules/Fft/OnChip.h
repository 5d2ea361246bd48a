#ifndef ND_LIB_CODEGEN_SCHEDULES_FFT_ONCHIP_H
#define ND_LIB_CODEGEN_SCHEDULES_FFT_ONCHIP_H

#include "Codegen/Schedules/Schedule.h"
#include "Radices.h"

namespace mlir::nd {

/// What both schedules for `nd.dft`s share.
class FftScheduleBase : public Schedule {
public:
  void visit(Options &options) override { options.option("held", held); }

  /// The most points that a thread keeps.
  int64_t held = 0;

protected:
  /// The address of the `Tables`, which `suits` leaves for `lower`.
  HostInt tables = HostInt::unknown();
};

/// Runs the `nd.dft`s of a kernel in one pass over memory, with a row in the
/// registers of one team; see `Stockham`.
///
/// - A real signal of even length is transformed as half as many complex pairs.
/// - A length with a large prime factor takes Bluestein's method. For 4,099
///   points: multiply by a chirp, pad to 8,448, transform, multiply by the
///   chirp's spectrum, transform back, and multiply by the chirp again.
/// - An inverse takes the radices in reverse. So it starts with the points that
///   a forward transform left in each thread.
class FftSchedule final : public FftScheduleBase {
public:
  static constexpr StringLiteral kName = "fft";
  static SmallVector<FftSchedule, 2> propose(const KernelSite &site);

  bool accepts(const Signature &signature) const override;
  HostInt suits(ImplicitLocOpBuilder &builder, const Signature &signature,
                const ndopt::Target &target, const Nest &nest) override;
  std::unique_ptr<KernelWriter> lower(Launch &launch,
                                      const Nest &nest) const override;
};

/// Whether the kernel has `nd.dft`s, and `held` is in range.
bool isFftKernel(const Signature &signature, int64_t held);

/// How well `FftSchedule` runs `op`.
enum class FftFit : uint8_t {
  None,
  /// A workgroup has too few rows to fill a sector if they lie side by side.
  ByRows,
  Any
};
FftFit findFit(DftOp op, int64_t held);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_FFT_ONCHIP_H
