#include "SplitRows.h"

#include "Codegen/Schedules/Contraction/Contraction.h"
#include "Codegen/Schedules/Reduce/Reduce.h"
#include "Codegen/Schedules/Reduce/ResultOrder.h"
#include "LaunchValues.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/IR/ScatterOps.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

/// Part of a kernel's body, with the operands that it would have by itself.
struct Half {
  void addOutput(Value value, Value view) {
    yielded.push_back(value);
    outputs.push_back(view);
  }

  SmallVector<Value> yielded, outputs;
  SmallVector<Operation *> faults;
  /// What `yielded` and `faults` are computed from.
  DenseSet<Value> needed;
  /// Those of them that it reads, and from where.
  llvm::MapVector<Value, Value> inputs;
};

class Splitter {
public:
  explicit Splitter(KernelOp kernel)
      : kernel(kernel), signature(kernel), builder(kernel.getLoc(), kernel),
        sizes(kernel.getSizes()),
        keptSizes(kernel.getSizes().drop_back(kernel.getReduced())) {}

  void run();

private:
  bool canSplit();
  Nest getNest();
  void classify();
  DenseSet<Value> findDependents(DenseSet<Value> values);
  SmallVector<unsigned> findLeads(ArrayRef<unsigned> inputs);
  void trace(Half &half, function_ref<bool(Value)> isGiven);
  Value createView(Value base, Value offset, Type element, ValueRange shape,
                   SmallVector<Value> strides);
  Value spread(Value operand);
  SmallVector<Value> handOver(Half &from, Half &to, ValueRange shape,
                              ArrayRef<HostInt> strides, const HostInt &length);
  void build(const Half &half, ValueRange shape, uint64_t reduced);
  void splitAtTotals();
  void splitAtResults(const ResultOrder &order,
                      function_ref<bool(Value)> isGiven);
  void offer(const HostInt &pays, function_ref<void()> split);
  void offerTransposition();

  KernelOp kernel;
  Signature signature;
  ImplicitLocOpBuilder builder;
  SmallVector<Value> sizes, keptSizes;
  /// The values that change along a row.
  DenseSet<Value> varying;
  /// Those that follow from a reduction, or from memory that the first kernel
  /// may overwrite.
  DenseSet<Value> ofRow;
};

} // namespace

/// The likely magnitude of a stride, if sizes that are not known are large.
static double guessStride(Value stride, int depth = 0) {
  constexpr double kUnknown = 1024;
  constexpr int kMostFactors = 12;
  if (auto constant = stride.getDefiningOp<arith::ConstantIndexOp>())
    return std::abs(static_cast<double>(constant.value()));
  auto product = stride.getDefiningOp<arith::MulIOp>();
  if (!product || depth == kMostFactors)
    return kUnknown;
  return guessStride(product.getLhs(), depth + 1) *
         guessStride(product.getRhs(), depth + 1);
}

/// Whether two of the result's axes seem to lie the other way in the source.
/// Most kernels have no such axes, and so carry no second plan.
static bool seemsPermuted(StridedOp source, StridedOp result) {
  SmallVector<std::pair<double, double>> axes;
  for (auto [size, from, to] :
       llvm::zip(result.getSizes(), source.getStrides(), result.getStrides()))
    if (!isOneInteger(size))
      axes.emplace_back(guessStride(from), guessStride(to));
  llvm::sort(axes);
  return !llvm::is_sorted(llvm::make_second_range(axes));
}

bool Splitter::canSplit() {
  Block &body = signature.body;
  Operation *owner = findRowOwner(body);
  return (owner ? isa<PrefixOp>(owner) : !body.getOps<CombineOp>().empty()) &&
         !kernel.getOutputs().empty() && !findAim(body) && !signature.atomic &&
         !signature.nestsReductions() &&
         llvm::all_of(kernel.getInputs(), [](Value input) {
           return !isa<ShapedType>(input.getType()) ||
                  isa_and_present<StridedOp, RampOp>(input.getDefiningOp());
         });
}

Nest Splitter::getNest() {
  return LaunchValues(builder, kernel, signature).getNest(builder, signature);
}

/// With `values` themselves.
DenseSet<Value> Splitter::findDependents(DenseSet<Value> values) {
  for (Operation &op : signature.body)
    if (llvm::any_of(op.getOperands(),
                     [&](Value operand) { return values.contains(operand); }))
      values.insert_range(op.getResults());
  return values;
}

/// Those of the inputs that move along every axis of the results, one for each
/// layout. Empty unless all seem to be permuted.
SmallVector<unsigned> Splitter::findLeads(ArrayRef<unsigned> inputs) {
  auto result = kernel.getOutputs().front().getDefiningOp<StridedOp>();
  if (!result)
    return {};
  auto getView = [&](unsigned number) {
    return kernel.getInputs()[number].getDefiningOp<StridedOp>();
  };
  SmallVector<unsigned> leads;
  for (unsigned number : inputs) {
    StridedOp view = getView(number);
    auto repeats = [](auto axis) {
      auto [size, stride] = axis;
      return isZeroInteger(stride) && !isOneInteger(size);
    };
    auto isAlike = [&](unsigned lead) {
      return llvm::equal(getView(lead).getStrides(), view.getStrides());
    };
    if (!view || signature.operands[number].perRow ||
        llvm::any_of(llvm::zip(result.getSizes(), view.getStrides()),
                     repeats) ||
        llvm::any_of(leads, isAlike))
      continue;
    if (!seemsPermuted(view, result))
      return {};
    leads.push_back(number);
  }
  return leads;
}

void Splitter::classify() {
  for (const Operand &operand : signature.operands)
    if (!operand.isOutput && operand.isFull())
      varying.insert(operand.value);
    else if (operand.isSource())
      ofRow.insert(operand.value);
  for (Operation &op : signature.body)
    for (Value operand : op.getOperands()) {
      if (isa<CombineOp>(op) || ofRow.contains(operand))
        ofRow.insert_range(op.getResults());
      if (!isa<CombineOp>(op) && varying.contains(operand))
        varying.insert_range(op.getResults());
    }
}

/// Leaves null the input of each value that `isGiven`.
void Splitter::trace(Half &half, function_ref<bool(Value)> isGiven) {
  half.needed.insert_range(half.yielded);
  for (Operation *fault : half.faults)
    half.needed.insert_range(fault->getOperands());
  for (Operation &op : llvm::reverse(signature.body)) {
    if (op.getNumResults() == 0 || !half.needed.contains(op.getResult(0)))
      continue;
    if (isGiven(op.getResult(0)))
      half.inputs.insert({op.getResult(0), Value()});
    else
      half.needed.insert_range(op.getOperands());
  }
  for (auto [argument, input] :
       llvm::zip(signature.body.getArguments(), kernel.getInputs()))
    if (half.needed.contains(argument))
      half.inputs.insert({argument, isGiven(argument) ? Value() : input});
}

/// Axes that lack a stride repeat the elements.
Value Splitter::createView(Value base, Value offset, Type element,
                           ValueRange shape, SmallVector<Value> strides) {
  strides.resize(shape.size(), HostInt(0).get(builder));
  SmallVector<int64_t> unknown(shape.size(), ShapedType::kDynamic);
  if (!base)
    return RampOp::create(builder, RankedTensorType::get(unknown, element),
                          offset, shape, strides);
  auto type = cast<ViewType>(base.getType());
  return StridedOp::create(builder,
                           ViewType::get(builder.getContext(), unknown, element,
                                         unknown, type.getAccess(),
                                         type.getSpace()),
                           base, offset, shape, strides);
}

/// With all of the kernel's axes.
Value Splitter::spread(Value operand) {
  auto array = dyn_cast<ShapedType>(operand.getType());
  if (!array || array.getRank() == std::ssize(sizes))
    return operand;
  if (auto ramp = operand.getDefiningOp<RampOp>())
    return createView({}, ramp.getOffset(), array.getElementType(), sizes,
                      ramp.getStrides());
  auto view = operand.getDefiningOp<StridedOp>();
  return createView(view.getBase(), view.getOffset(), array.getElementType(),
                    sizes, view.getStrides());
}

/// Makes `from` store each value that `to` is given. Returns the temporaries.
SmallVector<Value> Splitter::handOver(Half &from, Half &to, ValueRange shape,
                                      ArrayRef<HostInt> strides,
                                      const HostInt &length) {
  auto steps = llvm::to_vector_of<Value>(llvm::map_range(
      strides, [&](const HostInt &stride) { return stride.get(builder); }));
  SmallVector<Value> temporaries;
  for (auto &[value, input] : to.inputs) {
    if (input)
      continue;
    auto type = ViewType::get(builder.getContext(), {ShapedType::kDynamic},
                              value.getType());
    temporaries.push_back(
        AllocOp::create(builder, type, OpFoldResult(length.get(builder))));
    input = createView(temporaries.back(), HostInt(0).get(builder),
                       value.getType(), shape, steps);
    from.addOutput(value, input);
  }
  return temporaries;
}

void Splitter::build(const Half &half, ValueRange shape, uint64_t reduced) {
  if (half.outputs.empty())
    return;
  auto part =
      KernelOp::create(builder, shape, llvm::to_vector(half.inputs.values()),
                       half.outputs, reduced, nullptr);
  Block &body = part.getRegion().emplaceBlock();
  IRMapping mapping;
  for (Value value : half.inputs.keys())
    mapping.map(value, body.addArgument(value.getType(), value.getLoc()));
  OpBuilder inner = OpBuilder::atBlockEnd(&body);
  for (Operation &op : signature.body)
    if (op.getNumResults() == 0 ? llvm::is_contained(half.faults, &op)
                                : half.needed.contains(op.getResult(0)) &&
                                      !half.inputs.contains(op.getResult(0)))
      inner.clone(op, mapping);
  YieldOp::create(inner, kernel.getLoc(),
                  llvm::map_to_vector(half.yielded, [&](Value value) {
                    return mapping.lookup(value);
                  }));
}

void Splitter::splitAtTotals() {
  classify();
  Half totals, elements;
  for (auto [operand, view] : llvm::zip(
           ArrayRef(signature.operands).drop_front(kernel.getInputs().size()),
           kernel.getOutputs()))
    (operand.perRow ? totals : elements).addOutput(operand.value, view);
  // Each kernel reports those faults that concern what it reads.
  for (FaultOp fault : signature.body.getOps<FaultOp>())
    totals.faults.push_back(fault);
  elements.faults = totals.faults;
  trace(elements, [&](Value value) {
    return ofRow.contains(value) && !varying.contains(value);
  });

  SmallVector<HostInt> strides(keptSizes.size());
  HostInt count = 1;
  for (size_t axis : llvm::reverse(llvm::seq(strides.size())))
    strides[axis] =
        std::exchange(count, count * HostInt(builder, keptSizes[axis]));
  SmallVector<Value> temporaries =
      handOver(totals, elements, keptSizes, strides, count);
  for (auto &[value, input] : elements.inputs)
    input = spread(input);
  trace(totals, [](Value) { return false; });
  build(totals, sizes, kernel.getReduced());
  build(elements, sizes, 0);
  for (Value memory : temporaries)
    DeallocOp::create(builder, memory);
}

/// The first kernel writes only temporaries, so the second may read any input.
void Splitter::splitAtResults(const ResultOrder &order,
                              function_ref<bool(Value)> isGiven) {
  Half rows, elements;
  llvm::append_range(rows.faults, signature.body.getOps<FaultOp>());
  for (auto [value, view] : llvm::zip(
           signature.body.getTerminator()->getOperands(), kernel.getOutputs()))
    elements.addOutput(value, view);
  trace(elements, isGiven);
  ValueRange shape = signature.operands.back().perRow ? keptSizes : sizes;
  SmallVector<Value> temporaries =
      handOver(rows, elements, shape, order.strides, order.length);
  trace(rows, [](Value) { return false; });
  build(rows, sizes, kernel.getReduced());
  build(elements, shape, 0);
  for (Value memory : temporaries)
    DeallocOp::create(builder, memory);
}

void Splitter::offer(const HostInt &pays, function_ref<void()> split) {
  if (pays.is(0))
    return;
  if (pays.getConstant()) {
    split();
    return kernel.erase();
  }
  auto branch = scf::IfOp::create(builder, pays.getCondition(builder),
                                  /*withElseRegion=*/true);
  kernel->moveBefore(branch.elseYield());
  builder.setInsertionPoint(branch.thenYield());
  split();
}

void Splitter::offerTransposition() {
  SmallVector<Value> terms;
  DenseSet<Value> results;
  for (Operation &op : signature.body)
    if (isa<CombineOp, PrefixOp>(op)) {
      llvm::append_range(terms, op.getOperands());
      results.insert(op.getResult(0));
    }
  SmallVector<unsigned> termInputs = signature.findInputs(terms);
  SmallVector<unsigned> leads = findLeads(termInputs);
  if (leads.empty())
    return;

  // Arrays that only meet the results are left to the second kernel, which can
  // read them in any order.
  DenseSet<Value> late;
  for (auto [number, input] : llvm::enumerate(kernel.getInputs()))
    if (isa<ViewType>(input.getType()) &&
        !llvm::is_contained(termInputs, number))
      late.insert(signature.operands[number].value);
  late = findDependents(std::move(late));
  results = findDependents(std::move(results));
  auto isGiven = [&](Value value) {
    return results.contains(value) && !late.contains(value);
  };
  // A fault has to stay with the read that it guards.
  if (!signature.body.getOps<FaultOp>().empty() &&
      !llvm::all_of(signature.body.getTerminator()->getOperands(), isGiven))
    return;

  // A product writes tiles, whichever way its factors lie.
  Nest nest = getNest();
  if (!ContractionSchedule::propose(
           {signature, Leftover::Peel, [&] { return nest; }})
           .empty())
    return;

  ResultOrder order(signature, nest, leads.front());
  HostInt pays = order.paysToTranspose();
  for (unsigned lead : llvm::drop_begin(leads))
    pays = pays & ResultOrder(signature, nest, lead).paysToTranspose();
  offer(pays, [&] { splitAtResults(order, isGiven); });
}

void Splitter::run() {
  if (!canSplit())
    return;
  bool broadcastsTotals =
      !signature.body.getOps<CombineOp>().empty() &&
      llvm::any_of(signature.operands,
                   [](const Operand &o) { return o.isOutput && !o.perRow; });
  if (!broadcastsTotals)
    return offerTransposition();
  offer(ReduceSchedule::writesRowsBadly(signature, getNest()),
        [&] { splitAtTotals(); });
}

void nd::offerSplitRows(KernelOp kernel) {
  if (kernel.getReduced() != 0)
    Splitter(kernel).run();
}
