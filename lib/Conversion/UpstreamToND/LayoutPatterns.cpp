// Ops that only rearrange a tensor or a memref.

#include "Patterns.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::nd;

template <class Op>
static LogicalResult importDim(Op op, PatternRewriter &rewriter) {
  std::optional<int64_t> axis = op.getConstantIndex();
  if (!hasArrays(op) || !axis || *axis < 0 ||
      *axis >= cast<ShapedType>(op.getSource().getType()).getRank())
    return failure();
  ArrayBuilder builder(rewriter, op);
  rewriter.replaceOp(
      op, builder.size(getArray(op.getSource()), *axis).get(builder));
  return success();
}

/// `ArrayBuilder::replace` gives a tensor its new type; a view keeps its own.
template <class Op>
static LogicalResult importCast(Op op, PatternRewriter &rewriter) {
  if (!hasArrays(op) || !cast<ShapedType>(op.getType()).hasRank())
    return failure();
  return ArrayBuilder(rewriter, op).replace(getArray(op.getSource()));
}

template <class Op>
static LogicalResult importSlice(Op op, PatternRewriter &rewriter) {
  if (!hasArrays(op))
    return failure();
  ArrayBuilder builder(rewriter, op);
  Sizes starts = builder.integers(op.getMixedOffsets());
  Sizes counts = builder.integers(op.getMixedSizes());
  Sizes steps = builder.integers(op.getMixedStrides());
  llvm::SmallBitVector dropped = op.getDroppedDims();
  Value array = getArray(op.getSource());
  builder.requireWithin(array, starts, counts, steps);
  for (auto axis = static_cast<int64_t>(starts.size()); axis-- > 0;)
    array = dropped.test(axis) ? builder.pick(array, axis, starts[axis])
                               : builder.take(array, axis, starts[axis],
                                              counts[axis], steps[axis]);
  return builder.replace(array);
}

template <class Op>
static LogicalResult importCollapse(Op op, PatternRewriter &rewriter) {
  if (!hasArrays(op))
    return failure();
  ArrayBuilder builder(rewriter, op);
  Value array = getArray(op.getSrc());
  Sizes sizes;
  for (const ReassociationIndices &group : op.getReassociationIndices()) {
    sizes.emplace_back(1);
    for (int64_t axis : group)
      sizes.back() = sizes.back() * builder.size(array, axis);
  }
  return builder.replace(builder.reshape(array, sizes));
}

template <class Op>
static LogicalResult importExpand(Op op, PatternRewriter &rewriter) {
  if (!hasArrays(op) || op.getType().getRank() > kMaxArrayRank)
    return failure();
  ArrayBuilder builder(rewriter, op);
  return builder.replace(builder.reshape(
      getArray(op.getSrc()), builder.integers(op.getMixedOutputShape())));
}

static LogicalResult importReshape(tensor::ReshapeOp op,
                                   PatternRewriter &rewriter) {
  if (!getArray(op.getSource()) || !getArray(op.getResult()))
    return failure();
  ArrayBuilder builder(rewriter, op);
  Sizes sizes = getStaticSizes(op.getResultType());
  DenseIntElementsAttr constant;
  auto listed = op.getShape().getDefiningOp<tensor::FromElementsOp>();
  if (matchPattern(op.getShape(), m_Constant(&constant))) {
    for (auto [size, value] : llvm::zip(sizes, constant))
      size = value.trySExtValue().value_or(-1);
  } else if (listed) {
    for (auto [size, value] : llvm::zip(sizes, listed.getElements()))
      size = builder.integer(value);
  } else if (!op.getResultType().hasStaticShape()) {
    return failure();
  }
  return builder.replace(builder.reshape(op.getSource(), sizes));
}

static LogicalResult importTranspose(memref::TransposeOp op,
                                     PatternRewriter &rewriter) {
  if (!hasArrays(op))
    return failure();
  SmallVector<int64_t> axes;
  for (unsigned k = 0; k < op.getPermutation().getNumResults(); ++k)
    axes.push_back(op.getPermutation().getDimPosition(k));
  ArrayBuilder builder(rewriter, op);
  return builder.replace(builder.transpose(getArray(op.getIn()), axes));
}

void nd::populateLayoutPatterns(RewritePatternSet &patterns) {
  patterns.add(importCast<memref::CastOp>)
      .add(importCast<tensor::CastOp>)
      .add(importCollapse<memref::CollapseShapeOp>)
      .add(importCollapse<tensor::CollapseShapeOp>)
      .add(importDim<memref::DimOp>)
      .add(importDim<tensor::DimOp>)
      .add(importExpand<memref::ExpandShapeOp>)
      .add(importExpand<tensor::ExpandShapeOp>)
      .add(importReshape)
      .add(importSlice<memref::SubViewOp>)
      .add(importSlice<tensor::ExtractSliceOp>)
      .add(importTranspose);
}
