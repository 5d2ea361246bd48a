#ifndef ND_LIB_CODEGEN_SCHEDULES_FFT_RADICES_H
#define ND_LIB_CODEGEN_SCHEDULES_FFT_RADICES_H

#include "nd/Dialect/ND/IR/FftOps.h"

namespace mlir::nd {

/// What a transform in one workgroup may use.
struct FftLimits {
  /// `held` is the most points that a thread may keep.
  FftLimits(DftOp op, int64_t held);

  int64_t held;
  int64_t threads;
  int64_t localWords;
  /// The words of one complex number.
  int64_t words;
};

/// The type of the parts of the op's complex numbers.
FloatType getPartType(DftOp op);
/// The best `FftLimits::held` for the op's target.
int64_t chooseHeldPoints(DftOp op);

/// How a team of threads transforms one signal. In each stage they share out
/// the butterflies, which are transforms as long as the stage's radix.
struct Stages {
  int64_t countPoints() const;
  /// The most points that a thread keeps in any stage.
  int64_t countHeld() const;
  Stages reversed() const;

  SmallVector<int64_t, 4> radices;
  int64_t team = 1;
  /// Roughly, in instructions of all threads.
  double cost = 0;
};

/// The cheapest, unless the signal is too long or has too large a prime factor.
std::optional<Stages> chooseStages(int64_t points, const FftLimits &limits);

/// The fewest transforms whose lengths multiply to `points`, as even as can be.
/// Empty if it has too large a prime factor.
SmallVector<Stages> choosePasses(int64_t points, const FftLimits &limits);

/// In ascending order, lengths of a cyclic convolution that can give a
/// transform of `points` by Bluestein's method. They are few, so that many
/// transforms share their code.
SmallVector<int64_t> listConvolutionLengths(int64_t points);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_FFT_RADICES_H
