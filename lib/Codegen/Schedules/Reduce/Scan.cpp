#include "Scan.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

enum Stage : uint8_t { kUnsliced, kTotals, kResume };

class Scan final : public KernelWriter {
public:
  Scan(Launch &launch, const Nest &nest, bool byColumns);
  void emit(KernelBuilder &device) override;

private:
  Words advance(KernelBuilder &device, const Team::Step &step,
                const Words &carried);

  ScalarBody body;
  Accumulators sums;
  SmallVector<Value> results;
  std::unique_ptr<Team> team;
  IntExpr stage;
  IntExpr partials;
};

} // namespace

Scan::Scan(Launch &launch, const Nest &nest, bool byColumns)
    : body(launch, nest),
      sums({Accumulator(*launch.signature.body.getOps<PrefixOp>().begin())}, 1),
      results(launch.signature.body.getTerminator()->getOperands()),
      stage(launch.stage()) {
  SmallVector<unsigned> batched = body.missingInputs(Known(), sums.inputs());

  team = std::make_unique<Team>(launch, nest, byColumns, body, batched, 1);
  workgroupSize = team->workgroupSize;
  sums.copies = team->rowCount();
  partials = team->allocatePartials(launch, sums);
  const IntExpr &isSliced = team->hostIsSliced;
  launch.dispatch(select(isSliced, team->hostGroups, 0), kTotals);
  launch.dispatch(team->hostGroups, select(isSliced, kResume, kUnsliced));
}

/// Scans one vector of each member, given the total of all that came before.
Words Scan::advance(KernelBuilder &device, const Team::Step &step,
                    const Words &carried) {
  Accumulators single = sums.single();
  size_t size = single.words();
  int width = team->width();
  Words own = device.update(
      step.exists, Accumulators(sums.members, width).identity(device), [&] {
        SmallVector<Known> lanes = team->recall(device, step);
        team->compute(device, step, sums.inputs(), lanes);
        Words terms = team->terms(device, step, sums, lanes);
        for (size_t start = size; !team->byColumns && start < terms.size();
             start += size)
          llvm::copy(
              single.merge(device,
                           Words(ArrayRef(terms).slice(start - size, size)),
                           Words(ArrayRef(terms).slice(start, size))),
              terms.begin() + start);
        return terms;
      });
  Team::Exchanged exchanged =
      team->exchange(device, sums, Words(ArrayRef(own).take_back(sums.words())),
                     /*wantsPrefix=*/true);
  Words before = sums.merge(device, carried, exchanged.before);

  device.when(step.exists, [&] {
    SmallVector<Known> lanes = team->recall(device, step);
    for (auto [lane, known] : llvm::enumerate(lanes)) {
      Words start(
          ArrayRef(before).slice(team->byColumns ? lane * size : 0, size));
      single.finish(device,
                    single.merge(device, start,
                                 Words(ArrayRef(own).slice(lane * size, size))),
                    known);
    }
    team->compute(device, step, results, lanes);
    team->store(device, step, lanes);
  });
  return sums.merge(device, carried, exchanged.total);
}

void Scan::emit(KernelBuilder &device) {
  team->enter(device, [&] {
    for (Known &row : team->rows)
      body.hoist(device, row);
    device.when(stage == kTotals, [&] {
      team->publish(
          device, partials,
          team->exchange(device, sums,
                         team->accumulate(device, sums, 1, /*carries=*/false))
              .total);
    });
    device.when(stage != kTotals, [&] {
      Words start = device.update(stage == kResume, sums.identity(device), [&] {
        return team
            ->exchange(device, sums,
                       team->gather(device, sums, partials, team->slice))
            .total;
      });
      device.loop(team->rounds, start, KernelBuilder::Unroll::No,
                  [&](IntExpr round, const Words &carried) {
                    return team->visitBatch(
                        device, round, 1, carried,
                        [&](const Team::Step &step, const Words &state) {
                          return advance(device, step, state);
                        });
                  });
    });
  });
}

SmallVector<ScanSchedule, 2> ScanSchedule::propose(const KernelSite &) {
  return byColumnsThenRows<ScanSchedule>();
}

bool ScanSchedule::accepts(const Signature &signature) const {
  return signature.reducedRank > 0 &&
         !signature.body.getOps<PrefixOp>().empty();
}

std::unique_ptr<KernelWriter> ScanSchedule::lower(Launch &launch,
                                                  const Nest &nest) const {
  return std::make_unique<Scan>(launch, nest, byColumns);
}
