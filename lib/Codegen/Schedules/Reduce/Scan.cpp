#include "Scan.h"

#include "Codegen/Access/Lookback.h"
#include "ReduceTuning.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

enum Phase : uint8_t { kUnsliced, kTotals, kResume, kClear };

class Scan final : public KernelWriter {
public:
  Scan(Launch &launch, const Nest &nest, const ScanSchedule &schedule);
  void emit(KernelBuilder &builder) override;

private:
  Words scanStep(KernelBuilder &builder, const Team::Step &step,
                 const Words &carried);
  /// Scans the slice, given the total of all that came before.
  void scanSlice(KernelBuilder &builder, const Words &start, bool isRequested);
  Words addUp(KernelBuilder &builder, const Words &term) const {
    return team->merge(builder, sums, term).total;
  }
  Words sumSlice(KernelBuilder &builder) {
    return addUp(builder,
                 team->accumulate(builder, sums, 1, /*carries=*/false));
  }
  Words lookBack(KernelBuilder &builder);

  ScalarBody body;
  Accumulators sums;
  SmallVector<Value> results;
  std::unique_ptr<Team> team;
  std::optional<Lookback> lookback;
  DeviceInt phase;
  DeviceInt partials;
};

} // namespace

Scan::Scan(Launch &launch, const Nest &nest, const ScanSchedule &schedule)
    : body(launch, nest),
      sums({Accumulator(*launch.signature.body.getOps<PrefixOp>().begin())}, 1),
      results(launch.signature.body.getTerminator()->getOperands()),
      phase(launch.phase()) {
  SmallVector<unsigned> batched = body.missingInputs(Known(), sums.inputs());

  team = std::make_unique<Team>(
      launch, nest,
      Team::Lanes{.byColumns = schedule.byColumns,
                  .most = schedule.byColumns ? tuning::kMostScannedColumns
                                             : INT_MAX},
      body, batched, 1, schedule.looksBack);
  workgroupSize = team->workgroupSize;
  sums.copies = team->rowCount();
  if (schedule.looksBack) {
    lookback.emplace(launch, workgroupSize, team->hostGroupsPerSlice,
                     team->hostSlices, sums.words());
    launch.dispatch(lookback->hostClearingGroups, kClear);
    launch.dispatch(team->hostGroups, kResume);
    return;
  }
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

void Scan::scanSlice(KernelBuilder &builder, const Words &start,
                     bool isRequested) {
  team->beginPass(builder);
  builder.loop(team->rounds, start, KernelBuilder::Unroll::No,
               [&](DeviceInt round, const Words &carried) {
                 return team->visitBatch(
                     builder, round, isRequested ? 0 : 1, carried,
                     [&](const Team::Step &step, const Words &state) {
                       return scanStep(builder, step, state);
                     });
               });
}

Words Scan::lookBack(KernelBuilder &builder) {
  DeviceInt own = team->slice;
  Words start = lookback->sumBefore(
      builder, team->team, builder.narrow(own),
      {sums.identity(builder),
       [&](const Words &term) { return addUp(builder, term); },
       [&](const DeviceInt &slice) {
         team->slice = builder.widen(slice);
         return sumSlice(builder);
       }});
  team->slice = own;
  return start;
}

void Scan::emit(KernelBuilder &builder) {
  auto enter = [&](const DeviceInt &group, function_ref<void()> work) {
    team->enter(builder, group, [&] {
      for (Known &row : team->rows)
        body.hoist(builder, row);
      work();
    });
  };
  if (lookback)
    return builder.either(
        phase == kClear, [&] { lookback->clear(builder); },
        [&] {
          enter(lookback->takeTicket(builder), [&] {
            scanSlice(builder, lookBack(builder), /*isRequested=*/true);
          });
        });
  enter(builder.workgroup(), [&] {
    builder.when(phase == kTotals, [&] {
      team->publish(builder, partials, team->slice, sumSlice(builder));
    });
    builder.when(phase != kTotals, [&] {
      Words start =
          builder.computeIf(phase == kResume, sums.identity(builder), [&] {
            return addUp(builder,
                         team->gather(builder, sums, partials, team->slice));
          });
      scanSlice(builder, start, /*isRequested=*/false);
    });
  });
}

SmallVector<ScanSchedule, 2> ScanSchedule::propose(const KernelSite &) {
  SmallVector<ScanSchedule, 2> all(3);
  all[0].byColumns = true;
  all[1].looksBack = true;
  return all;
}

bool ScanSchedule::accepts(const Signature &signature) const {
  // Looking back may evaluate the body any number of times.
  return signature.reducedRank > 0 &&
         !signature.body.getOps<PrefixOp>().empty() &&
         (!looksBack ||
          (!byColumns && signature.mostEvaluations() == INT64_MAX));
}

HostInt ScanSchedule::suits(ImplicitLocOpBuilder &builder,
                            const Signature &signature,
                            const ndopt::Target &target, const Nest &nest) {
  if (!looksBack)
    return TeamSchedule::suits(builder, signature, target, nest);
  // A slice has a vector for each thread, and at most every other is empty.
  int threads = tuning::workgroupSize(target);
  HostInt length = countElements(nest.reduced);
  HostInt result = (length > tuning::kLongestWalkedRow) &
                   (length <= Lookback::mostTiles(threads) * threads / 2) &
                   (countElements(nest.kept) <= tuning::kMostLookbackRows);
  // An output may overlap an input at equal indices, and so at the first.
  for (unsigned output : signature.find(&Operand::isOutput))
    for (unsigned input : signature.find(&Operand::isSource)) {
      HostInt gap = nest.addresses[output] - nest.addresses[input];
      result = result & ((gap >= signature.operands[input].bytes()) |
                         (gap <= -signature.operands[output].bytes()));
    }
  return result;
}

std::unique_ptr<KernelWriter> ScanSchedule::lower(Launch &launch,
                                                  const Nest &nest) const {
  return std::make_unique<Scan>(launch, nest, *this);
}
