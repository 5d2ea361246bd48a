#include "Scatter.h"

#include "Arbiter.h"
#include "ScatterTuning.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

namespace {

/// A 64-bit term goes straight to the destination unless it is so small that
/// all of a workgroup's fit in a word.
constexpr int64_t kMostTalliedUpdates =
    int64_t{tuning::kLargestWorkgroup} * tuning::kTallyRounds *
    tuning::kScatterBatch * tuning::kMostScatteredLanes;
constexpr int64_t kTalliedRange = (int64_t{1} << 31) / kMostTalliedUpdates;
/// Local memory has this many banks, so more copies of a tally gain nothing.
constexpr int kMostTallyCopies = 32;

class Scatter final : public KernelWriter {
public:
  Scatter(Launch &launch, const Nest &nest, bool tallies);
  void emit(KernelBuilder &builder) override;

private:
  void visitWanted(KernelBuilder &builder, const DeviceInt &first, int steps,
                   function_ref<void(const Update &)> visit);
  void tally(KernelBuilder &builder, Value local, const Update &update) const;
  void flush(KernelBuilder &builder, Value local) const;
  void emitTallying(KernelBuilder &builder);

  bool tallies;
  Updates updates;
  std::unique_ptr<Arbiter> arbiter;
  DeviceInt phase;
  DeviceInt rounds;
  /// Of each element's tally, side by side, so that threads seldom meet.
  DeviceInt copies;
};

} // namespace

static bool addsIntegers(AimOp aim) {
  return aim.getKind() == Combiner::Add && aim.getType().isInteger() &&
         !aim.getType().isInteger(1);
}

static std::unique_ptr<Arbiter> chooseArbiter(Launch &launch,
                                              const Updates &updates) {
  AimOp aim = updates.aim;
  std::optional<Combiner> kind = aim.getKind();
  if (!kind)
    return aim.getUnordered() ? keepAny(updates) : keepLast(launch, updates);
  if (addsIntegers(aim))
    return sumIntegers(launch, updates);
  if (kind == Combiner::Add && !aim.getType().isInteger())
    return sumFloats(launch, updates);
  // A sum of booleans is their maximum.
  return keepExtreme(launch, updates,
                     kind == Combiner::Min ? Combiner::Min : Combiner::Max);
}

Scatter::Scatter(Launch &launch, const Nest &nest, bool tallies)
    : tallies(tallies), updates(launch, nest),
      arbiter(chooseArbiter(launch, updates)), phase(launch.phase()) {
  workgroupSize =
      tallies ? tuning::workgroupSize(launch.target) : tuning::kScatterThreads;
  HostInt groups = ceilDiv(updates.hostVectors, workgroupSize);
  if (tallies) {
    groups = ceilDiv(groups, tuning::kScatterBatch);
    HostInt hostRounds =
        min(max(groups / tuning::kFewestTallyGroups, 1), tuning::kTallyRounds);
    groups = ceilDiv(groups, hostRounds);
    rounds = launch.parameter("rounds", hostRounds);
    copies = launch.specialization(
        "copies", powerOfTwoCeiling(
                      tuning::kTallyWords / max(updates.hostSize, 1) / 2 + 1,
                      kMostTallyCopies));
  }
  for (const Arbiter::Pass &pass : arbiter->passes) {
    HostInt needed = pass.phase <= kUpdate ? select(pass.items, groups, 0)
                                           : ceilDiv(pass.items, workgroupSize);
    launch.dispatch(select(groups > 0, needed, 0), pass.phase);
  }
}

/// A workgroup takes `steps` runs of vectors from `first` on.
void Scatter::visitWanted(KernelBuilder &builder, const DeviceInt &first,
                          int steps, function_ref<void(const Update &)> visit) {
  updates.visit(builder, first + builder.thread(), steps, workgroupSize,
                Updates::Detail::All, {},
                [&](DeviceInt, ArrayRef<Update> lanes, const Words &) {
                  for (const Update &update : lanes)
                    builder.when(update.isWanted, [&] { visit(update); });
                  return Words();
                });
}

void Scatter::tally(KernelBuilder &builder, Value local,
                    const Update &update) const {
  const Words &value = update.value;
  DeviceInt isSmall = 1;
  if (value.size() > 1) {
    DeviceInt wide = builder.join(value[0], value[1]);
    isSmall = (wide >= -kTalliedRange) & (wide < kTalliedRange);
  }
  builder.either(
      isSmall,
      [&] {
        builder.tally(local,
                      builder.narrow(update.offset) * copies +
                          (builder.thread() & (copies - 1)),
                      value[0]);
      },
      [&] { arbiter->take(builder, kUpdate, update); });
}

void Scatter::flush(KernelBuilder &builder, Value local) const {
  DeviceInt size = builder.narrow(updates.size);
  builder.loop(ceilDiv(size, workgroupSize), Unroll::No, [&](DeviceInt turn) {
    DeviceInt offset = turn * workgroupSize + builder.thread();
    builder.when(offset < size, [&] {
      // Each thread starts at another copy, and so in another bank.
      Words total = builder.loop(
          copies, {0}, Unroll::Yes, [&](DeviceInt copy, const Words &sum) {
            DeviceInt place =
                offset * copies + ((offset + copy) & (copies - 1));
            return Words{sum[0] + builder.get(local, place, 1)[0]};
          });
      if (wordCount(updates.getElement()) > 1)
        total.push_back(0 - (total[0] >> 31));
      builder.when(total[0], [&] {
        arbiter->take(builder, kUpdate,
                      {.value = total, .offset = builder.widen(offset)});
      });
    });
  });
}

void Scatter::emitTallying(KernelBuilder &builder) {
  Value local =
      builder.allocate(tuning::kTallyWords, ndopt::AddressSpace::Local);
  builder.loop(tuning::kTallyWords / workgroupSize, Unroll::Yes,
               [&](DeviceInt turn) {
                 builder.set(local, turn * workgroupSize + builder.thread(),
                             DeviceInt(0));
               });
  builder.barrier();
  builder.loop(builder.narrow(rounds), Unroll::No, [&](DeviceInt round) {
    DeviceInt batch = builder.workgroup() * rounds + round;
    visitWanted(builder, batch * tuning::kScatterBatch * workgroupSize,
                tuning::kScatterBatch,
                [&](const Update &update) { tally(builder, local, update); });
  });
  builder.barrier();
  flush(builder, local);
}

void Scatter::emit(KernelBuilder &builder) {
  DeviceInt first = builder.workgroup() * workgroupSize;
  builder.either(
      phase <= kUpdate,
      [&] {
        if (tallies)
          return emitTallying(builder);
        visitWanted(builder, first, 1, [&](const Update &update) {
          arbiter->take(builder, phase, update);
        });
      },
      [&] { arbiter->takeItem(builder, phase, first + builder.thread()); });
}

SmallVector<ScatterSchedule, 2> ScatterSchedule::propose(const KernelSite &) {
  SmallVector<ScatterSchedule, 2> both(2);
  both.front().tallies = true;
  return both;
}

bool ScatterSchedule::accepts(const Signature &signature) const {
  AimOp aim = findAim(signature.body);
  return aim.getOffset() && (!tallies || addsIntegers(aim));
}

HostInt ScatterSchedule::suits(ImplicitLocOpBuilder &,
                               const Signature &signature,
                               const ndopt::Target &, const Nest &nest) {
  if (!tallies)
    return 1;
  HostInt size = Updates::getSize(signature, nest);
  return (size <= tuning::kTallyWords) &
         (countElements(nest.kept) >=
          max(size * tuning::kFewestTalliedPerElement, tuning::kFewestTallied));
}

std::unique_ptr<KernelWriter> ScatterSchedule::lower(Launch &launch,
                                                     const Nest &nest) const {
  return std::make_unique<Scatter>(launch, nest, tallies);
}
