#include "SplitRows.h"

#include "Codegen/Schedules/Reduce/Reduce.h"
#include "LaunchValues.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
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
  void classify();
  void trace(Half &half, function_ref<bool(Value)> isGiven);
  Value createView(Value base, Value offset, Type element, ValueRange shape,
                   SmallVector<Value> strides);
  Value spread(Value operand);
  void build(const Half &half, uint64_t reduced);
  void split();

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

bool Splitter::canSplit() {
  Block &body = signature.body;
  auto hasOutput = [&](bool perRow) {
    return llvm::any_of(signature.operands, [&](const Operand &o) {
      return o.isOutput && o.perRow == perRow;
    });
  };
  return !body.getOps<CombineOp>().empty() && hasOutput(/*perRow=*/false) &&
         !findRowOwner(body) && !findAim(body) && !signature.atomic &&
         !signature.nestsReductions() &&
         llvm::all_of(kernel.getInputs(), [](Value input) {
           return !isa<ShapedType>(input.getType()) ||
                  isa_and_present<StridedOp, RampOp>(input.getDefiningOp());
         });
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

void Splitter::build(const Half &half, uint64_t reduced) {
  if (half.outputs.empty())
    return;
  auto part =
      KernelOp::create(builder, sizes, llvm::to_vector(half.inputs.values()),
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

void Splitter::split() {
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

  SmallVector<Value> strides(keptSizes);
  HostInt count = 1;
  for (Value &stride : llvm::reverse(strides))
    count = count * HostInt(builder, std::exchange(stride, count.get(builder)));
  SmallVector<Value> temporaries;
  for (auto &[value, input] : elements.inputs) {
    if (!input) {
      auto type = ViewType::get(builder.getContext(), {ShapedType::kDynamic},
                                value.getType());
      temporaries.push_back(
          AllocOp::create(builder, type, OpFoldResult(count.get(builder))));
      input = createView(temporaries.back(), HostInt(0).get(builder),
                         value.getType(), keptSizes, strides);
      totals.addOutput(value, input);
    }
    input = spread(input);
  }
  trace(totals, [](Value) { return false; });
  build(totals, kernel.getReduced());
  build(elements, 0);
  for (Value memory : temporaries)
    DeallocOp::create(builder, memory);
}

void Splitter::run() {
  if (!canSplit())
    return;
  HostInt pays = ReduceSchedule::writesRowsBadly(
      signature,
      LaunchValues(builder, kernel, signature).getNest(builder, signature));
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

void nd::offerSplitRows(KernelOp kernel) {
  if (kernel.getReduced() != 0)
    Splitter(kernel).run();
}
