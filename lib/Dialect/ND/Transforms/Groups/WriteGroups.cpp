#include "Group.h"
#include "Rebuilder.h"
#include "nd/Dialect/ND/IR/GroupOps.h"
#include "nd/Dialect/ND/IR/Headroom.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"

namespace mlir::nd {

using Kind = GroupInput::Kind;

namespace {

/// The stores so far to arrays that may overlap.
class StoreLog {
public:
  void add(int64_t time, Operation *store) {
    latest = std::max(latest, time);
    while (!candidates.empty() && candidates.back().first >= time)
      candidates.pop_back();
    candidates.emplace_back(time, store);
  }

  bool hasLaterThan(int64_t time) const { return latest > time; }

  /// The last that was added of those with a smaller time, if any.
  Operation *findLastBefore(int64_t time) const {
    const auto *next = llvm::partition_point(
        candidates, [&](const auto &store) { return store.first < time; });
    return next == candidates.begin() ? nullptr : std::prev(next)->second;
  }

private:
  int64_t latest = 0;
  /// Those that no store of a smaller time has followed, so times ascend.
  SmallVector<std::pair<int64_t, Operation *>> candidates;
};

class GroupWriter {
public:
  explicit GroupWriter(Rebuilder &rebuilder)
      : rebuilder(rebuilder), builder(rebuilder.work) {}

  void write(const Group &group);

private:
  Value load(const GroupInput &input);
  Value getInput(const Group &group, const GroupInput &input);
  void store(const Group &group, Value value, const Transfer &to);
  void log(const Transfer &array, Operation *store) {
    logs[array.getAliasKey()].add(array.time, store);
  }

  Rebuilder &rebuilder;
  ImplicitLocOpBuilder &builder;
  DenseMap<Value, StoreLog> logs;
  /// No store comes before it.
  Operation *firstGroup = nullptr;
  /// Those of the group that is being written.
  SmallVector<std::pair<const Transfer *, Value>> loads;
};

} // namespace

Value GroupWriter::load(const GroupInput &input) {
  const Transfer &array = input.array;
  for (auto [other, value] : loads)
    if (other->isSameLoad(array))
      return value;
  Value view = rebuilder.getView(array);
  OpBuilder::InsertionGuard guard(builder);
  if (const StoreLog &log = logs[array.getAliasKey()];
      log.hasLaterThan(array.time)) {
    // The stores of a group stay together.
    Operation *next = log.findLastBefore(array.time);
    next = next ? next->getNextNode() : firstGroup;
    while (isa<StoreOp, StorePartOp>(next))
      next = next->getNextNode();
    builder.setInsertionPoint(next);
  }
  return loads
      .emplace_back(&array,
                    LoadOp::create(builder, input.argument.getLoc(), view))
      .second;
}

Value GroupWriter::getInput(const Group &group, const GroupInput &input) {
  if (input.kind == Kind::Scalar)
    return input.scalar;
  if (input.kind == Kind::Integer)
    return rebuilder.getIndex(input.map[0].offset);
  IndexMap map = input.map;
  Shape sizes = group.trimRow(map);
  if (input.kind == Kind::Ramp)
    return rebuilder.getRamp(sizes, map[0]);

  Value tensor = load(input);
  if (input.kind != Kind::Distance && sizes == input.array.sizes &&
      map == getIdentity(sizes))
    return tensor;
  SmallVector<Value> offsets;
  SmallVector<Value> strides;
  for (const Affine &position : map)
    offsets.push_back(rebuilder.getIndex(position.offset));
  if (input.kind == Kind::Distance)
    return DistanceOp::create(builder, builder.getIndexType(), tensor, offsets);
  for (const Affine &position : map)
    strides.append(rebuilder.getIndices(position.strides));
  return ReindexOp::create(
      builder,
      RankedTensorType::get(getDynamicShape(sizes.size()), input.array.element),
      tensor, rebuilder.getIndices(sizes), offsets, strides);
}

void GroupWriter::store(const Group &group, Value value, const Transfer &to) {
  if (group.atomic) {
    ViewType type = Rebuilder::getViewType(to, ndopt::Access::Atomic);
    return log(to, AtomicOp::create(builder, *group.atomic, value,
                                    rebuilder.getView(to, type)));
  }
  Value view = rebuilder.getView(to);
  if (to.whole == 0)
    return log(to, StoreOp::create(builder, value, view));
  IntegerAttr batch;
  if (to.batch < kMaxKernelOperands)
    batch = builder.getI64IntegerAttr(static_cast<int64_t>(to.batch));
  log(to, StorePartOp::create(builder, value, view,
                              builder.getI64IntegerAttr(to.whole), batch));
}

void writeOpaque(const Group &group, Rebuilder &rebuilder) {
  auto input = group.inputs.begin();
  for (OpOperand &operand : group.opaque->getOpOperands())
    if (auto type = dyn_cast<ViewType>(operand.get().getType()))
      operand.set(rebuilder.getView((input++)->array, type));
  rebuilder.keep(group.opaque);
}

void GroupWriter::write(const Group &group) {
  builder.setLoc(group.loc);
  if (group.opaque) {
    writeOpaque(group, rebuilder);
    firstGroup = firstGroup ? firstGroup : group.opaque;
    for (const GroupOutput &output : group.outputs)
      log(output.array, group.opaque);
    return;
  }
  loads.clear();
  SmallVector<Value> inputs;
  for (const GroupInput &input : group.inputs)
    inputs.push_back(getInput(group, input));
  SmallVector<Type> types;
  for (const GroupOutput &output : group.outputs)
    types.push_back(RankedTensorType::get(
        getDynamicShape(output.array.sizes.size()), output.array.element));
  auto op = GroupOp::create(builder, types, rebuilder.getIndices(group.sizes),
                            inputs, group.reduced);
  firstGroup = firstGroup ? firstGroup : op;

  Block &body = op.getRegion().emplaceBlock();
  for (const GroupInput &input : group.inputs) {
    BlockArgument old = input.argument;
    old.replaceAllUsesWith(body.addArgument(old.getType(), old.getLoc()));
  }
  for (Operation *inner : group.getLiveOps())
    inner->moveBefore(&body, body.end());
  OpBuilder inner = OpBuilder::atBlockEnd(&body);
  YieldOp::create(inner, group.loc,
                  llvm::map_to_vector(group.outputs, [](const auto &output) {
                    return output.yielded->get();
                  }));

  auto order = llvm::to_vector(llvm::seq(group.outputs.size()));
  llvm::sort(order, [&](size_t a, size_t b) {
    return std::pair(group.outputs[a].array.time, a) <
           std::pair(group.outputs[b].array.time, b);
  });
  for (size_t k : order)
    store(group, op.getResult(k), group.outputs[k].array);
}

LogicalResult writeGroups(ArrayRef<Group> groups, Rebuilder &rebuilder) {
  GroupWriter writer(rebuilder);
  Headroom headroom;
  for (const Group &group : groups) {
    if (failed(headroom.check(group.loc, kOpsPerKernel + group.inputs.size())))
      return failure();
    writer.write(group);
  }
  return success();
}

} // namespace mlir::nd
