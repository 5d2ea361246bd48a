#include "Snapshots.h"

namespace mlir::nd {

// Past these bounds an array is copied without asking whether it has to be,
// which keeps compile time linear and launches quick.
constexpr size_t kMaxRemembered = 32;
constexpr size_t kMaxHazards = 128;

namespace {
/// What has happened so far to arrays that may overlap.
class History {
public:
  void addWrite(size_t group, const Transfer &array) {
    if (firstWrites.empty() || firstWrites.back().first < array.time)
      firstWrites.emplace_back(array.time, group);
    llvm::erase_if(recent, [&](const Transfer *other) {
      return other->isSameArray(array);
    });
    recent.push_back(&array);
    if (recent.size() > kMaxRemembered) {
      forgotten = std::max(forgotten, recent.front()->time);
      recent.erase(recent.begin());
    }
  }

  /// Gives `input` a snapshot if a write after its time may have touched it.
  void protect(Snapshots &found, const GroupInput &input);

private:
  Snapshot *getSnapshot(Snapshots &found, const GroupInput &input);

  /// Each time that is greater than all before it, and its group.
  SmallVector<std::pair<int64_t, size_t>> firstWrites;
  /// The last write of each of the last few arrays.
  SmallVector<const Transfer *> recent;
  /// The greatest time of all other writes.
  int64_t forgotten = 0;
  SmallVector<Snapshot *> snapshots;
};
} // namespace

/// False if there is no room for it.
static bool addHazard(Snapshots &found, const StridedArray &read,
                      const StridedArray &write) {
  if (llvm::any_of(found.hazards, [&](const auto &known) {
        return known.first == read && known.second == write;
      }))
    return true;
  if (found.hazards.size() == kMaxHazards)
    return false;
  found.hazards.emplace_back(read, write);
  return true;
}

void History::protect(Snapshots &found, const GroupInput &input) {
  const Transfer &array = input.array;
  bool isCertain = forgotten > array.time;
  SmallVector<const Transfer *> undecided;
  for (const Transfer *write : recent) {
    Sharing sharing = write->time > array.time
                          ? getSharing(input.footprint, *write)
                          : Sharing::None;
    // Only arguments have addresses when the function starts.
    if (sharing == Sharing::Unknown && array.isInArgument())
      undecided.push_back(write);
    else
      isCertain |= sharing != Sharing::None;
  }
  for (const Transfer *write : undecided)
    isCertain = isCertain || !addHazard(found, input.footprint, *write);
  if (!isCertain && undecided.empty())
    return;
  Snapshot *snapshot = getSnapshot(found, input);
  snapshot->isCertain |= isCertain;
  found.ofInput[input.argument] = snapshot;
}

Snapshot *History::getSnapshot(Snapshots &found, const GroupInput &input) {
  // The first store after the load.
  const Transfer &array = input.array;
  size_t group = llvm::partition_point(firstWrites, [&](const auto &write) {
                   return write.first < array.time;
                 })->second;
  for (Snapshot *known : ArrayRef(snapshots).take_back(kMaxRemembered))
    if (known->beforeGroup == group && array.isSameArray(known->source))
      return known;
  return snapshots.emplace_back(
      &found.all.emplace_back(Snapshot{input.argument.getLoc(), array, group}));
}

Snapshots::Snapshots(ArrayRef<Group> groups) {
  using Kind = GroupInput::Kind;
  DenseMap<Value, History> histories;
  for (auto [position, group] : llvm::enumerate(groups)) {
    for (const GroupInput &input : group.inputs)
      if (!group.opaque && input.readsMemory() && input.array.isOverwritable())
        histories[input.array.getAliasKey()].protect(*this, input);
    // Distances in an array must follow it to its snapshot.
    for (const GroupInput &step : group.inputs)
      if (step.kind == Kind::Distance)
        for (const GroupInput &place : group.inputs)
          if (Snapshot *snapshot = ofInput.lookup(place.argument);
              snapshot && place.kind == Kind::Place &&
              place.array.isSameLoad(step.array))
            ofInput[step.argument] = snapshot;
    for (const GroupOutput &output : group.outputs)
      if (output.array.isOverwritable())
        histories[output.array.getAliasKey()].addWrite(position, output.array);
  }
}

} // namespace mlir::nd
