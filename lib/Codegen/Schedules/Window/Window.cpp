#include "Window.h"

#include "Codegen/Access/Grid.h"
#include "Codegen/Tuning.h"
#include "WindowParts.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

namespace {

/// `state + a * b` by the textbook formula, in fused multiply-adds.
Words multiplyAdd(KernelBuilder &builder, Type type, const Words &state,
                  const Words &a, const Words &b) {
  return builder.call(
      "multiply_add_" + StringRef(elementInfo(type).numpyName),
      builder.i32(concatenate({state, a, b})), [&](ArrayRef<DeviceInt> words) {
        auto complex = dyn_cast<ComplexType>(type);
        Type real = complex ? complex.getElementType() : type;
        SmallVector<Value> v;
        for (size_t size = wordCount(real); !words.empty();
             words = words.drop_front(size))
          v.push_back(builder.fromWords(words.take_front(size), real));
        auto add = [&](Value total, Value x, Value y) -> Value {
          // Under a declared rounding mode, drivers fuse only what is written
          // so.
          return math::FmaOp::create(builder, x, y, total,
                                     arith::FastMathFlags::contract);
        };
        if (!complex)
          return builder.toWords(add(v[0], v[1], v[2]));
        Value re = add(add(v[0], v[2], v[4]),
                       arith::NegFOp::create(builder, v[3],
                                             arith::FastMathFlags::contract),
                       v[5]);
        Value im = add(add(v[1], v[2], v[5]), v[3], v[4]);
        return concatenate({builder.toWords(re), builder.toWords(im)});
      });
}

class Window final : public KernelWriter {
public:
  Window(Launch &launch, const Nest &nest, Partition parts);
  void emit(KernelBuilder &builder) override;

private:
  void stage(KernelBuilder &builder, ArrayRef<unsigned> inputs,
             ArrayRef<Value> values, const PerOperand<DeviceInt> &starts,
             const DeviceInt &count, const DeviceInt &base, int64_t pitch);
  Words addTap(KernelBuilder &builder, const DeviceInt &tap,
               const Words &states);
  Words addBlock(KernelBuilder &builder, const PerOperand<DeviceInt> &starts,
                 const DeviceInt &count);
  Words sumPlainly(KernelBuilder &builder, const PerOperand<DeviceInt> &starts);
  void finishOutput(KernelBuilder &builder, const DeviceInt &number);
  PerOperand<DeviceInt> planeStarts(KernelBuilder &builder,
                                    const PerOperand<DeviceInt> &starts,
                                    const DeviceInt &plane);

  const Signature &signature;
  Partition parts;
  Accumulators sums;
  ScalarBody body;
  PerOperand<DeviceInt> addresses;
  DeviceAxis outputs;
  DeviceAxis taps;
  SmallVector<DeviceAxis> batchAxes;
  /// The other reduced axes: each of their indices is a plane of taps.
  SmallVector<DeviceAxis> planeAxes;
  Grid grid;
  Grid planeGrid;
  DeviceInt groups;
  DeviceInt planes;
  // Specialization constants.
  DeviceInt decimation;
  DeviceInt perThread;
  DeviceInt perGroup;
  // Of the running workgroup.
  Value local;
  Known uniforms;
  DeviceInt outputCount;
};

} // namespace

Window::Window(Launch &launch, const Nest &nest, Partition partition)
    : signature(launch.signature), parts(std::move(partition)),
      sums(parts.combines, 1), body(launch, nest) {
  workgroupSize = tuning::kWindowThreads;
  Nest oriented = nest;
  HostAxis hostTaps = orientTaps(parts, nest, oriented.addresses);
  const HostAxis &hostOutputs = nest.kept.front();
  addresses = launch.addresses(oriented);
  outputs = launch.strides(hostOutputs);
  outputs.size = launch.parameter(hostOutputs.size);
  taps = launch.strides(hostTaps);
  taps.size = launch.parameter(hostTaps.size);

  HostInt hostDecimation = max(decimationOf(parts, hostOutputs, hostTaps), 1);
  HostInt affordable = select(
      launch.threadRegisters() > tuning::kFewRegisters, parts.mostOutputs,
      std::min<int64_t>(parts.mostOutputs,
                        tuning::kWindowOutputsInFewRegisters));
  HostInt hostPerThread = max(affordable / hostDecimation, 1);
  HostInt hostPerGroup =
      min(hostPerThread * workgroupSize,
          parts.mostOutputs * workgroupSize / hostDecimation);
  decimation = launch.specialization(hostDecimation);
  perThread = launch.specialization(hostPerThread);
  perGroup = launch.specialization(hostPerGroup);

  grid = Grid(launch, ceilDiv(hostOutputs.size, hostPerGroup),
              ArrayRef(nest.kept).drop_front());
  planeGrid = Grid(launch, {}, ArrayRef(nest.reduced).drop_front());
  groups = launch.parameter(grid.hostCount);
  planes = nest.reduced.size() > 1 ? launch.parameter(planeGrid.hostCount) : 1;
  batchAxes = launch.strides(ArrayRef(nest.kept).drop_front());
  planeAxes = launch.strides(ArrayRef(nest.reduced).drop_front());
  launch.dispatch(grid.hostCount);
}

/// Computes `values` at `count` steps along the taps' axis, into local memory.
void Window::stage(KernelBuilder &builder, ArrayRef<unsigned> inputs,
                   ArrayRef<Value> values, const PerOperand<DeviceInt> &starts,
                   const DeviceInt &count, const DeviceInt &base,
                   int64_t pitch) {
  if (values.empty())
    return;
  int64_t together = std::min<int64_t>(
      tuning::kWindowStagedTogether,
      static_cast<int64_t>(llvm::divideCeil(pitch, workgroupSize)));
  builder.loop(
      ceilDiv(count, together * workgroupSize), Unroll::No,
      [&](DeviceInt round) {
        builder.loop(together, Unroll::Yes, [&](DeviceInt step) {
          // Computing the last again, not branching, lets the loads overlap.
          DeviceInt position =
              (round * together + step) * workgroupSize + builder.thread();
          Known known = uniforms;
          loadElements(builder, signature,
                       advance(starts, taps, min(position, count - 1)), inputs,
                       known);
          body.evaluate(builder, known, values);
          builder.when(position < count, [&] {
            builder.set(
                local, base + position,
                concatenate(llvm::map_to_vector(
                    values, [&](Value value) { return known.at(value); })),
                pitch);
          });
        });
      });
}

/// Adds one tap's term to the state of each of the thread's outputs.
Words Window::addTap(KernelBuilder &builder, const DeviceInt &tap,
                     const Words &states) {
  auto unstage = [&](Known &known, ArrayRef<Value> values, DeviceInt position,
                     int64_t pitch) {
    for (Value value : values) {
      known[value] = builder.get(local, position, wordsIn(value), pitch);
      position = position + static_cast<int64_t>(wordsIn(value)) * pitch;
    }
  };
  Known shared = uniforms;
  unstage(shared, parts.taps, tap + parts.planes() * parts.planeSize(),
          tuning::kWindowTapBlock);
  DeviceInt first = builder.thread() * perThread;

  Words result;
  for (int64_t output = 0; output < parts.mostOutputs; ++output) {
    Words state(ArrayRef(states).slice(result.size(), parts.stateWords));
    result.append(builder.computeIf(perThread > output, state, [&] {
      Known known = shared;
      unstage(known, parts.samples,
              first * decimation + (tap + output * decimation),
              parts.planeSize());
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
  stage(builder, parts.slidingInputs, parts.samples, starts,
        (outputCount - 1) * decimation + count, 0, parts.planeSize());
  stage(builder, parts.tapInputs, parts.taps, starts, count,
        parts.planes() * parts.planeSize(), tuning::kWindowTapBlock);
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

PerOperand<DeviceInt> Window::planeStarts(KernelBuilder &builder,
                                          const PerOperand<DeviceInt> &starts,
                                          const DeviceInt &plane) {
  return advance(starts, planeAxes,
                 planeGrid.coordinates(builder, builder.widen(plane)));
}

/// One output straight from memory, with every op as written.
Words Window::sumPlainly(KernelBuilder &builder,
                         const PerOperand<DeviceInt> &starts) {
  return builder.loop(
      planes, sums.identity(builder), Unroll::No,
      [&](DeviceInt plane, const Words &total) {
        PerOperand<DeviceInt> firstTap = planeStarts(builder, starts, plane);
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
          isSuspect |
          (builder
               .call("is_nan_" + StringRef(elementInfo(sum.type).numpyName),
                     builder.i32(rest.take_front(sum.words())),
                     [&](ArrayRef<DeviceInt> words) {
                       return builder.toWords(createElementwise(
                           builder, builder.getLoc(), "isnan",
                           builder.fromWords(words, sum.type)));
                     })
               .front() != 0);
    rest = rest.drop_front(sum.words());
  }
  state = builder.computeIf(isSuspect, state,
                            [&] { return sumPlainly(builder, starts); });

  Known known = uniforms;
  loadElements(builder, signature, starts, parts.outputInputs, known);
  sums.finish(builder, state, known);
  SmallVector<unsigned> results = signature.find(&Operand::isOutput);
  body.evaluate(builder, known, signature.valuesOf(results));
  for (unsigned result : results)
    builder.writeElement(known.at(signature.operands[result].value),
                         starts[result], signature.operands[result].element);
}

void Window::emit(KernelBuilder &builder) {
  local = builder.allocate(parts.localWords(), ndopt::AddressSpace::Local);
  DeviceInt group = builder.workgroup();
  builder.when(group < groups, [&] {
    SmallVector<DeviceInt> at = grid.coordinates(builder, group);
    DeviceInt firstOutput = at.front() * perGroup;
    addresses = advance(advance(addresses, outputs, firstOutput), batchAxes,
                        ArrayRef(at).drop_front());
    outputCount = builder.narrow(min(outputs.size - firstOutput, perGroup));
    uniforms = body.uniforms(builder);
    loadElements(builder, signature, addresses, parts.uniformInputs, uniforms);
    body.hoist(builder, uniforms);

    constexpr int kBlock = tuning::kWindowTapBlock;
    Accumulators all(parts.combines, static_cast<int>(parts.mostOutputs));
    DeviceInt tapCount = builder.narrow(taps.size);
    Words states = builder.loop(
        planes, all.identity(builder), Unroll::No,
        [&](DeviceInt plane, const Words &outer) {
          PerOperand<DeviceInt> starts = planeStarts(builder, addresses, plane);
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
                                  Partition(launch.signature, stays));
}
