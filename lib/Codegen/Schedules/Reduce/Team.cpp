#include "Team.h"

#include "Codegen/Tuning.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

IntExpr TeamSchedule::suits(ImplicitLocOpBuilder &, const Signature &signature,
                            const ndopt::Target &, const Nest &nest) {
  if (!byColumns)
    return 1;
  IntExpr result =
      (nest.kept.front().size > 1) & (nest.reduced.front().size <= 1);
  // The first operand that moves both ways decides.
  SmallVector<unsigned> arrays = signature.find(
      [](const Operand &o) { return o.isFull() && o.role != Role::Ramp; });
  for (unsigned number : llvm::reverse(arrays)) {
    IntExpr kept = magnitude(nest.kept.front().strides[number]);
    IntExpr reduced = magnitude(nest.reduced.front().strides[number]);
    result = select((kept > 0) & (reduced > 0), kept < reduced, result);
  }
  return result;
}

Team::Team(Launch &launch, const Nest &nest, bool byColumns, ScalarBody &body,
           SmallVector<unsigned> batched, int passes)
    : byColumns(byColumns), workgroupSize(tuning::workgroupSize(launch.target)),
      signature(launch.signature),
      hasShuffles(launch.target.has(ndopt::Feature::SubgroupShuffle)),
      body(body), batched(std::move(batched)),
      addresses(launch.addresses(nest)) {
  ArrayRef<Axis> hostTeamAxes =
      ArrayRef(nest.kept).drop_front(byColumns ? 1 : 0);
  ArrayRef<Axis> hostStepAxes =
      ArrayRef(nest.reduced).drop_front(byColumns ? 0 : 1);
  SmallVector<unsigned> arrays =
      signature.find(byColumns ? &Operand::isArray : &Operand::isFull);
  Run::Layout layout{signature.vectorWidth(arrays), arrays,
                     byColumns ? nest.kept.front() : nest.reduced.front(),
                     nest.addresses};
  llvm::append_range(layout.outer,
                     llvm::concat<const Axis>(hostTeamAxes, hostStepAxes));
  if (byColumns && !signature.body.getOps<PrefixOp>().empty())
    layout.width = std::min(layout.width, tuning::kMostScannedColumns);
  if (!byColumns) {
    layout.lead = signature.lead();
    layout.peels = layout.axis.size >=
                   int64_t{tuning::kFewestPeeledVectors} * layout.width;
  }
  Axis passed = launch.strides(layout.axis);
  passed.size = launch.parameter(layout.axis.size);
  run = Run(launch, layout, passed);

  SmallVector<IntExpr> vectors = {
      ceilDiv(layout.axis.size + run.hostHead, run.width)};
  teamGrid =
      Grid(launch, byColumns ? vectors : SmallVector<IntExpr>(), hostTeamAxes);
  stepGrid =
      Grid(launch, byColumns ? SmallVector<IntExpr>() : vectors, hostStepAxes);
  hostTeams = teamGrid.hostCount;
  teams = launch.parameter(hostTeams);
  steps = launch.parameter(stepGrid.hostCount);
  teamAxes = launch.strides(hostTeamAxes);
  stepAxes = launch.strides(hostStepAxes);

  llvm::erase_if(this->batched, [&](unsigned number) {
    return !signature.operands[number].isMemory() ||
           signature.operands[number].perRow;
  });
  batchWords = run.requestedWords(this->batched);
  IntExpr isOneRun = byColumns ? 0 : countElements(hostStepAxes) == 1;
  divide(launch, stepGrid.hostCount,
         select(isOneRun, layout.axis.size / run.width, 0), passes);
}

void Team::divide(Launch &launch, const IntExpr &hostSteps,
                  const IntExpr &filled, int passes) {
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

  IntExpr hostMembers =
      powerOfTwoCeiling(hostSteps / (usualBatch + 1) + 1, workgroupSize);
  if (byColumns) {
    IntExpr abreast = select(hostSteps >= tuning::kShortestSharedColumn,
                             tuning::kColumnThreads, workgroupSize);
    hostMembers =
        min(hostMembers,
            workgroupSize /
                min(abreast, powerOfTwoCeiling(hostTeams, workgroupSize)));
  }
  IntExpr share = max(ceilDiv(hostSteps, hostMembers), 1);
  IntExpr available = launch.threadRegisters();
  IntExpr mostKept =
      min(max(available * tuning::kKeptSixteenths / (16 * stepWords), 1),
          largestBatch);
  IntExpr fits = share <= mostKept;
  // Few classes of row length, since each costs a pipeline.
  IntExpr hostBatch =
      select(fits, select(share > 8, min((share + 3) & -4, mostKept), share),
             select(available <= tuning::kFewRegisters,
                    std::min<int64_t>(usualBatch, tuning::kBatchInFewRegisters),
                    usualBatch));
  IntExpr allRounds = ceilDiv(share, hostBatch);

  hostGroupsPerSlice = ceilDiv(hostTeams, workgroupSize / hostMembers);
  IntExpr forSpeed = min(tuning::kWantedWorkgroups / max(hostGroupsPerSlice, 1),
                         allRounds / 2);
  int64_t mostRounds =
      std::min<int64_t>(tuning::kMostRounds,
                        signature.mostEvaluations() / (usualBatch * run.width));
  IntExpr wanted =
      max(select(allRounds > tuning::kMostRoundsUnsplit, forSpeed, 1),
          ceilDiv(allRounds, std::max<int64_t>(mostRounds / passes, 1)));
  IntExpr hostRounds = ceilDiv(allRounds, wanted);
  hostSlices = ceilDiv(allRounds, hostRounds);

  hostIsSliced = hostSlices > 1;
  hostGroups = hostGroupsPerSlice * hostSlices;

  // The driver then drops those steps' branches, and shares work between them.
  IntExpr whole = select(fits, filled / hostMembers, 0);
  whole = select((hostBatch > 8) & (whole < hostBatch), whole & -4, whole);
  endWhole = launch.specialization(whole);
  firstWhole = launch.specialization((whole > 0) & (run.hostHead > 0));
  members = launch.specialization(hostMembers);
  batch = launch.specialization(hostBatch);
  hasOneRound = launch.specialization(fits) != 0;
  subgroupSize = hasShuffles ? launch.specialization(launch.subgroupSize()) : 1;
  rounds = launch.parameter(hostRounds);
  slices = launch.parameter(hostSlices);
  groupGrid = Grid(launch, {hostGroupsPerSlice, hostSlices}, {});
  groups = launch.parameter(groupGrid.hostCount);
}

/// Private memory for `words` for each step of a batch, in scope everywhere.
Batch Team::registers(KernelBuilder &device, int64_t words) const {
  OpBuilder::InsertionGuard guard(device);
  if (requests.memory)
    device.setInsertionPointAfterValue(requests.memory);
  return {device, largestBatch, words};
}

void Team::enter(KernelBuilder &device, function_ref<void()> work) {
  requests = registers(device, batchWords);
  rounds = select(hasOneRound, 1, device.narrow(rounds));
  IntExpr group = device.workgroup();
  device.when(group < groups, [&] {
    SmallVector<IntExpr> place = groupGrid.coordinates(device, group);
    slice = place[1];
    IntExpr abreast = workgroupSize / members;
    // A row's ends cost more, so they move between the subgroups, and with them
    // between the device's schedulers.
    IntExpr turn = (device.narrow(group) * 0x61C88647) >> 30;
    IntExpr thread = device.thread() ^ (turn << 5);
    member = byColumns ? thread / abreast : thread % members;
    team =
        place[0] * abreast + (byColumns ? thread % abreast : thread / members);
    isReal = team < teams;
    team = min(team, teams - 1);

    SmallVector<IntExpr> at = teamGrid.coordinates(device, team);
    addresses =
        advance(addresses, teamAxes, ArrayRef(at).take_back(teamAxes.size()));
    rows.assign(rowCount(), body.uniforms(device));
    SmallVector<unsigned> inputs = signature.find(
        [](const Operand &o) { return o.perRow && !o.isOutput; });
    if (byColumns) {
      columns = {addresses, at.front() * run.width};
      run.load(device, columns, inputs, rows);
    } else {
      loadElements(device, signature, addresses, inputs, rows.front());
    }
    work();
  });
}

Team::Step Team::locate(KernelBuilder &device, const IntExpr &round,
                        const IntExpr &number) {
  IntExpr index =
      (slice * rounds * batch + (round * batch + number)) * members + member;
  SmallVector<IntExpr> at = stepGrid.coordinates(device, index);
  PerOperand starts =
      advance(addresses, stepAxes, ArrayRef(at).take_back(stepAxes.size()));
  if (byColumns)
    return {{starts, columns.start}, index < steps, number};
  Chunk chunk{starts, at.front() * run.width - run.peeledHead(device, starts)};
  chunk.isWhole = (number >= firstWhole) & (number < endWhole);
  IntExpr exists =
      (stepAxes.empty() ? 1 : index < steps) & run.exists(device, chunk);
  return {chunk, (number < endWhole) | exists, number};
}

Words Team::visitBatch(KernelBuilder &device, const IntExpr &round,
                       const IntExpr &isFirstPass, const Words &start,
                       Visitor visit) {
  device.when(IntExpr(!batched.empty()) & (isFirstPass | (hasOneRound == 0)),
              [&] {
                device.loop(batch, Unroll::Yes, [&](IntExpr number) {
                  Step step = locate(device, round, number);
                  requests.request(device, number, step.exists, [&] {
                    return run.request(device, step.chunk, batched);
                  });
                });
              });
  return device.loop(batch, start, Unroll::Yes,
                     [&](IntExpr number, const Words &state) {
                       return visit(locate(device, round, number), state);
                     });
}

void Team::compute(KernelBuilder &device, const Step &step,
                   ArrayRef<Value> wanted, MutableArrayRef<Known> lanes) {
  SmallVector<unsigned> missing = body.missingInputs(lanes.front(), wanted);
  Words requested = requests.get(device, step.number);
  ArrayRef<IntExpr> rest = requested;
  for (unsigned operand : batched) {
    size_t size = run.requestedWords(operand);
    if (llvm::is_contained(missing, operand))
      distribute(run.receiveLanes(device, operand, rest.take_front(size)),
                 signature.operands[operand].value, lanes);
    rest = rest.drop_front(size);
  }
  run.evaluate(device, step.chunk, body, wanted, lanes);
}

SmallVector<Known> Team::recall(KernelBuilder &device, const Step &step) {
  SmallVector<Known> lanes =
      byColumns ? rows : SmallVector<Known>(run.width, rows.front());
  for (auto [value, memory] : carried) {
    auto again = [&] {
      SmallVector<Known> copies(lanes.begin(), lanes.end());
      compute(device, step, value, copies);
      return collect(value, copies);
    };
    distribute(device.choose(
                   hasOneRound, [&] { return memory.get(device, step.number); },
                   again),
               value, lanes);
  }
  return lanes;
}

Words Team::terms(KernelBuilder &device, const Step &step,
                  const Accumulators &sums, ArrayRef<Known> lanes) {
  auto all = llvm::map_to_vector(
      lanes, [&](const Known &lane) { return sums.term(device, lane); });
  // Idle columns are never stored, but idle lanes of a row must not count.
  if (byColumns)
    return concatenate(all);
  return run.withActive(device, step.chunk, [&](const Active &active) {
    Words masked;
    for (int lane = 0; lane < run.width; ++lane)
      masked.append(
          selectWords(active.has(lane), all[lane], sums.identity(device)));
    return masked;
  });
}

/// Two levels, so that rounding errors grow far more slowly than `count`.
Words Team::sumInBlocks(KernelBuilder &device, const Accumulators &sums,
                        const IntExpr &count,
                        function_ref<Words(IntExpr)> term) {
  constexpr int kBlock = tuning::kSummationBlock;
  Words identity = sums.identity(device);
  return device.loop(
      ceilDiv(count, kBlock), identity, Unroll::No,
      [&](IntExpr block, const Words &total) {
        Words part = device.loop(
            select(count <= kBlock, count, min(count - block * kBlock, kBlock)),
            identity, Unroll::No, [&](IntExpr index, const Words &state) {
              return sums.merge(device, state, term(block * kBlock + index));
            });
        return sums.merge(device, total, part);
      });
}

Words Team::accumulate(KernelBuilder &device, const Accumulators &sums,
                       const IntExpr &isFirstPass, bool carries) {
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
      fresh[value] =
          registers(device, static_cast<int64_t>(wordsIn(value)) * run.width);
  llvm::append_range(wanted, fresh.keys());

  auto add = [&](const Step &step, const Words &state) {
    return device.update(step.exists, state, [&] {
      SmallVector<Known> lanes = recall(device, step);
      compute(device, step, wanted, lanes);
      for (auto [value, memory] : fresh)
        memory.set(device, step.number, collect(value, lanes));
      Words all = terms(device, step, sums, lanes);
      while (all.size() > state.size()) {
        size_t half = all.size() / 2;
        all = Accumulators(sums.members, static_cast<int>(half / state.size()))
                  .merge(device, Words(ArrayRef(all).take_front(half)),
                         Words(ArrayRef(all).take_back(half)));
      }
      return sums.merge(device, state, all);
    });
  };
  Words total = sumInBlocks(device, sums, rounds, [&](IntExpr round) {
    return visitBatch(device, round, isFirstPass, sums.identity(device), add);
  });
  for (auto entry : fresh)
    carried.insert(entry);
  return total;
}

void Team::store(KernelBuilder &device, const Step &step,
                 ArrayRef<Known> lanes) {
  device.when(isReal, [&] {
    run.store(device, step.chunk, signature.find([](const Operand &o) {
      return o.isOutput && !o.perRow;
    }),
              lanes);
  });
}

void Team::storeRows(KernelBuilder &device) {
  SmallVector<unsigned> outputs =
      signature.find([](const Operand &o) { return o.isOutput && o.perRow; });
  device.when(IntExpr(!outputs.empty()) & isReal & (member == 0) & (slice == 0),
              [&] {
                SmallVector<Known> results = rows;
                for (Known &row : results)
                  body.evaluate(device, row, signature.valuesOf(outputs));
                if (byColumns)
                  return run.store(device, columns, outputs, results);
                for (unsigned output : outputs) {
                  const Operand &operand = signature.operands[output];
                  device.writeElement(results.front().at(operand.value),
                                      addresses[output], operand.element);
                }
              });
}
