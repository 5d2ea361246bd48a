#ifndef ND_LIB_CODEGEN_SCHEDULES_SCATTER_ARBITER_H
#define ND_LIB_CODEGEN_SCHEDULES_SCATTER_ARBITER_H

#include "Updates.h"

namespace mlir::nd {

/// The dispatches that a scatter may need. Up to `kUpdate`, each goes over the
/// updates; in the others a thread takes one item, such as a slot of a table.
enum ScatterPhase : uint8_t {
  kFirstLook,
  kSecondLook,
  kUpdate,
  kClear,
  kSurvey,
  kFold,
  kFinish
};

/// Settles what becomes of an element that several updates aim at, so that the
/// order in which threads run does not show. It uses only atomic operations on
/// integers that commute.
class Arbiter {
public:
  explicit Arbiter(const Updates &updates) : updates(updates) {}
  virtual ~Arbiter() = default;

  struct Pass {
    ScatterPhase phase;
    /// Threads to start; over the updates, whether to start any.
    HostInt items;
  };
  /// In order.
  SmallVector<Pass> passes;

  /// For an update that is wanted.
  virtual void take(KernelBuilder &builder, const DeviceInt &phase,
                    const Update &update) const = 0;
  /// `item` may be past the last.
  virtual void takeItem(KernelBuilder &builder, const DeviceInt &phase,
                        const DeviceInt &item) const {}

protected:
  const Updates &updates;
};

// Elections.cpp
std::unique_ptr<Arbiter> keepAny(const Updates &updates);
std::unique_ptr<Arbiter> keepLast(Launch &launch, const Updates &updates);
/// `kind` is `min` or `max`.
std::unique_ptr<Arbiter> keepExtreme(Launch &launch, const Updates &updates,
                                     Combiner kind);

// IntegerSums.cpp
std::unique_ptr<Arbiter> sumIntegers(Launch &launch, const Updates &updates);
/// Atomically adds an `i64`, a word at a time on a target that must.
void addWide(KernelBuilder &builder, const ndopt::Target &target,
             const DeviceInt &amount, const DeviceInt &address);

// FloatSums.cpp
std::unique_ptr<Arbiter> sumFloats(Launch &launch, const Updates &updates);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SCATTER_ARBITER_H
