// Decides between computing a tensor at each place that needs it and computing
// it once into a temporary. Sizes play no part, so that a new size gives the
// same kernels.

#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_COSTRULE_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_COSTRULE_H

#include "Dialect/ND/Analysis/ShapeAnalysis.h"

namespace mlir::nd {

/// How many times an element counts as computed where a broadcast or a window
/// repeats it. Where a view with `SlidesTrait` is reduced, the
/// kernel can stage its elements.
inline constexpr int kRepeatedEvaluations = 4;
inline constexpr int kStagedEvaluations = 2;
/// A gather may take an element many times, but as often once or not at all.
inline constexpr int kGatheredEvaluations = 2;

/// With so many guarded uses, as in a stencil of rolls, a kernel no longer
/// reads whole vectors.
inline constexpr size_t kFewestCostlyGuards = 4;

/// Of the values that one decision looks at. Looking no further keeps compile
/// time linear.
inline constexpr size_t kMostVisits = 64;

enum class Reading : uint8_t {
  InOrder,
  /// Under a pad or a join, where each read is tested and made by itself.
  Guarded,
  /// By one gather of whole rows, and by nothing else.
  GatheredRows,
  /// By a gather that reads each element by itself.
  Scattered
};

/// Whether computing each element of `value` this many times costs less than
/// a trip through memory.
bool isWorthRecomputing(Value value, int64_t evaluations, ShapeAnalysis &shapes,
                        Reading reading = Reading::InOrder);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_COSTRULE_H
