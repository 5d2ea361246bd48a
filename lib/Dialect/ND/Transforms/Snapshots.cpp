#include "Stages.h"

namespace mlir::nd {

/// An array that more writes may have touched is copied without asking, which
/// keeps compile time linear and launches quick.
constexpr size_t kMaxWritesExamined = 64;

namespace {
struct Write {
  size_t kernel;
  const Access *array;
  /// The greatest time of this write and those that run before it.
  int64_t latest;
};
} // namespace

/// The snapshot that an operand with this `footprint` needs, if any, given the
/// `writes` that run between its load and its kernel.
static std::optional<Snapshot> assess(Plan &plan, const Access &array,
                                      const Access &footprint,
                                      ArrayRef<Write> writes) {
  Snapshot snapshot{array, nullptr, writes.front().kernel};
  SmallVector<std::pair<Access, Access>, 1> hazards;
  snapshot.isCertain = writes.size() > kMaxWritesExamined;
  for (const Write &write : writes.take_front(kMaxWritesExamined)) {
    Sharing sharing = getSharing(footprint, *write.array);
    if (write.array->time < array.time || sharing == Sharing::None)
      continue;
    // Only arguments have addresses when the function starts.
    snapshot.isCertain |=
        sharing != Sharing::Unknown || array.root->kind != Root::Kind::Argument;
    if (llvm::none_of(hazards, [&](const auto &hazard) {
          return hazard.second.isSameArray(*write.array);
        }))
      hazards.emplace_back(footprint, *write.array);
  }
  if (snapshot.isCertain)
    return snapshot;
  plan.hazards.append(hazards);
  return hazards.empty() ? std::nullopt : std::optional(snapshot);
}

void addSnapshots(Plan &plan) {
  DenseMap<const Root *, SmallVector<Write>> history;
  DenseMap<std::pair<Root *, size_t>, SmallVector<Snapshot *>> taken;
  for (auto [position, kernel] : llvm::enumerate(plan.kernels)) {
    for (Input &input : kernel.inputs) {
      const Access &array = input.array;
      if (!input.readsMemory() || array.root->kind == Root::Kind::Value)
        continue;
      // Merging has kept every earlier write ahead of every later one.
      ArrayRef<Write> writes = history[array.root->getAliasKey()];
      writes = {llvm::partition_point(writes,
                                      [&](const Write &write) {
                                        return write.latest < array.time;
                                      }),
                writes.end()};
      std::optional<Snapshot> needed =
          writes.empty()
              ? std::nullopt
              : assess(plan, array, kernel.getFootprint(input), writes);
      if (!needed)
        continue;
      SmallVector<Snapshot *> &known =
          taken[{array.root, needed->beforeKernel}];
      auto *same = llvm::find_if(known, [&](Snapshot *other) {
        return other->source.isSameArray(array);
      });
      if (same == known.end()) {
        needed->copy =
            plan.addTemporary(input.node->loc, array.element, array.sizes,
                              "its memory is overwritten before its last use");
        same = &known.emplace_back(&plan.snapshots.emplace_back(*needed));
      }
      input.snapshot = *same;
      input.snapshot->isCertain |= needed->isCertain;
    }
    // Distances in an array must follow it to its snapshot.
    for (Input &step : kernel.inputs)
      if (step.place)
        step.snapshot = llvm::find_if(kernel.inputs, [&](const Input &input) {
                          return input.node == step.place;
                        })->snapshot;
    for (const Output &output : kernel.outputs) {
      SmallVector<Write> &writes = history[output.array.root->getAliasKey()];
      writes.push_back({position, &output.array,
                        std::max(output.array.time,
                                 writes.empty() ? 0 : writes.back().latest)});
    }
  }
}

} // namespace mlir::nd
