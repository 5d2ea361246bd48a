// Each kernel in turn looks back over its last few predecessors for one to
// join. Every way that kernels share a pass comes from this: several results,
// sibling reductions, epilogues, reduce-then-broadcast, store-to-load
// forwarding.

#include "AlignKernels.h"
#include "Stages.h"

#include <set>

namespace mlir::nd {

/// Looking no further back keeps compile time linear.
constexpr size_t kLookBack = 8;
/// Each may have to be compared at launch with every other operand.
constexpr size_t kMaxGuardedOutputs = 8;

static bool mayShare(const Input &input, const Output &output) {
  return input.readsMemory() &&
         getSharing(input.footprint, output.array) != Sharing::None;
}

static bool isOverwritable(const Access &array) {
  return array.root->kind != Root::Kind::Value;
}

namespace {
struct Dependence {
  /// The two kernels must keep their order.
  bool isOrdered = false;
  /// The later one wants what the earlier one overwrites.
  bool isStale = false;
};

class Merger {
public:
  explicit Merger(Plan &plan) : plan(plan) {}
  void run();

private:
  void countReads(const Kernel &kernel, bool arePending);
  bool isReadBetween(const Access &a, const Access &b) const;
  Dependence getDependence(const Kernel &early, const Kernel &late) const;
  bool canSink(size_t from, size_t to) const;
  bool joinPredecessor(size_t &position);
  StringRef merge(Kernel &early, Kernel &late);

  Plan &plan;
  std::vector<Kernel> done;
  /// When each group of roots is read by kernels other than the one that moves.
  DenseMap<const Root *, std::multiset<int64_t>> readTimes;
};
} // namespace

void Merger::countReads(const Kernel &kernel, bool arePending) {
  for (const Input &input : kernel.inputs) {
    if (!input.readsMemory() || !isOverwritable(input.array))
      continue;
    std::multiset<int64_t> &times = readTimes[input.array.root->getAliasKey()];
    if (arePending)
      times.insert(input.array.time);
    else
      times.erase(times.find(input.array.time));
  }
}

/// If so, the state between the two writes must exist, for a snapshot.
bool Merger::isReadBetween(const Access &a, const Access &b) const {
  auto found = readTimes.find(a.root->getAliasKey());
  if (found == readTimes.end() || b.root->getAliasKey() != found->first)
    return false;
  auto next = found->second.upper_bound(std::min(a.time, b.time));
  return next != found->second.end() && *next < std::max(a.time, b.time);
}

Dependence Merger::getDependence(const Kernel &early,
                                 const Kernel &late) const {
  Dependence result;
  for (const Output &write : early.outputs) {
    for (const Input &read : late.inputs) {
      if (!mayShare(read, write))
        continue;
      if (write.array.time < read.array.time)
        return {.isOrdered = true};
      result.isStale |= isOverwritable(write.array);
    }
    for (const Output &other : late.outputs)
      result.isOrdered |=
          isOverwritable(write.array) &&
          (getSharing(write.array, other.array) != Sharing::None ||
           isReadBetween(write.array, other.array));
  }
  for (const Output &write : late.outputs)
    for (const Input &read : early.inputs)
      result.isOrdered |= isOverwritable(write.array) && mayShare(read, write);
  return result;
}

/// The output of `early` that `read` sees. Null if it sees none; failure if it
/// sees anything but the same index of one output.
static FailureOr<const Output *> findWriter(const Kernel &early,
                                            const Input &read) {
  const Output *latest = nullptr;
  for (const Output &write : early.outputs) {
    if (write.array.time > read.array.time || !mayShare(read, write))
      continue;
    if (!latest || latest->array.time < write.array.time)
      latest = &write;
    if (!isOverwritable(write.array) &&
        read.footprint.isSameArray(write.array)) {
      latest = &write;
      break;
    }
  }
  if (latest && (read.kind != Input::Kind::Element ||
                 !read.footprint.isSameArray(latest->array)))
    return failure();
  return latest;
}

/// Whether `write` in `kernel` is likely to need a temporary.
static bool readsElsewhere(const Kernel &kernel, const Output &write) {
  return llvm::any_of(kernel.inputs, [&](const Input &read) {
    return read.array.root == write.array.root && mayShare(read, write) &&
           !(kernel.isSafeInPlace(read, write) &&
             read.footprint.isSameArray(write.array));
  });
}

static bool fitTogether(const Kernel &a, const Kernel &b) {
  size_t operands = 0;
  size_t guarded = 0;
  for (const Kernel *kernel : {&a, &b}) {
    operands += kernel->inputs.size() + kernel->outputs.size();
    guarded += llvm::count_if(kernel->outputs, [](const Output &output) {
      return isOverwritable(output.array);
    });
  }
  return a.opCount + b.opCount <= kMaxKernelOps &&
         operands <= kMaxKernelOperands && guarded <= kMaxGuardedOutputs;
}

static bool areTooManyCopies(const Kernel &a, const Kernel &b) {
  const Root *root = a.outputs.front().array.root;
  return a.opCount + b.opCount == 0 && b.outputs.front().array.root == root &&
         a.outputs.size() + b.outputs.size() > root->mostCopiesPerKernel;
}

/// Makes `early` do the work of both, or says why it cannot.
StringRef Merger::merge(Kernel &early, Kernel &late) {
  if (early.atomic || late.atomic)
    return "atomic updates have a kernel to themselves";
  bool lateHosts = early.reduced == 0 && late.reduced != 0;
  Kernel &host = lateHosts ? late : early;
  Kernel &guest = lateHosts ? early : late;
  if (!fitTogether(early, late))
    return "one kernel would be too large";
  if (areTooManyCopies(early, late))
    return "it copies one of many parts, which share a small kernel";
  std::optional<SmallVector<size_t>> axes = align(guest, host);
  if (!axes)
    return "it cannot run over the same indices as the kernel before it";
  Kernel moved = relocate(guest, host, *axes);
  Kernel &first = lateHosts ? moved : early;
  Kernel &second = lateHosts ? late : moved;

  SmallVector<const Output *> writers;
  for (const Input &read : second.inputs) {
    FailureOr<const Output *> writer = findWriter(first, read);
    if (failed(writer))
      return "it may read what the kernel before it writes at other indices";
    writers.push_back(*writer);
  }
  // Sharing a kernel must not cost a temporary that two kernels do without.
  bool isStale = getDependence(first, second).isStale;
  for (const Output &write : second.outputs) {
    if (!isOverwritable(write.array))
      continue;
    for (const Output &other : first.outputs)
      if (isReadBetween(write.array, other.array) ||
          getSharing(write.array, other.array) == Sharing::Conflict)
        return "it must store after the kernel before it";
    if (!isStale && readsElsewhere(first, write) &&
        !readsElsewhere(second, write))
      return "it overwrites what the kernel before it reads";
  }

  countReads(first, false);
  for (auto [read, writer] : llvm::zip(second.inputs, writers)) {
    if (writer)
      read.node->operands = {writer->node};
    else
      first.inputs.push_back(std::move(read));
  }
  for (Output &write : second.outputs) {
    llvm::erase_if(first.outputs, [&](const Output &other) {
      return other.array.isSameArray(write.array) &&
             other.array.time < write.array.time;
    });
    first.outputs.push_back(std::move(write));
  }
  first.faults.append(second.faults);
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

/// Follows the kernel at `position` if it moves.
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
        done[position].reason = reason;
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

void Merger::run() {
  for (const Kernel &kernel : plan.kernels)
    countReads(kernel, true);
  done.reserve(plan.kernels.size());
  for (Kernel &kernel : plan.kernels) {
    countReads(kernel, false);
    size_t position = done.size();
    done.push_back(std::move(kernel));
    while (joinPredecessor(position)) {
    }
    countReads(done[position], true);
  }
  plan.kernels = std::move(done);
}

static void dropUnreadWrites(Plan &plan) {
  DenseSet<Root *> read;
  for (Kernel &kernel : llvm::reverse(plan.kernels)) {
    llvm::erase_if(kernel.outputs, [&](const Output &output) {
      Root *root = output.array.root;
      return root->kind != Root::Kind::Argument && !root->resultType &&
             !read.contains(root);
    });
    if (kernel.outputs.empty())
      continue;
    DenseSet<Node *> live(llvm::from_range, kernel.getLiveNodes());
    llvm::erase_if(kernel.inputs, [&](const Input &input) {
      return !live.contains(input.node);
    });
    for (const Input &input : kernel.inputs)
      read.insert(input.array.root);
  }
  llvm::erase_if(plan.kernels,
                 [](const Kernel &kernel) { return kernel.outputs.empty(); });
}

void mergeKernels(Plan &plan) {
  Merger(plan).run();
  dropUnreadWrites(plan);
}

} // namespace mlir::nd
