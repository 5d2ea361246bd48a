#ifndef ND_LIB_CODEGEN_SCHEDULES_SHORT_FETCHES_H
#define ND_LIB_CODEGEN_SCHEDULES_SHORT_FETCHES_H

#include "Codegen/Builder/ScalarBody.h"
#include "Patch.h"

namespace mlir::nd {

/// A patch's `nd.fetch`es. They are made before anything is computed, so that
/// they wait for memory together, and once for all passes. If they pad, join or
/// gather only whole lines, as when rows of an image are shuffled, they read
/// those in pieces.
class Fetches {
public:
  /// Those that change along a row, and wait for no reduction.
  static SmallVector<FetchOp> find(const Signature &signature);

  /// `extents` are those of a full operand.
  Fetches(Launch &launch, const PatchNest &patchNest,
          const Patch::Index &extents);

  /// Gives all of the inputs at an index.
  using Inputs = function_ref<Known(const Patch::Index &)>;
  void make(KernelBuilder &builder, ScalarBody &body, const DeviceInt &isWhole,
            Inputs inputs);
  /// Adds their results at `index` to `known`.
  void get(KernelBuilder &builder, const Patch::Index &index,
           Known &known) const;

private:
  struct Fetch {
    FetchOp op;
    int bytes;
    // Constants to the driver.
    DeviceInt pieceBytes;
    /// The patch's extents are those of a run times these.
    Patch::Index runs;
    /// For each run, its address, or 0 if it is not read.
    Batch starts;
    Batch packed, results;
  };
  /// Returns whether every piece is aligned.
  DeviceInt locateRuns(KernelBuilder &builder, ScalarBody &body, Fetch fetch,
                       Inputs inputs) const;
  DeviceInt countInRun(const Fetch &fetch) const {
    return countIndices(extents) / countIndices(fetch.runs);
  }
  void requestPieces(KernelBuilder &builder, const Fetch &fetch) const;
  void receivePieces(KernelBuilder &builder, const Fetch &fetch) const;

  Patch::Index extents;
  SmallVector<Fetch, 2> fetches;
  /// A specialization constant.
  DeviceInt triesPieces = 0;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SHORT_FETCHES_H
