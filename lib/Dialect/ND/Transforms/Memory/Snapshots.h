#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_MEMORY_SNAPSHOTS_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_MEMORY_SNAPSHOTS_H

#include "Dialect/ND/Transforms/Groups/Group.h"

namespace mlir::nd {

/// A copy of a loaded array, taken before a group that may overwrite it.
struct Snapshot {
  Location loc;
  StridedArray source;
  size_t beforeGroup;
  /// Otherwise it is taken only if one of the hazards overlaps at launch.
  bool isCertain = false;
  /// Its memory, once that is allocated.
  Value copy;
};

/// What is overwritten between being loaded and being used.
struct Snapshots {
  explicit Snapshots(ArrayRef<Group> groups);

  std::deque<Snapshot> all;
  /// Pairs of an array that is read and one that is written meanwhile.
  SmallVector<std::pair<StridedArray, StridedArray>, 1> hazards;
  /// By the body's argument for each input that needs one.
  DenseMap<Value, Snapshot *> ofInput;
};

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_MEMORY_SNAPSHOTS_H
