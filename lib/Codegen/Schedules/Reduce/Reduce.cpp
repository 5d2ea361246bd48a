#include "Reduce.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

/// The phase of the one dispatch that runs every pass; pass `p` is phase `p +
/// 1`.
constexpr int kUnsliced = 0;
/// Phase `kSumming + p` adds up the slices of pass `p`, if they are many.
constexpr int kSumming = 1 << 16;

class Reduce final : public KernelWriter {
public:
  Reduce(Launch &launch, const Nest &nest, bool byColumns);
  void emit(KernelBuilder &builder) override;

private:
  struct Pass {
    Accumulators sums;
    DeviceInt partials;
    /// Whether a dispatch of its own leaves the total after the slices'.
    DeviceInt isSummed;
  };

  void sumSlices(KernelBuilder &builder, const Pass &pass);
  void reduce(KernelBuilder &builder, const Pass &pass, int64_t number);
  void writeOutputs(KernelBuilder &builder);

  ScalarBody body;
  SmallVector<Value> fullResults;
  SmallVector<Pass> passes;
  std::unique_ptr<Team> team;
  DeviceInt phase;
};

} // namespace

Reduce::Reduce(Launch &launch, const Nest &nest, bool byColumns)
    : body(launch, nest), phase(launch.phase()) {
  const Signature &signature = launch.signature;
  fullResults = signature.valuesOf(
      signature.find([](const Operand &o) { return o.isOutput && !o.perRow; }));
  SmallVector<Accumulators> groups = groupIntoPasses(signature.body);
  SmallVector<unsigned> batched = body.missingInputs(
      Known(), groups.empty() ? fullResults : groups.front().inputs());

  auto count = static_cast<int>(groups.size());
  team = std::make_unique<Team>(
      launch, nest, byColumns, body, batched,
      std::max(count + (fullResults.empty() ? 0 : 1), 1));
  workgroupSize = team->workgroupSize;

  // The last dispatch has one slice unless it writes whole rows.
  auto isFollowedBySlices = [&](int64_t pass) {
    return pass + 1 < count || !fullResults.empty();
  };
  DeviceInt hasManySlices =
      isFollowedBySlices(0)
          ? launch.specialization(team->hostHasManySlices) != 0
          : 0;
  for (Accumulators &sums : groups) {
    sums.copies = team->rowCount();
    passes.push_back(
        {sums, team->allocatePartials(launch, sums),
         isFollowedBySlices(std::ssize(passes)) ? hasManySlices : 0});
  }
  const HostInt &isSliced = team->hostIsSliced;
  launch.dispatch(team->hostGroups, select(isSliced, 1, kUnsliced));
  for (int64_t pass = 0; pass < count; ++pass) {
    HostInt next = team->hostGroupsPerSlice;
    if (isFollowedBySlices(pass)) {
      launch.dispatch(select(team->hostHasManySlices, next, 0),
                      kSumming + pass);
      next = team->hostGroups;
    }
    launch.dispatch(select(isSliced, next, 0), pass + 2);
  }
}

/// The runtime's surplus workgroups would seem to be later slices.
void Reduce::sumSlices(KernelBuilder &builder, const Pass &pass) {
  builder.when(team->slice == 0, [&] {
    Words part = team->gather(builder, pass.sums, pass.partials, team->slices);
    team->publish(builder, pass.partials, team->slices,
                  team->merge(builder, pass.sums, part).total);
  });
}

void Reduce::reduce(KernelBuilder &builder, const Pass &pass, int64_t number) {
  DeviceInt runsNow = phase == number + 1;
  DeviceInt ranBefore = phase > number + 1;
  Words part = builder.choose(
      ranBefore,
      [&] {
        return team->gather(builder, pass.sums, pass.partials,
                            select(pass.isSummed, 1, team->slices),
                            select(pass.isSummed, team->slices, 0));
      },
      [&] {
        return team->accumulate(builder, pass.sums, number == 0,
                                /*carries=*/true);
      });
  Words total = team->merge(builder, pass.sums, part).total;
  builder.when(runsNow, [&] {
    team->publish(builder, pass.partials, team->slice, total);
  });
  pass.sums.finish(builder, total, team->rows);
}

void Reduce::writeOutputs(KernelBuilder &builder) {
  team->storeRows(builder);
  if (fullResults.empty())
    return;
  builder.loop(team->rounds, KernelBuilder::Unroll::No, [&](DeviceInt round) {
    team->visitBatch(builder, round, passes.empty(), {},
                     [&](const Team::Step &step, const Words &) {
                       builder.when(step.exists, [&] {
                         SmallVector<Known> lanes = team->recall(builder, step);
                         team->compute(builder, step, fullResults, lanes);
                         team->store(builder, step, lanes);
                       });
                       return Words();
                     });
  });
}

void Reduce::emit(KernelBuilder &builder) {
  team->enter(builder, [&] {
    // Before its phase a row's total is partial, and nothing may follow from
    // it.
    auto from = [&](auto &self, size_t number) -> void {
      auto signedNumber = static_cast<int64_t>(number);
      builder.when((phase == kUnsliced) | (phase > signedNumber), [&] {
        for (Known &row : team->rows)
          body.hoist(builder, row);
        if (number == passes.size())
          return writeOutputs(builder);
        reduce(builder, passes[number], signedNumber);
        self(self, number + 1);
      });
    };
    builder.when(phase < kSumming, [&] { from(from, 0); });
    for (int64_t summing = kSumming; const Pass &pass : passes)
      builder.when(pass.isSummed & (phase == summing++),
                   [&] { sumSlices(builder, pass); });
  });
}

SmallVector<ReduceSchedule, 2> ReduceSchedule::propose(const KernelSite &) {
  return byColumnsThenRows<ReduceSchedule>();
}

bool ReduceSchedule::accepts(const Signature &signature) const {
  return signature.reducedRank > 0 && !findRowOwner(signature.body);
}

std::unique_ptr<KernelWriter> ReduceSchedule::lower(Launch &launch,
                                                    const Nest &nest) const {
  return std::make_unique<Reduce>(launch, nest, byColumns);
}
