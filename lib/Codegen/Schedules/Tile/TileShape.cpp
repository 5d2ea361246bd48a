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
  HostInt stagedCount = 0;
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

HostInt TileShape::suits() const {
  return (stagedBytes > 0) & (axes[0].size >= tuning::kShortestTiledRow) &
         (isThin | (axes[1].size >= tuning::kNarrowestTile));
}

HostInt TileShape::maySplit() const {
  if (signature
          .find([](const Operand &o) {
            return o.isSource() && o.bytes() <= tuning::kMostBytesInSmallTile;
          })
          .empty())
    return 0;
  unsigned lead = signature.body.getNumArguments();
  HostInt starts = nest.addresses[lead];
  for (const HostAxis &axis : llvm::drop_begin(axes))
    starts = starts | axis.strides[lead];
  HostInt needsNoHalo = (starts & (tuning::kAccessBytes - 1)) == 0;
  return needsNoHalo & (stagedBytes <= tuning::kMostBytesInSmallTile);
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

/// Whether the source would be fetched a sector for every few elements, though
/// another axis could use the rest.
HostInt TileShape::strands(unsigned source) const {
  if (axes.size() == 2)
    return 0;
  auto isNear = [&](const HostAxis &axis) {
    return magnitude(axis.strides[source]) < tuning::kSectorBytes;
  };
  HostInt isServed = 0;
  for (const HostAxis &axis : ArrayRef(axes).take_front(2)) {
    HostInt run = magnitude(axis.strides[source]) * axis.size;
    isServed = isServed | (isNear(axis) & (axis.size > 1) &
                           ((run == 0) | (run >= tuning::kSectorBytes)));
  }
  HostInt couldBe = 0;
  for (const HostAxis &axis : llvm::drop_begin(nest.kept))
    couldBe = couldBe | (isNear(axis) & (axis.size > 1));
  return couldBe & (isServed == 0);
}

HostInt TileShape::prefersBox() const {
  HostInt isStranded = 0;
  for (unsigned source : signature.find(&Operand::isSource))
    isStranded = isStranded | strands(source);

  // Leftovers cost by the lane, so wide elements suffer little from them.
  HostInt isRagged = 0;
  if (signature.operands.back().bytes() <= 4) {
    auto percentUsed = [](const HostInt &size, const HostInt &side) {
      HostInt bounded = min(max(size, 1), 100 * side);
      return 100 * bounded / (ceilDiv(bounded, side) * side);
    };
    auto [length, breadth] = sides(maySplit());
    isRagged = percentUsed(axes[0].size, length) *
                   percentUsed(axes[1].size, max(breadth, 1)) <
               100 * tuning::kLeastTilePercent;
  }
  return (isStranded | (suits() & isRagged)) &
         (countElements(axes) >= tuning::kFewestBoxedElements);
}
