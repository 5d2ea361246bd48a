#include "Team.h"

#include "Codegen/Access/Columns.h"
#include "ReduceTuning.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

SmallVector<unsigned> nd::findFullArrays(const Signature &signature) {
  return signature.find(
      [](const Operand &o) { return o.isFull() && o.role != Role::Ramp; });
}

HostInt TeamSchedule::suits(ImplicitLocOpBuilder &, const Signature &signature,
                            const ndopt::Target &, const Nest &nest) {
  if (!byColumns)
    return 1;
  HostInt otherwise =
      (nest.kept.front().size > 1) &
      ((nest.reduced.front().size <= 1) | gathersByColumns(signature, nest));
  return liesByColumns(nest, findFullArrays(signature), otherwise);
}

Team::Team(Launch &launch, const Nest &nest, Lanes lanes, ScalarBody &body,
           SmallVector<unsigned> batched, int passes, bool inOneRound)
    : byColumns(lanes.byColumns),
      workgroupSize(tuning::workgroupSize(launch.target)), folds(lanes.fold),
      signature(launch.signature), body(body), batched(std::move(batched)),
      addresses(launch.addresses(nest)) {
  ArrayRef<HostAxis> hostStepAxes =
      ArrayRef(nest.reduced).drop_front(!byColumns || folds ? 1 : 0);
  SmallVector<unsigned> arrays =
      signature.find(byColumns ? &Operand::isArray : &Operand::isFull);
  Run::Layout layout{
      std::min(signature.vectorWidth(arrays), lanes.most), arrays,
      byColumns ? nest.kept.front() : nest.reduced.front(), nest.addresses};
  SmallVector<HostAxis> kept =
      byColumns && !folds ? joinColumns(nest, layout) : nest.kept;
  ArrayRef<HostAxis> hostTeamAxes =
      ArrayRef(kept).drop_front(byColumns || folds ? 1 : 0);
  llvm::append_range(layout.outer,
                     llvm::concat<const HostAxis>(hostTeamAxes, hostStepAxes));
  if (!byColumns) {
    layout.lead = signature.lead();
    layout.peels = layout.axis.size >=
                   int64_t{tuning::kFewestPeeledVectors} * layout.width;
  }
  if (folds)
    layout = layOutFolded(launch, nest, layout);
  DeviceAxis passed = launch.strides(layout.axis);
  passed.size = length = launch.parameter("row_length", layout.axis.size);
  run = Run(launch, layout, passed);
  if (byColumns)
    rowRun = run;

  SmallVector<HostInt> vectors = {
      ceilDiv(layout.axis.size + run.hostHead, run.width)};
  // A member's lanes then have the same channels in every run.
  if (hasChannels())
    vectors[0] = ceilDiv(vectors[0], hostCycle) * hostCycle;
  teamGrid =
      Grid(launch, byColumns ? vectors : SmallVector<HostInt>(), hostTeamAxes);
  stepGrid =
      Grid(launch, byColumns ? SmallVector<HostInt>() : vectors, hostStepAxes);
  hostTeams = teamGrid.hostCount;
  hostNeighbours =
      select(hasFurtherColumns(signature, nest), hostTeams, vectors[0]);
  teams = launch.parameter("teams", hostTeams);
  steps = launch.parameter("steps", stepGrid.hostCount);
  teamAxes = launch.strides(hostTeamAxes);
  stepAxes = launch.strides(hostStepAxes);

  llvm::erase_if(this->batched, [&](unsigned number) {
    return !signature.operands[number].isMemory() ||
           signature.operands[number].perRow;
  });
  batchWords = run.requestedWords(this->batched);
  margins = Margins(launch, layout, this->batched, run.hostHead > 0);
  HostInt isOneRun = countElements(hostStepAxes) == 1;
  divide(launch, stepGrid.hostCount,
         byColumns ? stepGrid.hostCount
                   : select(isOneRun, layout.axis.size / run.width, 0),
         passes, inOneRound);
}

void Team::divide(Launch &launch, const HostInt &hostSteps,
                  const HostInt &filled, int passes, bool inOneRound) {
  bool scans = !signature.body.getOps<PrefixOp>().empty();
  size_t payload = 0;
  for (unsigned number : batched)
    payload += run.vectorOf(number).packedWords();
  int64_t stepWords = std::max<int64_t>(payload, 1);
  int64_t affordable = std::max<int64_t>(tuning::kMostKeptWords / stepWords, 1);
  int64_t usualBatch = std::clamp<int64_t>(affordable * tuning::kBatch /
                                               tuning::kMostKeptVectors,
                                           1, tuning::kBatch);
  largestBatch = std::min<int64_t>(
      {passes > 1 ? tuning::kMostKeptVectors : 2 * tuning::kBatch, affordable,
       tuning::kMostUnrolledLanes / run.width});

  HostInt available = launch.threadRegisters();
  HostInt mostKept =
      min(max(available * tuning::kKeptSixteenths / (16 * stepWords), 1),
          largestBatch);
  // Merging channels or positions takes as long as a few more vectors do.
  bool mergesSlowly =
      hasChannels() ||
      (!byColumns &&
       llvm::any_of(signature.body.getOps<CombineOp>(),
                    [](CombineOp op) { return Accumulator(op).locates(); }));
  HostInt usualShare =
      mergesSlowly ? min(mostKept, 2 * usualBatch) : usualBatch + 1;
  HostInt hostMembers =
      powerOfTwoCeiling(hostSteps / usualShare + 1, workgroupSize);
  if (inOneRound) {
    hostMembers = workgroupSize;
  } else if (byColumns) {
    HostInt abreast = select(hostSteps >= tuning::kShortestSharedColumn,
                             tuning::kColumnThreads, workgroupSize);
    if (!scans)
      abreast = select((hostSteps >= tuning::kShortestCrowdedColumn) &
                           (hostTeams <= tuning::kFewColumnVectors),
                       tuning::kThreadsAcrossFewColumns, abreast);
    // Neighbouring threads would otherwise read far apart.
    if (!folds)
      abreast =
          select((hostSteps >= tuning::kShortestSharedColumn) &
                     (hostNeighbours <= tuning::kMostNarrowColumnVectors),
                 min(abreast, powerOfTwoCeiling(hostNeighbours, workgroupSize)),
                 abreast);
    hostMembers =
        min(hostMembers,
            workgroupSize /
                min(abreast, powerOfTwoCeiling(hostTeams, workgroupSize)));
    // Narrower strips of columns may stay in registers between passes.
    if (passes > 1 && !folds) {
      int64_t most = workgroupSize / tuning::kFewestColumnThreads;
      HostInt enough = powerOfTwoCeiling(
          ceilDiv(hostSteps, min(mostKept, tuning::kKeptColumnVectors)), most);
      hostMembers = select(hostSteps <= most * mostKept,
                           max(hostMembers, enough), hostMembers);
    }
  }
  if (hasChannels())
    hostMembers = max(hostMembers, powerOfTwoCeiling(hostCycle, workgroupSize));
  HostInt hostWorkers = countWorkers(hostMembers);
  HostInt share = max(ceilDiv(hostSteps, hostWorkers), 1);
  HostInt fits = hasSharedColumns() ? 0 : share <= mostKept;
  // Few classes of row length, since each costs a pipeline.
  HostInt hostBatch =
      select(fits, select(share > 8, min((share + 3) & -4, mostKept), share),
             select(available <= tuning::kFewRegisters,
                    std::min<int64_t>(usualBatch, tuning::kBatchInFewRegisters),
                    usualBatch));
  if (inOneRound)
    hostBatch = min(mostKept, tuning::kLookbackBatch);
  HostInt allRounds = ceilDiv(share, hostBatch);

  hostGroupsPerSlice = ceilDiv(hostTeams, workgroupSize / hostMembers);
  HostInt forSpeed = min(tuning::kWantedWorkgroups / max(hostGroupsPerSlice, 1),
                         allRounds / 2);
  forSpeed = min(forSpeed, hostMembers * tuning::kMostGatheredSlices);
  if (byColumns)
    forSpeed = min(forSpeed, scans ? tuning::kMostScannedColumnSlices
                                   : max(tuning::kWantedColumnWorkgroups /
                                             max(hostGroupsPerSlice, 1),
                                         hostMembers * 2 * tuning::kBatch));
  int64_t mostRounds =
      std::min<int64_t>(tuning::kMostRounds,
                        signature.mostEvaluations() / (usualBatch * run.width));
  HostInt wanted =
      max(select(allRounds > tuning::kMostRoundsUnsplit, forSpeed, 1),
          ceilDiv(allRounds, std::max<int64_t>(mostRounds / passes, 1)));
  HostInt hostRounds = inOneRound ? 1 : ceilDiv(allRounds, wanted);
  hostSlices = ceilDiv(allRounds, hostRounds);

  hostIsSliced = hasSharedColumns() ? 1 : hostSlices > 1;
  hostHasManySlices = hostSlices > max(hostMembers, 2 * tuning::kBatch);
  hostGroups = hostGroupsPerSlice * hostSlices;

  // The driver then drops those steps' branches, and shares work between them.
  HostInt whole = select(inOneRound ? 0 : fits, filled / hostWorkers, 0);
  whole = select((hostBatch > 8) & (whole < hostBatch), whole & -4, whole);
  endWhole = launch.specialization("end_whole", whole);
  firstWhole =
      launch.specialization("first_whole", (whole > 0) & (run.hostHead > 0));
  members = launch.specialization("members", hostMembers);
  workers =
      hasChannels() ? launch.specialization("workers", hostWorkers) : members;
  batch = launch.specialization("batch", hostBatch);
  hasOneRound =
      inOneRound ? 1 : launch.specialization("has_one_round", fits) != 0;
  exchange = Exchange(launch, workgroupSize);
  rounds = launch.parameter("rounds", hostRounds);
  slices = launch.parameter("slices", hostSlices);
  groupGrid = Grid(launch, {hostGroupsPerSlice, hostSlices}, {});
  groups = launch.parameter("groups", groupGrid.hostCount);
}

/// Private memory for `words` for each step of a batch, in scope everywhere.
Batch Team::allocateBatch(KernelBuilder &builder, int64_t words) const {
  OpBuilder::InsertionGuard guard(builder);
  if (requests.memory)
    builder.setInsertionPointAfterValue(requests.memory);
  return {builder, largestBatch, words};
}

void Team::enter(KernelBuilder &builder, const DeviceInt &group,
                 function_ref<void()> work) {
  requests = allocateBatch(builder, batchWords);
  rounds = select(hasOneRound, 1, builder.narrow(rounds));
  builder.when(group < groups, [&] {
    SmallVector<DeviceInt> place = groupGrid.coordinates(builder, group);
    slice = place[1];
    DeviceInt abreast = workgroupSize / members;
    // A row's ends cost more, so they move between the subgroups, and with them
    // between the device's schedulers.
    DeviceInt turn = (builder.narrow(group) * 0x61C88647) >> 30;
    DeviceInt thread = builder.thread() ^ (turn << 5);
    member = byColumns ? thread / abreast : thread % members;
    team =
        place[0] * abreast + (byColumns ? thread % abreast : thread / members);
    isReal = team < teams;
    team = min(team, teams - 1);

    SmallVector<DeviceInt> at = teamGrid.coordinates(builder, team);
    addresses =
        advance(addresses, teamAxes, ArrayRef(at).take_back(teamAxes.size()));
    rows.assign(rowCount(), body.uniforms(builder));
    SmallVector<unsigned> inputs = signature.find(
        [](const Operand &o) { return o.perRow && !o.isOutput; });
    if (byColumns || folds) {
      columns = {addresses, byColumns ? at.front() * run.width : 0};
      rowRun.load(builder, columns, inputs, rows);
    } else {
      loadElements(builder, signature, addresses, inputs, rows.front());
    }
    work();
  });
}

Team::Step Team::locate(KernelBuilder &builder, const DeviceInt &round,
                        const DeviceInt &number) {
  DeviceInt index =
      (slice * rounds * batch + (round * batch + number)) * workers +
      (hasChannels() ? member % workers : member);
  SmallVector<DeviceInt> at = stepGrid.coordinates(builder, index);
  PerOperand<DeviceInt> starts =
      advance(addresses, stepAxes, ArrayRef(at).take_back(stepAxes.size()));
  if (byColumns)
    return {
        {starts, columns.start}, (number < endWhole) | (index < steps), number};
  Chunk chunk{starts, at.front() * run.width - run.peeledHead(builder, starts)};
  chunk.isWhole = (number >= firstWhole) & (number < endWhole);
  DeviceInt exists =
      (stepAxes.empty() ? 1 : index < steps) & run.exists(builder, chunk);
  return {chunk, (number < endWhole) | exists, number};
}

void Team::beginPass(KernelBuilder &builder) {
  if (hasChannels())
    laneRows = spreadChannels(builder);
  else
    laneRows = byColumns ? rows : SmallVector<Known>(run.width, rows.front());
}

Words Team::visitBatch(KernelBuilder &builder, const DeviceInt &round,
                       const DeviceInt &isFirstPass, const Words &start,
                       Visitor visit) {
  builder.when(DeviceInt(!batched.empty()) & (isFirstPass | (hasOneRound == 0)),
               [&] {
                 builder.loop(batch, Unroll::Yes, [&](DeviceInt number) {
                   Step step = locate(builder, round, number);
                   step.chunk.hasMargins = margins.surround(step.chunk.rows);
                   requests.request(builder, number, step.exists, [&] {
                     return run.request(builder, step.chunk, batched);
                   });
                 });
               });
  return builder.loop(batch, start, Unroll::Yes,
                      [&](DeviceInt number, const Words &state) {
                        return visit(locate(builder, round, number), state);
                      });
}

void Team::compute(KernelBuilder &builder, const Step &step,
                   ArrayRef<Value> wanted, MutableArrayRef<Known> lanes) {
  SmallVector<unsigned> missing = body.missingInputs(lanes.front(), wanted);
  Words requested = requests.get(builder, step.number);
  ArrayRef<DeviceInt> rest = requested;
  for (unsigned operand : batched) {
    size_t size = run.requestedWords(operand);
    if (llvm::is_contained(missing, operand))
      distribute(run.receiveLanes(builder, operand, rest.take_front(size)),
                 signature.operands[operand].value, lanes);
    rest = rest.drop_front(size);
  }
  run.evaluate(builder, step.chunk, body, wanted, lanes);
}

SmallVector<Known> Team::recall(KernelBuilder &builder, const Step &step) {
  SmallVector<Known> lanes = laneRows;
  for (auto [value, memory] : carried) {
    auto again = [&] {
      SmallVector<Known> copies(lanes.begin(), lanes.end());
      compute(builder, step, value, copies);
      return collect(value, copies);
    };
    distribute(builder.choose(
                   hasOneRound,
                   [&] { return memory.get(builder, step.number); }, again),
               value, lanes);
  }
  return lanes;
}

Words Team::terms(KernelBuilder &builder, const Step &step,
                  const Accumulators &sums, ArrayRef<Known> lanes) {
  auto all = llvm::map_to_vector(
      lanes, [&](const Known &lane) { return sums.term(builder, lane); });
  // Idle columns are never stored, but idle lanes of a row must not count.
  if (byColumns)
    return concatenate(all);
  return run.withActive(builder, step.chunk, [&](const ActiveLanes &active) {
    Words masked;
    for (int lane = 0; lane < run.width; ++lane)
      masked.append(selectWords(active.has(lane), all[lane],
                                sums.single().identity(builder)));
    return masked;
  });
}

/// Two levels, so that rounding errors grow far more slowly than `count`.
Words Team::sumInBlocks(KernelBuilder &builder, const Accumulators &sums,
                        const DeviceInt &count,
                        function_ref<Words(DeviceInt)> term) {
  constexpr int kBlock = tuning::kSummationBlock;
  Words identity = sums.identity(builder);
  return builder.loop(
      ceilDiv(count, kBlock), identity, Unroll::No,
      [&](DeviceInt block, const Words &total) {
        Words part = builder.loop(
            select(count <= kBlock, count, min(count - block * kBlock, kBlock)),
            identity, Unroll::No, [&](DeviceInt index, const Words &state) {
              return sums.merge(builder, state, term(block * kBlock + index));
            });
        return sums.merge(builder, total, part);
      });
}

Words Team::accumulate(KernelBuilder &builder, const Accumulators &sums,
                       const DeviceInt &isFirstPass, bool carries) {
  // What later passes need too stays in registers, rather than be computed
  // again.
  llvm::MapVector<Value, Batch> fresh;
  Known given = rows.front();
  for (Value value : carried.keys())
    given[value] = {};
  SmallVector<Value> wanted = sums.inputs();
  size_t words = 0;
  for (Value value :
       carries ? body.sharedWithOthers(given, wanted) : SmallVector<Value>())
    if (words += wordsIn(value); words <= tuning::kMostCarriedWords)
      fresh[value] = allocateBatch(
          builder, static_cast<int64_t>(wordsIn(value)) * run.width);
  llvm::append_range(wanted, fresh.keys());

  beginPass(builder);
  Accumulators own(sums.members, hasChannels() ? run.width : sums.copies);
  auto add = [&](const Step &step, const Words &state) {
    return builder.computeIf(step.exists, state, [&] {
      SmallVector<Known> lanes = recall(builder, step);
      compute(builder, step, wanted, lanes);
      for (auto [value, memory] : fresh)
        memory.set(builder, step.number, collect(value, lanes));
      Words all = terms(builder, step, sums, lanes);
      while (all.size() > state.size()) {
        size_t half = all.size() / 2;
        all = Accumulators(sums.members, static_cast<int>(half / state.size()))
                  .merge(builder, Words(ArrayRef(all).take_front(half)),
                         Words(ArrayRef(all).take_back(half)));
      }
      return own.merge(builder, state, all);
    });
  };
  Words total = sumInBlocks(builder, own, rounds, [&](DeviceInt round) {
    return visitBatch(builder, round, isFirstPass, own.identity(builder), add);
  });
  for (auto entry : fresh)
    carried.insert(entry);
  return hasChannels() ? mergeChannels(builder, sums, total) : total;
}

void Team::store(KernelBuilder &builder, const Step &step,
                 ArrayRef<Known> lanes) {
  builder.when(isReal & (isSpare() == 0), [&] {
    run.store(builder, step.chunk, signature.find([](const Operand &o) {
      return o.isOutput && !o.perRow;
    }),
              lanes);
  });
}

void Team::storeRows(KernelBuilder &builder) {
  SmallVector<unsigned> outputs =
      signature.find([](const Operand &o) { return o.isOutput && o.perRow; });
  builder.when(
      DeviceInt(!outputs.empty()) & isReal & (member == 0) & (slice == 0), [&] {
        SmallVector<Known> results = rows;
        for (Known &row : results)
          body.evaluate(builder, row, signature.valuesOf(outputs));
        if (hasSharedColumns())
          return storeSharedColumns(builder, outputs, results);
        if (byColumns || folds)
          return rowRun.store(builder, columns, outputs, results);
        storeElements(builder, signature, addresses, outputs, results.front());
      });
}
