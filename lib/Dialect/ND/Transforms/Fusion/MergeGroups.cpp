// Each group in turn looks back over its last few predecessors for one to
// join. Every way that groups share a pass comes from this: several results,
// sibling reductions, epilogues, reduce-then-broadcast, store-to-load
// forwarding.

#include "AlignGroups.h"
#include "Dialect/ND/Transforms/Groups/Aim.h"
#include "Dialect/ND/Transforms/Groups/Rebuilder.h"
#include "Gathers.h"
#include "SettleGuards.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/Transforms/Passes.h"

#include <set>

namespace mlir::nd {

#define GEN_PASS_DEF_NDMERGEGROUPS
#include "nd/Dialect/ND/Transforms/Passes.h.inc"

/// Looking no further back keeps compile time linear.
constexpr size_t kLookBack = 8;
/// Each may have to be compared at launch with every other operand.
constexpr size_t kMaxGuardedOutputs = 8;
/// Enough for the sides of a padded volume.
constexpr int kMostSettledAxes = 3;

static bool mayShare(const GroupInput &input, const GroupOutput &output) {
  return input.readsMemory() &&
         getSharing(input.footprint, output.array) != Sharing::None;
}

namespace {
struct Dependence {
  /// The two groups must keep their order.
  bool isOrdered = false;
  /// The later one wants what the earlier one overwrites.
  bool isStale = false;
};

class Merger {
public:
  /// Returns them in the order in which they are to run.
  std::vector<Group> run(std::vector<Group> groups);

private:
  void countReads(const Group &group, bool arePending);
  bool isReadBetween(const Transfer &a, const Transfer &b) const;
  Dependence getDependence(const Group &early, const Group &late) const;
  bool canSink(size_t from, size_t to) const;
  bool strandsParts(const Group &guest, const Group &host) const;
  bool joinPredecessor(size_t &position);
  StringRef merge(Group &early, Group &late);

  std::vector<Group> done;
  /// When arrays of each alias key are read by groups other than the one that
  /// moves.
  DenseMap<Value, std::multiset<int64_t>> readTimes;
  /// For each `whole`, the first few elementwise groups that write its narrow
  /// parts, as they were before any merging.
  DenseMap<int64_t, std::vector<Group>> narrowParts;
};
} // namespace

void Merger::countReads(const Group &group, bool arePending) {
  for (const GroupInput &input : group.inputs) {
    if (!input.readsMemory() || !input.array.isOverwritable())
      continue;
    std::multiset<int64_t> &times = readTimes[input.array.getAliasKey()];
    if (arePending)
      times.insert(input.array.time);
    else
      times.erase(times.find(input.array.time));
  }
}

/// If so, the state between the two writes must exist, for a snapshot.
bool Merger::isReadBetween(const Transfer &a, const Transfer &b) const {
  auto found = readTimes.find(a.getAliasKey());
  if (found == readTimes.end() || b.getAliasKey() != found->first)
    return false;
  auto next = found->second.upper_bound(std::min(a.time, b.time));
  return next != found->second.end() && *next < std::max(a.time, b.time);
}

Dependence Merger::getDependence(const Group &early, const Group &late) const {
  Dependence result;
  for (const GroupOutput &write : early.outputs) {
    for (const GroupInput &read : late.inputs) {
      if (!mayShare(read, write))
        continue;
      if (write.array.time < read.array.time)
        return {.isOrdered = true};
      result.isStale |= write.array.isOverwritable();
    }
    for (const GroupOutput &other : late.outputs)
      result.isOrdered |=
          write.array.isOverwritable() &&
          (getSharing(write.array, other.array) != Sharing::None ||
           isReadBetween(write.array, other.array));
  }
  for (const GroupOutput &write : late.outputs)
    for (const GroupInput &read : early.inputs)
      result.isOrdered |= write.array.isOverwritable() && mayShare(read, write);
  return result;
}

/// The output of `early` that `read` sees. Null if it sees none; failure if it
/// sees anything but the same index of one output.
static FailureOr<const GroupOutput *> findWriter(const Group &early,
                                                 const GroupInput &read) {
  const GroupOutput *latest = nullptr;
  for (const GroupOutput &write : early.outputs) {
    if (write.array.time > read.array.time || !mayShare(read, write))
      continue;
    if (!latest || latest->array.time < write.array.time)
      latest = &write;
    if (!write.array.isOverwritable() &&
        write.array.isSameArray(read.footprint)) {
      latest = &write;
      break;
    }
  }
  if (latest && (read.kind != GroupInput::Kind::Element ||
                 !latest->array.isSameArray(read.footprint)))
    return failure();
  return latest;
}

/// Whether `write` in `group` is likely to need a temporary.
static bool readsElsewhere(const Group &group, const GroupOutput &write) {
  return llvm::any_of(group.inputs, [&](const GroupInput &read) {
    return read.array.base == write.array.base && mayShare(read, write) &&
           !(group.isSafeInPlace(read, write) &&
             write.array.isSameArray(read.footprint));
  });
}

static bool fitTogether(const Group &a, const Group &b) {
  size_t operands = 0;
  size_t guarded = 0;
  for (const Group *group : {&a, &b}) {
    operands += group->inputs.size() + group->outputs.size();
    guarded += llvm::count_if(group->outputs, [](const GroupOutput &output) {
      return output.array.isOverwritable();
    });
  }
  return a.opCount + b.opCount <= kMaxKernelOps &&
         operands <= kMaxKernelOperands && guarded <= kMaxGuardedOutputs;
}

static bool areTooManyCopies(const Group &a, const Group &b) {
  const Transfer &first = a.outputs.front().array;
  const Transfer &second = b.outputs.front().array;
  return a.opCount + b.opCount == 0 && first.base == second.base &&
         a.outputs.size() + b.outputs.size() >
             std::min(first.batch, second.batch);
}

/// Whether they write slabs of one array, each from the columns of arrays of
/// its own. One kernel would need the rows of both in the cache at once.
static bool gatherApart(const Group &a, const Group &b) {
  const Transfer &part = a.outputs.front().array;
  auto isFetchedByBoth = [&](const GroupInput &input) {
    return input.kind == GroupInput::Kind::Place &&
           llvm::any_of(b.inputs, [&](const GroupInput &other) {
             return other.kind == input.kind &&
                    other.array.base == input.array.base;
           });
  };
  return a.reduced + b.reduced == 0 && part.whole != 0 &&
         part.whole == b.outputs.front().array.whole && !isNarrowPart(part) &&
         llvm::none_of(a.inputs, isFetchedByBoth) && gathersColumns(a) &&
         gathersColumns(b);
}

/// Whether `guest` writes a narrow part, and another part that could share its
/// kernel cannot follow it into `host`.
bool Merger::strandsParts(const Group &guest, const Group &host) const {
  return llvm::any_of(guest.outputs, [&](const GroupOutput &output) {
    auto found = narrowParts.find(output.array.whole);
    return found != narrowParts.end() &&
           llvm::any_of(found->second, [&](const Group &other) {
             return other.sizes == guest.sizes && !align(other, host);
           });
  });
}

/// Makes `early` do the work of both, or says why it cannot.
StringRef Merger::merge(Group &early, Group &late) {
  if (early.opaque || late.opaque)
    return "a kernel that is given whole runs by itself";
  if (early.atomic || late.atomic)
    return "atomic updates have a kernel to themselves";
  if (findAim(early) || findAim(late))
    return "a scatter has a kernel to itself";
  bool lateHosts = early.reduced == 0 && late.reduced != 0;
  Group &host = lateHosts ? late : early;
  Group &guest = lateHosts ? early : late;
  if (!fitTogether(early, late))
    return "one kernel would be too large";
  if (areTooManyCopies(early, late))
    return "it copies one of many parts, which share a small kernel";
  std::optional<SmallVector<size_t>> axes = align(guest, host);
  if (!axes)
    return "it cannot run over the same indices as the kernel before it";
  // Each pass down long columns would gather again, and from many rows at once.
  if (lateHosts && axes->size() == host.sizes.size() &&
      axes->back() < host.getKeptRank() && gathersElements(guest))
    return "it reduces across the rows that the kernel before it gathers in";
  if (gatherApart(early, late))
    return "it gathers in other rows than the kernel before it";
  if (host.reduced != 0 && guest.reduced == 0 && strandsParts(guest, host))
    return "interleaved parts are written together, by a kernel of their own";
  Group moved = relocate(guest, host, *axes);
  Group &first = lateHosts ? moved : early;
  Group &second = lateHosts ? late : moved;

  SmallVector<const GroupOutput *> writers;
  for (const GroupInput &read : second.inputs) {
    FailureOr<const GroupOutput *> writer = findWriter(first, read);
    if (failed(writer))
      return "it may read what the kernel before it writes at other indices";
    writers.push_back(*writer);
  }
  // Sharing a group must not cost a temporary that two groups do without.
  bool isStale = getDependence(first, second).isStale;
  for (const GroupOutput &write : second.outputs) {
    if (!write.array.isOverwritable())
      continue;
    for (const GroupOutput &other : first.outputs)
      if (isReadBetween(write.array, other.array) ||
          getSharing(write.array, other.array) == Sharing::Conflict)
        return "it must store after the kernel before it";
    if (!isStale && readsElsewhere(first, write) &&
        !readsElsewhere(second, write))
      return "it overwrites what the kernel before it reads";
  }

  countReads(first, false);
  for (auto &&[read, writer] : llvm::zip(second.inputs, writers)) {
    if (writer)
      read.argument.replaceAllUsesWith(writer->yielded->get());
    else
      first.inputs.push_back(std::move(read));
  }
  for (GroupOutput &write : second.outputs) {
    llvm::erase_if(first.outputs, [&](const GroupOutput &other) {
      return other.array.isSameArray(write.array) &&
             other.array.time < write.array.time;
    });
    first.outputs.push_back(std::move(write));
  }
  first.effects.append(second.effects);
  first.opCount += second.opCount;
  if (lateHosts)
    early = std::move(moved);
  return {};
}

bool Merger::canSink(size_t from, size_t to) const {
  return llvm::none_of(llvm::seq(from + 1, to), [&](size_t between) {
    return getDependence(done[from], done[between]).isOrdered;
  });
}

/// Follows the group at `position` if it moves.
bool Merger::joinPredecessor(size_t &position) {
  auto moveTo = [&](size_t from, size_t to) {
    auto at = [&](size_t k) {
      return done.begin() + static_cast<ptrdiff_t>(k);
    };
    if (from < to)
      std::rotate(at(from), at(from + 1), at(to + 1));
    else
      std::rotate(at(to), at(from), at(from + 1));
    position = to;
  };
  bool canRise = true;
  size_t beforeOverwrite = position;
  for (size_t k = position; k-- > position - std::min(position, kLookBack);) {
    if (canRise || canSink(k, position)) {
      StringRef reason = merge(done[k], done[position]);
      if (reason.empty()) {
        done.erase(done.begin() + static_cast<ptrdiff_t>(position));
        moveTo(k, canRise ? k : position - 1);
        return true;
      }
      if (k + 1 == position)
        done[position].refusal = reason;
    }
    Dependence dependence =
        canRise ? getDependence(done[k], done[position]) : Dependence();
    canRise &= !dependence.isOrdered;
    if (canRise && dependence.isStale)
      beforeOverwrite = k;
  }
  moveTo(position, beforeOverwrite);
  return false;
}

std::vector<Group> Merger::run(std::vector<Group> groups) {
  for (const Group &group : groups) {
    countReads(group, true);
    if (group.opaque || group.reduced != 0 || group.outputs.size() != 1 ||
        !isNarrowPart(group.outputs[0].array))
      continue;
    std::vector<Group> &parts = narrowParts[group.outputs[0].array.whole];
    if (parts.size() < kLookBack)
      parts.push_back(group);
  }
  done.reserve(groups.size());
  for (Group &group : groups) {
    countReads(group, false);
    size_t position = done.size();
    done.push_back(std::move(group));
    while (joinPredecessor(position)) {
    }
    countReads(done[position], true);
  }
  return std::move(done);
}

static void dropUnusedInputs(Group &group) {
  llvm::SmallDenseSet<Value, 32> used;
  for (Operation *op : group.getLiveOps())
    used.insert_range(op->getOperands());
  for (const GroupOutput &output : group.outputs)
    used.insert(output.yielded->get());
  llvm::erase_if(group.inputs, [&](const GroupInput &input) {
    return !used.contains(input.argument);
  });
}

static void dropUnreadWrites(Block &block, std::vector<Group> &groups) {
  DenseSet<Value> read;
  for (ResultOp result : block.getOps<ResultOp>())
    read.insert(result.getView());
  for (Group &group : llvm::reverse(groups)) {
    if (!group.opaque) {
      llvm::erase_if(group.outputs, [&](const GroupOutput &output) {
        return !output.array.isInArgument() &&
               !read.contains(output.array.base);
      });
      if (group.outputs.empty())
        continue;
      dropUnusedInputs(group);
    }
    for (const GroupInput &input : group.inputs)
      if (input.array.base)
        read.insert(input.array.base);
  }
  llvm::erase_if(groups, [](const Group &group) {
    return !group.opaque && group.outputs.empty();
  });
}

/// Returns whether any group changed.
static bool settleGuards(std::vector<Group> &groups, Symbols &symbols,
                         Block &scratch) {
  int64_t wholes = 0;
  DenseSet<Value> computed;
  for (const Group &group : groups)
    for (const GroupOutput &output : group.outputs) {
      wholes = std::max(wholes, output.array.whole);
      if (!group.opaque && group.reduced == 0 && output.array.whole == 0 &&
          !output.array.isOverwritable())
        computed.insert(output.array.base);
    }
  bool changed = false;
  std::vector<Group> settled;
  for (Group &group : groups) {
    bool canChange =
        !group.opaque && !group.atomic && !findAim(group) &&
        llvm::none_of(group.outputs, [](const GroupOutput &output) {
          return output.array.isOverwritable();
        });
    // The last piece may have more to settle.
    for (int turn = 0; canChange && turn < kMostSettledAxes; ++turn) {
      SmallVector<Group, 0> pieces;
      ++wholes;
      if (turn == 0)
        pieces = cutJoin(group, computed, symbols, wholes, scratch);
      if (pieces.empty())
        pieces = unrollJoin(group, wholes, scratch);
      if (pieces.empty())
        pieces = cutPadding(group, symbols, wholes, scratch);
      if (pieces.empty())
        break;
      changed = true;
      group = pieces.pop_back_val();
      llvm::append_range(settled, pieces);
    }
    settled.push_back(std::move(group));
  }
  groups = std::move(settled);
  return changed;
}

namespace {
struct MergeGroups : impl::NDMergeGroupsBase<MergeGroups> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!holdsGroups(function))
      return markAllAnalysesPreserved();
    // Groups whose guards are settled read plainly, so more of them can then
    // merge.
    FailureOr<bool> changed = regroup(function, /*settles=*/true);
    if (failed(changed) ||
        (*changed && failed(regroup(function, /*settles=*/false))))
      signalPassFailure();
  }

  /// Returns whether it settled any guard.
  FailureOr<bool> regroup(func::FuncOp function, bool settles) {
    Block &block = function.front();
    IntegerAnalysis integers(function.getLoc());
    FailureOr<std::vector<Group>> unmerged = readGroups(block, integers);
    if (failed(unmerged))
      return failure();
    std::vector<Group> groups = Merger().run(std::move(*unmerged));
    dropUnreadWrites(block, groups);
    Block scratch;
    bool changed =
        settles && settleGuards(groups, integers.getSymbols(), scratch);
    if (changed)
      dropUnreadWrites(block, groups);
    else if (remarks && !groups.empty())
      for (const Group &group : llvm::drop_begin(groups))
        emitRemark(group.loc, "needs another dispatch: " + group.refusal);
    Rebuilder rebuilder(block, integers.getSymbols(), Rebuilder::Views::Early);
    if (failed(writeGroups(groups, rebuilder))) {
      scratch.dropAllDefinedValueUses();
      return failure();
    }
    rebuilder.finish();
    return changed;
  }
};
} // namespace

} // namespace mlir::nd
