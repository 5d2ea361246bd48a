#ifndef ND_LIB_CODEGEN_SCHEDULES_WINDOW_WINDOWPARTS_H
#define ND_LIB_CODEGEN_SCHEDULES_WINDOW_WINDOWPARTS_H

#include "Codegen/Builder/Accumulator.h"
#include "WindowTuning.h"

namespace mlir::nd {

/// A body's values, by what they vary with: *samples* slide past, as a filter's
/// input does, and *taps* are the same for every output, as its coefficients
/// are. `stays` marks operands that do not move from one output to the next.
struct WindowParts {
  WindowParts(const Signature &signature, ArrayRef<bool> stays);
  /// Whether staging is possible, and fits.
  bool isUsable = false;

  SmallVector<Accumulator> combines;
  SmallVector<unsigned> uniformInputs, slidingInputs, tapInputs, outputInputs;
  SmallVector<Value> samples, taps;
  int64_t sampleWords = 0, tapWords = 0, stateWords = 0;
  int64_t mostOutputs = tuning::kWindowOutputsPerThread;

  /// Of each word of a sample; each word has a plane of its own.
  int64_t planeSize() const {
    return tuning::kWindowThreads * mostOutputs + tuning::kWindowTapBlock;
  }
  int64_t planes() const { return std::max(sampleWords, stateWords); }
  int64_t localWords() const {
    return planes() * planeSize() + tapWords * tuning::kWindowTapBlock;
  }
};

/// The float product that `sum` adds up, if it does. It may be masked, as in
/// `where(m, where(m, a, 0) * b, 0)`, which leaves padding out of a
/// convolution: the outer `where` then changes the sum only if the product is
/// NaN.
Operation *productIn(const Accumulator &sum);
/// Whether a NaN in the sum of textbook products may differ from the body's own
/// result: because of a mask, or of Annex G.
bool needsCareAtNaN(const Accumulator &sum);

/// How many taps apart two outputs are, going by the first sliding operand.
HostInt decimationOf(const WindowParts &parts, const HostAxis &outputs,
                     const HostAxis &taps);
/// Coalescing turns an axis for whichever operand comes first; the taps must
/// run the way that the outputs do.
HostAxis orientTaps(const WindowParts &parts, const Nest &nest,
                    PerOperand<HostInt> &addresses);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_WINDOW_WINDOWPARTS_H
