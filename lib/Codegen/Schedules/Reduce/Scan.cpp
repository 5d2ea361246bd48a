#include "Scan.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

enum Phase : uint8_t { kUnsliced, kTotals, kResume };

class Scan final : public KernelWriter {
public:
  Scan(Launch &launch, const Nest &nest, bool byColumns);
  void emit(KernelBuilder &builder) override;

private:
  Words scanStep(KernelBuilder &builder, const Team::Step &step,
                 const Words &carried);

  ScalarBody body;
  Accumulators sums;
  SmallVector<Value> results;
  std::unique_ptr<Team> team;
  DeviceInt phase;
  DeviceInt partials;
};

} // namespace

Scan::Scan(Launch &launch, const Nest &nest, bool byColumns)
    : body(launch, nest),
      sums({Accumulator(*launch.signature.body.getOps<PrefixOp>().begin())}, 1),
      results(launch.signature.body.getTerminator()->getOperands()),
      phase(launch.phase()) {
  SmallVector<unsigned> batched = body.missingInputs(Known(), sums.inputs());

  team = std::make_unique<Team>(launch, nest, byColumns, body, batched, 1);
  workgroupSize = team->workgroupSize;
  sums.copies = team->rowCount();
  partials = team->allocatePartials(launch, sums);
  const HostInt &isSliced = team->hostIsSliced;
  launch.dispatch(select(isSliced, team->hostGroups, 0), kTotals);
  launch.dispatch(team->hostGroups, select(isSliced, kResume, kUnsliced));
}

/// Scans one vector of each member, given the total of all that came before.
Words Scan::scanStep(KernelBuilder &builder, const Team::Step &step,
                     const Words &carried) {
  Accumulators single = sums.single();
  size_t size = single.words();
  int width = team->width();
  Words own = builder.computeIf(
      step.exists, Accumulators(sums.members, width).identity(builder), [&] {
        SmallVector<Known> lanes = team->recall(builder, step);
        team->compute(builder, step, sums.inputs(), lanes);
        Words terms = team->terms(builder, step, sums, lanes);
        for (size_t start = size; !team->byColumns && start < terms.size();
             start += size)
          llvm::copy(
              single.merge(builder,
                           Words(ArrayRef(terms).slice(start - size, size)),
                           Words(ArrayRef(terms).slice(start, size))),
              terms.begin() + start);
        return terms;
      });
  Exchange::Merged merged =
      team->merge(builder, sums, Words(ArrayRef(own).take_back(sums.words())),
                  /*wantsPrefix=*/true);
  Words before = sums.merge(builder, carried, merged.before);

  builder.when(step.exists, [&] {
    SmallVector<Known> lanes = team->recall(builder, step);
    for (auto [lane, known] : llvm::enumerate(lanes)) {
      Words start(
          ArrayRef(before).slice(team->byColumns ? lane * size : 0, size));
      single.finish(builder,
                    single.merge(builder, start,
                                 Words(ArrayRef(own).slice(lane * size, size))),
                    known);
    }
    team->compute(builder, step, results, lanes);
    team->store(builder, step, lanes);
  });
  return sums.merge(builder, carried, merged.total);
}

void Scan::emit(KernelBuilder &builder) {
  team->enter(builder, [&] {
    for (Known &row : team->rows)
      body.hoist(builder, row);
    builder.when(phase == kTotals, [&] {
      team->publish(
          builder, partials, team->slice,
          team->merge(builder, sums,
                      team->accumulate(builder, sums, 1, /*carries=*/false))
              .total);
    });
    builder.when(phase != kTotals, [&] {
      Words start =
          builder.computeIf(phase == kResume, sums.identity(builder), [&] {
            return team
                ->merge(builder, sums,
                        team->gather(builder, sums, partials, team->slice))
                .total;
          });
      builder.loop(team->rounds, start, KernelBuilder::Unroll::No,
                   [&](DeviceInt round, const Words &carried) {
                     return team->visitBatch(
                         builder, round, 1, carried,
                         [&](const Team::Step &step, const Words &state) {
                           return scanStep(builder, step, state);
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
