// Emits kernels in order. Where a kernel's operands may overlap, it is emitted
// twice under `scf.if`: in place, and through temporaries.

#include "Emitter.h"
#include "Scope.h"
#include "Stages.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "nd/Dialect/ND/IR/Headroom.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Support/Overlap.h"

namespace mlir::nd {
namespace {

class PlanEmitter {
public:
  PlanEmitter(Symbols &symbols, Plan &plan, ImplicitLocOpBuilder &builder,
              bool remarks)
      : plan(plan), builder(builder), emitter(symbols, builder),
        remarks(remarks) {}

  /// Returns the function's results.
  std::optional<SmallVector<Value>> run();

private:
  IntExpr exceeds(const Access &a, const Access &b, ndopt::Overlap allowed);
  void branch(const IntExpr &condition, function_ref<void()> then,
              function_ref<void()> otherwise = {});
  void checkDestinations();
  void takeSnapshot(const Snapshot &snapshot);
  void emitWithSnapshots(const Kernel &kernel);
  void emitGuarded(const Kernel &kernel);
  void emitStaged(Kernel kernel, ArrayRef<IntExpr> conflicts, bool unproved);
  void emitCopy(const Access &from, const Access &to,
                std::optional<Combiner> atomic = {});
  void remark(Location loc, const Twine &text) const;

  Plan &plan;
  ImplicitLocOpBuilder &builder;
  Emitter emitter;
  bool remarks;
  /// Whether the snapshots that are not certain are taken.
  IntExpr isHazardous = 0;
};

} // namespace

void PlanEmitter::remark(Location loc, const Twine &text) const {
  if (remarks)
    emitRemark(loc, text);
}

IntExpr PlanEmitter::exceeds(const Access &a, const Access &b,
                             ndopt::Overlap allowed) {
  Sharing sharing = getSharing(a, b);
  if (sharing != Sharing::Unknown)
    return sharing == Sharing::Conflict ||
           (sharing == Sharing::SameIndex && allowed == ndopt::Overlap::None);
  Value first = emitter.getView(a);
  Value found = OverlapOp::create(builder, builder.getIndexType(), first,
                                  emitter.getView(b));
  return IntExpr(builder, found) > static_cast<int64_t>(allowed);
}

void PlanEmitter::branch(const IntExpr &condition, function_ref<void()> then,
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

void PlanEmitter::checkDestinations() {
  for (auto &[array, store] : plan.uncheckedDestinations) {
    builder.setLoc(store->getLoc());
    Value overlaps = OverlapsItselfOp::create(builder, builder.getI1Type(),
                                              emitter.getView(array));
    CheckOp::create(builder,
                    (IntExpr(builder, overlaps) == 0).getCondition(builder),
                    builder.getStringAttr(store->getName().getStringRef() +
                                          ": " + kSelfOverlapMessage),
                    ValueRange());
  }
}

void PlanEmitter::emitCopy(const Access &from, const Access &to,
                           std::optional<Combiner> atomic) {
  Kernel kernel{.loc = builder.getLoc(), .sizes = to.sizes, .atomic = atomic};
  Node *value =
      Scope(plan, kernel).read(kernel.loc, from, getIdentity(to.sizes));
  kernel.outputs.push_back({value, to});
  emitter.emitKernel(kernel);
}

void PlanEmitter::takeSnapshot(const Snapshot &snapshot) {
  Root *copy = snapshot.copy;
  builder.setLoc(copy->loc);
  remark(copy->loc, Twine(snapshot.isCertain ? "needs" : "may need") +
                        " a temporary: " + copy->reason);
  emitter.getRoot(snapshot.source.root);
  if (!snapshot.isCertain)
    emitter.allocateIf(copy, isHazardous.getCondition(builder));
  branch(snapshot.isCertain ? 1 : isHazardous,
         [&] { emitCopy(snapshot.source, Access::whole(copy)); });
}

void PlanEmitter::emitWithSnapshots(const Kernel &kernel) {
  auto emitVersion = [&](bool allAreTaken) {
    Kernel version = kernel;
    for (Input &input : version.inputs) {
      if (input.snapshot && (allAreTaken || input.snapshot->isCertain)) {
        input.array = Access::whole(input.snapshot->copy);
        version.setFootprint(input);
      }
    }
    emitGuarded(version);
  };
  bool hasChoice = llvm::any_of(kernel.inputs, [](const Input &input) {
    return input.snapshot && !input.snapshot->isCertain;
  });
  branch(
      hasChoice ? isHazardous : 0, [&] { emitVersion(true); },
      [&] { emitVersion(false); });
}

void PlanEmitter::emitGuarded(const Kernel &kernel) {
  using enum ndopt::Overlap;
  SmallVector<IntExpr> conflicts(kernel.outputs.size());
  for (auto [k, output] : llvm::enumerate(kernel.outputs)) {
    const Access &array = output.array;
    if (array.root->kind == Root::Kind::Value)
      continue;
    for (const Input &input : kernel.inputs)
      if (input.readsMemory() && !conflicts[k].is(1))
        conflicts[k] =
            conflicts[k] |
            exceeds(input.footprint, array,
                    kernel.isSafeInPlace(input, output) ? SameIndex : None);
    for (auto [j, other] :
         llvm::enumerate(ArrayRef(kernel.outputs).take_front(k))) {
      if (other.array.time == array.time)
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
      remark(kernel.loc,
             conflict.is(1)
                 ? "needs a temporary: the destination overlaps another operand"
                 : "may need a temporary: the destination may overlap another "
                   "operand");
  }
  branch(
      isUnsafe, [&] { emitStaged(kernel, conflicts, true); },
      [&] { emitStaged(kernel, conflicts, false); });
}

/// Sends outputs that conflict, or with `unproved` those that may, through
/// temporaries, and copies them in program order.
void PlanEmitter::emitStaged(Kernel kernel, ArrayRef<IntExpr> conflicts,
                             bool unproved) {
  SmallVector<std::pair<Access, Access>, 1> copies;
  for (auto [output, conflict] : llvm::zip(kernel.outputs, conflicts)) {
    if (unproved ? conflict.is(0) : !conflict.is(1))
      continue;
    Access staged = Access::whole(plan.addTemporary(
        kernel.loc, output.array.element, output.array.sizes, {}));
    copies.emplace_back(staged, std::exchange(output.array, staged));
  }
  std::optional<Combiner> atomic = kernel.atomic;
  if (!copies.empty())
    kernel.atomic.reset();
  emitter.emitKernel(kernel);
  llvm::sort(copies, [](const auto &a, const auto &b) {
    return a.second.time < b.second.time;
  });
  for (auto &[from, to] : copies)
    emitCopy(from, to, atomic);
}

std::optional<SmallVector<Value>> PlanEmitter::run() {
  checkDestinations();
  for (auto &[read, write] : plan.hazards)
    isHazardous = isHazardous | exceeds(read, write, ndopt::Overlap::None);
  DenseMap<size_t, SmallVector<const Snapshot *>> snapshots;
  for (const Snapshot &snapshot : plan.snapshots)
    snapshots[snapshot.beforeKernel].push_back(&snapshot);

  DenseSet<Root *> explained;
  Headroom headroom;
  for (auto [position, kernel] : llvm::enumerate(plan.kernels)) {
    if (failed(headroom.check(kernel.loc, kOpsPerKernel + kernel.opCount)))
      return std::nullopt;
    for (const Snapshot *snapshot : snapshots.lookup(position))
      takeSnapshot(*snapshot);
    builder.setLoc(kernel.loc);
    if (position != 0)
      remark(kernel.loc, "needs another dispatch: " + kernel.reason);
    for (const Input &input : kernel.inputs)
      if (input.readsMemory())
        emitter.getRoot(input.array.root);
    for (const Output &output : kernel.outputs) {
      Root *root = output.array.root;
      emitter.getRoot(root);
      if (!root->reason.empty() && explained.insert(root).second)
        remark(root->loc, "needs a temporary: " + root->reason);
    }
    emitWithSnapshots(kernel);
  }
  return llvm::map_to_vector(plan.results, [&](Root *root) -> Value {
    return ResultOp::create(builder, root->loc, root->resultType,
                            emitter.getRoot(root));
  });
}

LogicalResult emitPlan(func::FuncOp function, Symbols &symbols, Plan &plan,
                       bool remarks) {
  // Integers go after the checks that are there, and all else after them.
  Block &block = function.front();
  Operation *terminator = block.getTerminator();
  symbols.getBuilder().setInsertionPoint(terminator);
  symbols.getBuilder().setLoc(function.getLoc());
  Block work;
  ImplicitLocOpBuilder builder(function.getLoc(), function.getContext());
  builder.setInsertionPointToEnd(&work);
  std::optional<SmallVector<Value>> results =
      PlanEmitter(symbols, plan, builder, remarks).run();
  if (!results)
    return failure();
  terminator->setOperands(*results);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (op.use_empty() && !isa<CheckOp, func::ReturnOp>(op))
      op.erase();
  block.getOperations().splice(terminator->getIterator(), work.getOperations());
  return success();
}

} // namespace mlir::nd
