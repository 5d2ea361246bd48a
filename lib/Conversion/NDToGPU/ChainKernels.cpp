// The chained kernel's axes are the middle kernel's, then the first kernel's
// reduced axis, then the one that the last kernel adds.

#include "ChainKernels.h"

#include "Codegen/Schedules/Chain/Chain.h"
#include "LaunchValues.h"
#include "WideHalves.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/IR/ScatterOps.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

/// Looking no further for the kernels' neighbours keeps compile time linear.
constexpr int kMostOpsBetween = 256;

/// Each kernel's place. A block would renumber all its ops after each change.
using Order = DenseMap<Operation *, size_t>;

/// A kernel, and the chain's axis for each of its own.
struct Link {
  KernelOp kernel;
  SmallVector<size_t> axes;
};

bool isZero(Value stride) { return matchPattern(stride, m_Zero()); }

Value getBase(Value view) {
  auto strided = view.getDefiningOp<StridedOp>();
  return strided ? strided.getBase() : Value();
}

bool isPlain(KernelOp kernel) {
  return kernel.getReduced() == 1 && !findRowOwner(*kernel.getBody()) &&
         !findAim(*kernel.getBody()) && !Signature(kernel).nestsReductions() &&
         llvm::all_of(kernel->getOperands(), [](Value operand) {
           return !isa<ShapedType>(operand.getType()) ||
                  isa_and_present<StridedOp, RampOp>(operand.getDefiningOp());
         });
}

/// The kernels that touch an allocation, in order; none if anything else may.
SmallVector<KernelOp> findUsers(Value base, const Order &order) {
  constexpr size_t kMostUses = 8;
  if (!base.getDefiningOp<AllocOp>() || base.hasNUsesOrMore(kMostUses))
    return {};
  SmallVector<KernelOp> kernels;
  for (Operation *view : base.getUsers()) {
    if (isa<DeallocOp>(view))
      continue;
    if (!isa<StridedOp>(view) || view->getResult(0).hasNUsesOrMore(kMostUses))
      return {};
    for (Operation *user : view->getUsers()) {
      auto kernel = dyn_cast<KernelOp>(user);
      if (!order.contains(user) || user->getBlock() != base.getParentBlock())
        return {};
      if (!llvm::is_contained(kernels, kernel))
        kernels.push_back(kernel);
    }
  }
  llvm::sort(kernels, [&](KernelOp a, KernelOp b) {
    return order.lookup(a) < order.lookup(b);
  });
  return kernels;
}

/// For each axis of `known`, the one of `other` that moves alike in memory.
std::optional<SmallVector<size_t>> matchAxes(StridedOp known, StridedOp other) {
  SmallVector<size_t> axes;
  for (auto [size, stride] : llvm::zip(known.getSizes(), known.getStrides())) {
    auto candidates = llvm::seq(other.getSizes().size());
    auto found = llvm::find_if(candidates, [&](size_t axis) {
      return other.getSizes()[axis] == size &&
             other.getStrides()[axis] == stride &&
             !llvm::is_contained(axes, axis);
    });
    if (found == candidates.end())
      return std::nullopt;
    axes.push_back(*found);
  }
  return axes;
}

/// Whether it is an allocation that no loop or branch has given a second name
/// while the first is still in use.
bool hasOneName(Value base) {
  if (!base.getDefiningOp<AllocOp>())
    return false;
  auto place = [&](Operation *op) {
    return base.getParentBlock()->findAncestorOpInBlock(*op);
  };
  return llvm::all_of(base.getUsers(), [&](Operation *carrier) {
    return !isa<RegionBranchOpInterface, RegionBranchTerminatorOpInterface>(
               carrier) ||
           llvm::all_of(base.getUsers(), [&](Operation *user) {
             return user == carrier ||
                    place(user)->isBeforeInBlock(place(carrier));
           });
  });
}

bool mayOverlap(Value a, Value b) {
  // The result of a stage may be a view of what it overwrites.
  for (Value *base : {&a, &b})
    while (Value outer = getBase(*base))
      *base = outer;
  return a == b || (!hasOneName(a) && !hasOneName(b));
}

/// A chain's two products have one type. If only the second is of f64, as when
/// scores are divided by a NumPy scalar, the first is summed in f64 too.
void matchPrecisions(Block &body) {
  auto sums = llvm::to_vector(body.getOps<CombineOp>());
  if (sums.size() < 2 || !sums.back().getType().isF64() ||
      !sums[0].getType().isF32())
    return;
  CombineOp scores = sums[0];
  Operation *product = findDefinition("nd.mul", scores.getValue());
  if (!product || !product->hasOneUse() || scores.getKind() != Combiner::Add)
    return;
  OpBuilder builder(product);
  Type wide = sums.back().getType();
  for (OpOperand &factor : product->getOpOperands())
    factor.set(createElementwise(builder, scores.getLoc(), "cast", factor.get(),
                                 wide));
  product->getResult(0).setType(wide);
  scores.getResult().setType(wide);
  builder.setInsertionPointAfter(scores);
  Value rounded = createElementwise(builder, scores.getLoc(), "cast",
                                    scores.getResult(), builder.getF32Type());
  scores.getResult().replaceAllUsesExcept(rounded, rounded.getDefiningOp());
}

class Chainer {
public:
  Chainer(KernelOp middle, const Order &order)
      : order(order), middle(middle), rank(middle.getSizes().size()) {}

  void run();

private:
  bool findFirst();
  bool findLast();
  bool findTemporaries();
  bool findRows();
  bool canRunTogether();
  /// An operand's stride along each axis of the chain; null for zero.
  SmallVector<Value> getStrides(const Link &link, Value operand) const;
  Value getOperand(ImplicitLocOpBuilder &builder, const Link &link,
                   Value operand, ValueRange sizes) const;
  KernelOp build(ImplicitLocOpBuilder &builder) const;
  void offer(ImplicitLocOpBuilder &builder, KernelOp chained,
             const HostInt &pays);

  size_t columnAxis() const { return rank - 1; }
  size_t termAxis() const { return rank; }
  size_t laneAxis() const { return rank + 1; }

  const Order &order;
  KernelOp middle;
  size_t rank;
  SmallVector<Link, 3> links;
  /// Allocations that only pass values from one link to later ones.
  SetVector<Value> temporaries;
  SmallVector<DeallocOp> releasesBetween;
};

} // namespace

bool Chainer::findFirst() {
  for (Value input : middle.getInputs()) {
    auto read = input.getDefiningOp<StridedOp>();
    SmallVector<KernelOp> users = read && read.getSizes().size() == rank
                                      ? findUsers(read.getBase(), order)
                                      : SmallVector<KernelOp>();
    if (users.size() < 2 || users[1] != middle)
      continue;
    KernelOp first = users[0];
    if (!isPlain(first) || first.getOutputs().size() != 1 ||
        first.getSizes().size() != rank + 1)
      continue;
    auto written = first.getOutputs()[0].getDefiningOp<StridedOp>();
    std::optional<SmallVector<size_t>> axes = matchAxes(written, read);
    if (written.getBase() != read.getBase() || !axes)
      continue;
    axes->push_back(termAxis());
    links = {{first, *axes}, {middle, llvm::to_vector(llvm::seq(rank))}};
    return true;
  }
  return false;
}

/// An output of the middle kernel that has its full shape needs one.
bool Chainer::findLast() {
  for (Value output : middle.getOutputs()) {
    auto written = output.getDefiningOp<StridedOp>();
    if (written.getSizes().size() != rank)
      continue;
    SmallVector<KernelOp> users = findUsers(written.getBase(), order);
    if (users.size() != 2 || users[0] != middle || !isPlain(users[1]) ||
        users[1].getSizes().size() != rank + 1)
      return false;
    Link last{users[1], SmallVector<size_t>(rank + 1, laneAxis())};
    auto read = llvm::find_if(last.kernel.getInputs(), [&](Value input) {
      return getBase(input) == written.getBase();
    });
    if (read == last.kernel.getInputs().end())
      return false;
    std::optional<SmallVector<size_t>> axes =
        matchAxes(written, (*read).getDefiningOp<StridedOp>());
    if (!axes || axes->back() != rank)
      return false;
    for (auto [axis, own] : llvm::enumerate(*axes))
      last.axes[own] = axis;
    links.push_back(last);
    return llvm::all_of(last.kernel.getOutputs(), [&](Value result) {
      return std::cmp_equal(cast<ViewType>(result.getType()).getRank(), rank);
    });
  }
  return true;
}

SmallVector<Value> Chainer::getStrides(const Link &link, Value operand) const {
  auto strided = operand.getDefiningOp<StridedOp>();
  SmallVector<Value> strides(rank + 2);
  for (auto [axis, stride] : llvm::zip(
           link.axes, strided ? strided.getStrides()
                              : operand.getDefiningOp<RampOp>().getStrides()))
    strides[axis] = isZero(stride) ? Value() : stride;
  return strides;
}

/// What one link writes, others may read only at the same index; and only what
/// lacks the columns may outlive the chain.
bool Chainer::findTemporaries() {
  auto isLink = [&](KernelOp kernel) {
    return llvm::any_of(
        links, [&](const Link &link) { return link.kernel == kernel; });
  };
  DenseSet<Value> written;
  for (auto [k, writer] : llvm::enumerate(links)) {
    for (Value output : writer.kernel.getOutputs()) {
      auto write = output.getDefiningOp<StridedOp>();
      Value base = write.getBase();
      SmallVector<Value> strides = getStrides(writer, output);
      for (auto [j, reader] : llvm::enumerate(links))
        for (auto [number, input] :
             llvm::enumerate(reader.kernel.getInputs())) {
          auto read = input.getDefiningOp<StridedOp>();
          if (read && mayOverlap(read.getBase(), base) &&
              (j <= k || read.getBase() != base ||
               read.getOffset() != write.getOffset() ||
               reader.kernel.getBody()->getArgument(number).getType() !=
                   write.getType().getElementType() ||
               getStrides(reader, input) != strides))
            return false;
        }
      SmallVector<KernelOp> users = findUsers(base, order);
      if (!users.empty() && llvm::all_of(users, isLink))
        temporaries.insert(base);
      else if (k == 0 || strides[columnAxis()])
        return false;
      if (!base.getDefiningOp<AllocOp>() || !written.insert(base).second)
        return false;
    }
  }
  return true;
}

/// Makes the last kept axis one that the factors with columns ignore.
bool Chainer::findRows() {
  SmallVector<bool> isIgnored(columnAxis(), true);
  for (Link &link : links)
    for (Value input : link.kernel.getInputs()) {
      if (!isa<ShapedType>(input.getType()))
        continue;
      SmallVector<Value> strides = getStrides(link, input);
      if (strides[columnAxis()] && (strides[termAxis()] || strides[laneAxis()]))
        for (auto [ignored, stride] : llvm::zip(isIgnored, strides))
          ignored = ignored && !stride;
    }
  auto found = llvm::find(llvm::reverse(isIgnored), true);
  if (found == isIgnored.rend())
    return false;
  size_t rows = isIgnored.rend() - found - 1;
  for (Link &link : links)
    for (size_t &axis : link.axes)
      if (axis == rows || axis == columnAxis() - 1)
        axis = rows + (columnAxis() - 1) - axis;
  return true;
}

/// Whether the links can all move down to the last.
bool Chainer::canRunTogether() {
  auto touches = [](KernelOp kernel, ValueRange outputs) {
    return llvm::any_of(kernel->getOperands(), [&](Value operand) {
      return isa<ViewType>(operand.getType()) &&
             llvm::any_of(outputs, [&](Value output) {
               return !getBase(operand) || !getBase(output) ||
                      mayOverlap(getBase(operand), getBase(output));
             });
    });
  };
  size_t passed = 0;
  Operation *op = links.front().kernel;
  for (int count = 0; passed < links.size(); ++count, op = op->getNextNode()) {
    if (count > kMostOpsBetween)
      return false;
    if (op == links[passed].kernel) {
      ++passed;
    } else if (auto other = dyn_cast<KernelOp>(op)) {
      for (Link &link : MutableArrayRef(links).take_front(passed))
        if (touches(link.kernel, other.getOutputs()) ||
            touches(other, link.kernel.getOutputs()))
          return false;
    } else if (auto release = dyn_cast<DeallocOp>(op)) {
      releasesBetween.push_back(release);
    } else if (!isa<AllocOp>(op) && !isPure(op)) {
      return false;
    }
  }
  return true;
}

/// With an axis for each of `sizes`, or only the kept ones if that is all it
/// had.
Value Chainer::getOperand(ImplicitLocOpBuilder &builder, const Link &link,
                          Value operand, ValueRange sizes) const {
  if (!isa<ShapedType>(operand.getType()))
    return operand;
  if (link.kernel == middle &&
      std::cmp_less(cast<ShapedType>(operand.getType()).getRank(), rank))
    sizes = sizes.take_front(columnAxis());
  SmallVector<Value> strides = getStrides(link, operand);
  strides.resize(sizes.size());
  for (Value &stride : strides)
    stride = stride ? stride : HostInt(0).get(builder);
  SmallVector<int64_t> unknown(sizes.size(), ShapedType::kDynamic);
  if (auto ramp = operand.getDefiningOp<RampOp>())
    return RampOp::create(builder, ramp.getType().clone(unknown),
                          ramp.getOffset(), sizes, strides);
  auto view = operand.getDefiningOp<StridedOp>();
  ViewType type = view.getType();
  return StridedOp::create(builder,
                           ViewType::get(builder.getContext(), unknown,
                                         type.getElementType(), unknown,
                                         type.getAccess(), type.getSpace()),
                           view.getBase(), view.getOffset(), sizes, strides);
}

KernelOp Chainer::build(ImplicitLocOpBuilder &builder) const {
  SmallVector<Value> sizes(rank + 2, HostInt(1).get(builder));
  for (Link link : links)
    for (auto [axis, size] : llvm::zip(link.axes, link.kernel.getSizes()))
      sizes[axis] = size;
  auto body = std::make_unique<Block>();
  OpBuilder inner(builder.getContext());
  inner.setInsertionPointToEnd(body.get());
  SmallVector<Value> inputs, outputs, yielded;
  DenseMap<Value, Value> contents;
  for (Link link : links) {
    IRMapping mapping;
    Block &own = *link.kernel.getBody();
    for (auto [input, argument] :
         llvm::zip(link.kernel.getInputs(), own.getArguments())) {
      Value value = getBase(input) ? contents.lookup(getBase(input)) : Value();
      if (!value) {
        inputs.push_back(getOperand(builder, link, input, sizes));
        value = body->addArgument(argument.getType(), argument.getLoc());
      }
      mapping.map(argument, value);
    }
    for (Operation &op : own.without_terminator())
      if (auto combine = dyn_cast<CombineOp>(inner.clone(op, mapping)))
        combine.setAxis(link.axes.back() - columnAxis());
    for (auto [output, value] :
         llvm::zip(link.kernel.getOutputs(), own.back().getOperands())) {
      contents[getBase(output)] = mapping.lookup(value);
      if (temporaries.contains(getBase(output)))
        continue;
      outputs.push_back(getOperand(builder, link, output, sizes));
      yielded.push_back(mapping.lookup(value));
    }
  }
  YieldOp::create(inner, builder.getLoc(), yielded);
  keepHalvesWide(*body);
  if (links.size() == 3)
    matchPrecisions(*body);
  auto chained = KernelOp::create(builder, sizes, inputs, outputs, 3, nullptr);
  chained.getRegion().push_back(body.release());
  return chained;
}

/// Puts the chained kernel and the links in the two arms of a branch.
void Chainer::offer(ImplicitLocOpBuilder &builder, KernelOp chained,
                    const HostInt &pays) {
  auto branch = scf::IfOp::create(builder, pays.getCondition(builder),
                                  /*withElseRegion=*/true);
  chained->moveBefore(branch.thenYield());
  for (DeallocOp release : releasesBetween)
    release->moveAfter(branch);
  for (Link &link : links)
    link.kernel->moveBefore(branch.elseYield());
  for (Value memory : temporaries) {
    Operation *alloc = memory.getDefiningOp();
    alloc->moveBefore(branch.elseBlock(), branch.elseBlock()->begin());
    for (Operation *user : llvm::to_vector(memory.getUsers()))
      if (isa<DeallocOp>(user))
        user->moveBefore(branch.elseYield());
      else
        user->moveAfter(alloc);
  }
}

void Chainer::run() {
  if (rank < 2 || rank + 2 > kMaxArrayRank || !isPlain(middle) ||
      !findFirst() || !findLast() || !findTemporaries() || !findRows() ||
      !canRunTogether())
    return;
  KernelOp last = links.back().kernel;
  Operation *previous = last->getPrevNode();
  ImplicitLocOpBuilder builder(middle.getLoc(), last);
  KernelOp chained = build(builder);
  HostInt pays = 0;
  if (!chained.getOutputs().empty()) {
    Signature signature(chained);
    LaunchValues values(builder, chained, signature);
    pays = ChainSchedule::pays(
        {signature, Leftover::Peel,
         [&] { return values.getNest(builder, signature); }},
        {builder, SubgroupSizeOp::create(builder).getResult()});
  }
  if (!pays.is(0))
    return offer(builder, chained, pays);
  while (last->getPrevNode() != previous)
    last->getPrevNode()->erase();
}

void nd::chainKernels(ArrayRef<KernelOp> kernels) {
  Order order;
  for (KernelOp kernel : kernels)
    order.try_emplace(kernel, order.size());
  for (KernelOp middle : kernels)
    Chainer(middle, order).run();
}
