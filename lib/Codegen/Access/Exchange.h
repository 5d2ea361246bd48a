#ifndef ND_LIB_CODEGEN_ACCESS_EXCHANGE_H
#define ND_LIB_CODEGEN_ACCESS_EXCHANGE_H

#include "Codegen/Builder/Accumulator.h"

namespace mlir::nd {

/// Passes words between the threads of a workgroup: by shuffles inside a
/// subgroup if the target has them, and otherwise through local memory. That
/// takes barriers, so the whole workgroup must make each call together.
class Exchange {
public:
  Exchange() = default;
  /// `workgroupSize` is a power of two.
  Exchange(Launch &launch, int workgroupSize);

  /// `words` of the thread whose number is this one's xor `distance`, which is
  /// the same in all threads.
  Words swap(KernelBuilder &builder, ArrayRef<DeviceInt> words,
             const DeviceInt &distance) const {
    return swap(builder, words, distance, distance < subgroupSize);
  }

  /// Threads that merge their states. Such groups divide the workgroup evenly:
  /// with size 4 and spacing 2, threads 1, 3, 5 and 7 have ranks 0 to 3 in one.
  struct Group {
    /// A power of two, best a specialization constant.
    DeviceInt size;
    /// The running thread's place in its group.
    DeviceInt rank;
    /// From one thread's number to the next's; a power of two.
    DeviceInt spacing = 1;
  };
  struct Merged {
    Words total;
    /// Of the threads of lower rank, if asked for.
    Words before;
  };
  /// An all-reduce of `state` over each group, in a butterfly of swaps, and if
  /// `wantsPrefix` an exclusive scan too.
  Merged merge(KernelBuilder &builder, const Group &group,
               const Accumulators &sums, const Words &state,
               bool wantsPrefix = false) const;
  /// Likewise the sum, over the workgroup, of an integer of one or two words.
  Merged addUp(KernelBuilder &builder, const Words &term) const;

private:
  /// `distance` may differ between threads unless `shuffles`.
  Words swap(KernelBuilder &builder, ArrayRef<DeviceInt> words,
             const DeviceInt &distance, const DeviceInt &shuffles) const;

  int workgroupSize = 0;
  bool hasShuffles = false;
  DeviceInt subgroupSize = 1;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_ACCESS_EXCHANGE_H
