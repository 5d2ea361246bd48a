#include "Window.h"

#include "Codegen/Access/Grid.h"
#include "Codegen/Access/Staging.h"
#include "Codegen/Builder/Arithmetic.h"
#include "WindowParts.h"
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
  void stage(KernelBuilder &builder, const StagedValues &staged,
             ArrayRef<unsigned> inputs, const PerOperand<DeviceInt> &starts,
             const DeviceInt &count);
  Words addTap(KernelBuilder &builder, const DeviceInt &tap,
               const Words &states);
  Words addBlock(KernelBuilder &builder, const PerOperand<DeviceInt> &starts,
                 const DeviceInt &count);
  Words sumPlainly(KernelBuilder &builder, const PerOperand<DeviceInt> &starts);
  void finishOutput(KernelBuilder &builder, const DeviceInt &number);
  PerOperand<DeviceInt> tapRowStarts(KernelBuilder &builder,
                                     const PerOperand<DeviceInt> &starts,
                                     const DeviceInt &tapRow);

  const Signature &signature;
  WindowParts parts;
  Accumulators sums;
  ScalarBody body;
  PerOperand<DeviceInt> addresses;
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
  // Of the running workgroup.
  Value local;
  StagedValues stagedSamples;
  StagedValues stagedTaps;
  Known uniforms;
  DeviceInt outputCount;
};

} // namespace

Window::Window(Launch &launch, const Nest &nest, WindowParts windowParts)
    : signature(launch.signature), parts(std::move(windowParts)),
      sums(parts.combines, 1), body(launch, nest) {
  workgroupSize = tuning::kWindowThreads;
  Nest oriented = nest;
  HostAxis hostTaps = orientTaps(parts, nest, oriented.addresses);
  const HostAxis &hostOutputs = nest.kept.front();
  addresses = launch.addresses(oriented);
  outputs = launch.strides(hostOutputs);
  outputs.size = launch.parameter("outputs", hostOutputs.size);
  taps = launch.strides(hostTaps);
  taps.size = launch.parameter("taps", hostTaps.size);

  HostInt hostDecimation = max(decimationOf(parts, hostOutputs, hostTaps), 1);
  HostInt affordable = select(
      launch.threadRegisters() > tuning::kFewRegisters, parts.mostOutputs,
      std::min<int64_t>(parts.mostOutputs,
                        tuning::kWindowOutputsInFewRegisters));
  HostInt hostPerThread = max(affordable / hostDecimation, 1);
  HostInt hostPerGroup =
      min(hostPerThread * workgroupSize,
          parts.mostOutputs * workgroupSize / hostDecimation);
  decimation = launch.specialization("decimation", hostDecimation);
  perThread = launch.specialization("per_thread", hostPerThread);
  perGroup = launch.specialization("per_group", hostPerGroup);

  grid = Grid(launch, ceilDiv(hostOutputs.size, hostPerGroup),
              ArrayRef(nest.kept).drop_front());
  tapRowGrid = Grid(launch, {}, ArrayRef(nest.reduced).drop_front());
  groups = launch.parameter("groups", grid.hostCount);
  tapRows = nest.reduced.size() > 1
                ? launch.parameter("tap_rows", tapRowGrid.hostCount)
                : 1;
  outerAxes = launch.strides(ArrayRef(nest.kept).drop_front());
  tapRowAxes = launch.strides(ArrayRef(nest.reduced).drop_front());
  launch.dispatch(grid.hostCount);
}

/// Fills `staged` from `inputs`, for `count` steps along the taps' axis.
void Window::stage(KernelBuilder &builder, const StagedValues &staged,
                   ArrayRef<unsigned> inputs,
                   const PerOperand<DeviceInt> &starts,
                   const DeviceInt &count) {
  staged.fill(builder, workgroupSize, count, [&](const DeviceInt &position) {
    Known known = uniforms;
    loadElements(builder, signature, advance(starts, taps, position), inputs,
                 known);
    body.evaluate(builder, known, staged.values);
    return known;
  });
}

/// Adds one tap's term to the state of each of the thread's outputs.
Words Window::addTap(KernelBuilder &builder, const DeviceInt &tap,
                     const Words &states) {
  Known shared = uniforms;
  stagedTaps.read(builder, tap, shared);
  DeviceInt first = builder.thread() * perThread;

  Words result;
  for (int64_t output = 0; output < parts.mostOutputs; ++output) {
    Words state(ArrayRef(states).slice(result.size(), parts.stateWords));
    result.append(builder.computeIf(perThread > output, state, [&] {
      Known known = shared;
      stagedSamples.read(
          builder, first * decimation + (tap + output * decimation), known);
      Words next;
      for (const Accumulator &sum : sums.members) {
        Words own(ArrayRef(state).slice(next.size(), sum.words()));
        Operation *product = productIn(sum);
        bool fuses = product && !known.contains(product->getResult(0)) &&
                     body.missingInputs(
                             known, SmallVector<Value>(product->getOperands()))
                         .empty();
        body.evaluate(builder, known,
                      fuses ? SmallVector<Value>(product->getOperands())
                            : sum.inputs());
        next.append(fuses ? multiplyAdd(builder, sum.type, own,
                                        known.at(product->getOperand(0)),
                                        known.at(product->getOperand(1)))
                          : sum.merge(builder, own, sum.term(builder, known)));
      }
      return next;
    }));
  }
  return result;
}

Words Window::addBlock(KernelBuilder &builder,
                       const PerOperand<DeviceInt> &starts,
                       const DeviceInt &count) {
  builder.barrier();
  stage(builder, stagedSamples, parts.slidingInputs, starts,
        (outputCount - 1) * decimation + count);
  stage(builder, stagedTaps, parts.tapInputs, starts, count);
  builder.barrier();
  Words states =
      Accumulators(parts.combines, static_cast<int>(parts.mostOutputs))
          .identity(builder);
  return builder.computeIf(
      builder.thread() * perThread < outputCount, states, [&] {
        Words sum = states;
        DeviceInt done = 0;
        for (int size : {tuning::kWindowTapStep, 4, 1}) {
          DeviceInt steps = (count - done) / size;
          sum = builder.loop(
              steps, sum, Unroll::No, [&](DeviceInt step, const Words &outer) {
                return builder.loop(
                    size, outer, Unroll::Yes,
                    [&](DeviceInt tap, const Words &inner) {
                      return addTap(builder, done + step * size + tap, inner);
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
  Words state = builder.get(local, number, parts.stateWords, parts.planeSize());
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
  loadElements(builder, signature, starts, parts.outputInputs, known);
  sums.finish(builder, state, known);
  SmallVector<unsigned> results = signature.find(&Operand::isOutput);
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
    DeviceInt firstOutput = at.front() * perGroup;
    addresses = advance(advance(addresses, outputs, firstOutput), outerAxes,
                        ArrayRef(at).drop_front());
    outputCount = builder.narrow(min(outputs.size - firstOutput, perGroup));
    uniforms = body.uniforms(builder);
    loadElements(builder, signature, addresses, parts.uniformInputs, uniforms);
    body.hoist(builder, uniforms);

    constexpr int kBlock = tuning::kWindowTapBlock;
    Accumulators all(parts.combines, static_cast<int>(parts.mostOutputs));
    DeviceInt tapCount = builder.narrow(taps.size);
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
      builder.when(perThread > output, [&] {
        builder.set(
            local, builder.thread() * perThread + output,
            ArrayRef(states).slice(output * parts.stateWords, parts.stateWords),
            parts.planeSize());
      });
    builder.barrier();
    builder.loop(perThread, Unroll::No, [&](DeviceInt round) {
      DeviceInt number = round * workgroupSize + builder.thread();
      builder.when(number < outputCount,
                   [&] { finishOutput(builder, number); });
    });
  });
}

std::unique_ptr<KernelWriter> WindowSchedule::lower(Launch &launch,
                                                    const Nest &nest) const {
  return std::make_unique<Window>(launch, nest,
                                  WindowParts(launch.signature, stays));
}
