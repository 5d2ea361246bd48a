#include "ChainTuning.h"
#include "Codegen/Access/Grid.h"
#include "Codegen/Builder/Arithmetic.h"
#include "Codegen/Builder/ScalarBody.h"
#include "Engine.h"
#include "nd/Dialect/ND/IR/Elementwise.h"

namespace mlir::nd::chain {

using Unroll = KernelBuilder::Unroll;

static Axes<HostInt> getAxes(const Nest &nest) {
  return {nest.kept.back(), nest.reduced[0], nest.reduced[1], nest.reduced[2]};
}

/// A row's states lie side by side, with room for their total.
static int getStatePitch(const Extents &extents) { return extents.places + 1; }

static Extents measure(const Parts &parts) {
  Extents extents =
      (parts.unit ? measureMatrixEngine : measureThreadEngine)(parts);
  for (ArrayRef<Accumulator> pass : parts.passes)
    for (const Accumulator &reduction : pass)
      extents.words = std::max<int64_t>(
          extents.words, int64_t{extents.rows} * getStatePitch(extents) *
                             static_cast<int64_t>(reduction.words()));
  return extents;
}

static HostInt havePositionsInOrder(const Parts &parts,
                                    const HostAxis &columns) {
  HostInt result = 1;
  for (ArrayRef<Accumulator> pass : parts.passes)
    for (const Accumulator &reduction :
         llvm::make_filter_range(pass, std::mem_fn(&Accumulator::locates))) {
      SmallVector<unsigned> ramp = parts.signature.find([&](const Operand &o) {
        return o.role == Role::Ramp && o.value == reduction.inputs().back();
      });
      result = result & (ramp.empty() ? 0 : columns.strides[ramp[0]] > 0);
    }
  return result;
}

namespace {

class Chain final : public KernelWriter {
public:
  Chain(Launch &launch, const Nest &nest, const ChainSchedule &schedule);
  void emit(KernelBuilder &builder) override;

private:
  DeviceAxis pass(Launch &launch, const HostAxis &axis, Variation which) const;
  /// Of the slot's row, or of the last if it lies past the end.
  PerOperand<DeviceInt> getRowAddresses(KernelBuilder &builder,
                                        const Workgroup &group,
                                        const DeviceInt &slot) const;
  Known recall(KernelBuilder &builder, const Workgroup &group,
               const DeviceInt &slot) const;
  /// Lets `learn` add to what is known of each slot's row, and keeps that.
  void extendRows(KernelBuilder &builder, const Workgroup &group,
                  function_ref<void(const DeviceInt &, Known &)> learn);
  void complete(KernelBuilder &builder, const PerOperand<DeviceInt> &addresses,
                Known &known, ArrayRef<Value> wanted);
  void makePass(KernelBuilder &builder, const Workgroup &group, size_t number,
                const DeviceInt &steps);
  DeviceInt isAllFinite(KernelBuilder &builder, const Workgroup &group);
  void makePasses(KernelBuilder &builder, const Workgroup &group);
  void total(KernelBuilder &builder, const Workgroup &group,
             const Accumulator &reduction, const Batch &states);
  void store(KernelBuilder &builder, const Workgroup &group,
             const DeviceInt &slot);

  const Parts parts;
  const Extents extents;
  ScalarBody body;
  std::unique_ptr<Engine> engine;
  Axes<DeviceInt> axes;
  SmallVector<DeviceAxis> batch;
  PerOperand<DeviceInt> addresses;
  Grid grid;
  DeviceInt groups;
  // Specialization constants.
  DeviceInt hasPartialStep;
  /// Whether the positions that any argmin or argmax gives grow along a row.
  DeviceInt ascends;

  DeviceInt slots;
  /// The values that are the same along a row, for each slot.
  SmallVector<std::pair<Value, Batch>> rowValues;
};

} // namespace

DeviceAxis Chain::pass(Launch &launch, const HostAxis &axis,
                       Variation which) const {
  DeviceAxis passed{launch.parameter("size", axis.size)};
  for (auto [number, stride] : llvm::enumerate(axis.strides))
    passed.strides.push_back(parts.varies(number, which)
                                 ? launch.parameter({"stride", number}, stride)
                                 : 0);
  return passed;
}

Chain::Chain(Launch &launch, const Nest &nest, const ChainSchedule &schedule)
    : parts(launch.signature, schedule), extents(measure(parts)),
      body(launch, nest) {
  workgroupSize = extents.threads;
  Axes<HostInt> host = getAxes(nest);
  engine = (parts.unit ? makeMatrixEngine : makeThreadEngine)(launch, parts,
                                                              nest, host);
  axes = {pass(launch, host.rows, kRows), pass(launch, host.columns, kColumns),
          pass(launch, host.terms, kTerms), pass(launch, host.lanes, kLanes)};
  // Workgroups that run together share their columns in the cache.
  SmallVector<HostAxis> others(llvm::reverse(ArrayRef(nest.kept).drop_back()));
  grid = Grid(launch, ceilDiv(host.rows.size, extents.rows), others);
  for (const HostAxis &axis : others)
    batch.push_back(launch.strides(axis, std::ssize(batch) + 1));
  addresses = launch.addresses(nest);
  groups = launch.parameter("groups", grid.hostCount);
  hasPartialStep =
      launch.specialization("has_partial_step",
                            host.columns.size % extents.columns != 0) != 0;
  ascends = launch.specialization(
                "ascends", havePositionsInOrder(parts, host.columns)) != 0;

  // A pass evaluates about half of the body.
  HostInt products =
      host.terms.size * std::ssize(parts.passes) + host.lanes.size;
  HostInt ofScore =
      products / (parts.unit ? tuning::kMatrixSpeedup : 1) +
      launch.signature.costOfPoint() * (std::ssize(parts.passes) + 1) / 2;
  launch.setWork(grid.hostCount * extents.rows * host.columns.size * ofScore);
  launch.dispatch(grid.hostCount);
}

PerOperand<DeviceInt> Chain::getRowAddresses(KernelBuilder &builder,
                                             const Workgroup &group,
                                             const DeviceInt &slot) const {
  DeviceInt row = min(group.firstRow + engine->locate(builder, slot).row,
                      group.axes.rows.size - 1);
  return advance(group.addresses, group.axes.rows, builder.widen(row));
}

Known Chain::recall(KernelBuilder &builder, const Workgroup &group,
                    const DeviceInt &slot) const {
  Known known = group.uniforms;
  for (const auto &[value, kept] : rowValues)
    known[value] = kept.get(builder, slot);
  return known;
}

void Chain::extendRows(KernelBuilder &builder, const Workgroup &group,
                       function_ref<void(const DeviceInt &, Known &)> learn) {
  Block *outside = builder.getInsertionBlock();
  builder.loop(slots, Unroll::Yes, [&](DeviceInt slot) {
    Known known = recall(builder, group, slot);
    Known old = known;
    learn(slot, known);
    body.hoist(builder, known);
    auto keep = [&](Value value) {
      if (!known.contains(value) || old.contains(value))
        return;
      {
        OpBuilder::InsertionGuard guard(builder);
        builder.setInsertionPointToStart(outside);
        rowValues.emplace_back(value,
                               Batch(builder, extents.mostSlots,
                                     static_cast<int64_t>(wordsIn(value))));
      }
      rowValues.back().second.set(builder, slot, known.at(value));
    };
    llvm::for_each(parts.signature.body.getArguments(), keep);
    for (Operation &op : parts.signature.body)
      llvm::for_each(op.getResults(), keep);
  });
}

/// Adds `wanted` to `known`, reading the inputs that it lacks.
void Chain::complete(KernelBuilder &builder,
                     const PerOperand<DeviceInt> &addresses, Known &known,
                     ArrayRef<Value> wanted) {
  loadElements(builder, parts.signature, addresses,
               body.missingInputs(known, wanted), known);
  body.evaluate(builder, known, wanted);
}

/// Merges the states of each row's slots, in the order of their places.
void Chain::total(KernelBuilder &builder, const Workgroup &group,
                  const Accumulator &reduction, const Batch &states) {
  int pitch = getStatePitch(extents);
  int plane = extents.rows * pitch;
  auto get = [&](const DeviceInt &row, const DeviceInt &place) {
    return builder.get(group.local, row * pitch + place, reduction.words(),
                       plane);
  };
  builder.barrier();
  builder.loop(slots, Unroll::Yes, [&](DeviceInt slot) {
    auto [row, place] = engine->locate(builder, slot);
    builder.set(group.local, row * pitch + place, states.get(builder, slot),
                plane);
  });
  builder.barrier();
  for (int first = 0; first < extents.rows; first += extents.threads) {
    DeviceInt row = builder.thread() + first;
    builder.when(row < extents.rows, [&] {
      Words merged = builder.loop(extents.places - 1, get(row, 0), Unroll::No,
                                  [&](DeviceInt place, const Words &state) {
                                    return reduction.merge(builder, state,
                                                           get(row, place + 1));
                                  });
      builder.set(group.local, row * pitch + extents.places, merged, plane);
    });
  }
  builder.barrier();
  extendRows(builder, group, [&](const DeviceInt &slot, Known &known) {
    known[reduction.result()] = reduction.finish(
        builder, get(engine->locate(builder, slot).row, extents.places));
  });
}

void Chain::makePass(KernelBuilder &builder, const Workgroup &group,
                     size_t number, const DeviceInt &steps) {
  ArrayRef<Accumulator> reductions = parts.passes[number];
  bool mixes = parts.mixed && number == parts.mixingPass;
  SmallVector<Value> wanted;
  SmallVector<Batch> states;
  for (const Accumulator &reduction : reductions) {
    wanted.append(reduction.inputs());
    states.emplace_back(builder, extents.mostSlots, reduction.words());
    builder.loop(slots, Unroll::Yes, [&](DeviceInt slot) {
      states.back().set(builder, slot, reduction.identity(builder));
    });
  }
  if (mixes)
    wanted.push_back(parts.weights);

  const DeviceAxis &columns = group.axes.columns;
  auto visit = [&](const DeviceInt &slot, ArrayRef<Engine::Cell> cells) {
    Known row = recall(builder, group, slot);
    PerOperand<DeviceInt> start = getRowAddresses(builder, group, slot);
    SmallVector<Words> weights;
    for (const auto &[column, score] : cells) {
      DeviceInt exists = (hasPartialStep == 0) | (column < columns.size);
      Known known = row;
      known[parts.scores] = score;
      complete(
          builder,
          advance(start, columns, builder.widen(select(exists, column, 0))),
          known, wanted);
      for (auto [reduction, kept] : llvm::zip(reductions, states)) {
        Words old = kept.get(builder, slot);
        Words term = reduction.term(builder, known);
        Words next = builder.choose(
            reduction.locates() ? ascends : 0,
            [&] { return reduction.append(builder, old, term); },
            [&] { return reduction.merge(builder, old, term); });
        kept.set(builder, slot, selectWords(exists, next, old));
      }
      if (mixes) {
        Words weight = convert(builder, known.at(parts.weights),
                               parts.weights.getType(), parts.staged);
        weights.push_back(selectWords(exists, weight, Words(weight.size(), 0)));
      }
    }
    return weights;
  };
  engine->sweep(builder, group, steps, mixes, visit);
  for (auto [reduction, kept] : llvm::zip(reductions, states))
    total(builder, group, reduction, kept);
}

void Chain::store(KernelBuilder &builder, const Workgroup &group,
                  const DeviceInt &slot) {
  const Signature &signature = parts.signature;
  auto write = [&](const PerOperand<DeviceInt> &at, Known known,
                   bool hasLanes) {
    SmallVector<unsigned> outputs = signature.find([&](const Operand &operand) {
      return operand.isOutput && hasLanes == (parts.mixed && !operand.perRow);
    });
    complete(builder, at, known, signature.valuesOf(outputs));
    storeElements(builder, signature, at, outputs, known);
  };
  Known known = recall(builder, group, slot);
  PerOperand<DeviceInt> start = getRowAddresses(builder, group, slot);
  Engine::Slot where = engine->locate(builder, slot);
  DeviceInt exists = group.firstRow + where.row < group.axes.rows.size;
  builder.when(exists & (where.place == 0),
               [&] { write(start, known, false); });
  if (!parts.mixed)
    return;
  Value divisor;
  if (parts.divisor) {
    complete(builder, start, known, parts.divisor);
    divisor = builder.fromWords(convert(builder, known.at(parts.divisor),
                                        parts.divisor.getType(),
                                        parts.mixed.getType()),
                                parts.mixed.getType());
  }
  engine->forEachResult(builder, slot, [&](const Engine::Cell &cell) {
    builder.when(exists & (cell.index < group.axes.lanes.size), [&] {
      Known ofLane = known;
      Value sum = builder.fromWords(cell.value, parts.mixed.getType());
      if (divisor) {
        sum =
            createElementwise(builder, builder.getLoc(), "div", {sum, divisor});
        sum.getDefiningOp()->setDiscardableAttr(kFastMathAttrName,
                                                builder.getUnitAttr());
      }
      ofLane[parts.mixed] = builder.toWords(sum);
      write(advance(start, group.axes.lanes, builder.widen(cell.index)), ofLane,
            true);
    });
  });
}

/// Of the workgroup's second product and its divisors.
DeviceInt Chain::isAllFinite(KernelBuilder &builder, const Workgroup &group) {
  builder.barrier();
  builder.when(builder.thread() == 0,
               [&] { builder.set(group.local, 0, {1}); });
  builder.barrier();
  auto check = [&](const Words &words, Type type) {
    Value isFinite = createElementwise(builder, builder.getLoc(), "isfinite",
                                       builder.fromWords(words, type));
    builder.when(builder.wrap(isFinite) == 0,
                 [&] { builder.set(group.local, 0, {0}); });
  };
  builder.loop(slots, Unroll::Yes, [&](DeviceInt slot) {
    check(recall(builder, group, slot).at(parts.divisor),
          parts.divisor.getType());
    engine->forEachResult(builder, slot, [&](const Engine::Cell &cell) {
      check(cell.value, parts.mixed.getType());
    });
  });
  builder.barrier();
  return builder.get(group.local, 0, 1).front();
}

/// If it may, first tries the maxima of one step for those of whole rows. They
/// are never too large, and if they are too small, something overflows.
void Chain::makePasses(KernelBuilder &builder, const Workgroup &group) {
  DeviceInt steps = ceilDiv(group.axes.columns.size, extents.columns);
  auto attempt = [&](const DeviceInt &isGuess) -> Words {
    for (size_t number = 0; number < parts.passes.size(); ++number)
      makePass(builder, group, number,
               number == 0 ? select(isGuess, 1, steps) : steps);
    DeviceInt isRight = parts.guessesMaximum
                            ? select(isGuess, isAllFinite(builder, group), 1)
                            : 1;
    builder.when(isRight != 0, [&] {
      builder.loop(slots, Unroll::Yes,
                   [&](DeviceInt slot) { store(builder, group, slot); });
    });
    return {isRight};
  };
  if (!parts.guessesMaximum) {
    attempt(0);
    return;
  }
  builder.loop(2, {0}, Unroll::No, [&](DeviceInt turn, const Words &isDone) {
    return builder.computeIf(isDone[0] == 0, isDone,
                             [&] { return attempt(turn == 0); });
  });
}

void Chain::emit(KernelBuilder &builder) {
  Value local = builder.allocate(extents.words, ndopt::AddressSpace::Local);
  builder.when(builder.workgroup() < groups, [&] {
    SmallVector<DeviceInt> at = grid.coordinates(builder, builder.workgroup());
    Workgroup group{axes,
                    advance(addresses, batch, ArrayRef(at).drop_front()),
                    builder.narrow(at[0]) * extents.rows,
                    body.uniforms(builder),
                    body,
                    local};
    for (DeviceAxis *axis : {&group.axes.rows, &group.axes.columns,
                             &group.axes.terms, &group.axes.lanes})
      axis->size = builder.narrow(axis->size);
    slots = engine->begin(builder, group);

    SmallVector<unsigned> rowInputs;
    for (unsigned number : parts.signature.find(&Operand::isArray))
      if (!parts.signature.operands[number].isOutput &&
          llvm::none_of(
              std::array{kColumns, kTerms, kLanes},
              [&](Variation axis) { return parts.varies(number, axis); }))
        rowInputs.push_back(number);
    extendRows(builder, group, [&](const DeviceInt &slot, Known &known) {
      loadElements(builder, parts.signature,
                   getRowAddresses(builder, group, slot), rowInputs, known);
    });
    makePasses(builder, group);
  });
}

} // namespace mlir::nd::chain

using namespace mlir;
using namespace mlir::nd;

SmallVector<ChainSchedule, 2> ChainSchedule::propose(const KernelSite &site) {
  if (!site.signature.nestsReductions() || site.signature.reducedRank != 3)
    return {};
  chain::Axes<HostInt> axes = chain::getAxes(site.getWrittenNest());
  auto findReaders = [](const HostAxis &axis) {
    return llvm::map_to_vector(
        axis.strides, [](const HostInt &stride) { return !stride.is(0); });
  };
  ChainSchedule inThreads;
  inThreads.readsRows = findReaders(axes.rows);
  inThreads.readsColumns = findReaders(axes.columns);
  inThreads.readsTerms = findReaders(axes.terms);
  inThreads.readsLanes = findReaders(axes.lanes);
  ChainSchedule narrow = inThreads;
  narrow.matrixWidth = tuning::kWidestChain / 2;
  ChainSchedule wide = inThreads;
  wide.matrixWidth = tuning::kWidestChain;
  if (wide.accepts(site.signature))
    return {narrow, wide};
  return {inThreads};
}

bool ChainSchedule::accepts(const Signature &signature) const {
  chain::Parts parts(signature, *this);
  return parts.isUsable && std::cmp_less_equal(4 * chain::measure(parts).words,
                                               parts.target.maxWorkgroupBytes);
}

HostInt ChainSchedule::pays(const KernelSite &site,
                            const HostInt &subgroupSize) {
  using namespace tuning;
  SmallVector<ChainSchedule, 2> proposed = propose(site);
  if (proposed.empty() || !proposed.back().accepts(site.signature))
    return 0;
  chain::Parts parts(site.signature, proposed.back());
  chain::Extents extents = chain::measure(parts);
  // Lavapipe's limit on loops bounds the columns, on any device whose subgroups
  // are as small as its own can be. `i32` indices bound the rows.
  constexpr int64_t kMostTrips = 60000;
  constexpr int64_t kWidestLavapipe = 16;
  constexpr int64_t kMostRows = int64_t{1} << 30;
  int64_t steps = kMostTrips /
                  (extents.trips * std::ssize(parts.passes) +
                   (parts.mixed ? extents.mixingTrips : 0) + 1) /
                  (parts.guessesMaximum ? 2 : 1);
  Nest nest = site.getWrittenNest();
  auto [rows, columns, terms, lanes] = chain::getAxes(nest);
  HostInt allRows = countElements(nest.kept);
  HostInt fits =
      (min(terms.size, lanes.size) > 0) &
      (max(terms.size, lanes.size) <= kWidestChain) &
      (columns.size <= select(subgroupSize > kWidestLavapipe,
                              kMostChainedColumns, steps * extents.columns)) &
      (allRows <= kMostRows);
  return fits & (rows.size >= kFewestChainedRows) &
         (columns.size >= kFewestChainedColumns) &
         ((allRows >= kFewestChainedRowsInAll) |
          (allRows * columns.size >= kMostStoredScores));
}

HostInt ChainSchedule::suits(ImplicitLocOpBuilder &, const Signature &,
                             const ndopt::Target &, const Nest &nest) {
  chain::Axes<HostInt> axes = chain::getAxes(nest);
  return matrixWidth == tuning::kWidestChain / 2
             ? max(axes.terms.size, axes.lanes.size) <= matrixWidth
             : 1;
}

std::unique_ptr<KernelWriter> ChainSchedule::lower(Launch &launch,
                                                   const Nest &nest) const {
  return std::make_unique<chain::Chain>(launch, nest, *this);
}
