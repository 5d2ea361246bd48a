#include "Reduce.h"

#include "ReduceTuning.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

/// The phase of the one dispatch that runs every pass; pass `p` is phase `p +
/// 1`.
constexpr int kUnsliced = 0;
/// Added to the phase after a pass: only adds up that pass's many slices.
constexpr int kSumming = 1 << 16;

class Reduce final : public KernelWriter {
public:
  Reduce(Launch &launch, const Nest &nest, const ReduceSchedule &schedule);
  void emit(KernelBuilder &builder) override;

private:
  struct Pass {
    Accumulators sums;
    DeviceInt partials;
    /// Whether a dispatch of its own leaves the total after the slices'.
    DeviceInt isSummed;
  };

  void reduce(KernelBuilder &builder, const Pass &pass, int64_t number);
  void writeOutputs(KernelBuilder &builder);

  ScalarBody body;
  SmallVector<Value> fullResults;
  SmallVector<Pass> passes;
  std::unique_ptr<Team> team;
  DeviceInt phase;
  DeviceInt isSumming = 0;
  /// Every other pass over the slices starts with those still in the cache.
  DeviceInt goesBack = 0;
};

} // namespace

Reduce::Reduce(Launch &launch, const Nest &nest, const ReduceSchedule &schedule)
    : body(launch, nest), phase(launch.phase()) {
  const Signature &signature = launch.signature;
  fullResults = signature.valuesOf(
      signature.find([](const Operand &o) { return o.isOutput && !o.perRow; }));
  SmallVector<Accumulators> groups = groupIntoPasses(signature.body);
  SmallVector<unsigned> batched = body.missingInputs(
      Known(), groups.empty() ? fullResults : groups.front().inputs());

  auto count = static_cast<int>(groups.size());
  team = std::make_unique<Team>(
      launch, nest, Team::Lanes{schedule.byColumns, schedule.folds}, body,
      batched, std::max(count + (fullResults.empty() ? 0 : 1), 1));
  workgroupSize = team->workgroupSize;

  // The last dispatch has one slice unless it writes whole rows.
  auto isFollowedBySlices = [&](int64_t pass) {
    return pass + 1 < count || !fullResults.empty();
  };
  DeviceInt hasManySlices = 0;
  if (isFollowedBySlices(0)) {
    hasManySlices =
        launch.specialization("has_many_slices", team->hostHasManySlices) != 0;
    isSumming = phase >= kSumming;
    phase = phase % kSumming;
    goesBack = (isSumming == 0) & (phase != kUnsliced) & (phase % 2 == 0) &
               (phase <= count + (fullResults.empty() ? 0 : 1));
  }
  for (Accumulators &sums : groups) {
    sums.copies = team->rowCount();
    // Only for a lone accumulator: two with bounded positions in one pass
    // crash NVIDIA's compiler.
    if (sums.members.size() == 1)
      sums.members.front().boundPositions(launch, nest);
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
                      kSumming + pass + 2);
      next = team->hostGroups;
    }
    launch.dispatch(select(isSliced, next, 0), pass + 2);
  }
}

void Reduce::reduce(KernelBuilder &builder, const Pass &pass, int64_t number) {
  DeviceInt runsNow = phase == number + 1;
  DeviceInt ranBefore = phase > number + 1;
  DeviceInt sumsNow = isSumming & (phase == number + 2);
  DeviceInt wasSummed = pass.isSummed & (sumsNow == 0);
  Words part = builder.choose(
      ranBefore,
      [&] {
        return team->gather(builder, pass.sums, pass.partials,
                            select(wasSummed, 1, team->slices),
                            select(wasSummed, team->slices, 0), sumsNow);
      },
      [&] {
        return team->accumulate(builder, pass.sums, number == 0,
                                /*carries=*/true);
      });
  Words total = team->merge(builder, pass.sums, part).total;
  // The runtime's surplus workgroups would seem to be later slices.
  builder.when(runsNow | (sumsNow & (team->slice == 0)), [&] {
    team->publish(builder, pass.partials,
                  select(sumsNow, team->slices, team->slice), total);
  });
  pass.sums.finish(builder, total, team->rows);
}

void Reduce::writeOutputs(KernelBuilder &builder) {
  team->storeRows(builder);
  if (fullResults.empty())
    return;
  team->beginPass(builder);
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
  team->enter(builder, team->order(builder.workgroup(), goesBack), [&] {
    // Before its phase a row's total is partial, and nothing may follow from
    // it.
    auto from = [&](auto &self, size_t number) -> void {
      auto signedNumber = static_cast<int64_t>(number);
      builder.when(
          (phase == kUnsliced) |
              (phase > select(isSumming, signedNumber + 1, signedNumber)),
          [&] {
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
  SmallVector<ReduceSchedule, 2> all(4);
  all[0].folds = all[1].folds = true;
  all[1].byColumns = all[2].byColumns = true;
  return all;
}

/// Whether the kernel may fold channels, or columns that its rows share, into
/// a vector. An idle lane may then pair one row's totals with another's
/// elements, which must not set off a fault.
static bool canFold(const Signature &signature, bool byColumns) {
  if (!signature.body.getOps<FaultOp>().empty() ||
      signature.body.getOps<CombineOp>().empty())
    return false;
  return byColumns ? signature.reducedRank > 1
                   : signature.vectorWidth(signature.find(&Operand::isFull)) >=
                         tuning::kMostChannels;
}

HostInt ReduceSchedule::suits(ImplicitLocOpBuilder &builder,
                              const Signature &signature,
                              const ndopt::Target &target, const Nest &nest) {
  return folds ? Team::paysToFold(signature, nest, byColumns)
               : TeamSchedule::suits(builder, signature, target, nest);
}

/// The first of `arrays` that is broadcast along the fewest axes.
static unsigned findLargest(const Nest &nest, ArrayRef<unsigned> arrays) {
  auto countRepeats = [&](unsigned number) {
    return llvm::count_if(
        llvm::concat<const HostAxis>(nest.kept, nest.reduced),
        [&](const HostAxis &axis) { return axis.strides[number].is(0); });
  };
  return *llvm::min_element(arrays, [&](unsigned a, unsigned b) {
    return countRepeats(a) < countRepeats(b);
  });
}

HostInt ReduceSchedule::writesRowsBadly(const Signature &signature,
                                        const Nest &nest) {
  using namespace tuning;
  SmallVector<unsigned> inputs = signature.find([](const Operand &o) {
    return o.isFull() && !o.isOutput && o.role != Role::Ramp;
  });
  std::optional<unsigned> output = signature.lead();
  if (inputs.empty() || !output)
    return 0;
  unsigned input = findLargest(nest, inputs);
  // The usual case, which then costs the plan nothing.
  if (llvm::any_of(nest.reduced, [&](const HostAxis &axis) {
        return axis.strides[input].is(signature.operands[input].bytes()) &&
               axis.strides[*output].is(signature.operands[*output].bytes());
      }))
    return 0;

  // The lanes follow the input's fastest axis.
  HostInt row = countElements(nest.reduced);
  HostInt step = INT64_MAX;
  HostInt isBad = 0;
  for (const HostAxis &axis :
       llvm::concat<const HostAxis>(nest.kept, nest.reduced)) {
    HostInt own = magnitude(axis.strides[input]);
    HostInt isFaster = (axis.size > 1) & (own > 0) & (own < step);
    step = select(isFaster, own, step);
    HostInt scatters = magnitude(axis.strides[*output]) >= kSectorBytes;
    HostInt isFolded =
        canFold(signature, /*byColumns=*/false)
            ? (axis.size <= kMostChannels) &
                  (axis.strides[*output] == signature.operands[*output].bytes())
            : 0;
    HostInt wastesLanes =
        axis.isReduced ? 0 : (row > kLongestRewrittenColumn) & (isFolded == 0);
    isBad = select(
        isFaster, select(axis.size >= kShortestTiledRow, scatters, wastesLanes),
        isBad);
  }
  // Those of a few channels go on along the axis that follows them.
  for (const HostAxis &axis :
       llvm::concat<const HostAxis>(nest.kept, nest.reduced)) {
    HostInt own = magnitude(axis.strides[input]);
    isBad = isBad |
            ((axis.size >= kShortestTiledRow) & (own > step) &
             (own < kFewestBytesStoredTogether) &
             (magnitude(axis.strides[*output]) >= int64_t{2} * kSectorBytes));
  }
  return isBad & (row * countElements(nest.kept) >= kFewestRewrittenElements);
}

bool ReduceSchedule::accepts(const Signature &signature) const {
  return signature.reducedRank > 0 && !findRowOwner(signature.body) &&
         (!folds || canFold(signature, byColumns));
}

std::unique_ptr<KernelWriter> ReduceSchedule::lower(Launch &launch,
                                                    const Nest &nest) const {
  return std::make_unique<Reduce>(launch, nest, *this);
}
