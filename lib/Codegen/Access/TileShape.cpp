#include "TileShape.h"

#include "Codegen/Tuning.h"

using namespace mlir;
using namespace mlir::nd;

TileShape::TileShape(const Signature &signature, const Nest &nest)
    : Arrangement(signature, nest), nest(nest) {
  HostInt across = preferredAxis();
  // Short rows would leave tiles mostly leftovers.
  if (axes.size() > 2)
    folding = fold((across > 1) & hasShortDenseRows() &
                   (axes[0].size % tuning::kUnfoldedTileRows != 0));
  bringForward(across);
  isThin = axes[1].size <= tuning::kLongestThinAxis;
  for (unsigned source : signature.find(&Operand::isSource)) {
    HostInt prefers = prefersSecond(source);
    HostInt runsOn =
        (axes[0].strides[source] == axes[1].size * axes[1].strides[source]) &
        (folding ? folding->jumps[source] == 0 : 1);
    isThin = isThin & ((prefers == 0) | runsOn);

    int bytes = signature.operands[source].bytes();
    HostInt stages = prefers & (stagedCount < tuning::kMostStagedOperands) &
                     (stagedBytes + bytes <= tuning::kMostStagedBytes);
    isStaged.push_back(stages);
    stagedCount = stagedCount + stages;
    stagedBytes = stagedBytes + select(stages, bytes, 0);
    mostLanes = max(mostLanes, select(stages, tuning::kAccessBytes / bytes, 1));
  }
}

HostInt TileShape::isWorthwhile() const {
  return (stagedBytes > 0) & (axes[0].size >= tuning::kShortestTiledRow) &
         select(isThin, stagedCount <= tuning::kMostThinSources,
                axes[1].size >= tuning::kNarrowestTile);
}

HostInt TileShape::mayBeHalved() const {
  if (signature
          .find([](const Operand &o) {
            return o.isSource() && o.bytes() <= tuning::kMostBytesInSmallTile;
          })
          .empty())
    return 0;
  unsigned lead = signature.body.getNumArguments();
  HostInt starts =
      addStrideBits(nest.addresses[lead], ArrayRef(axes).drop_front(), lead);
  HostInt needsNoHalo = (starts & (tuning::kAccessBytes - 1)) == 0;
  // A half tile of 16-bit elements would read runs of half a cache line.
  return needsNoHalo & (isThin | (stagedBytes != 2)) &
         (stagedBytes <= tuning::kMostBytesInSmallTile);
}

TileShape::Sides TileShape::sides(const HostInt &isSmall) const {
  HostInt elements = (tuning::kTileBytes >> select(isSmall, 1, 0)) /
                     powerOfTwoCeiling(stagedBytes, tuning::kMostStagedBytes);
  HostInt side = 1;
  for (int64_t power = 2; power * power <= tuning::kTileBytes; power *= 2)
    side = select(elements >= power * power, power, side);
  HostInt rounded = powerOfTwoCeiling(axes[1].size, 128);
  rounded = select(isThin, rounded, max(min(rounded, side), mostLanes));
  return {elements / rounded, select(isThin, axes[1].size, rounded)};
}
