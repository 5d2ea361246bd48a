// Ops that compute a tensor, other than `linalg`'s.

#include "Patterns.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "nd/Dialect/ND/IR/ConstantData.h"
#include "nd/Dialect/ND/IR/CreationOps.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

struct ImportElementwise : RewritePattern {
  explicit ImportElementwise(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!canTranslate(op) || !isa<TensorType>(op->getResult(0).getType()) ||
        !canLift(op->getOperands(), op))
      return failure();
    ArrayBuilder builder(rewriter, op);
    // Only the condition of a select can be a scalar.
    Lifter lifter(builder, op, builder.sizes(op->getOperands().back()));
    SmallVector<Value> operands = llvm::map_to_vector(
        op->getOperands(), [&](Value operand) { return lifter.lift(operand); });
    return builder.replace(translate(builder, op, operands));
  }
};

} // namespace

static LogicalResult importConstant(arith::ConstantOp op,
                                    PatternRewriter &rewriter) {
  auto elements = dyn_cast<ElementsAttr>(op.getValue());
  if (!elements || !getArray(op) ||
      failed(verifyConstantData(elements, OpError{op.getContext()})))
    return failure();
  rewriter.replaceOpWithNewOp<ConstantOp>(op, elements);
  return success();
}

/// The sizes of `op`'s result, given a value for each dynamic one.
static Sizes getResultSizes(ArrayBuilder &builder, Operation *op,
                            ValueRange dynamic) {
  auto type = cast<ShapedType>(op->getResult(0).getType());
  return builder.integers(
      joinIntegers(dynamic, builder.getDenseI64ArrayAttr(type.getShape())));
}

static LogicalResult importEmpty(tensor::EmptyOp op,
                                 PatternRewriter &rewriter) {
  if (!computesArrays(op))
    return failure();
  ArrayBuilder builder(rewriter, op);
  return builder.replace(
      builder.fill(builder.zero(op.getType().getElementType()),
                   getResultSizes(builder, op, op.getDynamicSizes())));
}

static LogicalResult importSplat(tensor::SplatOp op,
                                 PatternRewriter &rewriter) {
  if (!computesArrays(op) || !canLift(op.getInput(), op))
    return failure();
  ArrayBuilder builder(rewriter, op);
  Lifter lifter(builder, op, getResultSizes(builder, op, op.getDynamicSizes()));
  return builder.replace(lifter.lift(op.getInput()));
}

/// What `op`'s region, whose arguments are indices, yields at each index.
static Value liftGenerator(ArrayBuilder &builder, Operation *op,
                           const Sizes &sizes) {
  Lifter lifter(builder, op, sizes, [&](BlockArgument index) {
    return builder.iota(sizes, index.getArgNumber());
  });
  return lifter.guard(
      lifter.lift(op->getRegion(0).front().back().getOperand(0)));
}

static bool canLiftGenerator(Operation *op) {
  return computesArrays(op) && canLiftBody(op);
}

static LogicalResult importGenerate(tensor::GenerateOp op,
                                    PatternRewriter &rewriter) {
  if (!canLiftGenerator(op))
    return failure();
  ArrayBuilder builder(rewriter, op);
  return builder.replace(liftGenerator(
      builder, op, getResultSizes(builder, op, op.getDynamicExtents())));
}

static LogicalResult importElements(tensor::FromElementsOp op,
                                    PatternRewriter &rewriter) {
  if (!computesArrays(op) || !canLift(op.getElements(), op))
    return failure();
  ArrayBuilder builder(rewriter, op);
  Lifter lifter(builder, op, {1});
  SmallVector<Value> pieces = llvm::map_to_vector(
      op.getElements(), [&](Value element) { return lifter.lift(element); });
  if (pieces.empty())
    pieces.push_back(
        builder.fill(builder.zero(op.getType().getElementType()), {0}));
  return builder.replace(
      builder.reshape(builder.concat(pieces, 0), getStaticSizes(op.getType())));
}

static LogicalResult importConcat(tensor::ConcatOp op,
                                  PatternRewriter &rewriter) {
  if (!computesArrays(op))
    return failure();
  ArrayBuilder builder(rewriter, op);
  return builder.replace(
      builder.concat(op.getInputs(), static_cast<int64_t>(op.getDim())));
}

static LogicalResult importPad(tensor::PadOp op, PatternRewriter &rewriter) {
  if (!canLiftGenerator(op))
    return failure();
  ArrayBuilder builder(rewriter, op);
  Sizes low = builder.integers(op.getMixedLowPad());
  Sizes high = builder.integers(op.getMixedHighPad());
  Sizes sizes = builder.sizes(op.getSource());
  for (auto [size, before, after] : llvm::zip(sizes, low, high))
    size = before + size + after;
  Value padding = liftGenerator(builder, op, sizes);
  if (auto fill = padding.getDefiningOp<FillOp>())
    return builder.replace(
        builder.pad(op.getSource(), fill.getValue(), low, high));
  return builder.replace(builder.overlay(op.getSource(), padding, low));
}

static LogicalResult importInsert(tensor::InsertOp op,
                                  PatternRewriter &rewriter) {
  if (!computesArrays(op) || !canLift(op.getScalar(), op))
    return failure();
  ArrayBuilder builder(rewriter, op);
  Sizes position = builder.integers(getAsOpFoldResult(op.getIndices()));
  Lifter lifter(builder, op, Sizes(position.size(), 1));
  return builder.replace(
      builder.overlay(lifter.lift(op.getScalar()), op.getDest(), position));
}

static LogicalResult importInsertSlice(tensor::InsertSliceOp op,
                                       PatternRewriter &rewriter) {
  if (!computesArrays(op))
    return failure();
  ArrayBuilder builder(rewriter, op);
  Sizes starts = builder.integers(op.getMixedOffsets());
  Value inner = builder.expandDims(
      op.getSource(),
      llvm::to_vector_of<int64_t>(
          llvm::SmallBitVector(op.getDroppedDims()).set_bits()));
  if (op.hasUnitStride())
    return builder.replace(builder.overlay(inner, op.getDest(), starts));
  // Padding has no gaps, so this goes through memory.
  Sizes steps = builder.integers(op.getMixedStrides());
  builder.requireWithin(op.getDest(), starts, builder.sizes(inner), steps);
  Value memory = builder.copyToMemory(op.getDest());
  Value part = memory;
  for (int64_t axis = 0; axis < op.getType().getRank(); ++axis)
    part = builder.take(part, axis, starts[axis], builder.size(inner, axis),
                        steps[axis]);
  builder.store(inner, part);
  return builder.replace(builder.load(memory));
}

void nd::populateValuePatterns(RewritePatternSet &patterns) {
  patterns.add<ImportElementwise>(patterns.getContext());
  patterns.add(importConcat)
      .add(importConstant)
      .add(importElements)
      .add(importEmpty)
      .add(importGenerate)
      .add(importInsert)
      .add(importInsertSlice)
      .add(importPad)
      .add(importSplat);
}
