// Which tensors go to memory, and the kernels that put them there.

#include "CostRule.h"
#include "Stages.h"
#include "Supported.h"
#include "ViewSinker.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/Headroom.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

namespace mlir::nd {

/// Past this many operands a kernel takes on only cheap ops, so that those that
/// it has asked for already still fit.
constexpr size_t kCrowdedOperands = kMaxKernelOperands * 2 / 3;
/// Arguments, loads and views: so few that their combinations fit a kernel.
constexpr size_t kFewSources = 12;
/// Drivers take seconds over a kernel that copies more parts than this, so each
/// part runs the same small one. Those side by side in memory go in groups, to
/// fill the sectors that they write.
constexpr size_t kManyParts = 16;
constexpr size_t kInterleavedParts = 8;

LogicalResult sinkViews(func::FuncOp function, ShapeAnalysis &shapes,
                        Plan &plan) {
  return ViewSinker(function, shapes, plan).run();
}

LogicalResult ViewSinker::run() {
  Block &block = function.front();
  requestsConverge = isShortWithFewSources();
  int64_t time = 0;
  Headroom headroom;
  for (Operation &op : block) {
    if (failed(headroom.check(op.getLoc())))
      return failure();
    times[&op] = time += 2;
    if (isa<StoreOp, AtomicOp, CopyOp>(op) && failed(addStore(&op)))
      return failure();
  }
  for (Value result : block.getTerminator()->getOperands())
    addResult(result, cast<RankedTensorType>(result.getType()));
  for (Operation &op : llvm::reverse(block)) {
    // An op is computed once for each request, and each store is a kernel.
    auto asked = op.getNumResults() == 1 ? requests.find(op.getResult(0))
                                         : requests.end();
    if (failed(headroom.check(
            op.getLoc(), (asked == requests.end() ? 1 : asked->second.size()) +
                             kOpsPerKernel * pendingStores.size())))
      return failure();
    finishStores();
    if (op.getNumResults() == 1)
      visit(op.getResult(0));
    if (drafts.size() > kMaxProgramKernels)
      break;
  }
  finishStores();
  if (drafts.size() > kMaxProgramKernels)
    return function.emitOpError() << "writes more than " << kMaxProgramKernels
                                  << " arrays or parts of them; "
                                     "split it into several calls";
  for (Value argument : block.getArguments())
    visit(argument);

  SmallVector<std::pair<int64_t, size_t>> order;
  for (auto [k, draft] : llvm::enumerate(drafts)) {
    if (draft.kernel.sizes.size() > kMaxArrayRank)
      return emitError(draft.kernel.loc)
             << "needs a kernel of " << draft.kernel.sizes.size()
             << " axes, but the limit is " << kMaxArrayRank;
    order.emplace_back(draft.kernel.outputs[0].array.time, k);
  }
  llvm::sort(order);
  plan.kernels.reserve(order.size());
  for (size_t k : llvm::make_second_range(order))
    plan.kernels.push_back(std::move(drafts[k].kernel));
  return success();
}

Access ViewSinker::getAccess(Value array) {
  const Placement &placement = *shapes.getPlacement(array);
  Value base = placement.base;
  auto constant = base.getDefiningOp<ConstantOp>();
  Root *&root = constant ? constants[constant.getValue()] : roots[base];
  if (!root) {
    auto kind = isa<BlockArgument>(base) ? Root::Kind::Argument
                                         : Root::Kind::Allocation;
    root = &plan.roots.emplace_back(Root{constant ? Root::Kind::Constant : kind,
                                         base.getLoc(), getDeviceElement(base),
                                         shapes.getShape(base), base});
  }
  return {root, getDeviceElement(array), shapes.getShape(array), placement.at,
          getTime(placement.load)};
}

void ViewSinker::addResult(Value value, RankedTensorType type) {
  Shape sizes = shapes.getShape(value);
  const Placement *placement = shapes.getPlacement(value);
  auto alloc = placement ? placement->base.getDefiningOp<AllocOp>() : nullptr;
  Root *root = nullptr;
  if (alloc && alloc.getType().getSpace() != ndopt::AddressSpace::GlobalHost) {
    Access array = getAccess(value);
    if (!array.root->resultType && lastWrites.lookup(alloc) < array.time &&
        array.element == array.root->element && array.at.offset == 0 &&
        array.isRowMajor() && product(sizes) == product(array.root->sizes)) {
      root = array.root;
      root->sizes = sizes;
    }
  }
  if (!root) {
    root = plan.addTemporary(value.getLoc(), type.getElementType(), sizes, {});
    store(value.getLoc(), value,
          Access::whole(root, getTime(value.getDefiningOp()) + 1));
  }
  root->resultType = type;
  plan.results.push_back(root);
}

LogicalResult ViewSinker::addStore(Operation *op) {
  Value source = op->getOperand(0);
  Value view = op->getOperand(1);
  Access to = getAccess(view);
  to.time = getTime(op);
  lastWrites[to.root->source] = to.time;
  if (auto atomic = dyn_cast<AtomicOp>(op)) {
    Use use = addKernel(op->getLoc(), to.sizes);
    use.draft->kernel.atomic = atomic.getKind();
    addOutput(use, request(source, use), to);
    return success();
  }
  if (shapes.getPlacement(view)->mayOverlapItself) {
    std::optional<bool> overlaps = overlapsItself(to);
    if (overlaps == true)
      return op->emitOpError() << kSelfOverlapMessage;
    if (!overlaps)
      plan.uncheckedDestinations.emplace_back(to, op);
  }
  if (isa<StoreOp>(op)) {
    store(op->getLoc(), source, to);
    return success();
  }
  Access from = getAccess(source);
  from.time = to.time - 1;
  Use use = addKernel(op->getLoc(), to.sizes);
  addOutput(use, use.scope->read(op->getLoc(), from, use.map), to);
  return success();
}

void ViewSinker::store(Location loc, Value value, Access to) {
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
    Use use = addKernel(loc, to.sizes);
    addOutput(use, request(value, use), to);
  }
}

/// Whether other uses of the op's result may read it from `home`.
bool ViewSinker::canLiveIn(Operation *op, const Access &home) {
  if (home.root->kind != Root::Kind::Value)
    return false;
  if (isa<ReshapeOp>(op))
    return home.reshape(shapes.getShape(op->getOperand(0))).has_value();
  if (isResizingBitcast(op))
    return home.at.offset == 0 && home.isRowMajor();
  return !isa<ViewOpInterface, FillOp, IotaOp, ConstantOp>(op);
}

/// Stores the result of an op that only arranges its operands, by storing each
/// where it belongs.
bool ViewSinker::storeOperands(Operation *op, const Access &to) {
  if (auto concat = dyn_cast<ConcatOp>(op)) {
    if (concat.getInputs().size() > kManyParts) {
      bool interleaves =
          to.sizes.size() > 1 && concat.getAxis() + 1 == to.sizes.size();
      to.root->mostCopiesPerKernel = interleaves ? kInterleavedParts : 1;
    }
    Sym start = to.at.offset;
    for (Value input : concat.getInputs()) {
      Access part = to;
      Sym length = shapes.getShape(input)[concat.getAxis()];
      part.sizes[concat.getAxis()] = length;
      part.at.offset = std::exchange(
          start, start + length * to.at.strides[concat.getAxis()]);
      clearUnitStrides(part.at, part.sizes);
      store(op->getLoc(), input, part);
    }
    return true;
  }
  if (!isa<ReshapeOp>(op) && !(isResizingBitcast(op) && canLiveIn(op, to)))
    return false;
  Value source = op->getOperand(0);
  Access retyped = to;
  retyped.element = getDeviceElement(source);
  if (isResizingBitcast(op)) {
    retyped.sizes = shapes.getShape(source);
    retyped.at = getRowMajor(retyped.sizes, getElementBytes(source));
  }
  std::optional<Access> reshaped = retyped.reshape(shapes.getShape(source));
  if (reshaped)
    store(op->getLoc(), source, *reshaped);
  return reshaped.has_value();
}

/// The use's map gives a position along each of `sizes`.
Use ViewSinker::addKernel(Location loc, ArrayRef<Sym> sizes,
                          std::optional<size_t> reduced) {
  Kernel kernel{loc};
  SmallVector<size_t> axes;
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    if (size == 1)
      continue;
    axes.push_back(axis);
    kernel.sizes.push_back(size);
    kernel.reduced += axis + reduced.value_or(0) >= sizes.size() ? 1 : 0;
  }
  if (reduced && kernel.reduced == 0) {
    kernel.sizes.push_back(1);
    kernel.reduced = 1;
  }
  IndexMap map(sizes.size(), Affine{0, Shape(kernel.sizes.size())});
  for (auto [column, axis] : llvm::enumerate(axes))
    map[axis].strides[column] = 1;
  Draft &draft = drafts.emplace_back(plan, std::move(kernel));
  return {&draft, &draft.scope, std::move(map)};
}

/// `to` has the leading axes of the use's map.
void ViewSinker::addOutput(const Use &use, Node *node, const Access &to) {
  Kernel &kernel = use.draft->kernel;
  size_t rank = kernel.scans ? kernel.sizes.size() : kernel.getKeptRank();
  Access array = to;
  array.sizes = Shape(ArrayRef(kernel.sizes).take_front(rank));
  array.at = compose(to.at, use.map, rank);
  kernel.outputs.push_back({node, std::move(array)});
}

/// Whether `value` is one constant everywhere, as far as is quick to see.
static bool isImmediate(Value value, const ShapeAnalysis &shapes) {
  for (int depth = 0; depth < 4 && !shapes.getPlacement(value); ++depth) {
    Operation *op = value.getDefiningOp();
    if (!isa_and_present<ViewOpInterface, FillOp>(op))
      return op && op->getNumOperands() == 0 && !isa<IotaOp>(op);
    value = op->getOperand(0);
  }
  return false;
}

bool ViewSinker::isShortWithFewSources() const {
  func::FuncOp program = function;
  size_t computed = 0;
  size_t sources = program.getNumArguments();
  for (Operation &op : program.front())
    for (Value result : op.getResults()) {
      if (isElementwise(&op))
        ++computed;
      else if (isa<TensorType>(result.getType()) &&
               !isImmediate(result, shapes))
        ++sources;
    }
  return computed <= kMaxKernelOps && sources <= kFewSources;
}

Node *ViewSinker::request(Value value, Use use) {
  // Missing an equal request only costs an operand.
  std::vector<Request> &known = requests[value];
  for (Request &other : llvm::reverse(
           MutableArrayRef(known).take_back(2 * kMaxKernelOperands))) {
    if (other.use.scope == use.scope && other.use.map == use.map) {
      other.use.evaluations = std::max(other.use.evaluations, use.evaluations);
      other.use.crossesSeams |= use.crossesSeams;
      return other.node;
    }
  }
  bool needsOperand = !isImmediate(value, shapes);
  use.draft->open += needsOperand ? 1 : 0;
  Node *node = use.scope->create(value.getLoc());
  known.push_back({std::move(use), node, needsOperand});
  return node;
}

/// Empty if the op can be computed wherever it is used.
StringRef ViewSinker::getReasonToStore(Operation *op,
                                       ArrayRef<Request> requests) {
  if (isa<ReduceOp, ScanOp>(op))
    return "its users cannot share the kernel that combines it";
  if (isa<ConcatOp>(op))
    return "its parts are joined in memory";
  if (isResizingBitcast(op))
    return "strides cannot express this change of element size";
  if (isa<ReshapeOp>(op) && !seams.canSink(cast<ViewOpInterface>(op)))
    return "strides are not known to express this reshape";
  if (!isElementwise(op) && !isa<PadOp, GatherOp>(op))
    return {};
  Value value = op->getResult(0);
  int64_t evaluations = 0;
  for (const Request &request : requests) {
    const Draft &draft = *request.use.draft;
    size_t operands =
        draft.kernel.inputs.size() + (requestsConverge ? 0 : draft.open);
    if ((operands >= kMaxKernelOperands && op->getNumOperands() > 1) ||
        ((operands >= kCrowdedOperands ||
          draft.kernel.opCount >= kMaxKernelOps) &&
         !isWorthRecomputing(value, 2, shapes)))
      return "the kernel that uses it is full";
    evaluations += request.use.evaluations;
  }
  if (isWorthRecomputing(value, evaluations, shapes))
    return {};
  return requests.size() == 1
             ? "a view repeats its elements, which cost too much to recompute"
             : "it costs too much to recompute for each of its uses";
}

void ViewSinker::visit(Value value) {
  std::vector<Request> asked;
  if (auto found = requests.find(value); found != requests.end())
    asked = std::move(found->second);
  auto answer = [&](function_ref<Node *(const Use &)> compute) {
    for (const Request &request : asked) {
      request.use.draft->open -= request.needsOperand ? 1 : 0;
      request.node->operands = {compute(request.use)};
    }
  };
  auto readFrom = [&](const Access &array) {
    answer([&](const Use &use) {
      return use.scope->read(value.getLoc(), array, use.map);
    });
  };
  Access home = homes.lookup(value);
  if (asked.empty() && !home.root)
    return;
  if (shapes.getPlacement(value))
    return readFrom(getAccess(value));
  Operation *op = value.getDefiningOp();
  if (!op)
    return answer([&](const Use &use) {
      return use.scope->getArgument(value.getLoc(), value);
    });

  std::optional<IndexMap> kept;
  if (!home.root) {
    StringRef reason = getReasonToStore(op, asked);
    if (reason.empty())
      return answer([&](const Use &use) { return expand(op, use); });
    Shape sizes = shapes.getShape(value);
    // The only view of a reduction sinks along its kept axes.
    if (Use &use = asked[0].use;
        isa<ReduceOp>(op) && asked.size() == 1 && use.evaluations == 1 &&
        !use.crossesSeams && use.scope->isUnguarded() && !sizes.empty() &&
        use.draft->kernel.reduced == 0 && use.draft->kernel.sizes != sizes) {
      sizes = use.draft->kernel.sizes;
      kept = std::exchange(use.map, getIdentity(sizes));
    }
    home = Access::whole(
        plan.addTemporary(op->getLoc(), getDeviceElement(value), sizes, reason),
        getTime(op));
  }
  if (auto reduce = dyn_cast<ReduceOp>(op))
    addReduction(reduce, home, std::move(kept));
  else
    computeInto(op, home);
  ++home.time;
  readFrom(home);
}

void ViewSinker::computeInto(Operation *op, const Access &home) {
  if (auto scan = dyn_cast<ScanOp>(op))
    return addScan(scan, home);
  if (storeOperands(op, home))
    return;
  Use use = addKernel(op->getLoc(), home.sizes);
  addOutput(use, expand(op, use), home);
}

} // namespace mlir::nd
