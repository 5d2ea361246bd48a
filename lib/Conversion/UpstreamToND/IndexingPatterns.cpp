// Ops that read and write at positions held in tensors, or in tiles.

#include "Patterns.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::nd;

static int64_t rankOf(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getRank();
}

// Slices that start where a tensor says. As gathers, they need no read-back.

static bool dependsOnElements(ValueRange scalars) {
  llvm::SetVector<Value> sources(scalars.begin(), scalars.end());
  for (size_t k = 0; k < sources.size(); ++k) {
    Operation *op = sources[k].getDefiningOp();
    if (isa_and_present<tensor::ExtractOp>(op))
      return true;
    if (op && canTranslate(op))
      sources.insert_range(op->getOperands());
  }
  return false;
}

template <class Op>
static bool isMoving(Op op) {
  return computesArrays(op) && dependsOnElements(op.getOffsets()) &&
         canLift(op.getOffsets(), op) && canLift(op.getStrides(), op);
}

/// For each axis that the slice is cut from, the positions of its elements.
template <class Op>
static SmallVector<Value> liftPositions(ArrayBuilder &builder, Op op) {
  llvm::SmallBitVector dropped = op.getDroppedDims();
  Sizes sizes;
  for (auto [axis, size] : llvm::enumerate(op.getMixedSizes()))
    if (!dropped.test(axis))
      sizes.push_back(builder.integer(size));
  Lifter lifter(builder, op, sizes);
  auto lift = [&](OpFoldResult integer) {
    return lifter.lift(builder.integer(integer).get(builder));
  };
  SmallVector<Value> positions;
  int64_t kept = 0;
  for (auto [axis, start, step] :
       llvm::enumerate(op.getMixedOffsets(), op.getMixedStrides())) {
    positions.push_back(lift(start));
    if (dropped.test(axis))
      continue;
    Value moved =
        builder.apply("mul", {builder.iota(sizes, kept++), lift(step)});
    positions.back() = builder.apply("add", {positions.back(), moved});
  }
  return positions;
}

static LogicalResult importMovingSlice(tensor::ExtractSliceOp op,
                                       PatternRewriter &rewriter) {
  if (!isMoving(op))
    return failure();
  ArrayBuilder builder(rewriter, op);
  return builder.replace(
      builder.gather(op.getSource(), liftPositions(builder, op)));
}

static LogicalResult importMovingInsert(tensor::InsertSliceOp op,
                                        PatternRewriter &rewriter) {
  if (!isMoving(op))
    return failure();
  ArrayBuilder builder(rewriter, op);
  return builder.replace(builder.scatter(op.getSource(), op.getDest(),
                                         liftPositions(builder, op)));
}

// `tensor.gather` and `tensor.scatter`.

/// The last axis of `indices` has a position along each of `axes` of `whole`.
/// The result's shape is their other axes, then those of `whole`, in which
/// `axes` have size 1 or, if it has the `rank` for that, are left out.
static SmallVector<Value> liftCoordinates(ArrayBuilder &builder, Value whole,
                                          Value indices, ArrayRef<int64_t> axes,
                                          int64_t rank) {
  Sizes sizes = builder.sizes(indices);
  sizes.pop_back();
  int64_t batch = std::ssize(sizes);
  SmallVector<int64_t> places;
  for (int64_t axis = 0; axis < rankOf(whole); ++axis) {
    places.push_back(std::ssize(sizes));
    if (!llvm::is_contained(axes, axis))
      sizes.push_back(builder.size(whole, axis));
    else if (rank == batch + rankOf(whole))
      sizes.emplace_back(1);
  }
  SmallVector<Value> coordinates;
  for (auto [axis, place] : llvm::enumerate(places)) {
    const auto *found = llvm::find(axes, static_cast<int64_t>(axis));
    if (found == axes.end()) {
      coordinates.push_back(builder.iota(sizes, place));
      continue;
    }
    Value column =
        builder.expandDims(builder.pick(indices, batch, found - axes.begin()),
                           llvm::to_vector(llvm::seq(batch, rank)));
    coordinates.push_back(builder.broadcast(column, sizes));
  }
  return coordinates;
}

static LogicalResult importGather(tensor::GatherOp op,
                                  PatternRewriter &rewriter) {
  if (!computesArrays(op) ||
      !toElementType(getElementTypeOrSelf(op.getIndices())))
    return failure();
  ArrayBuilder builder(rewriter, op);
  return builder.replace(builder.gather(
      op.getSource(), liftCoordinates(builder, op.getSource(), op.getIndices(),
                                      op.getGatherDims(), rankOf(op))));
}

static LogicalResult importScatter(tensor::ScatterOp op,
                                   PatternRewriter &rewriter) {
  if (!computesArrays(op) ||
      !toElementType(getElementTypeOrSelf(op.getIndices())))
    return failure();
  ArrayBuilder builder(rewriter, op);
  return builder.replace(builder.scatter(
      op.getSource(), op.getDest(),
      liftCoordinates(builder, op.getDest(), op.getIndices(),
                      op.getScatterDims(), rankOf(op.getSource()))));
}

// `linalg.pack` and `linalg.unpack`.

namespace {

/// Between a plain tensor and its packed form lies one in which each tiled axis
/// is split in two.
struct Tiling {
  template <class Op>
  Tiling(ArrayBuilder &builder, Op op, Value packed) {
    ArrayRef<int64_t> tiled = op.getInnerDimsPos();
    ArrayRef<int64_t> outer = op.getOuterDimsPerm();
    int64_t rank = rankOf(packed) - std::ssize(tiled);
    for (int64_t axis = 0; axis < rank; ++axis) {
      order.push_back(outer.empty() ? axis
                                    : llvm::find(outer, axis) - outer.begin());
      split.push_back(builder.size(packed, order.back()));
      padded.push_back(split.back());
      if (!llvm::is_contained(tiled, axis))
        continue;
      order.push_back(rank + (llvm::find(tiled, axis) - tiled.begin()));
      split.push_back(builder.size(packed, order.back()));
      padded.back() = padded.back() * split.back();
    }
  }

  /// For each axis of the split form, that of the packed one.
  SmallVector<int64_t> order;
  Sizes split;
  /// Of the plain tensor, in whole tiles.
  Sizes padded;
};

} // namespace

static LogicalResult importPack(linalg::PackOp op, PatternRewriter &rewriter) {
  Value padding = op.getPaddingValue();
  if (op->getNumResults() != 1 || !computesArrays(op) ||
      (padding && !canLift(padding, op)))
    return failure();
  ArrayBuilder builder(rewriter, op);
  Tiling tiling(builder, op, op.getDest());
  Value plain = op.getSource();
  if (padding)
    plain =
        builder.overlay(plain, Lifter(builder, op, tiling.padded).lift(padding),
                        Sizes(tiling.padded.size(), 0));
  return builder.replace(
      builder.transpose(builder.reshape(plain, tiling.split),
                        invertPermutationVector(tiling.order)));
}

static LogicalResult importUnpack(linalg::UnPackOp op,
                                  PatternRewriter &rewriter) {
  if (op->getNumResults() != 1 || !computesArrays(op))
    return failure();
  ArrayBuilder builder(rewriter, op);
  Tiling tiling(builder, op, op.getSource());
  Value plain = builder.reshape(builder.transpose(op.getSource(), tiling.order),
                                tiling.padded);
  for (int64_t axis : op.getInnerDimsPos())
    plain = builder.take(plain, axis, 0, builder.size(op.getDest(), axis));
  return builder.replace(plain);
}

void nd::populateIndexingPatterns(RewritePatternSet &patterns) {
  // Before those for slices that the host can place.
  constexpr unsigned kFirst = 2;
  patterns.add(importGather)
      .add(importMovingInsert, kFirst)
      .add(importMovingSlice, kFirst)
      .add(importPack)
      .add(importScatter)
      .add(importUnpack);
}
