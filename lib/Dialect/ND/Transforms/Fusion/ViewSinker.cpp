// Which tensors go to memory, and the groups that put them there.

#include "ViewSinker.h"

#include "AlignGroups.h"
#include "CostRule.h"
#include "Dialect/ND/Transforms/Prepare/Supported.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/Headroom.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

namespace mlir::nd {

/// Arguments, loads and views: so few that their combinations fit a kernel.
constexpr size_t kFewSources = 12;
/// Drivers take seconds over a kernel that copies more parts than this, so each
/// part runs the same small one. Those side by side in memory go in groups, to
/// fill the sectors that they write.
constexpr size_t kManyParts = 16;
constexpr size_t kInterleavedParts = 8;

static std::vector<Operation *> listOps(Block &block) {
  return {llvm::pointer_iterator(block.begin()),
          llvm::pointer_iterator(block.getTerminator()->getIterator())};
}

ViewSinker::ViewSinker(Block &block, ShapeAnalysis &shapes)
    : block(block), program(listOps(block)), shapes(shapes),
      seams(block, shapes), requestsConverge(isShortWithFewSources()),
      rebuilder(block, shapes.getSymbols(), Rebuilder::Views::Early) {
  int64_t time = 0;
  for (Operation *op : program)
    times[op] = time += 2;
}

LogicalResult ViewSinker::run() {
  findReturnedAllocations();
  Headroom headroom;
  for (Operation *op : program)
    if (failed(headroom.check(op->getLoc())) || failed(addWrite(op)))
      return failure();
  Operation *terminator = block.getTerminator();
  SmallVector<Value> memories;
  for (Value result : terminator->getOperands())
    memories.push_back(addResult(result));
  if (failed(answerRequests()))
    return failure();

  FailureOr<std::vector<Group>> groups = takeGroups();
  if (failed(groups) || failed(writeGroups(*groups, rebuilder)))
    return failure();
  for (auto [result, memory] : llvm::zip(terminator->getOpOperands(), memories))
    result.set(ResultOp::create(rebuilder.work, memory.getLoc(),
                                result.get().getType(), memory));
  rebuilder.finish();
  return success();
}

static void answer(ArrayRef<Request> asked,
                   function_ref<Value(const Use &)> compute) {
  for (const Request &request : asked) {
    request.use.draft->open -= request.needsOperand ? 1 : 0;
    Draft::fill(request.blank, compute(request.use));
  }
}

LogicalResult ViewSinker::answerRequests() {
  Headroom headroom;
  for (Operation *op : llvm::reverse(program)) {
    // An op is computed once for each request, and each store is a group.
    auto asked = op->getNumResults() == 1 ? requests.find(op->getResult(0))
                                          : requests.end();
    if (failed(headroom.check(
            op->getLoc(), (asked == requests.end() ? 1 : asked->second.size()) +
                              kOpsPerKernel * pendingStores.size())))
      return failure();
    finishStores();
    if (auto reduce = dyn_cast<ReduceOp>(op);
        reduce && isWorthUnrolling(reduce)) {
      answer(takeRequests(reduce),
             [&](const Use &use) { return expandReduction(reduce, use); });
    } else if (auto root = dyn_cast<RootOpInterface>(op)) {
      if (failed(visitRoot(root)))
        return failure();
    } else if (op->getNumResults() == 1) {
      visit(op->getResult(0));
    }
    if (drafts.size() > kMaxProgramKernels)
      break;
  }
  finishStores();
  if (drafts.size() > kMaxProgramKernels)
    return block.getParentOp()->emitOpError()
           << "writes more than " << kMaxProgramKernels
           << " arrays or parts of them; split it into several calls";
  for (Value argument : block.getArguments())
    visit(argument);
  return success();
}

/// In program order. Their bodies stay with the drafts.
FailureOr<std::vector<Group>> ViewSinker::takeGroups() {
  SmallVector<std::pair<int64_t, size_t>> order;
  for (auto [k, draft] : llvm::enumerate(drafts)) {
    if (draft.sizes.size() > kMaxArrayRank)
      return emitError(draft.loc)
             << "needs a kernel of " << draft.sizes.size()
             << " axes, but the limit is " << kMaxArrayRank;
    draft.dropNeedlessTies();
    order.emplace_back(
        draft.opaque ? getTime(draft.opaque) : draft.outputs[0].array.time, k);
  }
  llvm::sort(order);
  std::vector<Group> groups;
  groups.reserve(order.size());
  for (size_t k : llvm::make_second_range(order))
    groups.push_back(std::move(static_cast<Group &>(drafts[k])));
  return groups;
}

void ViewSinker::store(Location loc, Value value, Transfer to) {
  pendingStores.emplace_back(loc, value, std::move(to));
}

void ViewSinker::finishStores() {
  for (; !pendingStores.empty() && drafts.size() <= kMaxProgramKernels;
       pendingStores.pop_front()) {
    auto &[loc, value, to] = pendingStores.front();
    Operation *op = value.getDefiningOp();
    if (op && !shapes.getPlacement(value) && !homes.contains(value)) {
      if (canLiveIn(op, to)) {
        to.time = getTime(op);
        homes[value] = to;
        continue;
      }
      if (value.hasOneUse() && storeOperands(op, to))
        continue;
    }
    bool isOwn = value.hasOneUse() && !shapes.getPlacement(value) &&
                 !homes.contains(value);
    addPieces(loc, isOwn ? value : Value(), to,
              [&](const Use &use) { return request(value, use); });
  }
}

/// Whether recomputing it takes arithmetic, unlike a view or a constant.
static bool hasCost(Operation *op) {
  auto costed = dyn_cast<CostOpInterface>(op);
  return costed && costed.getCost() > 0;
}

/// Whether other uses of the op's result may read it from `home`.
bool ViewSinker::canLiveIn(Operation *op, Transfer home) {
  if (home.isOverwritable())
    return false;
  if (isa<ReshapeOp>(op))
    return home.tryReshape(shapes.getShape(op->getOperand(0)));
  if (isResizingBitcast(op))
    return home.at.offset == 0 && home.isRowMajor();
  return hasCost(op) || isa<RootOpInterface, ConcatOp>(op);
}

/// Stores the result of an op that only arranges its operands, by storing each
/// where it belongs.
bool ViewSinker::storeOperands(Operation *op, Transfer to) {
  if (auto concat = dyn_cast<ConcatOp>(op)) {
    if (isBetterChosen(concat, shapes) ? !to.isOverwritable()
                                       : isChosenAtLaunch(concat, shapes) != 0)
      return false;
    storeParts(concat, std::move(to));
    return true;
  }
  if (!isa<ReshapeOp>(op) && !(isResizingBitcast(op) && canLiveIn(op, to)))
    return false;
  Value source = op->getOperand(0);
  to.element = getDeviceElement(source);
  if (isResizingBitcast(op)) {
    to.sizes = shapes.getShape(source);
    to.at = getRowMajor(to.sizes, getElementBytes(source));
  }
  if (!to.tryReshape(shapes.getShape(source)))
    return false;
  store(op->getLoc(), source, std::move(to));
  return true;
}

void ViewSinker::storeParts(ConcatOp concat, Transfer to) {
  size_t axis = concat.getAxis();
  if (to.whole == 0)
    to.whole = ++wholes;
  if (concat.getInputs().size() > kManyParts) {
    bool interleaves = axis != 0 && axis + 1 == to.sizes.size();
    to.batch = interleaves ? kInterleavedParts : 1;
  }
  bool canShareKernel = areAlike(concat.getInputs(), shapes);
  Sym start = to.at.offset;
  for (Value input : concat.getInputs()) {
    Transfer part = to;
    Sym length = shapes.getShape(input)[axis];
    part.sizes[axis] = length;
    part.at.offset = std::exchange(start, start + length * to.at.strides[axis]);
    clearUnitStrides(part.at, part.sizes);
    // The copy joins the root's kernel only if the other parts can too.
    if (canShareKernel && input.getDefiningOp<RootOpInterface>() &&
        isNarrowPart(part))
      addPieces(concat.getLoc(), {}, std::move(part),
                [&](const Use &use) { return request(input, use); });
    else
      store(concat.getLoc(), input, std::move(part));
  }
}

/// The use's map gives a position along each of `sizes`.
Use ViewSinker::addGroup(Location loc, ArrayRef<Sym> sizes,
                         std::optional<size_t> reduced) {
  Draft &draft = drafts.emplace_back(Group{loc});
  SmallVector<size_t> axes;
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    if (size == 1)
      continue;
    axes.push_back(axis);
    draft.sizes.push_back(size);
    draft.reduced += axis + reduced.value_or(0) >= sizes.size() ? 1 : 0;
  }
  if (reduced && draft.reduced == 0) {
    draft.sizes.push_back(1);
    draft.reduced = 1;
  }
  IndexMap map(sizes.size(), Affine{0, Shape(draft.sizes.size())});
  for (auto [column, axis] : llvm::enumerate(axes))
    map[axis].strides[column] = 1;
  const Scope *scope = &scopes.emplace_back(draft);
  return {&draft, scope, scope, std::move(map)};
}

/// `to` has the leading axes of the use's map.
void ViewSinker::addOutput(const Use &use, Value value, Transfer to,
                           bool spansRow) {
  Draft &draft = *use.draft;
  size_t rank = spansRow ? draft.sizes.size() : draft.getKeptRank();
  to.sizes = Shape(ArrayRef(draft.sizes).take_front(rank));
  to.at = compose(to.at, use.map, rank);
  draft.addOutput(value, std::move(to));
}

/// Whether `value` is one constant everywhere, as far as is quick to see.
static bool isImmediate(Value value, const ShapeAnalysis &shapes) {
  for (int depth = 0; depth < 4 && !shapes.getPlacement(value); ++depth) {
    Operation *op = value.getDefiningOp();
    if (!isa_and_present<ViewOpInterface, FillOp>(op))
      return op && op->getNumOperands() == 0 &&
             !op->hasTrait<PositionalTrait>();
    value = op->getOperand(0);
  }
  return false;
}

bool ViewSinker::isShortWithFewSources() const {
  size_t computed = 0;
  size_t sources = block.getNumArguments();
  for (Operation *op : program)
    for (Value result : op->getResults()) {
      if (isElementwise(op))
        ++computed;
      else if (isa<TensorType>(result.getType()) &&
               !isImmediate(result, shapes))
        ++sources;
    }
  return computed <= kMaxKernelOps && sources <= kFewSources;
}

Value ViewSinker::request(Value value, Use use) {
  // Missing an equal request only costs an operand.
  std::vector<Request> &known = requests[value];
  for (Request &other : llvm::reverse(
           MutableArrayRef(known).take_back(2 * kMaxKernelOperands))) {
    if (other.use.scope == use.scope && other.use.map == use.map) {
      other.use.evaluations = std::max(other.use.evaluations, use.evaluations);
      other.use.crossesSeams |= use.crossesSeams;
      return other.blank;
    }
  }
  bool needsOperand = !isImmediate(value, shapes);
  use.draft->open += needsOperand ? 1 : 0;
  Value blank = use.draft->addBlank(value.getLoc(), getDeviceElement(value));
  known.push_back({std::move(use), blank, needsOperand});
  return blank;
}

std::vector<Request> ViewSinker::takeRequests(Value value) {
  auto found = requests.find(value);
  if (found == requests.end())
    return {};
  // A map that crosses seams needs row-major memory, which a part of a joined
  // array may not be. That part is then stored like any other use.
  if (auto home = homes.find(value);
      home != homes.end() && !home->second.isRowMajor() &&
      llvm::any_of(found->second, [](const Request &request) {
        return request.use.crossesSeams;
      })) {
    Transfer to = std::move(home->second);
    homes.erase(home);
    ++to.time;
    Use use = addGroup(value.getLoc(), to.sizes);
    addOutput(use, request(value, use), std::move(to));
  }
  std::vector<Request> taken = std::move(requests[value]);
  requests.erase(value);
  return taken;
}

void ViewSinker::answerFrom(const Transfer &array, Value value,
                            ArrayRef<Request> asked) {
  answer(asked, [&](const Use &use) {
    return use.scope->read(value.getLoc(), array, use.map);
  });
}

/// Empty if the op can be computed wherever it is used.
StringRef ViewSinker::getReasonToStore(Operation *op,
                                       ArrayRef<Request> requests) {
  if (auto join = dyn_cast<ConcatOp>(op))
    return canChooseParts(join, requests) ? ""
                                          : "its parts are joined in memory";
  if (isResizingBitcast(op))
    return "strides cannot express this change of element size";
  if (isa<ReshapeOp>(op) && !seams.canSink(cast<ViewOpInterface>(op)))
    return "strides are not known to express this reshape";
  if (!hasCost(op))
    return {};
  Value value = op->getResult(0);
  if (replacesStoredJoin(value, requests))
    return "it is stored in place of the join that it is computed from";
  int64_t evaluations = 0;
  bool isScattered = false;
  bool isGathered = true;
  size_t guarded = 0;
  for (const Request &request : requests) {
    const Draft &draft = *request.use.draft;
    size_t operands = draft.inputs.size() + (requestsConverge ? 0 : draft.open);
    if ((operands >= kMaxKernelOperands && op->getNumOperands() > 1) ||
        ((operands >= kCrowdedOperands || draft.opCount >= kMaxKernelOps) &&
         !isWorthRecomputing(value, 2, shapes)))
      return "the kernel that uses it is full";
    if (draft.isAlternative)
      continue;
    evaluations += request.use.evaluations;
    isScattered |= request.use.isScattered;
    isGathered &= request.use.isGathered;
    guarded +=
        request.use.scope->isUnguarded() || request.use.isGathered ? 0 : 1;
  }
  Reading reading = Reading::InOrder;
  if (isScattered)
    reading = Reading::Scattered;
  else if (isGathered && evaluations == kGatheredEvaluations)
    reading = Reading::GatheredRows;
  else if (guarded >= kFewestCostlyGuards)
    reading = Reading::Guarded;
  if (isWorthRecomputing(value, evaluations, shapes, reading))
    return {};
  return requests.size() == 1
             ? "a view repeats its elements, which cost too much to recompute"
             : "it costs too much to recompute for each of its uses";
}

void ViewSinker::visit(Value value) {
  std::vector<Request> asked = takeRequests(value);
  if (auto join = value.getDefiningOp<ConcatOp>())
    llvm::erase_if(asked, [&](const Request &request) {
      std::optional<Value> part = requestPart(join, request.use);
      if (part)
        answer(request, [&](const Use &) { return *part; });
      return part.has_value();
    });
  Transfer home = homes.lookup(value);
  if (asked.empty() && !home.base)
    return;
  if (shapes.getPlacement(value))
    return answerFrom(getTransfer(value), value, asked);
  Operation *op = value.getDefiningOp();
  if (!op)
    return answer(asked, [&](const Use &use) {
      return use.scope->getScalar(value.getLoc(), value);
    });

  if (!home.base) {
    StringRef reason = getReasonToStore(op, asked);
    if (reason.empty())
      return answer(asked, [&](const Use &use) { return expand(op, use); });
    home = addTemporary(value, shapes.getShape(value), reason);
  }
  if (!storeOperands(op, home))
    addPieces(op->getLoc(), value, home,
              [&](const Use &use) { return expand(op, use); });
  ++home.time;
  answerFrom(home, value, asked);
}

} // namespace mlir::nd
