#ifndef ND_LIB_CODEGEN_ACCESS_TILESHAPE_H
#define ND_LIB_CODEGEN_ACCESS_TILESHAPE_H

#include "Arrangement.h"

namespace mlir::nd {

/// How an elementwise nest would be cut into two-dimensional tiles, if some
/// sources have another fastest axis than the destination. Its axes are
/// `along`, the destination's fastest, then `across`, those sources', and then
/// the rest.
struct TileShape : Arrangement {
  TileShape(const Signature &signature, const Nest &nest);

  /// Whether the sources disagree with the destination in a way that a tile can
  /// mend.
  HostInt isWorthwhile() const;
  /// Whether a tile of half the size would do.
  HostInt mayBeHalved() const;

  struct Sides {
    HostInt length;
    HostInt breadth;
  };
  /// As square as powers of two allow, but no broader than the array.
  Sides sides(const HostInt &isSmall) const;

  std::optional<Run::Fold> folding;
  /// Whether the axis across is short, and runs on into the axis along in every
  /// source that prefers it.
  HostInt isThin;
  /// For each source.
  SmallVector<HostInt> isStaged;
  /// Of the staged sources: their number, bytes to an index, and the lanes of
  /// the widest vector.
  HostInt stagedCount = 0;
  HostInt stagedBytes = 0;
  HostInt mostLanes = 1;

private:
  const Nest &nest;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_ACCESS_TILESHAPE_H
