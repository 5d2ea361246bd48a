#include "Group.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/GroupOps.h"
#include "nd/Dialect/ND/IR/Headroom.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/Opaque.h"
#include "nd/Dialect/ND/IR/PlanOps.h"

namespace mlir::nd {

using Kind = GroupInput::Kind;

bool holdsGroups(func::FuncOp function) {
  return llvm::any_of(function.getOps(), llvm::IsaPred<GroupOp, TemporaryOp>);
}

static bool isStore(Operation *op) {
  return isa<StoreOp, StorePartOp, AtomicOp>(op);
}

/// Whether it is known what else `view` may overlap.
static bool isBase(Value view) {
  Operation *op = view.getDefiningOp();
  if (auto buffer = dyn_cast_if_present<BufferOp>(op)) {
    op = buffer.getTensor().getDefiningOp();
    return !op || isa<ConstantOp>(op);
  }
  return !op || isa<AllocOp, TemporaryOp>(op);
}

static bool isResolved(Value view) {
  auto strided = view.getDefiningOp<StridedOp>();
  return strided && isBase(strided.getBase());
}

/// What the reader assumes of each op, beyond its verifier.
static LogicalResult verifyPlace(Operation *op) {
  auto error = [&] { return op->emitOpError(); };
  bool isOpaque = op->hasTrait<OpaqueTrait>();
  if (isa<LoadOp>(op) || isStore(op) || isOpaque) {
    for (Value operand : op->getOperands())
      if (isa<ViewType>(operand.getType()) && !isResolved(operand))
        return error()
               << "expects, among groups, an nd.strided of an argument, "
                  "a buffer, an allocation or a temporary";
  } else if (!isa<GroupOp, CheckOp, AllocOp, TemporaryOp, ResultOp>(op) &&
             !op->hasTrait<OpTrait::IsTerminator>() &&
             (op->getNumRegions() != 0 || !isMemoryEffectFree(op))) {
    return error() << "cannot stand among groups";
  }
  if (isa<ReindexOp, DistanceOp>(op) &&
      !op->getOperand(0).getDefiningOp<LoadOp>())
    return error() << "expects the result of an nd.load";
  if (isa<LoadOp, ReindexOp, DistanceOp>(op))
    for (OpOperand &use : op->getUses()) {
      auto group = dyn_cast<GroupOp>(use.getOwner());
      if (group
              ? use.getOperandNumber() < group.getSizes().size()
              : !isa<LoadOp>(op) || !isa<ReindexOp, DistanceOp>(use.getOwner()))
        return error() << "expects to be used only for the inputs of groups";
    }
  return success();
}

namespace {
class GroupReader {
public:
  explicit GroupReader(IntegerAnalysis &integers) : integers(integers) {}

  FailureOr<std::vector<Group>> read(Block &block);

private:
  const StridedArray &getArray(Value view);
  Affine getPosition(Value offset, ValueRange strides, const Group &group);
  FailureOr<GroupInput> readInput(const Group &group, Value value,
                                  BlockArgument argument);
  FailureOr<Group> readGroup(GroupOp op);
  LogicalResult readStores(GroupOp op, Group &group);

  IntegerAnalysis &integers;
  DenseMap<Value, StridedArray> arrays;
  DenseMap<Value, Transfer> loads;
  /// Of the last store. Loads take the odd times between stores.
  int64_t time = 0;
};
} // namespace

const StridedArray &GroupReader::getArray(Value view) {
  StridedArray &array = arrays[view];
  if (array.base)
    return array;
  auto op = view.getDefiningOp<StridedOp>();
  array = {op.getBase(),
           op.getType().getElementType(),
           integers.getSyms(op.getSizes()),
           {integers.getSym(Value(op.getOffset())),
            integers.getSyms(op.getStrides())}};
  for (Sym &stride : array.at.strides)
    stride = stride * elementInfo(array.element).bytes;
  clearUnitStrides(array.at, array.sizes);
  return array;
}

Affine GroupReader::getPosition(Value offset, ValueRange strides,
                                const Group &group) {
  Affine position{integers.getSym(offset), integers.getSyms(strides)};
  position.strides.resize(group.sizes.size());
  return position;
}

FailureOr<GroupInput> GroupReader::readInput(const Group &group, Value value,
                                             BlockArgument argument) {
  GroupInput input{.kind = isa<ViewType>(argument.getType()) ? Kind::Place
                                                             : Kind::Element,
                   .argument = argument};
  if (auto distance = value.getDefiningOp<DistanceOp>()) {
    input.kind = Kind::Distance;
    input.array = loads.at(distance.getSource());
    for (Value step : distance.getSteps())
      input.map.push_back(getPosition(step, {}, group));
  } else if (value.getType().isIndex()) {
    input.kind = Kind::Integer;
    input.map = {getPosition(value, {}, group)};
  } else if (!isa<TensorType>(value.getType())) {
    input.kind = Kind::Scalar;
    input.scalar = value;
  } else if (auto reindex = value.getDefiningOp<ReindexOp>()) {
    input.array = loads.at(reindex.getSource());
    size_t rank = reindex.getSizes().size();
    for (auto [axis, offset] : llvm::enumerate(reindex.getOffsets()))
      input.map.push_back(getPosition(
          offset, reindex.getStrides().slice(axis * rank, rank), group));
  } else if (value.getDefiningOp<LoadOp>()) {
    input.array = loads.at(value);
    input.map = getIdentity(input.array.sizes);
    for (Affine &position : input.map)
      position.strides.resize(group.sizes.size());
  } else if (auto ramp = value.getDefiningOp<RampOp>();
             ramp && input.kind == Kind::Element) {
    input.kind = Kind::Ramp;
    input.map = {getPosition(ramp.getOffset(), ramp.getStrides(), group)};
  } else {
    return failure();
  }
  group.setFootprint(input);
  return input;
}

FailureOr<Group> GroupReader::readGroup(GroupOp op) {
  Group group{op.getLoc(), integers.getSyms(op.getSizes()), op.getReduced()};
  group.inputs.reserve(op.getInputs().size());
  for (auto [k, value] : llvm::enumerate(op.getInputs())) {
    FailureOr<GroupInput> input =
        readInput(group, value, op.getBody()->getArgument(k));
    if (failed(input))
      return op.emitOpError()
             << "expects input " << k
             << " to be an nd.load, an nd.reindex or an nd.ramp";
    group.inputs.push_back(std::move(*input));
  }
  for (Operation &inner : op.getBody()->without_terminator()) {
    ++group.opCount;
    group.ownsRow |= inner.hasTrait<OwnsRowTrait>();
    group.samplesRow |= inner.hasTrait<SamplesRowTrait>();
    if (inner.use_empty() && !isMemoryEffectFree(&inner))
      group.effects.push_back(&inner);
  }
  if (failed(readStores(op, group)))
    return failure();
  return group;
}

LogicalResult GroupReader::readStores(GroupOp op, Group &group) {
  Operation *store = op;
  group.outputs.resize(op.getNumResults());
  for (size_t count = op.getNumResults(); count != 0; --count) {
    store = store->getNextNode();
    auto result =
        isStore(store) ? dyn_cast<OpResult>(store->getOperand(0)) : OpResult();
    if (!result || result.getOwner() != op || !result.hasOneUse())
      return op.emitOpError()
             << "expects the ops that follow it to store each result, once";
    if (failed(verifyPlace(store)))
      return failure();
    Transfer array{getArray(store->getOperand(1)), time += 2};
    if (auto part = dyn_cast<StorePartOp>(store)) {
      array.whole = part.getWholeAttr().getInt();
      array.batch = part.getBatch().value_or(array.batch);
    } else if (auto atomic = dyn_cast<AtomicOp>(store)) {
      if (op.getNumResults() != 1 || group.reduced != 0)
        return atomic.emitOpError() << "expects the only result of a group "
                                       "that reduces nothing";
      group.atomic = atomic.getKind();
    }
    unsigned number = result.getResultNumber();
    group.outputs[number] = {&op.getBody()->back().getOpOperand(number),
                             std::move(array)};
  }
  return success();
}

FailureOr<std::vector<Group>> GroupReader::read(Block &block) {
  if (!block.getParent()->hasOneBlock())
    return block.getParentOp()->emitOpError()
           << "expects one block, without branches";
  std::vector<Group> groups;
  Headroom headroom;
  for (Operation &op : block) {
    if (failed(headroom.check(op.getLoc())) || failed(verifyPlace(&op)))
      return failure();
    if (Value integer = integers.read(&op)) {
      if (integer.getType().isIndex())
        integers.getSymbols().reuse(integers.getSym(integer), integer);
    } else if (auto load = dyn_cast<LoadOp>(op)) {
      loads[load] = {getArray(load.getView()), time + 1};
    } else if (op.hasTrait<OpaqueTrait>()) {
      groups.push_back(Group::around(
          &op, time += 2, [&](Value view) { return getArray(view); }));
    } else if (isStore(&op) && !op.getOperand(0).getDefiningOp<GroupOp>()) {
      return op.emitOpError() << "expects, among groups, the result of one";
    } else if (auto groupOp = dyn_cast<GroupOp>(op)) {
      FailureOr<Group> group = readGroup(groupOp);
      if (failed(group))
        return failure();
      groups.push_back(std::move(*group));
    }
  }
  return groups;
}

FailureOr<std::vector<Group>> readGroups(Block &block,
                                         IntegerAnalysis &integers) {
  return GroupReader(integers).read(block);
}

} // namespace mlir::nd
