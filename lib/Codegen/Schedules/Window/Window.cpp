#include "Window.h"

#include "Codegen/Access/Grid.h"
#include "Codegen/Access/Staging.h"
#include "Codegen/Builder/Arithmetic.h"
#include "March.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

namespace {

class Window final : public KernelWriter {
public:
  Window(Launch &launch, const Nest &nest, WindowParts parts);
  void emit(KernelBuilder &builder) override;

private:
  void divide(Launch &launch, WindowAxes &axes);
  void stage(KernelBuilder &builder, const PerOperand<DeviceInt> &starts,
             const DeviceInt &tapCount);
  Words addTap(KernelBuilder &builder, const DeviceInt &tap,
               const Words &states);
  Words addBlock(KernelBuilder &builder, const PerOperand<DeviceInt> &starts,
                 const DeviceInt &count);
  Words sumPlainly(KernelBuilder &builder, const PerOperand<DeviceInt> &starts);
  void finishOutput(KernelBuilder &builder, const DeviceInt &number);
  /// Of the thread's column, in local memory.
  DeviceInt getPosition(const DeviceInt &row) const {
    return row * getStep() + column * (parts.byColumns ? 1 : getRoom());
  }
  /// Columns are interleaved in local memory, and rows follow one another.
  DeviceInt getStep() const { return parts.byColumns ? abreast : 1; }
  DeviceInt getRoom() const { return parts.planeSize() / abreast; }
  PerOperand<DeviceInt> tapRowStarts(KernelBuilder &builder,
                                     const PerOperand<DeviceInt> &starts,
                                     const DeviceInt &tapRow);

  const Signature &signature;
  WindowParts parts;
  Accumulators sums;
  ScalarBody body;
  PerOperand<DeviceInt> addresses;
  /// Whether a workgroup may take several columns, or rows in their place.
  bool hasColumns = false;
  DeviceAxis columns;
  DeviceAxis outputs;
  DeviceAxis taps;
  SmallVector<DeviceAxis> outerAxes;
  /// The other reduced axes: each of their indices is a row of taps.
  SmallVector<DeviceAxis> tapRowAxes;
  Grid grid;
  Grid tapRowGrid;
  DeviceInt groups;
  DeviceInt tapRows;
  // Specialization constants.
  DeviceInt decimation;
  DeviceInt perThread;
  DeviceInt perGroup;
  /// The number of taps, or 0 if they are many.
  DeviceInt fixedTaps;
  /// Columns or short rows in a workgroup, and threads in each.
  DeviceInt abreast = 1;
  DeviceInt inColumn;
  // Of the running workgroup.
  Value local;
  StagedValues stagedSamples;
  StagedValues stagedTaps;
  Known uniforms;
  DeviceInt outputCount;
  // Of the running thread.
  DeviceInt column;
  DeviceInt member;
  /// False for those left over when the columns do not divide the workgroup.
  DeviceInt isMember;
};

} // namespace

Window::Window(Launch &launch, const Nest &nest, WindowParts windowParts)
    : signature(launch.signature), parts(std::move(windowParts)),
      sums(parts.combines, 1), body(launch, nest) {
  workgroupSize = tuning::kWindowThreads;
  WindowAxes axes(parts, nest);
  Nest oriented = nest;
  oriented.addresses = axes.addresses;
  addresses = launch.addresses(oriented);
  outputs = launch.strides(axes.outputs);
  outputs.size = launch.parameter("outputs", axes.outputs.size);
  taps = launch.strides(axes.taps);
  taps.size = launch.parameter("taps", axes.taps.size);
  fixedTaps = launch.specialization(
      "fixed_taps",
      select(axes.taps.size <= tuning::kMostFixedTaps, axes.taps.size, 0));
  divide(launch, axes);

  tapRowGrid = Grid(launch, {}, ArrayRef(nest.reduced).drop_front());
  groups = launch.parameter("groups", grid.hostCount);
  tapRows = nest.reduced.size() > 1
                ? launch.parameter("tap_rows", tapRowGrid.hostCount)
                : 1;
  outerAxes = launch.strides(axes.outer);
  tapRowAxes = launch.strides(ArrayRef(nest.reduced).drop_front());
  launch.dispatch(grid.hostCount);
}

void Window::divide(Launch &launch, WindowAxes &axes) {
  using namespace tuning;
  HostInt affordable = select(
      launch.threadRegisters() > kFewRegisters, parts.mostOutputs,
      std::min<int64_t>(parts.mostOutputs, kWindowOutputsInFewRegisters));
  HostInt hostPerThread = max(affordable / axes.decimation, 1);
  HostInt hostAbreast = axes.countRowsAbreast(parts, hostPerThread);
  hasColumns = parts.byColumns || !axes.outer.empty();
  if (parts.byColumns) {
    const HostInt &size = axes.columns.size;
    HostInt room = parts.halo() / (min(axes.taps.size, kWindowTapBlock) - 1);
    hostAbreast = min(select(size <= kMostOddWindowColumns, max(size, 1),
                             powerOfTwoCeiling(size, kMostWindowColumns)),
                      powerOfTwoCeiling(room / 2 + 1, kMostWindowColumns));
  } else if (hasColumns) {
    axes.columns = axes.outer.front();
    axes.outer.erase(axes.outer.begin());
  }
  SmallVector<HostInt> blocks;
  if (hasColumns) {
    abreast = launch.specialization("abreast", hostAbreast);
    columns = launch.strides(axes.columns);
    columns.size = launch.parameter("columns", axes.columns.size);
    blocks.push_back(ceilDiv(axes.columns.size, hostAbreast));
  }
  inColumn = workgroupSize / abreast;

  HostInt hostInColumn = workgroupSize / hostAbreast;
  HostInt hostPerGroup =
      min(hostPerThread * hostInColumn,
          parts.mostOutputs * hostInColumn / axes.decimation);
  decimation = launch.specialization("decimation", axes.decimation);
  perThread = launch.specialization("per_thread", hostPerThread);
  perGroup = launch.specialization("per_group", hostPerGroup);
  // Neighbouring workgroups take neighbours in memory.
  blocks.insert(parts.byColumns ? blocks.end() : blocks.begin(),
                ceilDiv(axes.outputs.size, hostPerGroup));
  grid = Grid(launch, blocks, axes.outer);
}

/// Computes the samples and the taps of a block into local memory. Threads past
/// the last sample compute that again, which lets their loads overlap.
void Window::stage(KernelBuilder &builder, const PerOperand<DeviceInt> &starts,
                   const DeviceInt &tapCount) {
  // The columns share the halo, and `divide` left each enough for its taps.
  DeviceInt mostTaps =
      select(fixedTaps, fixedTaps,
             min(parts.halo() / getStep() + 1, tuning::kWindowTapBlock));
  DeviceInt samples = (perGroup - 1) * decimation + mostTaps;
  DeviceInt steps =
      ceilDiv(parts.byColumns ? samples : min(samples, getRoom()), inColumn);
  DeviceInt lastRow = (outputCount - 1) * decimation + tapCount - 1;
  auto load = [&](const DeviceInt &step, ArrayRef<unsigned> inputs,
                  Known &known) {
    DeviceInt row = min(step * inColumn + member, lastRow);
    loadElements(builder, signature, advance(starts, taps, row), inputs, known);
  };

  int64_t mostSteps =
      parts.mostOutputs +
      llvm::divideCeilSigned(parts.halo(),
                             workgroupSize - tuning::kMostOddWindowColumns);
  SmallVector<unsigned> early, late;
  llvm::MapVector<Value, Batch> requests;
  for (int64_t words = 0; unsigned number : parts.slidingInputs) {
    const Operand &operand = signature.operands[number];
    words += operand.isMemory() ? mostSteps * wordCount(operand.element) : 0;
    bool isEarly =
        operand.isMemory() && words <= tuning::kMostRequestedSampleWords;
    (isEarly ? early : late).push_back(number);
    if (isEarly)
      requests[operand.value] =
          Batch(builder, mostSteps, wordCount(operand.element));
  }
  builder.loop(steps, Unroll::Yes, [&](DeviceInt step) {
    Known known;
    load(step, early, known);
    for (auto [value, batch] : requests)
      batch.set(builder, step, known.at(value));
  });
  builder.barrier();

  stagedTaps.fill(builder, workgroupSize, tapCount, [&](const DeviceInt &tap) {
    Known known = uniforms;
    loadElements(builder, signature, advance(starts, taps, tap),
                 parts.tapInputs, known);
    body.evaluate(builder, known, parts.taps);
    return known;
  });
  builder.loop(steps, Unroll::Yes, [&](DeviceInt step) {
    Known known = uniforms;
    for (auto [value, batch] : requests)
      known[value] = batch.get(builder, step);
    load(step, late, known);
    body.evaluate(builder, known, parts.samples);
    DeviceInt position = getPosition(member) + step * inColumn * getStep();
    DeviceInt fits = parts.byColumns ? position < parts.planeSize()
                                     : step * inColumn + member < getRoom();
    builder.when(isMember & (((step + 1) * inColumn <= getRoom()) | fits),
                 [&] { stagedSamples.write(builder, position, known); });
  });
  builder.barrier();
}

/// Adds one tap's term to the state of each of the thread's outputs.
Words Window::addTap(KernelBuilder &builder, const DeviceInt &tap,
                     const Words &states) {
  Known shared = uniforms;
  stagedTaps.read(builder, tap, shared);
  DeviceInt first = getPosition(member * perThread * decimation);

  Words result;
  for (int64_t output = 0; output < parts.mostOutputs; ++output) {
    Words state(ArrayRef(states).slice(result.size(), parts.stateWords));
    result.append(builder.computeIf(perThread > output, state, [&] {
      Known known = shared;
      stagedSamples.read(
          builder, first + (tap + output * decimation) * getStep(), known);
      return parts.addTerm(builder, body, state, known);
    }));
  }
  return result;
}

Words Window::addBlock(KernelBuilder &builder,
                       const PerOperand<DeviceInt> &starts,
                       const DeviceInt &count) {
  stage(builder, starts, count);
  Words states =
      Accumulators(parts.combines, static_cast<int>(parts.mostOutputs))
          .identity(builder);
  return builder.computeIf(member * perThread < outputCount, states, [&] {
    Words sum = states;
    DeviceInt done = 0;
    DeviceInt longest =
        select(fixedTaps, min(fixedTaps, tuning::kWindowTapStep),
               tuning::kWindowTapStep);
    for (const DeviceInt &size : {longest, DeviceInt(4), DeviceInt(1)}) {
      DeviceInt steps = (count - done) / size;
      sum = builder.loop(
          steps, sum, Unroll::No, [&](DeviceInt step, const Words &outer) {
            return builder.loop(size, outer, Unroll::Yes,
                                [&](DeviceInt tap, const Words &inner) {
                                  return addTap(
                                      builder, done + step * size + tap, inner);
                                });
          });
      done = done + steps * size;
    }
    return sum;
  });
}

PerOperand<DeviceInt> Window::tapRowStarts(KernelBuilder &builder,
                                           const PerOperand<DeviceInt> &starts,
                                           const DeviceInt &tapRow) {
  return advance(starts, tapRowAxes,
                 tapRowGrid.coordinates(builder, builder.widen(tapRow)));
}

/// One output straight from memory, with every op as written.
Words Window::sumPlainly(KernelBuilder &builder,
                         const PerOperand<DeviceInt> &starts) {
  return builder.loop(
      tapRows, sums.identity(builder), Unroll::No,
      [&](DeviceInt tapRow, const Words &total) {
        PerOperand<DeviceInt> firstTap = tapRowStarts(builder, starts, tapRow);
        return builder.loop(
            taps.size, total, Unroll::No,
            [&](DeviceInt tap, const Words &state) {
              Known known = uniforms;
              loadElements(builder, signature, advance(firstTap, taps, tap),
                           body.missingInputs(known, sums.inputs()), known);
              body.evaluate(builder, known, sums.inputs());
              return sums.merge(builder, state, sums.term(builder, known));
            });
      });
}

void Window::finishOutput(KernelBuilder &builder, const DeviceInt &number) {
  PerOperand<DeviceInt> starts = advance(addresses, outputs, number);
  Words state = builder.get(local, getPosition(number), parts.stateWords,
                            parts.planeSize());
  DeviceInt isSuspect = 0;
  ArrayRef<DeviceInt> rest = state;
  for (const Accumulator &sum : sums.members) {
    if (needsCareAtNaN(sum))
      isSuspect =
          isSuspect | isNaN(builder, sum.type, rest.take_front(sum.words()));
    rest = rest.drop_front(sum.words());
  }
  state = builder.computeIf(isSuspect, state,
                            [&] { return sumPlainly(builder, starts); });

  Known known = uniforms;
  SmallVector<unsigned> results = signature.find(&Operand::isOutput);
  loadElements(builder, signature, starts, parts.resultInputs, known);
  sums.finish(builder, state, known);
  body.evaluate(builder, known, signature.valuesOf(results));
  storeElements(builder, signature, starts, results, known);
}

void Window::emit(KernelBuilder &builder) {
  local = builder.allocate(parts.localWords(), ndopt::AddressSpace::Local);
  stagedSamples = {parts.samples, local, 0, parts.planeSize()};
  stagedTaps = {parts.taps, local, parts.planes() * parts.planeSize(),
                tuning::kWindowTapBlock};
  DeviceInt group = builder.workgroup();
  builder.when(group < groups, [&] {
    SmallVector<DeviceInt> at = grid.coordinates(builder, group);
    DeviceInt thread = builder.thread();
    column = parts.byColumns ? thread % abreast
                             : select(abreast > 1, thread / inColumn, 0);
    member = parts.byColumns ? thread / abreast
                             : select(abreast > 1, thread % inColumn, thread);
    isMember = (inColumn * abreast == workgroupSize) | (member < inColumn);
    DeviceInt stores = isMember;
    ArrayRef<DeviceInt> rest = at;
    if (hasColumns) {
      if (!parts.byColumns)
        std::swap(at[0], at[1]);
      DeviceInt wanted = rest.consume_front() * abreast + column;
      stores = stores & (wanted < columns.size);
      addresses = advance(addresses, columns, min(wanted, columns.size - 1));
    }
    DeviceInt firstOutput = rest.consume_front() * perGroup;
    addresses =
        advance(advance(addresses, outputs, firstOutput), outerAxes, rest);
    outputCount = builder.narrow(min(outputs.size - firstOutput, perGroup));
    uniforms = body.uniforms(builder);
    loadElements(builder, signature, addresses, parts.uniformInputs, uniforms);
    body.hoist(builder, uniforms);

    constexpr int kBlock = tuning::kWindowTapBlock;
    Accumulators all(parts.combines, static_cast<int>(parts.mostOutputs));
    DeviceInt tapCount =
        select(fixedTaps, fixedTaps, builder.narrow(taps.size));
    Words states = builder.loop(
        tapRows, all.identity(builder), Unroll::No,
        [&](DeviceInt tapRow, const Words &outer) {
          PerOperand<DeviceInt> starts =
              tapRowStarts(builder, addresses, tapRow);
          return builder.loop(
              ceilDiv(tapCount, kBlock), outer, Unroll::No,
              [&](DeviceInt block, const Words &total) {
                return all.merge(
                    builder, total,
                    addBlock(builder, advance(starts, taps, block * kBlock),
                             min(tapCount - block * kBlock, kBlock)));
              });
        });

    // Through local memory again, so that neighbouring threads store
    // neighbours.
    builder.barrier();
    for (int64_t output = 0; output < parts.mostOutputs; ++output)
      builder.when(isMember & (perThread > output), [&] {
        builder.set(
            local, getPosition(member * perThread) + output * getStep(),
            ArrayRef(states).slice(output * parts.stateWords, parts.stateWords),
            parts.planeSize());
      });
    builder.barrier();
    builder.loop(perThread, Unroll::No, [&](DeviceInt round) {
      DeviceInt number = round * inColumn + member;
      builder.when(stores & (number < outputCount),
                   [&] { finishOutput(builder, number); });
    });
  });
}

std::unique_ptr<KernelWriter> WindowSchedule::lower(Launch &launch,
                                                    const Nest &nest) const {
  WindowParts parts(launch.signature, *this);
  if (marches)
    return march(launch, nest, std::move(parts));
  return std::make_unique<Window>(launch, nest, std::move(parts));
}
