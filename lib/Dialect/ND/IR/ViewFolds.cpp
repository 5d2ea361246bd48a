// Shortens chains of views. No rewrite changes the type of a value, or drops a
// rule that could fail at launch from a result that is used.

#include "OpSupport.h"
#include "mlir/IR/PatternMatch.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

using namespace mlir;
using namespace mlir::nd;

/// Whether a view of static shape leaves every element where it is.
static bool keepsPlaces(ViewOpInterface view) {
  auto type = cast<ShapedType>(view.getSource().getType());
  if (!type.hasStaticShape() || view->getNumOperands() != 1 ||
      !view.isIndexMap())
    return false;
  OpError quiet{view.getContext()};
  StaticEvaluator evaluator(quiet);
  ByteLayout before = ndopt::rowMajor<IntExpr>(
      getStaticSizes(type), getDeviceBytes(type.getElementType()));
  ByteLayout after = view.mapLayout(before, evaluator);
  return after.offset.is(0) &&
         llvm::all_of(llvm::seq(before.rank()), [&](size_t axis) {
           return before.sizes[axis].is(1) ||
                  before.strides[axis].isSameAs(after.strides[axis]);
         });
}

static OpFoldResult foldView(ViewOpInterface view, Attribute constant,
                             bool isIdentity = false) {
  Value source = view.getSource();
  if (source.getType() == view->getResult(0).getType() &&
      (isIdentity || keepsPlaces(view)) && !mayBeInCycle(view))
    return source;
  return foldConstantView(view, constant);
}

static LogicalResult replaceKeepingType(PatternRewriter &rewriter,
                                        Operation *op, Value value) {
  Type type = op->getResult(0).getType();
  if (value.getType() != type)
    value = ViewCastOp::create(rewriter, op->getLoc(), type, value);
  rewriter.replaceOp(op, value);
  return success();
}

static std::optional<int64_t> getLiteral(OpFoldResult integer) {
  if (auto attribute = dyn_cast_if_present<Attribute>(integer))
    return cast<IntegerAttr>(attribute).getInt();
  return std::nullopt;
}

static bool isUnbounded(const Subscript &subscript) {
  return !subscript.start && !subscript.stop;
}

static bool isWhole(const Subscript &subscript) {
  return isUnbounded(subscript) && getLiteral(subscript.step) == 1;
}

OpFoldResult SliceOp::fold(FoldAdaptor adaptor) {
  return foldView(*this, adaptor.getSource(),
                  llvm::all_of(getSubscripts(), isWhole));
}

/// The subscript that does to an axis of `size` what the range `inner` and then
/// `outer` do.
static std::optional<Subscript> compose(Builder &builder, int64_t size,
                                        const Subscript &inner,
                                        const Subscript &outer) {
  if (isWhole(inner) || isWhole(outer))
    return isWhole(inner) ? outer : inner;
  for (const Subscript &subscript : {inner, outer})
    for (OpFoldResult part : {subscript.start, subscript.stop, subscript.step})
      if (isa_and_present<Value>(part))
        return std::nullopt;
  if (isUnbounded(inner) && isUnbounded(outer) && getLiteral(inner.step) == -1)
    return {
        {{}, {}, builder.getIndexAttr(-getLiteral(outer.step).value_or(1))}};
  if (ShapedType::isDynamic(size))
    return std::nullopt;
  ndopt::Layout<int64_t> axis = ndopt::rowMajor<int64_t>({size});
  for (const Subscript &subscript : {inner, outer}) {
    std::optional<int64_t> start = getLiteral(subscript.start);
    if (std::optional<int64_t> step = getLiteral(subscript.step))
      axis = ndopt::slice(axis, 0, {start, getLiteral(subscript.stop), *step});
    else
      axis = ndopt::index(axis, 0, start.value_or(0));
    if (axis.rank() == 1 && axis.sizes[0] <= 1)
      axis.strides[0] = 1;
  }
  if (axis.rank() == 0)
    return {{builder.getIndexAttr(axis.offset), {}, {}}};
  int64_t start = axis.sizes[0] == 0 ? 0 : axis.offset;
  int64_t stop = start + (axis.sizes[0] * axis.strides[0]);
  return {{builder.getIndexAttr(start),
           stop < 0 ? OpFoldResult() : builder.getIndexAttr(stop),
           builder.getIndexAttr(axis.strides[0])}};
}

LogicalResult SliceOp::canonicalize(SliceOp op, PatternRewriter &rewriter) {
  auto first = op.getSource().getDefiningOp<SliceOp>();
  if (!first || mayBeInCycle(op))
    return failure();
  ShapedType source = first.getSource().getType();
  Subscript whole{{}, {}, rewriter.getIndexAttr(1)};
  SmallVector<Subscript> merged = first.getSubscripts();
  SmallVector<Subscript> outer = op.getSubscripts();
  merged.resize(source.getRank(), whole);
  outer.resize(getRank(first), whole);
  const Subscript *next = outer.begin();
  for (auto [size, subscript] : llvm::zip(source.getShape(), merged)) {
    if (!subscript.step)
      continue;
    std::optional<Subscript> both = compose(rewriter, size, subscript, *next++);
    if (!both)
      return failure();
    subscript = *both;
  }
  while (!merged.empty() && isWhole(merged.back()))
    merged.pop_back();
  return replaceKeepingType(
      rewriter, op,
      SliceOp::create(rewriter, op.getLoc(), first.getSource(), merged));
}

OpFoldResult TransposeOp::fold(FoldAdaptor adaptor) {
  return foldView(*this, adaptor.getSource(), llvm::is_sorted(getAxes()));
}

LogicalResult TransposeOp::canonicalize(TransposeOp op,
                                        PatternRewriter &rewriter) {
  auto first = op.getSource().getDefiningOp<TransposeOp>();
  if (!first || mayBeInCycle(op))
    return failure();
  SmallVector<int64_t> axes = llvm::map_to_vector(
      op.getAxes(), [&](int64_t axis) { return first.getAxes()[axis]; });
  Value merged = first.getSource();
  if (!llvm::is_sorted(axes))
    merged = TransposeOp::create(rewriter, op.getLoc(), merged, axes);
  return replaceKeepingType(rewriter, op, merged);
}

OpFoldResult ExpandDimsOp::fold(FoldAdaptor adaptor) {
  return foldView(*this, adaptor.getSource(), /*isIdentity=*/true);
}

OpFoldResult BroadcastOp::fold(FoldAdaptor adaptor) {
  return foldView(*this, adaptor.getSource());
}

OpFoldResult ReshapeOp::fold(FoldAdaptor adaptor) {
  return foldView(*this, adaptor.getSource(), getIntegers().equals({-1}));
}

LogicalResult ReshapeOp::canonicalize(ReshapeOp op, PatternRewriter &rewriter) {
  auto first = op.getSource().getDefiningOp<ReshapeOp>();
  if (!first || mayBeInCycle(op))
    return failure();
  ShapedType source = first.getSource().getType();
  auto view = dyn_cast<ViewType>(source);
  bool cannotFail = first.getIntegers().equals({-1}) ||
                    (source.hasStaticShape() && first.getDynamic().empty());
  if (!cannotFail || (view && !view.isRowMajor()))
    return failure();
  return replaceKeepingType(
      rewriter, op,
      ReshapeOp::create(rewriter, op.getLoc(), first.getSource(),
                        op.getDynamic(), op.getIntegers()));
}

OpFoldResult DiagonalOp::fold(FoldAdaptor adaptor) {
  return foldView(*this, adaptor.getSource());
}

OpFoldResult WindowOp::fold(FoldAdaptor adaptor) {
  return foldView(*this, adaptor.getSource());
}

OpFoldResult RealOp::fold(FoldAdaptor adaptor) {
  return foldView(*this, adaptor.getSource());
}

OpFoldResult ImagOp::fold(FoldAdaptor adaptor) {
  return foldView(*this, adaptor.getSource());
}

OpFoldResult BitcastOp::fold(FoldAdaptor adaptor) {
  return foldView(*this, adaptor.getSource(), /*isIdentity=*/true);
}

OpFoldResult ViewCastOp::fold(FoldAdaptor adaptor) {
  return foldView(*this, adaptor.getSource(), /*isIdentity=*/true);
}

OpFoldResult DimOp::fold(FoldAdaptor) {
  int64_t size = getSource().getType().getDimSize(getAxis());
  if (ShapedType::isStatic(size))
    return Builder(getContext()).getIndexAttr(size);
  return {};
}

LogicalResult DimOp::canonicalize(DimOp op, PatternRewriter &rewriter) {
  Value source;
  uint64_t axis = op.getAxis();
  if (auto load = op.getSource().getDefiningOp<LoadOp>())
    source = load.getView();
  if (auto transpose = op.getSource().getDefiningOp<TransposeOp>()) {
    source = transpose.getSource();
    axis = transpose.getAxes()[axis];
  }
  if (!source || mayBeInCycle(op))
    return failure();
  rewriter.replaceOpWithNewOp<DimOp>(op, source, axis);
  return success();
}
