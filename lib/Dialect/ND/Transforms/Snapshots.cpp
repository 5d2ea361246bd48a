#include "Stages.h"

namespace mlir::nd {

// Past these bounds an array is copied without asking whether it has to be,
// which keeps compile time linear and launches quick.
constexpr size_t kMaxRemembered = 32;
constexpr size_t kMaxHazards = 128;

namespace {
/// What has happened so far to a group of roots that may overlap.
class History {
public:
  void addWrite(size_t kernel, const Access &array) {
    if (firstWrites.empty() || firstWrites.back().first < array.time)
      firstWrites.emplace_back(array.time, kernel);
    llvm::erase_if(
        recent, [&](const Access *other) { return other->isSameArray(array); });
    recent.push_back(&array);
    if (recent.size() > kMaxRemembered) {
      forgotten = std::max(forgotten, recent.front()->time);
      recent.erase(recent.begin());
    }
  }

  /// Gives `input` a snapshot if a write after its time may have touched it.
  void protect(Plan &plan, Input &input);

private:
  Snapshot *getSnapshot(Plan &plan, const Input &input);

  /// Each time that is greater than all before it, and its kernel.
  SmallVector<std::pair<int64_t, size_t>> firstWrites;
  /// The last write of each of the last few arrays.
  SmallVector<const Access *> recent;
  /// The greatest time of all other writes.
  int64_t forgotten = 0;
  SmallVector<Snapshot *> snapshots;
};
} // namespace

/// False if there is no room for it.
static bool addHazard(Plan &plan, const Access &read, const Access &write) {
  if (llvm::any_of(plan.hazards, [&](const auto &known) {
        return known.first.isSameArray(read) && known.second.isSameArray(write);
      }))
    return true;
  if (plan.hazards.size() == kMaxHazards)
    return false;
  plan.hazards.emplace_back(read, write);
  return true;
}

void History::protect(Plan &plan, Input &input) {
  const Access &array = input.array;
  bool isCertain = forgotten > array.time;
  SmallVector<const Access *> undecided;
  for (const Access *write : recent) {
    Sharing sharing = write->time > array.time
                          ? getSharing(input.footprint, *write)
                          : Sharing::None;
    // Only arguments have addresses when the function starts.
    if (sharing == Sharing::Unknown && array.root->kind == Root::Kind::Argument)
      undecided.push_back(write);
    else
      isCertain |= sharing != Sharing::None;
  }
  for (const Access *write : undecided)
    isCertain = isCertain || !addHazard(plan, input.footprint, *write);
  if (!isCertain && undecided.empty())
    return;
  input.snapshot = getSnapshot(plan, input);
  input.snapshot->isCertain |= isCertain;
}

Snapshot *History::getSnapshot(Plan &plan, const Input &input) {
  // Merging has kept every write before the load ahead of every write after it.
  const Access &array = input.array;
  size_t kernel = llvm::partition_point(firstWrites, [&](const auto &write) {
                    return write.first < array.time;
                  })->second;
  for (Snapshot *known : ArrayRef(snapshots).take_back(kMaxRemembered))
    if (known->beforeKernel == kernel && known->source.isSameArray(array))
      return known;
  Root *copy =
      plan.addTemporary(input.node->loc, array.element, array.sizes,
                        "its memory is overwritten before its last use");
  return snapshots.emplace_back(
      &plan.snapshots.emplace_back(Snapshot{array, copy, kernel}));
}

void addSnapshots(Plan &plan) {
  DenseMap<const Root *, History> histories;
  for (auto [position, kernel] : llvm::enumerate(plan.kernels)) {
    for (Input &input : kernel.inputs)
      if (input.readsMemory() && input.array.root->kind != Root::Kind::Value)
        histories[input.array.root->getAliasKey()].protect(plan, input);
    // Distances in an array must follow it to its snapshot.
    for (Input &step : kernel.inputs)
      if (step.place)
        step.snapshot = llvm::find_if(kernel.inputs, [&](const Input &input) {
                          return input.node == step.place;
                        })->snapshot;
    for (const Output &output : kernel.outputs)
      if (output.array.root->kind != Root::Kind::Value)
        histories[output.array.root->getAliasKey()].addWrite(position,
                                                             output.array);
  }
}

} // namespace mlir::nd
