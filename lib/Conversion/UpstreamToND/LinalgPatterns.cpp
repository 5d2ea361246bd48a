// A structured op, named or generic, is views of its operands in the shape of
// its loops, its body lifted to that shape, and a reduction for each output.

#include "Patterns.h"
#include "Reductions.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::nd;
using linalg::LinalgOp;

namespace {

/// An index `constant + sum(step * loop)`.
struct LinearIndex {
  struct Term {
    int64_t loop;
    int64_t step;
  };
  int64_t constant = 0;
  SmallVector<Term, 2> terms;

  /// Adds `expr * scale`; false if that is not linear.
  bool add(AffineExpr expr, const IntExpr &scale = 1) {
    if (auto literal = dyn_cast<AffineConstantExpr>(expr)) {
      constant = (constant + (scale * literal.getValue())).toStatic();
      return true;
    }
    if (auto loop = dyn_cast<AffineDimExpr>(expr)) {
      terms.push_back({loop.getPosition(), scale.toStatic()});
      return scale.toStatic() != INT64_MIN;
    }
    auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
    if (binary && expr.getKind() == AffineExprKind::Add)
      return add(binary.getLHS(), scale) && add(binary.getRHS(), scale);
    auto factor =
        binary ? dyn_cast<AffineConstantExpr>(binary.getRHS()) : nullptr;
    return factor && expr.getKind() == AffineExprKind::Mul &&
           add(binary.getLHS(), scale * factor.getValue());
  }
};

} // namespace

static bool canSpread(AffineMap map) {
  int64_t rank = 0;
  for (AffineExpr expr : map.getResults()) {
    LinearIndex index;
    if (!index.add(expr))
      return false;
    rank += std::max<int64_t>(static_cast<int64_t>(index.terms.size()), 1);
  }
  return rank <= kMaxArrayRank;
}

/// Makes `axis` run over the first term of `index`, and appends an axis for
/// each other term. Assumes that there is one.
static Value splitAxis(ArrayBuilder &builder, Value array, int64_t axis,
                       const LinearIndex &index, const Sizes &loops) {
  const LinearIndex::Term &first = index.terms.front();
  if (index.terms.size() == 1 && index.constant == 0 && first.step == 1)
    return array;
  IntExpr start = index.constant;
  for (auto [loop, step] : llvm::drop_begin(index.terms)) {
    IntExpr last = loops[loop] - 1;
    IntExpr back = last * std::max<int64_t>(-step, 0);
    IntExpr length = max((last * std::abs(step)) + 1, 0);
    array = builder.window(array, axis, length);
    array = builder.take(array, cast<ShapedType>(array.getType()).getRank() - 1,
                         back, loops[loop], step);
    start = start - back;
  }
  return builder.take(array, axis, start, loops[first.loop], first.step);
}

static Value liftIndex(ArrayBuilder &builder, AffineExpr expr,
                       const Sizes &loops) {
  if (auto loop = dyn_cast<AffineDimExpr>(expr))
    return builder.iota(loops, loop.getPosition());
  if (auto literal = dyn_cast<AffineConstantExpr>(expr))
    return builder.fill(
        builder.scalar(builder.getI64IntegerAttr(literal.getValue()),
                       builder.getI64Type()),
        loops);
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Value a = liftIndex(builder, binary.getLHS(), loops);
  Value b = liftIndex(builder, binary.getRHS(), loops);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return builder.apply("add", {a, b});
  case AffineExprKind::Mul:
    return builder.apply("mul", {a, b});
  case AffineExprKind::Mod:
    return builder.apply("remainder", {a, b});
  case AffineExprKind::FloorDiv:
    return builder.apply("floor_divide", {a, b});
  default:
    return builder.apply(
        "negative",
        builder.apply("floor_divide", {builder.apply("negative", a), b}));
  }
}

/// The array whose element `i`, for each index of the loops, is
/// `array[map(i)]`. It is a view if the indices are linear.
static Value spread(ArrayBuilder &builder, Value array, AffineMap map,
                    const Sizes &loops) {
  if (!canSpread(map))
    return builder.gather(
        array, llvm::map_to_vector(map.getResults(), [&](AffineExpr expr) {
          return liftIndex(builder, expr, loops);
        }));
  // The loop that each axis runs over.
  SmallVector<int64_t> axes;
  SmallVector<int64_t> appended;
  for (AffineExpr expr : map.getResults()) {
    LinearIndex index;
    index.add(expr);
    auto axis = static_cast<int64_t>(axes.size());
    if (index.terms.empty()) {
      array = builder.pick(array, axis, index.constant);
      continue;
    }
    array = splitAxis(builder, array, axis, index, loops);
    axes.push_back(index.terms.front().loop);
    for (const LinearIndex::Term &term : llvm::drop_begin(index.terms))
      appended.push_back(term.loop);
  }
  llvm::append_range(axes, appended);

  SmallVector<int64_t> missing;
  for (int64_t loop = 0; loop < map.getNumDims(); ++loop) {
    if (!llvm::is_contained(axes, loop))
      missing.push_back(loop);
    while (llvm::count(axes, loop) > 1) {
      auto *first = llvm::find(axes, loop);
      auto *second = std::find(first + 1, axes.end(), loop);
      array =
          builder.diagonal(array, first - axes.begin(), second - axes.begin());
      axes.erase(second);
      axes.erase(first);
      axes.push_back(loop);
    }
  }
  auto order = llvm::to_vector(llvm::seq(static_cast<int64_t>(axes.size())));
  llvm::sort(order, [&](int64_t a, int64_t b) { return axes[a] < axes[b]; });
  array = builder.transpose(array, order);
  if (missing.empty())
    return array;
  return builder.broadcast(builder.expandDims(array, missing), loops);
}

/// The op that folds a value into output `k`, if that is all that the body
/// does with the output.
static Operation *findCombiner(LinalgOp op, int64_t k) {
  BlockArgument partial = op.getRegionOutputArgs()[k];
  Operation *combiner = op.getBlock()->back().getOperand(k).getDefiningOp();
  if (!combiner || !partial.hasOneUse() || *partial.user_begin() != combiner ||
      !combiner->hasOneUse() || !canReduceWith(combiner))
    return nullptr;
  bool subtracts = combiner->getName().stripDialect().starts_with("sub");
  return subtracts && combiner->getOperand(0) != partial ? nullptr : combiner;
}

static bool hasCombiners(LinalgOp op) {
  return llvm::all_of(llvm::seq(op.getNumDpsInits()),
                      [&](int64_t k) { return findCombiner(op, k); });
}

static bool canImport(LinalgOp op) {
  if (!computesArrays(op) || op.getNumLoops() > kMaxArrayRank ||
      (op->getNumResults() != 0 && !op.hasPureTensorSemantics()) ||
      llvm::any_of(op.getIndexingMapsArray(),
                   [](AffineMap map) { return map.getNumSymbols() != 0; }) ||
      !op.getShapesToLoopsMap() || !canLiftBody(op) ||
      !llvm::all_of(op.getDpsInputs(), [&](Value input) {
        return getArray(input) || canLift(input, op);
      }))
    return false;
  SmallVector<unsigned> reduced;
  op.getReductionDims(reduced);
  if (!reduced.empty() && !hasCombiners(op) &&
      !op.getBlock()->getOps<cf::AssertOp>().empty())
    return false;
  return llvm::all_of(llvm::seq(op.getNumDpsInits()), [&](int64_t k) {
    AffineMap map = op.getMatchingIndexingMap(op.getDpsInitOperand(k));
    return map.isProjectedPermutation() &&
           map.getNumResults() + reduced.size() == op.getNumLoops() &&
           llvm::none_of(reduced, [&](unsigned loop) {
             return map.isFunctionOfDim(loop);
           });
  });
}

static Sizes getLoopSizes(ArrayBuilder &builder, LinalgOp op) {
  Sizes loops;
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop) {
    SmallVector<std::pair<Value, unsigned>> axes;
    for (OpOperand &operand : op->getOpOperands())
      if (std::optional<unsigned> axis =
              op.getMatchingIndexingMap(&operand).getResultPosition(
                  builder.getAffineDimExpr(loop)))
        axes.emplace_back(operand.get(), *axis);
    auto *best = llvm::min_element(axes, [](auto a, auto b) {
      return cast<ShapedType>(a.first.getType()).isDynamicDim(a.second) <
             cast<ShapedType>(b.first.getType()).isDynamicDim(b.second);
    });
    loops.push_back(builder.size(getArray(best->first), best->second));
  }
  return loops;
}

/// From the order of the loops to that of an output's axes.
static Value arrange(ArrayBuilder &builder, Value tensor, AffineMap map) {
  map = compressUnusedDims(map);
  SmallVector<int64_t> axes;
  for (unsigned k = 0; k < map.getNumResults(); ++k)
    axes.push_back(map.getDimPosition(k));
  return builder.transpose(tensor, axes);
}

/// In the order of the loops.
static SmallVector<Value> computeOutputs(ArrayBuilder &builder, LinalgOp op,
                                         Lifter &lifter, const Sizes &loops) {
  SmallVector<unsigned> dims;
  op.getReductionDims(dims);
  ValueRange yielded = op.getBlock()->back().getOperands();
  if (dims.empty())
    return llvm::map_to_vector(yielded, [&](Value scalar) {
      return lifter.guard(lifter.lift(scalar));
    });
  Reduction reduction{op, loops, llvm::to_vector_of<int64_t>(dims)};
  for (OpOperand &output : op.getDpsInitsMutable())
    reduction.initial.push_back(
        arrange(builder, builder.load(getArray(output.get())),
                inversePermutation(
                    compressUnusedDims(op.getMatchingIndexingMap(&output)))));
  if (!hasCombiners(op))
    return reduceByBody(builder, reduction, lifter);
  SmallVector<Value> results;
  for (auto [scalar, partial, initial] :
       llvm::zip(yielded, op.getRegionOutputArgs(), reduction.initial)) {
    Operation *combiner = scalar.getDefiningOp();
    Value terms = lifter.lift(
        combiner->getOperand(combiner->getOperand(0) == partial ? 1 : 0));
    results.push_back(translateReduction(builder, combiner, lifter.guard(terms),
                                         reduction.axes, initial));
  }
  return results;
}

static LogicalResult importStructured(LinalgOp op, PatternRewriter &rewriter) {
  if (!canImport(op))
    return failure();
  ArrayBuilder builder(rewriter, op);
  Sizes loops = getLoopSizes(builder, op);
  Lifter lifter(builder, op, loops, [&](BlockArgument argument) {
    OpOperand &operand = op->getOpOperand(argument.getArgNumber());
    if (Value array = getArray(operand.get()))
      return spread(builder, builder.load(array),
                    op.getMatchingIndexingMap(&operand), loops);
    return Lifter(builder, op, loops).lift(operand.get());
  });
  SmallVector<Value> results = computeOutputs(builder, op, lifter, loops);
  for (auto [result, output] : llvm::zip(results, op.getDpsInitsMutable()))
    result = arrange(builder, result, op.getMatchingIndexingMap(&output));
  if (op->getNumResults() != 0)
    return builder.replace(results);
  for (auto [result, output] : llvm::zip(results, op.getDpsInits()))
    builder.store(result, getArray(output));
  return builder.replace({});
}

static LogicalResult decomposeSoftmax(linalg::SoftmaxOp op,
                                      PatternRewriter &rewriter) {
  if (!op.hasPureTensorSemantics() || !computesArrays(op) ||
      !isa<FloatType>(getElementTypeOrSelf(op.getInput())))
    return failure();
  FailureOr<SmallVector<Value>> results = op.decomposeOperation(rewriter);
  if (succeeded(results))
    rewriter.replaceOp(op, *results);
  return results;
}

/// Front ends broadcast an axis of dynamic size with `if size == 1`, yielding
/// a copy of position 0 or else the tensor itself.
static LogicalResult importBroadcastIf(scf::IfOp op,
                                       PatternRewriter &rewriter) {
  if (op.getNumResults() != 1 || !computesArrays(op) || !isMemoryEffectFree(op))
    return failure();
  Value source = op.elseYield().getOperand(0);
  auto copy = op.thenYield().getOperand(0).getDefiningOp<linalg::GenericOp>();
  if (!copy || copy->getParentOp() != op ||
      !llvm::hasSingleElement(*op.elseBlock()) || !copy.isSingleInputOutput() ||
      copy.getInputs().front() != source ||
      copy.getBody()->back().getOperand(0) != copy.getBody()->getArgument(0) ||
      !copy.getIndexingMapsArray().back().isIdentity())
    return failure();
  ArrayRef<AffineExpr> reads = copy.getIndexingMapsArray().front().getResults();
  SmallVector<int64_t> repeated;
  for (auto [axis, expr] : llvm::enumerate(reads)) {
    if (expr == 0)
      repeated.push_back(static_cast<int64_t>(axis));
    else if (expr != rewriter.getAffineDimExpr(axis))
      return failure();
  }
  if (repeated.size() != 1 || reads.size() != copy.getNumLoops())
    return failure();

  Value shape = copy.getOutputs().front();
  Operation *yield = op.thenYield();
  rewriter.inlineBlockBefore(op.thenBlock(), op);
  rewriter.eraseOp(yield);
  ArrayBuilder builder(rewriter, op);
  int64_t axis = repeated.front();
  Sizes sizes = builder.sizes(source);
  IntExpr repeats = builder.integer(op.getCondition());
  Value taken = builder.take(source, axis, 0, select(repeats, 1, sizes[axis]));
  sizes[axis] = select(repeats, builder.size(shape, axis), sizes[axis]);
  return builder.replace(builder.broadcast(taken, sizes));
}

namespace {

struct ImportStructured : OpInterfaceRewritePattern<LinalgOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;
  LogicalResult matchAndRewrite(LinalgOp op,
                                PatternRewriter &rewriter) const override {
    return importStructured(op, rewriter);
  }
};

} // namespace

void nd::populateLinalgPatterns(RewritePatternSet &patterns) {
  patterns.add<ImportStructured>(patterns.getContext());
  patterns.add(decomposeSoftmax).add(importBroadcastIf);
}
