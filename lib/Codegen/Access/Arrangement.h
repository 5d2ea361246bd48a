#ifndef ND_LIB_CODEGEN_ACCESS_ARRANGEMENT_H
#define ND_LIB_CODEGEN_ACCESS_ARRANGEMENT_H

#include "Run.h"

namespace mlir::nd {

/// Reorders and merges an elementwise kernel's loops at launch. They start with
/// the destination's fastest axis, the one of least stride, first.
struct Arrangement {
  Arrangement(const Signature &signature, const Nest &nest)
      : signature(signature), axes(nest.kept) {}

  /// Whether the source `operand` moves less along the second axis than the
  /// first.
  HostInt prefersSecond(unsigned operand) const;
  /// The fastest axis of the first source that disagrees with the destination,
  /// or 0.
  HostInt preferredAxis() const;
  /// Likewise for an array that the body fetches from, if the first axis takes
  /// it far or leaves its place to an index.
  HostInt preferredByFetches() const;
  /// Whether the destination's rows are short and follow one another.
  HostInt hasShortDenseRows() const;

  /// If `condition` holds, the first axis runs on through the second, which is
  /// left with size 1.
  Run::Fold fold(const HostInt &condition);
  /// Swaps `axis` with the second, unless it is 0.
  void bringForward(const HostInt &axis);

  const Signature &signature;
  SmallVector<HostAxis> axes;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_ACCESS_ARRANGEMENT_H
