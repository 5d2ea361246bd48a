#ifndef ND_LIB_CONVERSION_NDTOGPU_SCHEDULE_H
#define ND_LIB_CONVERSION_NDTOGPU_SCHEDULE_H

#include "Device.h"
#include "Launch.h"
#include "nd/Conversion/Leftover.h"

namespace mlir::nd {

/// A way to run a kernel. The constructor works out its geometry through a
/// `Launch`, and `emit` writes its code.
class Schedule {
public:
  virtual ~Schedule() = default;
  virtual void emit(Device &device) = 0;

  int workgroupSize = 0;
};

/// A schedule that a kernel may take, and when. Conditions are the host's.
struct Variant {
  StringRef schedule;
  IntExpr condition;
  SmallVector<int64_t> options;
  /// Becomes `Launch::given`.
  SmallVector<IntExpr> given;
};

/// `options` is the `Leftover`.
std::unique_ptr<Schedule> makeStream(Launch &launch, const Nest &nest);

/// `options` is whether the tile is small.
std::unique_ptr<Schedule> makeTile(Launch &launch, const Nest &nest);

bool fitsBox(const Signature &signature);
/// It runs if `wanted` holds and a box is found.
Variant boxVariant(ImplicitLocOpBuilder &builder, const Signature &signature,
                   const ndopt::Target &target, const Nest &nest,
                   const IntExpr &wanted);

std::unique_ptr<Schedule> makeBox(Launch &launch, const Nest &nest);

/// Whether a reduction's lanes should lie along a kept axis; that is its
/// option.
IntExpr suitsColumns(const Signature &signature, const Nest &nest);
std::unique_ptr<Schedule> makeReduce(Launch &launch, const Nest &nest);
std::unique_ptr<Schedule> makeScan(Launch &launch, const Nest &nest);

/// A 1 for each operand that stays put as the window slides.
using WindowOptions = SmallVector<int64_t>;
/// The ways in which a reduction may be a sliding window. `written` is its nest
/// before coalescing, where constants still show.
SmallVector<WindowOptions> findWindows(const Signature &signature,
                                       const Nest &written);
Variant windowVariant(const Signature &signature, const WindowOptions &stays,
                      const Nest &nest);
std::unique_ptr<Schedule> makeWindow(Launch &launch, const Nest &nest);

/// The schedules that a kernel may take; the first whose condition holds runs.
SmallVector<Variant> chooseSchedules(ImplicitLocOpBuilder &builder,
                                     const Signature &signature,
                                     const ndopt::Target &target,
                                     ArrayRef<WindowOptions> windows,
                                     const Nest &nest, Leftover leftover);

/// Null if there is no such schedule, or it cannot take the kernel.
std::unique_ptr<Schedule> makeSchedule(StringRef name, Launch &launch,
                                       const Nest &nest);

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_NDTOGPU_SCHEDULE_H
