#ifndef ND_LIB_CODEGEN_SCHEDULES_SHORT_RELAY_H
#define ND_LIB_CODEGEN_SCHEDULES_SHORT_RELAY_H

#include "Patch.h"

namespace mlir::nd {

/// Stores an output's patches by way of local memory, so that neighbouring
/// threads write neighbouring pieces. No cache gathers stores as it does loads.
///
/// Take runs of 7 pieces. Directly, each store of a subgroup would touch 32
/// sectors in part. Relayed, threads 0 to 6 write thread 0's run, threads 7 to
/// 13 write thread 1's, and so on, 7 times over.
class Relay {
public:
  /// The only one that may be relayed.
  static unsigned findOutput(const Signature &signature);
  static HostInt pays(const PatchNest &patchNest);

  explicit Relay(const Patch &patch) : patch(patch) {}

  /// Precedes the rest, outside any branch.
  void enter(KernelBuilder &builder);
  /// Takes the place of `Patch::store`.
  void hand(KernelBuilder &builder) const;
  /// The whole workgroup must get here. The first `threads` handed something.
  void store(KernelBuilder &builder, const DeviceInt &threads) const;

  const Patch &patch;

private:
  /// Of local memory that `elements` take; a piece has at least one.
  DeviceInt countWords(const DeviceInt &elements) const;
  /// From one thread's words to the next's; odd, to reach every bank.
  DeviceInt getPitch() const { return countWords(patch.countElements()) | 1; }

  Value words;
  /// Where each thread's patch starts, or 0 if it stored that itself.
  Value starts;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SHORT_RELAY_H
