// A concatenation whose parts are read where they lie: the position along its
// axis chooses among them, as it does between an array and its padding. If the
// parts are slices of one array, as in a roll, it chooses a place in that array
// instead, which is then computed only once.

#include "CostRule.h"
#include "ViewSinker.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

namespace mlir::nd {

/// Every element tests its position against each part.
constexpr size_t kMostChosenParts = 4;
/// If the launch finds rows of so few bytes, choosing pays even among more
/// parts, and even if they are read across their own rows.
constexpr int64_t kLongestTinyRow = 64;
constexpr size_t kMostPartsOfTinyRows = 8;
/// Of one concatenation, over all of its uses.
constexpr size_t kMostChosenReads = 12;
/// With a longer step, in elements, a row is no better to read than a column.
constexpr int64_t kLongestStep = 4;
/// In bytes. Memory has to read a sector that a kernel writes only in part.
constexpr int64_t kLongestShortRow = 256;

/// Its index among `sizes`, unless they are all 1.
static std::optional<size_t> findLastLongAxis(ArrayRef<Sym> sizes) {
  for (size_t axis = sizes.size(); axis-- > 0;)
    if (sizes[axis] != 1)
      return axis;
  return std::nullopt;
}

/// Whether a step along `axis` stays within a row of an array of `sizes`.
static bool staysInRow(const IndexMap &map, size_t axis, ArrayRef<Sym> sizes) {
  return llvm::all_of(
      llvm::seq(findLastLongAxis(sizes).value_or(0)),
      [&](size_t k) { return sizes[k] == 1 || map[k].strides[axis] == 0; });
}

namespace {
/// What some parts of a concatenation are computed from.
struct Origins {
  Origins(ValueRange parts, ShapeAnalysis &shapes);

  /// Whether a row of each part comes from rows in memory. No schedule
  /// transposes what a kernel fetches.
  bool areRows = true;
  bool includeRoots = false;
};
} // namespace

Origins::Origins(ValueRange parts, ShapeAnalysis &shapes) {
  SetVector<Value> values(llvm::from_range, parts);
  for (size_t k = 0; k < values.size() && areRows; ++k) {
    Value value = values[k];
    if (!isa<TensorType>(value.getType()))
      continue;
    Shape sizes = shapes.getShape(value);
    std::optional<size_t> last = findLastLongAxis(sizes);
    Operation *op = value.getDefiningOp();
    if (const Placement *placement = shapes.getPlacement(value)) {
      if (last && findLastLongAxis(ArrayRef(sizes).take_front(*last))) {
        std::optional<int64_t> step =
            placement->at.strides[*last].getConstant();
        int64_t longest = kLongestStep * getElementBytes(value);
        areRows = step >= -longest && step <= longest;
      }
    } else if (isa_and_present<RootOpInterface>(op)) {
      includeRoots = true;
    } else if (op) {
      auto view = dyn_cast<ViewOpInterface>(op);
      areRows =
          k < kMostVisits && (!view || !view.isIndexMap() || !last ||
                              staysInRow(shapes.getIndexMap(view), *last,
                                         shapes.getShape(view.getSource())));
      values.insert_range(op->getOperands());
    }
  }
}

/// A part of length 1 between longer ones is too little to matter.
static bool hasPartsInRows(ConcatOp join, ShapeAnalysis &shapes) {
  SmallVector<Value> parts =
      llvm::filter_to_vector(join.getInputs(), [&](Value part) {
        return shapes.getShape(part)[join.getAxis()] != 1;
      });
  return Origins(parts.empty() ? ValueRange(join.getInputs())
                               : ValueRange(parts),
                 shapes)
      .areRows;
}

/// If the parts are slices of one array with the same steps, the map of each
/// from the indices of the whole to those of that array; or else none.
static SmallVector<IndexMap> getSliceMaps(ConcatOp join,
                                          ShapeAnalysis &shapes) {
  size_t axis = join.getAxis();
  SmallVector<IndexMap> maps;
  SmallVector<Sym> lengths;
  for (Value part : join.getInputs()) {
    auto slice = part.getDefiningOp<SliceOp>();
    if (!slice ||
        slice.getSource() != join.getInputs()[0].getDefiningOp()->getOperand(0))
      return {};
    maps.push_back(shapes.getIndexMap(slice));
    lengths.push_back(shapes.getShape(part)[axis]);
  }
  // Any step will do along a part of length 1.
  IndexMap model = maps[findLastLongAxis(lengths).value_or(0)];
  Sym start = 0;
  for (auto [map, length] : llvm::zip(maps, lengths)) {
    for (auto [position, other] : llvm::zip(map, model)) {
      if (length == 1)
        position.strides[axis] = other.strides[axis];
      if (position.strides != other.strides)
        return {};
      position.offset = position.offset - start * position.strides[axis];
    }
    start = start + length;
  }
  return maps;
}

/// One part of unknown length among known ones is taken to be a long row that
/// gets a border.
static bool mayHaveShortRows(ConcatOp join, ShapeAnalysis &shapes) {
  auto getLength = [&](Value array) {
    return shapes.getShape(array)[join.getAxis()].getConstant();
  };
  if (std::optional<int64_t> length = getLength(join))
    return *length <= kLongestShortRow / getElementBytes(join);
  return llvm::count_if(join.getInputs(),
                        [&](Value part) { return !getLength(part); }) > 1;
}

bool areAlike(ValueRange parts, ShapeAnalysis &shapes) {
  return llvm::all_of(parts, [&](Value part) {
    return shapes.getShape(part) == shapes.getShape(parts[0]);
  });
}

bool isBetterChosen(ConcatOp join, ShapeAnalysis &shapes) {
  OperandRange parts = join.getInputs();
  if (parts.size() > kMostChosenParts)
    return false;
  if (bool areRows = hasPartsInRows(join, shapes);
      !areRows || !getSliceMaps(join, shapes).empty())
    return areRows;
  Shape sizes = shapes.getShape(join);
  bool sharesRows =
      findLastLongAxis(sizes) == join.getAxis() &&
      findLastLongAxis(ArrayRef(sizes).take_front(join.getAxis()));
  if (!sharesRows || areAlike(parts, shapes))
    return false;
  // Storing a part first costs less than filling short rows a part at a time.
  if (mayHaveShortRows(join, shapes))
    return true;
  return !Origins(parts, shapes).includeRoots &&
         llvm::all_of(parts, [&](Value part) {
           return isWorthRecomputing(part, std::ssize(parts), shapes);
         });
}

/// Whether a group that chooses would need `part` stored first, and long rows
/// would then be slower. A border is too little to matter, unless its reduction
/// could share the kernel of another part.
static bool isCostlyToStore(Value part, ConcatOp join, ShapeAnalysis &shapes) {
  Operation *op = part.getDefiningOp();
  if (!op || shapes.getPlacement(part))
    return false;
  if (isa<CostOpInterface>(op) &&
      llvm::count_if(op->getUsers(),
                     [](Operation *user) { return !isa<DimOp>(user); }) > 1)
    return true;
  bool isBorder = shapes.getShape(part)[join.getAxis()] == 1;
  auto isLikeAPart = [&](Value operand) {
    return llvm::any_of(join.getInputs(), [&](Value other) {
      return shapes.getShape(other) == shapes.getShape(operand);
    });
  };
  SetVector<Value> values;
  values.insert(part);
  for (size_t k = 0; k < values.size(); ++k) {
    op = values[k].getDefiningOp();
    if (!op || !isa<TensorType>(values[k].getType()) ||
        shapes.getPlacement(values[k]))
      continue;
    if (k >= kMostVisits || isa<ConcatOp, ReshapeOp>(op) ||
        isResizingBitcast(op))
      return true;
    if (!isa<RootOpInterface>(op))
      values.insert_range(op->getOperands());
    else if (isBorder ? isLikeAPart(op->getOperand(0))
                      : !mayHaveShortRows(join, shapes))
      return true;
  }
  return false;
}

Sym isChosenAtLaunch(ConcatOp join, ShapeAnalysis &shapes) {
  OperandRange parts = join.getInputs();
  Shape sizes = shapes.getShape(join);
  ArrayRef<Sym> row = ArrayRef(sizes).drop_front(join.getAxis());
  // Any axis after the joined one is taken to be long, unless it is known.
  if (parts.size() > kMostPartsOfTinyRows || areAlike(parts, shapes) ||
      !findLastLongAxis(ArrayRef(sizes).drop_back(row.size())) ||
      !product(row.drop_front()).getConstant())
    return 0;
  Sym condition =
      shapes.getSymbols().apply(Symbols::Operator::AtMost, product(row),
                                kLongestTinyRow / getElementBytes(join));
  if (condition != 1 && llvm::any_of(parts, [&](Value part) {
        return isCostlyToStore(part, join, shapes);
      }))
    return 0;
  return condition;
}

bool ViewSinker::canChooseParts(ConcatOp join, ArrayRef<Request> asked) {
  OperandRange parts = join.getInputs();
  if (parts.size() > kMostChosenParts || !hasPartsInRows(join, shapes))
    return false;
  size_t reads = getSliceMaps(join, shapes).empty() ? parts.size() : 1;
  // Stacked parts have their own rows.
  Shape sizes = shapes.getShape(join);
  if (sizes[join.getAxis()] == std::ssize(parts))
    sizes[join.getAxis()] = 1;
  return asked.size() * reads <= kMostChosenReads &&
         llvm::all_of(asked, [&](const Request &request) {
           const Use &use = request.use;
           const Draft &draft = *use.draft;
           size_t together = llvm::count_if(asked, [&](const Request &other) {
             return other.use.draft == use.draft;
           });
           if (use.crossesSeams ||
               (reads > 1 && together * reads > kMostChosenReadsTogether) ||
               draft.inputs.size() + draft.open >= kCrowdedOperands)
             return false;
           // Products and windows stage only what they can read plainly.
           if (draft.reduced != 0 || draft.sizes.empty())
             return use.evaluations <=
                    (use.scope->isUnguarded() ? 1 : kGatheredEvaluations);
           return (use.evaluations <= 1 || !use.scope->isUnguarded()) &&
                  staysInRow(use.map, draft.sizes.size() - 1, sizes);
         });
}

bool ViewSinker::replacesStoredJoin(Value value, ArrayRef<Request> asked) {
  auto isStaged = [](const Request &request) {
    return request.use.draft->reduced != 0 && request.use.evaluations > 1 &&
           request.use.scope->isUnguarded();
  };
  return llvm::any_of(asked, isStaged) &&
         llvm::any_of(findServingJoins(value, shapes), [&](ConcatOp join) {
           return getElementBytes(join) >= getElementBytes(value);
         });
}

Value ViewSinker::expandJoin(ConcatOp join, const Use &use) {
  Location loc = join.getLoc();
  const Scope &scope = *use.scope;
  OperandRange parts = join.getInputs();
  size_t axis = join.getAxis();
  Value position = scope.getPosition(loc, use.map[axis]);
  // Of each part but the first.
  Shape starts;
  SmallVector<Value> bounds, hasBegun;
  for (Sym start = 0; Value part : parts.drop_back()) {
    starts.push_back(start = start + shapes.getShape(part)[axis]);
    bounds.push_back(scope.getInteger(loc, start));
    hasBegun.push_back(
        scope.apply(loc, "greater_equal", {position, bounds.back()}));
  }

  if (SmallVector<IndexMap> maps = getSliceMaps(join, shapes); !maps.empty()) {
    Use inner = use.through(maps.front());
    for (auto [before, after] : llvm::zip(maps, llvm::drop_begin(maps)))
      for (auto [sum, from, to] : llvm::zip(inner.map, before, after))
        sum.strides.push_back(to.offset - from.offset);
    for (Value &flag : hasBegun)
      flag = scope.apply(loc, "cast", flag, position.getType());
    inner.scope = &scopes.emplace_back(scope.narrow(loc, {}, hasBegun));
    return request(parts[0].getDefiningOp()->getOperand(0), std::move(inner));
  }

  Value chosen;
  for (auto [k, part] : llvm::enumerate(parts)) {
    Use inner = use;
    Value inside;
    if (k > 0) {
      inner.map[axis].offset = inner.map[axis].offset - starts[k - 1];
      inside = hasBegun[k - 1];
    }
    if (k < bounds.size())
      inside = scope.both(loc, inside,
                          scope.apply(loc, "less", {position, bounds[k]}));
    inner.scope = &scopes.emplace_back(scope.narrow(loc, inside));
    // Every part's arithmetic is done at every index.
    inner.evaluations = std::max<int>(use.evaluations, std::ssize(parts));
    Value value = request(part, std::move(inner));
    chosen = k == 0
                 ? value
                 : scope.apply(loc, "where", {hasBegun[k - 1], value, chosen});
  }
  return chosen;
}

} // namespace mlir::nd
