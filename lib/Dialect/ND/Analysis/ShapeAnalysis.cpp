#include "ShapeAnalysis.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "nd/Dialect/ND/IR/ConstantData.h"
#include "nd/Dialect/ND/IR/ControlOps.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/FftOps.h"
#include "nd/Dialect/ND/IR/Headroom.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

namespace mlir::nd {

using enum Symbols::Operator;
using Source = Symbols::Source;

Type getDeviceElement(Value value) {
  return getDeviceType(getElementTypeOrSelf(value));
}

int64_t getElementBytes(Value value) {
  return elementInfo(getDeviceElement(value)).bytes;
}

ShapeAnalysis::ShapeAnalysis(func::FuncOp function)
    : IntegerAnalysis(function.getLoc()), function(function),
      scratchBuilder(function.getLoc(), function.getContext()) {
  scratchBuilder.setInsertionPointToEnd(&scratch);
}

LogicalResult ShapeAnalysis::insertChecks() {
  insertsChecks = true;
  return walk();
}

LogicalResult ShapeAnalysis::analyze() {
  if (failed(walk()))
    return failure();
  // Sizes derived from two arguments before those were found to be equal only
  // become one symbol if they are derived again.
  if (symbols.getReplacedSources() != 0 && failed(walk()))
    return failure();
  for (Placement &placement : llvm::make_second_range(placements)) {
    placement.at.offset = symbols.simplify(placement.at.offset);
    for (Sym &stride : placement.at.strides)
      stride = symbols.simplify(stride);
  }
  for (auto &[array, placement] : placements)
    clearUnitStrides(placement.at, getShape(array));
  return success();
}

LogicalResult ShapeAnalysis::propagate() {
  assumesRules = false;
  return walk();
}

LogicalResult ShapeAnalysis::walk() {
  integers.clear();
  placements.clear();
  clearScratch();
  outcomes.clear();
  return walk(function.front());
}

LogicalResult ShapeAnalysis::walk(Block &block) {
  for (Value argument : block.getArguments())
    visitArgument(argument);
  SmallVector<Operation *> replaced;
  Headroom headroom;
  for (Operation &op : block) {
    if (failed(headroom.check(op.getLoc())))
      return failure();
    if (isa<RegionBranchOpInterface>(op)) {
      for (Region &region : op.getRegions()) {
        if (!region.empty() && failed(walk(region.front())))
          return failure();
        symbols.forgetEmitted();
      }
      for (Value result : op.getResults())
        visitArgument(result);
      continue;
    }
    current = &op;
    symbols.getBuilder().setInsertionPoint(&op);
    symbols.getBuilder().setLoc(op.getLoc());
    visit(&op);
    if (isBroken)
      return failure();
    if (auto dim = dyn_cast<DimOp>(op);
        dim && !isa<BlockArgument>(dim.getSource())) {
      Sym size = getSym(dim.getResult());
      Value value = symbols.emitIndex(size);
      integers[value] = size;
      dim.replaceAllUsesWith(value);
      replaced.push_back(dim);
    }
  }
  for (Operation *dim : replaced) {
    integers.erase(dim->getResult(0));
    dim->erase();
  }
  current = nullptr;
  return success();
}

void ShapeAnalysis::visitArgument(Value argument) {
  auto type = dyn_cast<ShapedType>(argument.getType());
  if (!type) {
    if (argument.getType().isIndex())
      (void)getSym(argument);
    return;
  }
  auto known = [&](Source source, int64_t axis, int64_t value) {
    return ShapedType::isDynamic(value) ? symbols.get(source, argument, axis)
                                        : Sym(value);
  };
  Shape shape;
  for (int64_t axis = 0; axis < type.getRank(); ++axis)
    shape.push_back(known(Source::Size, axis, type.getDimSize(axis)));
  int64_t bytes = getElementBytes(argument);
  Placement placement{argument, getRowMajor(shape, bytes)};
  if (auto view = dyn_cast<ViewType>(type); view && !view.isRowMajor()) {
    for (int64_t axis = 0; axis < type.getRank(); ++axis)
      placement.at.strides[axis] =
          known(Source::Stride, axis, view.getExplicitStrides()[axis]) * bytes;
    clearUnitStrides(placement.at, shape);
    placement.mayOverlapItself = true;
  }
  shapes[argument] = shape;
  placements[argument] = placement;
}

void ShapeAnalysis::visit(Operation *op) {
  if (auto view = dyn_cast<ViewOpInterface>(op))
    return visitView(view);
  if (isElementwise(op)) {
    Shape shape = getShape(op->getOperand(0));
    for (Value operand : op->getOperands().drop_front())
      shape = requireEqual(std::move(shape), getShape(operand));
    return setShape(op->getResult(0), std::move(shape));
  }
  if (auto root = dyn_cast<RootOpInterface>(op))
    return visitRoot(root);
  if (auto assumption = dyn_cast<AssumeEqualOp>(op)) {
    Shape both = getSyms(assumption.getOperands());
    return symbols.assume(symbols.apply(Equal, both[0], both[1]));
  }
  auto sized = dyn_cast<SizedOpInterface>(op);
  if (!sized) {
    read(op);
    return;
  }
  Shape shape = computeSizes(sized);
  if (op->getNumResults() == 0)
    return;
  Value result = op->getResult(0);
  setShape(result, std::move(shape));
  auto constant = dyn_cast<ConstantOp>(op);
  if (isa<AllocOp>(op) || (constant && !getSplatElement(constant.getValue()))) {
    placements[result] = {
        result, getRowMajor(getShape(result), getElementBytes(result))};
  } else if (auto load = dyn_cast<LoadOp>(op)) {
    Placement placement = placements.at(load.getView());
    placement.load = load;
    placements[result] = placement;
  }
}

Shape ShapeAnalysis::getLoopSizes(RootOpInterface root) {
  SmallVector<AffineMap> maps = root.getIndexingMaps();
  SmallVector<std::optional<Sym>> loops(maps[0].getNumDims());
  for (auto [operand, map] : llvm::zip(root->getOperands(), maps)) {
    Shape shape = getShape(operand);
    Shape known;
    for (auto [axis, size] : llvm::enumerate(shape))
      known.push_back(loops[map.getDimPosition(axis)].value_or(size));
    for (auto [axis, size] : llvm::enumerate(requireEqual(shape, known)))
      loops[map.getDimPosition(axis)] = size;
  }
  if (root->hasTrait<ResizesRowTrait>())
    loops.back() =
        applyPermutationMap(
            inversePermutation(maps.back()),
            cast<ShapedType>(root->getResult(0).getType()).getShape())
            .back();
  return llvm::map_to_vector<4>(loops, [&](std::optional<Sym> size) {
    return symbols.simplify(size.value_or(0));
  });
}

void ShapeAnalysis::visitRoot(RootOpInterface root) {
  // For the rules that it has besides.
  if (auto sized = dyn_cast<SizedOpInterface>(*root))
    computeSizes(sized);
  Shape loops = getLoopSizes(root);
  SmallVector<AffineMap> maps = root.getIndexingMaps();
  for (auto [result, map] : llvm::zip(
           root->getResults(), ArrayRef(maps).take_back(root->getNumResults())))
    setShape(result,
             Shape(ArrayRef<Sym>(applyPermutationMap<Sym>(map, loops))));
}

void ShapeAnalysis::visitView(ViewOpInterface view) {
  Value result = view->getResult(0);
  Shape shape = getShape(view.getSource());
  const Placement *source = getPlacement(view.getSource());
  bool repeats = view->hasTrait<RepeatsTrait>();
  bool isPlaced = source && (isa<ViewType>(result.getType()) || !repeats);
  if (!isPlaced || isa<ReshapeOp>(view)) {
    Sym count = isa<ReshapeOp>(view) ? product(shape) : 0;
    shape = computeSizes(cast<SizedOpInterface>(*view));
    // The op's own formula for -1 guards against a division by zero, which
    // hides the quotient.
    if (auto reshape = dyn_cast<ReshapeOp>(*view))
      for (auto [size, integer] : llvm::zip(shape, reshape.getIntegers()))
        if (integer == -1) {
          Sym quotient = std::exchange(size, 1);
          size = count.divideExactly(product(shape)).value_or(quotient);
        }
  }
  if (std::optional<Affine> at =
          isPlaced ? place(view, *source, shape) : std::nullopt) {
    Placement placement = *source;
    placement.at = *at;
    clearUnitStrides(placement.at, shape);
    placement.mayOverlapItself |= repeats;
    placements[result] = placement;
  }
  setShape(result, std::move(shape));
}

/// Sets `shape` to the result's, unless the op is a reshape, for which it is so
/// already.
std::optional<Affine> ShapeAnalysis::place(ViewOpInterface view,
                                           const Placement &source,
                                           Shape &shape) {
  Value result = view->getResult(0);
  bool isTensor = isa<TensorType>(result.getType());
  Shape from = getShape(view.getSource());
  if (isa<ReshapeOp>(view)) {
    std::optional<Affine> at = Regrouping(from, shape).apply(source.at);
    return at || isTensor ? at : mapLayout(view, source.at, from);
  }
  stridesFit = true;
  if (!isa<BitcastOp>(view))
    return mapLayout(view, source.at, shape);

  // Alignment is a matter of the whole address.
  Affine absolute = source.at;
  if (isa<BlockArgument>(source.base)) {
    Sym aligned = elementInfo(getDeviceElement(source.base)).alignment();
    absolute.offset =
        absolute.offset +
        symbols.apply(Div, symbols.get(Source::Address, source.base), aligned) *
            aligned;
  }
  Affine at = mapLayout(view, absolute, shape);
  if (source.at.strides ==
      getRowMajor(from, getElementBytes(view.getSource())).strides) {
    at = getRowMajor(shape, getElementBytes(result));
    stridesFit |=
        absolute.offset
            .divideExactly(elementInfo(getDeviceElement(result)).alignment())
            .has_value();
  }
  at.offset = source.at.offset;
  return stridesFit || !isTensor ? std::optional(at) : std::nullopt;
}

/// Takes `shape` from the source's to the result's.
Affine ShapeAnalysis::mapLayout(ViewOpInterface view, const Affine &source,
                                Shape &shape) {
  std::vector<Sym> given{source.offset};
  llvm::append_range(given, shape);
  llvm::append_range(given, source.strides);
  Outcome outcome = recall(view, std::move(given), [&] {
    ByteLayout layout{toExpr(source.offset), {}, {}};
    for (auto [size, stride] : llvm::zip(shape, source.strides)) {
      layout.sizes.push_back(toExpr(size));
      layout.strides.push_back(toExpr(stride));
    }
    layout = view.mapLayout(std::move(layout), *this);
    return Outcome{toShape(layout.sizes),
                   {toSym(layout.offset), toShape(layout.strides)}};
  });
  Shape from = std::exchange(shape, std::move(outcome.shape));
  Affine result = std::move(outcome.at);
  if (isa<BroadcastOp>(view))
    for (ptrdiff_t k = 1; k <= std::ssize(from); ++k)
      result.strides.end()[-k] =
          source.strides.end()[-k] *
          getBroadcastStride(symbols, from.end()[-k], shape.end()[-k]);
  return result;
}

Shape ShapeAnalysis::computeSizes(SizedOpInterface op) {
  auto formula = [&] { return Outcome{toShape(op.computeSizes(*this))}; };
  return recall(op, {}, formula).shape;
}

const IndexMap &ShapeAnalysis::getIndexMap(ViewOpInterface view) {
  auto [entry, isNew] = indexMaps.try_emplace(view);
  IndexMap &map = entry->second;
  if (!isNew)
    return map;
  Shape from = getShape(view.getSource());
  Shape to = getShape(view->getResult(0));
  if (isa<ReshapeOp>(view))
    return map = Regrouping(from, to).getMap();
  map = getIdentity(from);
  // A cast's formula is about strides in memory.
  if (isa<ViewCastOp>(view))
    return map;
  for (Affine &position : map) {
    Shape shape = from;
    position = mapLayout(view, position, shape);
    clearUnitStrides(position, to);
  }
  return map;
}

void ShapeAnalysis::setShape(Value array, Shape shape) {
  auto type = dyn_cast<ShapedType>(array.getType());
  if (!type)
    return;
  Shape typed = shape;
  for (auto [size, known] : llvm::zip(typed, type.getShape()))
    if (ShapedType::isStatic(known))
      size = known;
  shapes[array] = requireEqual(std::move(shape), typed);
}

Shape ShapeAnalysis::requireEqual(Shape first, const Shape &second) {
  if (first == second)
    return first;
  auto toSizes = [&](const Shape &shape) {
    Sizes sizes;
    for (Sym size : shape)
      sizes.push_back(toExpr(size));
    return sizes;
  };
  return toShape(requireEqualSizes(*this, toSizes(first), toSizes(second)));
}

void ShapeAnalysis::require(const Rule &rule) {
  if (!current || isBroken)
    return;
  Sym holds = toSym(rule.holds);
  if (holds == 1)
    return;
  if (rule.aboutStrides && isa<TensorType>(current->getOperand(0).getType())) {
    stridesFit = false;
    return;
  }
  if (holds == 0) {
    Rule known = rule;
    for (IntExpr &value : known.values)
      value = toExpr(toSym(value));
    current->emitOpError(known.describe());
    isBroken = true;
    return;
  }
  if (insertsChecks) {
    ImplicitLocOpBuilder &builder = symbols.getBuilder();
    Value condition = symbols.emit(holds).getCondition(builder);
    SmallVector<Value> values;
    for (const IntExpr &value : rule.values)
      values.push_back(symbols.emitIndex(toSym(value)));
    CheckOp::create(builder, condition,
                    builder.getStringAttr(current->getName().getStringRef() +
                                          ": " + rule.message),
                    values);
  }
  if (assumesRules)
    symbols.assume(holds);
}

Shape ShapeAnalysis::getShape(Value value) {
  Shape shape = shapes.lookup(value);
  for (Sym &size : shape)
    size = symbols.simplify(size);
  return shape;
}

const Placement *ShapeAnalysis::getPlacement(Value array) const {
  auto found = placements.find(array);
  return found == placements.end() ? nullptr : &found->second;
}

} // namespace mlir::nd
