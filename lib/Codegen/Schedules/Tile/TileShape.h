#ifndef ND_LIB_CODEGEN_SCHEDULES_TILE_TILESHAPE_H
#define ND_LIB_CODEGEN_SCHEDULES_TILE_TILESHAPE_H

#include "Codegen/Access/Arrangement.h"

namespace mlir::nd {

/// The host's view of a tile. Its axes are along, across, and then the rest.
struct TileShape : Arrangement {
  TileShape(const Signature &signature, const Nest &nest);

  /// Whether the sources disagree with the destination in a way that a tile can
  /// mend.
  IntExpr suits() const;
  /// Whether a tile of half the size would do.
  IntExpr maySplit() const;
  /// Whether a box would beat both a tile and a stream.
  IntExpr prefersBox() const;

  struct Sides {
    IntExpr length;
    IntExpr breadth;
  };
  /// As square as powers of two allow, but no broader than the array.
  Sides sides(const IntExpr &isSmall) const;

  std::optional<Run::Fold> folding;
  /// Whether the axis across is short, and runs on into the axis along in every
  /// source that prefers it.
  IntExpr isThin;
  /// For each source.
  SmallVector<IntExpr> isStaged;
  /// Of the staged sources: bytes to an index, and the lanes of the widest
  /// vector.
  IntExpr stagedBytes = 0;
  IntExpr mostLanes = 1;

private:
  IntExpr strands(unsigned source) const;

  const Nest &nest;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_TILE_TILESHAPE_H
