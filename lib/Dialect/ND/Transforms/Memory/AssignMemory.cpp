// Makes a kernel of each group, in order. Where its operands may overlap, it is
// made twice under `scf.if`: in place, and through temporaries.

#include "Dialect/ND/Transforms/Groups/Aim.h"
#include "Dialect/ND/Transforms/Groups/Rebuilder.h"
#include "Donations.h"
#include "EmitKernel.h"
#include "Snapshots.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "nd/Dialect/ND/IR/GroupOps.h"
#include "nd/Dialect/ND/IR/Headroom.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/Transforms/Passes.h"
#include "nd/Support/Overlap.h"

namespace mlir::nd {

#define GEN_PASS_DEF_NDASSIGNMEMORY
#include "nd/Dialect/ND/Transforms/Passes.h.inc"

namespace {

class MemoryAssigner {
public:
  MemoryAssigner(ArrayRef<Group> groups, Rebuilder &rebuilder, bool remarks)
      : groups(groups), snapshots(groups), rebuilder(rebuilder),
        builder(rebuilder.work), remarks(remarks) {}

  LogicalResult run();

private:
  IntExpr exceeds(const StridedArray &a, const StridedArray &b,
                  ndopt::Overlap allowed);
  void branch(const IntExpr &condition, function_ref<void()> then,
              function_ref<void()> otherwise = {});
  Value allocate(Type element, ValueRange sizes);
  void takeSnapshot(Snapshot &snapshot);
  void emitWithSnapshots(const Group &group);
  void emitGuarded(const Group &group);
  void emitStaged(Group group, ArrayRef<IntExpr> conflicts, bool unproved);
  void emitStagedScatter(Group group);
  void remark(Location loc, const Twine &text) const;

  ArrayRef<Group> groups;
  Snapshots snapshots;
  Rebuilder &rebuilder;
  ImplicitLocOpBuilder &builder;
  bool remarks;
  /// Whether the snapshots that are not certain are taken.
  IntExpr isHazardous = 0;
};

} // namespace

void MemoryAssigner::remark(Location loc, const Twine &text) const {
  if (remarks)
    emitRemark(loc, text);
}

IntExpr MemoryAssigner::exceeds(const StridedArray &a, const StridedArray &b,
                                ndopt::Overlap allowed) {
  Sharing sharing = getSharing(a, b);
  if (sharing != Sharing::Unknown)
    return sharing == Sharing::Conflict ||
           (sharing == Sharing::SameIndex && allowed == ndopt::Overlap::None);
  Value first = rebuilder.getView(a);
  Value found = OverlapOp::create(builder, builder.getIndexType(), first,
                                  rebuilder.getView(b));
  return IntExpr(builder, found) > static_cast<int64_t>(allowed);
}

void MemoryAssigner::branch(const IntExpr &condition, function_ref<void()> then,
                            function_ref<void()> otherwise) {
  if (condition.getConstant()) {
    if (function_ref<void()> taken = condition.is(0) ? otherwise : then)
      taken();
    return;
  }
  auto op = scf::IfOp::create(builder, condition.getCondition(builder),
                              static_cast<bool>(otherwise));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(op.thenBlock());
  then();
  if (otherwise) {
    builder.setInsertionPointToStart(op.elseBlock());
    otherwise();
  }
}

Value MemoryAssigner::allocate(Type element, ValueRange sizes) {
  auto type = ViewType::get(builder.getContext(), getDynamicShape(sizes.size()),
                            element);
  return createAlloc(builder, builder.getLoc(), type, sizes);
}

void MemoryAssigner::takeSnapshot(Snapshot &snapshot) {
  const StridedArray &source = snapshot.source;
  builder.setLoc(snapshot.loc);
  remark(snapshot.loc,
         Twine(snapshot.isCertain ? "needs" : "may need") +
             " a temporary: its memory is overwritten before its last use");
  IntExpr isTaken = snapshot.isCertain ? 1 : isHazardous;
  IntExpr count(builder, rebuilder.getIndex(product(source.sizes)));
  snapshot.copy =
      allocate(source.element, select(isTaken, count, 0).get(builder));
  branch(isTaken, [&] {
    emitCopy(source, StridedArray::whole(snapshot.copy, source.sizes),
             rebuilder);
  });
}

void MemoryAssigner::emitWithSnapshots(const Group &group) {
  bool hasAny = false;
  bool hasChoice = false;
  for (const GroupInput &input : group.inputs)
    if (Snapshot *snapshot = snapshots.ofInput.lookup(input.argument)) {
      hasAny = true;
      hasChoice |= !snapshot->isCertain;
    }
  if (!hasAny)
    return emitGuarded(group);
  auto emitVersion = [&](bool allAreTaken) {
    Group version = group;
    for (GroupInput &input : version.inputs) {
      Snapshot *snapshot = snapshots.ofInput.lookup(input.argument);
      if (snapshot && (allAreTaken || snapshot->isCertain)) {
        input.array = {StridedArray::whole(snapshot->copy, input.array.sizes)};
        version.setFootprint(input);
      }
    }
    emitGuarded(version);
  };
  branch(
      hasChoice ? isHazardous : 0, [&] { emitVersion(true); },
      [&] { emitVersion(false); });
}

void MemoryAssigner::emitGuarded(const Group &group) {
  using enum ndopt::Overlap;
  SmallVector<IntExpr> conflicts(group.outputs.size());
  for (auto [k, output] : llvm::enumerate(group.outputs)) {
    const Transfer &array = output.array;
    if (!array.isOverwritable())
      continue;
    for (const GroupInput &input : group.inputs)
      if (input.readsMemory() && !conflicts[k].is(1))
        conflicts[k] =
            conflicts[k] |
            exceeds(input.footprint, array,
                    group.isSafeInPlace(input, output) && !findAim(group)
                        ? SameIndex
                        : None);
    for (auto [j, other] :
         llvm::enumerate(ArrayRef(group.outputs).take_front(k))) {
      if (array.whole != 0 && other.array.whole == array.whole)
        continue;
      IntExpr collide = exceeds(other.array, array, None);
      conflicts[j] = conflicts[j] | collide;
      conflicts[k] = conflicts[k] | collide;
    }
  }
  IntExpr isUnsafe = 0;
  for (const IntExpr &conflict : conflicts) {
    if (!conflict.getConstant())
      isUnsafe = isUnsafe | conflict;
    if (!conflict.is(0))
      remark(group.loc,
             conflict.is(1)
                 ? "needs a temporary: the destination overlaps another operand"
                 : "may need a temporary: the destination may overlap another "
                   "operand");
  }
  branch(
      isUnsafe, [&] { emitStaged(group, conflicts, true); },
      [&] { emitStaged(group, conflicts, false); });
}

/// Computes all that the scatter takes before it writes anything.
void MemoryAssigner::emitStagedScatter(Group group) {
  AimOp aim = findAim(group);
  Transfer to = group.outputs.pop_back_val().array;
  SmallVector<StridedArray> staged;
  for (OpOperand &operand : aim->getOpOperands()) {
    if (&operand == &aim.getSizeMutable())
      continue;
    staged.push_back(StridedArray::whole(
        allocate(operand.get().getType(), rebuilder.getIndices(group.sizes)),
        group.sizes));
    group.outputs.push_back({&operand, {staged.back()}});
  }
  emitKernel(group, rebuilder);
  emitScatter(aim, staged, to, rebuilder);
}

/// Sends outputs that conflict, or with `unproved` those that may, through
/// temporaries, and copies them in program order.
void MemoryAssigner::emitStaged(Group group, ArrayRef<IntExpr> conflicts,
                                bool unproved) {
  SmallVector<std::pair<StridedArray, Transfer>, 1> copies;
  for (auto [output, conflict] : llvm::zip(group.outputs, conflicts)) {
    if (unproved ? conflict.is(0) : !conflict.is(1))
      continue;
    if (findAim(group))
      return emitStagedScatter(group);
    const Shape &sizes = output.array.sizes;
    StridedArray staged = StridedArray::whole(
        allocate(output.array.element, rebuilder.getIndices(sizes)), sizes);
    copies.emplace_back(staged, std::exchange(output.array, {staged}));
  }
  std::optional<Combiner> atomic = group.atomic;
  if (!copies.empty())
    group.atomic.reset();
  emitKernel(group, rebuilder);
  llvm::sort(copies, [](const auto &a, const auto &b) {
    return a.second.time < b.second.time;
  });
  for (auto &[from, to] : copies)
    emitCopy(from, to, rebuilder, atomic);
}

LogicalResult MemoryAssigner::run() {
  for (auto &[read, write] : snapshots.hazards)
    isHazardous = isHazardous | exceeds(read, write, ndopt::Overlap::None);
  DenseMap<size_t, SmallVector<Snapshot *>> due;
  for (Snapshot &snapshot : snapshots.all)
    due[snapshot.beforeGroup].push_back(&snapshot);

  Headroom headroom;
  for (auto [position, group] : llvm::enumerate(groups)) {
    if (failed(headroom.check(group.loc, kOpsPerKernel + group.opCount)))
      return failure();
    for (Snapshot *snapshot : due.lookup(position))
      takeSnapshot(*snapshot);
    builder.setLoc(group.loc);
    if (group.opaque)
      writeOpaque(group, rebuilder);
    else
      emitWithSnapshots(group);
  }
  return success();
}

/// Row-major memory for `temporary`, at the start of `donor`.
static Value takeOver(TemporaryOp temporary, Value donor) {
  ImplicitLocOpBuilder builder(temporary.getLoc(), temporary);
  SmallVector<Value> strides(temporary.getSizes());
  IntExpr pitch = 1;
  for (Value &stride : llvm::reverse(strides))
    pitch = pitch * IntExpr(builder, std::exchange(stride, pitch.get(builder)));
  return StridedOp::create(builder, temporary.getType(), donor,
                           IntExpr(0).get(builder), temporary.getSizes(),
                           strides);
}

static void allocateTemporaries(Block &block,
                                const DenseMap<Value, Value> &donors,
                                bool remarks) {
  for (auto op : llvm::make_early_inc_range(block.getOps<TemporaryOp>())) {
    if (std::optional<StringRef> reason = op.getReason(); reason && remarks)
      emitRemark(op.getLoc(), "needs a temporary: " + *reason);
    OpBuilder builder(op);
    Value donor = donors.lookup(op);
    op.replaceAllUsesWith(
        donor ? takeOver(op, donor)
              : createAlloc(builder, op.getLoc(), op.getType(), op.getSizes()));
    op.erase();
  }
}

/// Moves each allocation down to its first use.
static void delayAllocations(Block &block) {
  DenseSet<Operation *> waiting;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    op.walk([&](Operation *user) {
      for (Value operand : user->getOperands())
        if (Operation *alloc = operand.getDefiningOp<AllocOp>();
            alloc && waiting.erase(alloc))
          alloc->moveBefore(&op);
    });
    if (isa<AllocOp>(op))
      waiting.insert(&op);
  }
}

namespace {
struct AssignMemory : impl::NDAssignMemoryBase<AssignMemory> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!holdsGroups(function))
      return markAllAnalysesPreserved();
    Block &block = function.front();
    IntegerAnalysis integers(function.getLoc());
    FailureOr<std::vector<Group>> groups = readGroups(block, integers);
    if (failed(groups))
      return signalPassFailure();
    DenseMap<Value, Value> donors = findDonors(block, *groups, integers);
    Rebuilder rebuilder(block, integers.getSymbols(), Rebuilder::Views::Late);
    if (failed(MemoryAssigner(*groups, rebuilder, remarks).run()))
      return signalPassFailure();
    rebuilder.finish();
    allocateTemporaries(block, donors, remarks);
    delayAllocations(block);
  }
};
} // namespace

} // namespace mlir::nd
