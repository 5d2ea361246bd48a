// The groups of ops that own their loops.

#include "CostRule.h"
#include "Gathers.h"
#include "ViewSinker.h"
#include "nd/Dialect/ND/IR/FftOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

namespace mlir::nd {

struct ViewSinker::RootLoops {
  /// The loop that each axis of a tensor runs along.
  using Axes = SmallVector<unsigned, 4>;

  RootLoops(RootOpInterface root, ShapeAnalysis &shapes)
      : sizes(shapes.getLoopSizes(root)), rowRank(root.getRowRank()),
        operands(root->getOperands()) {
    for (AffineMap map : root.getIndexingMaps()) {
      Axes &axes =
          (reads.size() < operands.size() ? reads : writes).emplace_back();
      for (unsigned axis : llvm::seq(map.getNumResults()))
        axes.push_back(map.getDimPosition(axis));
    }
  }

  size_t getKeptRank() const { return sizes.size() - rowRank; }
  bool hasOneValueForEachRow() const {
    return writes.size() == 1 && writes[0].size() == getKeptRank();
  }

  Shape sizes;
  size_t rowRank;
  SmallVector<Value> operands;
  SmallVector<Axes, 1> reads;
  SmallVector<Axes, 1> writes;
  /// If it has a base, the only operand is read from there.
  Transfer stored;
  /// As in `Draft`.
  bool isAlternative = false;
};

/// If the only operand is a reshape that cannot sink, but that keeps the row's
/// axes apart from the others, loops over its source instead, into the same
/// memory. Each row keeps its elements and their order.
bool ViewSinker::peelReshape(RootLoops &loops, Transfer &home) {
  auto view = loops.operands[0].getDefiningOp<ReshapeOp>();
  if (!view || loops.operands.size() != 1 || !loops.hasOneValueForEachRow() ||
      shapes.getPlacement(view) || seams.canSink(view))
    return false;
  auto isInRow = [&](unsigned loop) { return loop >= loops.getKeptRank(); };
  if (!llvm::is_sorted(llvm::filter_to_vector(loops.reads[0], isInRow)) ||
      !llvm::is_sorted(
          llvm::filter_to_vector(loops.reads[0], std::not_fn(isInRow))) ||
      !llvm::is_sorted(loops.writes[0]))
    return false;

  Shape from = shapes.getShape(view.getSource());
  Regrouping regrouping(from, shapes.getShape(view));
  SmallVector<size_t> row;
  for (const Regrouping::Group &group : regrouping.getGroups()) {
    size_t inRow = llvm::count_if(
        group.to, [&](size_t axis) { return isInRow(loops.reads[0][axis]); });
    if (inRow != 0 && inRow == group.to.size())
      llvm::append_range(row, group.from);
    else if (inRow != 0 || !group.countsAreEqual)
      return false;
  }
  Shape keptSizes;
  Shape rowSizes;
  RootLoops::Axes axes;
  for (auto [axis, size] : llvm::enumerate(from)) {
    bool inRow = llvm::is_contained(row, axis);
    axes.push_back(inRow ? from.size() - row.size() + rowSizes.size()
                         : keptSizes.size());
    (inRow ? rowSizes : keptSizes).push_back(size);
  }
  if (!home.tryReshape(keptSizes))
    return false;
  loops.sizes = keptSizes;
  loops.sizes.append(rowSizes);
  loops.rowRank = row.size();
  loops.operands = {view.getSource()};
  loops.reads = {axes};
  loops.writes = {llvm::to_vector<4>(llvm::seq<unsigned>(keptSizes.size()))};
  return true;
}

/// Whether a result can be computed at just the indices that `use` asks for.
static bool canFollow(const Use &use, ArrayRef<Sym> sizes) {
  return use.evaluations == 1 && !use.crossesSeams &&
         use.scope->isUnguarded() && !sizes.empty() &&
         use.draft->reduced == 0 && ArrayRef(use.draft->sizes) != sizes;
}

LogicalResult ViewSinker::visitRoot(RootOpInterface root) {
  RootLoops loops(root, shapes);
  SmallVector<std::vector<Request>, 1> asked;
  SmallVector<Transfer, 1> places;
  std::optional<IndexMap> kept;
  for (Value result : root->getResults()) {
    std::vector<Request> &uses = asked.emplace_back(takeRequests(result));
    Transfer &home = places.emplace_back(homes.lookup(result));
    if (home.base || uses.empty())
      continue;
    Shape sizes = shapes.getShape(result);
    // The only view of the only result sinks along the loops outside the row.
    if (Use &use = uses[0].use; loops.hasOneValueForEachRow() &&
                                uses.size() == 1 && canFollow(use, sizes)) {
      sizes = use.draft->sizes;
      kept = std::exchange(use.map, getIdentity(sizes));
    }
    home = addTemporary(result, std::move(sizes),
                        "its users cannot share the kernel that combines it");
  }
  if (llvm::none_of(places, [](const Transfer &home) { return home.base; }))
    return success();

  SmallVector<Transfer, 1> written = places;
  while (!kept && peelReshape(loops, written[0])) {
  }
  if (failed(addForms(root, std::move(loops), written, kept)))
    return failure();
  for (auto [result, home, uses] :
       llvm::zip(root->getResults(), places, asked)) {
    ++home.time;
    answerFrom(home, result, uses);
  }
  return success();
}

/// A reduction down the columns of a gather reads from many rows at once. If
/// they are long, it is quicker to store its operand first, a row at a time.
LogicalResult ViewSinker::addForms(RootOpInterface root, RootLoops loops,
                                   MutableArrayRef<Transfer> homes,
                                   const std::optional<IndexMap> &kept) {
  Value operand = loops.operands[0];
  const RootLoops::Axes &axes = loops.reads[0];
  auto crossesRows = [&](size_t axis) {
    return axes[axis] >= loops.getKeptRank() &&
           isGatheredInRows(operand, axis, shapes);
  };
  if (kept || loops.operands.size() != 1 || !loops.hasOneValueForEachRow() ||
      axes.empty() || axes.back() >= loops.getKeptRank() ||
      llvm::none_of(llvm::seq(axes.size()), crossesRows))
    return addRoot(root, loops, homes, kept);

  using enum Symbols::Operator;
  Symbols &symbols = shapes.getSymbols();
  Sym length = loops.sizes[axes.back()];
  Sym isLong = symbols.apply(AtMost, kShortestLongGather, length);
  if (!isLong.getConstant() && homes[0].whole == 0)
    homes[0].whole = ++wholes;
  // Whichever form is not wanted has no columns.
  if (isLong != 1) {
    loops.sizes[axes.back()] = symbols.apply(Select, isLong, 0, length);
    loops.isAlternative = isLong != 0;
    if (failed(addRoot(root, loops, homes, kept)))
      return failure();
  }
  if (isLong == 0)
    return success();
  Shape sizes = shapes.getShape(operand);
  sizes.back() = symbols.apply(Select, isLong, length, 0);
  loops.sizes[axes.back()] = sizes.back();
  loops.isAlternative = false;
  loops.stored = addTemporary(
      operand, sizes, "it is gathered along rows, and reduced across them");
  // The operand may itself be in memory, if it lives in a reshape that was
  // peeled. This copy must come after that store.
  ++loops.stored.time;
  Use use = addGroup(operand.getLoc(), sizes);
  addOutput(use, request(operand, use), loops.stored);
  ++loops.stored.time;
  return addRoot(root, loops, homes, kept);
}

/// A scope that reads by `nd.fetch`, so that its operands need not have the
/// shape of the loops.
static Scope fetchEverything(Location loc, const Scope &scope) {
  auto type = RankedTensorType::get({}, IntegerType::get(loc.getContext(), 1));
  return scope.narrow(
      loc, scope.getImmediate(loc, DenseElementsAttr::get(type, true)));
}

/// A result that nothing needs has a home without a base. `kept` maps indices
/// of the only home to those of the result, if they differ.
LogicalResult ViewSinker::addRoot(RootOpInterface root, const RootLoops &loops,
                                  ArrayRef<Transfer> homes,
                                  const std::optional<IndexMap> &kept) {
  Location loc = root.getLoc();
  Shape sizes = loops.sizes;
  if (kept) {
    sizes = homes[0].sizes;
    llvm::append_range(sizes, ArrayRef(loops.sizes).take_back(loops.rowRank));
  }
  Use use = addGroup(loc, sizes, loops.rowRank);
  use.draft->isAlternative = loops.isAlternative;
  size_t rank = use.scope->getRank();
  ArrayRef<Affine> row = ArrayRef(use.map).take_back(loops.rowRank);
  IndexMap positions = use.map;
  if (kept) {
    positions.resize(loops.getKeptRank());
    for (auto [loop, position] : llvm::zip(loops.writes[0], *kept))
      positions[loop] = compose(position, use.map, rank);
    llvm::append_range(positions, row);
  }
  auto along = [&](const RootLoops::Axes &axes) {
    return use.at(llvm::map_to_vector<2>(
        axes, [&](unsigned loop) { return positions[loop]; }));
  };

  SmallVector<Value> elements;
  for (auto [operand, axes] : llvm::zip(loops.operands, loops.reads)) {
    Use read = along(axes);
    if (product(shapes.getShape(operand)) != product(loops.sizes) &&
        axes.size() < loops.sizes.size())
      read.evaluations = kRepeatedEvaluations;
    if (root->hasTrait<ResizesRowTrait>() &&
        shapes.getShape(operand) != shapes.getShape(root->getResult(0)))
      read.scope = &scopes.emplace_back(fetchEverything(loc, *use.scope));
    elements.push_back(loops.stored.base
                           ? read.scope->read(loc, loops.stored, read.map)
                           : request(operand, std::move(read)));
  }
  auto getPosition = [&] {
    Affine numbering = getRowMajor(ArrayRef(sizes).take_back(row.size()), 1);
    return use.scope->getPosition(loc, compose(numbering, row, rank));
  };
  RowBuilder builder(loc, use.draft->getBuilder(loc), getPosition);
  SmallVector<Value> values = root.buildBody(builder, elements);
  if (!llvm::equal(values, root->getResults(), [](Value value, Value result) {
        return value && value.getType() == getElementTypeOrSelf(result);
      }))
    return root.emitOpError()
           << "expects its body to give an element of each result";
  for (auto [value, home, axes] : llvm::zip(values, homes, loops.writes))
    if (home.base)
      addOutput(kept ? use : along(axes), value, home,
                axes.size() > loops.getKeptRank());
  return success();
}

} // namespace mlir::nd
