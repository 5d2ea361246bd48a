#include "Reduce.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

/// The phase of the one dispatch that runs every pass; pass `p` is phase `p +
/// 1`.
constexpr int kUnsliced = 0;

SmallVector<SmallVector<Accumulator>> groupIntoPasses(Block &body) {
  SmallVector<SmallVector<Accumulator>> passes;
  DenseMap<Value, size_t> passesBefore;
  for (Operation &op : body) {
    size_t level = 0;
    for (Value operand : op.getOperands())
      level = std::max(level, passesBefore.lookup(operand));
    if (isa<CombineOp>(op)) {
      passes.resize(std::max(passes.size(), level + 1));
      passes[level++].emplace_back(&op);
    }
    for (Value result : op.getResults())
      passesBefore[result] = level;
  }
  return passes;
}

class Reduce final : public KernelWriter {
public:
  Reduce(Launch &launch, const Nest &nest, bool byColumns);
  void emit(KernelBuilder &builder) override;

private:
  struct Pass {
    Accumulators sums;
    DeviceInt partials;
  };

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
  SmallVector<SmallVector<Accumulator>> groups =
      groupIntoPasses(signature.body);
  SmallVector<unsigned> batched = body.missingInputs(
      Known(),
      groups.empty() ? fullResults : Accumulators(groups.front(), 1).inputs());

  auto count = static_cast<int>(groups.size());
  team = std::make_unique<Team>(
      launch, nest, byColumns, body, batched,
      std::max(count + (fullResults.empty() ? 0 : 1), 1));
  workgroupSize = team->workgroupSize;

  for (SmallVector<Accumulator> &group : groups) {
    Accumulators sums(std::move(group), team->rowCount());
    passes.push_back({sums, team->allocatePartials(launch, sums)});
  }
  const HostInt &isSliced = team->hostIsSliced;
  launch.dispatch(team->hostGroups, select(isSliced, 1, kUnsliced));
  for (int64_t next = 2; next <= count + 1; ++next)
    launch.dispatch(select(isSliced,
                           next > count && fullResults.empty()
                               ? team->hostGroupsPerSlice
                               : team->hostGroups,
                           0),
                    next);
}

void Reduce::reduce(KernelBuilder &builder, const Pass &pass, int64_t number) {
  DeviceInt runsNow = phase == number + 1;
  DeviceInt ranBefore = phase > number + 1;
  Words part = builder.choose(
      ranBefore,
      [&] {
        return team->gather(builder, pass.sums, pass.partials, team->slices);
      },
      [&] {
        return team->accumulate(builder, pass.sums, number == 0,
                                /*carries=*/true);
      });
  Words total = team->merge(builder, pass.sums, part).total;
  builder.when(runsNow, [&] { team->publish(builder, pass.partials, total); });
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
    from(from, 0);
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
