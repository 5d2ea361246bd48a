#ifndef ND_LIB_CODEGEN_SCHEDULES_TILE_TILESHAPE_H
#define ND_LIB_CODEGEN_SCHEDULES_TILE_TILESHAPE_H

#include "Codegen/Access/Arrangement.h"

namespace mlir::nd {

/// The host's view of a tile. Its axes are along, across, and then the rest.
struct TileShape : Arrangement {
  TileShape(const Signature &signature, const Nest &nest);

  /// Whether the sources disagree with the destination in a way that a tile can
  /// mend.
  HostInt suits() const;
  /// Whether a tile of half the size would do.
  HostInt maySplit() const;
  /// Whether a box would beat both a tile and a stream.
  HostInt prefersBox() const;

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
  /// Of the staged sources: bytes to an index, and the lanes of the widest
  /// vector.
  HostInt stagedBytes = 0;
  HostInt mostLanes = 1;

private:
  HostInt strands(unsigned source) const;

  const Nest &nest;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_TILE_TILESHAPE_H
