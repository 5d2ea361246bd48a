#ifndef ND_LIB_CODEGEN_SCHEDULES_WINDOW_WINDOWPARTS_H
#define ND_LIB_CODEGEN_SCHEDULES_WINDOW_WINDOWPARTS_H

#include "Codegen/Builder/Accumulator.h"
#include "Window.h"
#include "WindowTuning.h"

namespace mlir::nd {

/// A body's values, by what they vary with: *samples* slide past, as a filter's
/// input does, and *taps* are the same for every output, as its coefficients
/// are.
struct WindowParts {
  WindowParts(const Signature &signature, const WindowSchedule &schedule);
  const bool byColumns;
  /// Whether staging is possible, and fits.
  bool isUsable = false;

  SmallVector<Accumulator> combines;
  SmallVector<unsigned> uniformInputs, slidingInputs, tapInputs, outputInputs;
  /// The `outputInputs`, and the sliding ones that results read too.
  SmallVector<unsigned> resultInputs;
  /// The arrays that `taps` are computed from, uniform ones included.
  SmallVector<unsigned> inputsOfTaps;
  /// The sliding input by whose strides the axes are told apart.
  unsigned lead = 0;
  SmallVector<Value> samples, taps;
  int64_t sampleWords = 0, tapWords = 0, stateWords = 0;
  int64_t mostOutputs = tuning::kWindowOutputsPerThread;

  /// Adds the term of the sample and the tap in `known` to one output's
  /// `state`.
  Words addTerm(KernelBuilder &builder, ScalarBody &body, const Words &state,
                Known known) const;

  /// How many more samples than outputs a workgroup has room for.
  int64_t halo() const {
    return std::max<int64_t>(tuning::kWindowTapBlock,
                             byColumns ? tuning::kWindowHaloWords /
                                             std::max<int64_t>(planes(), 1)
                                       : 0);
  }
  /// Of each word of a sample; each word has a plane of its own.
  int64_t planeSize() const {
    return tuning::kWindowThreads * mostOutputs + halo();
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

/// A nest's axes, by their part in a window.
struct WindowAxes {
  WindowAxes(const WindowParts &parts, const Nest &nest);
  /// Whether the operands move along these axes as `parts` needs them to.
  HostInt slides(const WindowParts &parts) const;

  /// How many whole rows fit a workgroup together, if the window is not by
  /// columns. They are neighbours along the first of `outer`.
  HostInt countRowsAbreast(const WindowParts &parts,
                           const HostInt &perThread) const;

  /// Of size 1 unless the window is by columns.
  HostAxis columns;
  HostAxis outputs;
  /// They run the way that the outputs do, from `addresses` on.
  HostAxis taps;
  PerOperand<HostInt> addresses;
  /// The other kept axes.
  SmallVector<HostAxis> outer;
  /// How many taps apart two outputs are, going by the lead.
  HostInt decimation;

private:
  void findColumns(unsigned lead);
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_WINDOW_WINDOWPARTS_H
