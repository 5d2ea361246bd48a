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
Words multiplyAdd(KernelBuilder &device, Type type, const Words &state,
                  const Words &a, const Words &b) {
  return device.call(
      "multiply_add_" + StringRef(elementInfo(type).numpyName),
      device.i32(concatenate({state, a, b})), [&](ArrayRef<IntExpr> words) {
        auto complex = dyn_cast<ComplexType>(type);
        Type real = complex ? complex.getElementType() : type;
        SmallVector<Value> v;
        for (size_t size = wordCount(real); !words.empty();
             words = words.drop_front(size))
          v.push_back(device.fromWords(words.take_front(size), real));
        auto add = [&](Value total, Value x, Value y) -> Value {
          // Under a declared rounding mode, drivers fuse only what is written
          // so.
          return math::FmaOp::create(device, x, y, total,
                                     arith::FastMathFlags::contract);
        };
        if (!complex)
          return device.toWords(add(v[0], v[1], v[2]));
        Value re = add(
            add(v[0], v[2], v[4]),
            arith::NegFOp::create(device, v[3], arith::FastMathFlags::contract),
            v[5]);
        Value im = add(add(v[1], v[2], v[5]), v[3], v[4]);
        return concatenate({device.toWords(re), device.toWords(im)});
      });
}

class Window final : public KernelWriter {
public:
  Window(Launch &launch, const Nest &nest, Partition parts);
  void emit(KernelBuilder &device) override;

private:
  void stage(KernelBuilder &device, ArrayRef<unsigned> inputs,
             ArrayRef<Value> values, const PerOperand &starts,
             const IntExpr &count, const IntExpr &base, int64_t pitch);
  Words addTap(KernelBuilder &device, const IntExpr &tap, const Words &states);
  Words addBlock(KernelBuilder &device, const PerOperand &starts,
                 const IntExpr &count);
  Words sumPlainly(KernelBuilder &device, const PerOperand &starts);
  void finishOutput(KernelBuilder &device, const IntExpr &number);
  PerOperand planeStarts(KernelBuilder &device, const PerOperand &starts,
                         const IntExpr &plane);

  const Signature &signature;
  Partition parts;
  Accumulators sums;
  ScalarBody body;
  PerOperand addresses;
  Axis outputs;
  Axis taps;
  SmallVector<Axis> batchAxes;
  /// The other reduced axes: each of their indices is a plane of taps.
  SmallVector<Axis> planeAxes;
  Grid grid;
  Grid planeGrid;
  IntExpr groups;
  IntExpr planes;
  // Specialization constants.
  IntExpr decimation;
  IntExpr perThread;
  IntExpr perGroup;
  // Of the running workgroup.
  Value local;
  Known uniforms;
  IntExpr outputCount;
};

} // namespace

Window::Window(Launch &launch, const Nest &nest, Partition partition)
    : signature(launch.signature), parts(std::move(partition)),
      sums(parts.combines, 1), body(launch, nest) {
  workgroupSize = tuning::kWindowThreads;
  Nest oriented = nest;
  Axis hostTaps = orientTaps(parts, nest, oriented.addresses);
  const Axis &hostOutputs = nest.kept.front();
  addresses = launch.addresses(oriented);
  outputs = launch.strides(hostOutputs);
  outputs.size = launch.parameter(hostOutputs.size);
  taps = launch.strides(hostTaps);
  taps.size = launch.parameter(hostTaps.size);

  IntExpr hostDecimation = max(decimationOf(parts, hostOutputs, hostTaps), 1);
  IntExpr affordable = select(
      launch.threadRegisters() > tuning::kFewRegisters, parts.mostOutputs,
      std::min<int64_t>(parts.mostOutputs,
                        tuning::kWindowOutputsInFewRegisters));
  IntExpr hostPerThread = max(affordable / hostDecimation, 1);
  IntExpr hostPerGroup =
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
void Window::stage(KernelBuilder &device, ArrayRef<unsigned> inputs,
                   ArrayRef<Value> values, const PerOperand &starts,
                   const IntExpr &count, const IntExpr &base, int64_t pitch) {
  if (values.empty())
    return;
  int64_t together = std::min<int64_t>(
      tuning::kWindowStagedTogether,
      static_cast<int64_t>(llvm::divideCeil(pitch, workgroupSize)));
  device.loop(
      ceilDiv(count, together * workgroupSize), Unroll::No, [&](IntExpr round) {
        device.loop(together, Unroll::Yes, [&](IntExpr step) {
          // Computing the last again, not branching, lets the loads overlap.
          IntExpr position =
              (round * together + step) * workgroupSize + device.thread();
          Known known = uniforms;
          loadElements(device, signature,
                       advance(starts, taps, min(position, count - 1)), inputs,
                       known);
          body.evaluate(device, known, values);
          device.when(position < count, [&] {
            device.set(
                local, base + position,
                concatenate(llvm::map_to_vector(
                    values, [&](Value value) { return known.at(value); })),
                pitch);
          });
        });
      });
}

/// Adds one tap's term to the state of each of the thread's outputs.
Words Window::addTap(KernelBuilder &device, const IntExpr &tap,
                     const Words &states) {
  auto unstage = [&](Known &known, ArrayRef<Value> values, IntExpr position,
                     int64_t pitch) {
    for (Value value : values) {
      known[value] = device.get(local, position, wordsIn(value), pitch);
      position = position + static_cast<int64_t>(wordsIn(value)) * pitch;
    }
  };
  Known shared = uniforms;
  unstage(shared, parts.taps, tap + parts.planes() * parts.planeSize(),
          tuning::kWindowTapBlock);
  IntExpr first = device.thread() * perThread;

  Words result;
  for (int64_t output = 0; output < parts.mostOutputs; ++output) {
    Words state(ArrayRef(states).slice(result.size(), parts.stateWords));
    result.append(device.update(perThread > output, state, [&] {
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
        body.evaluate(device, known,
                      fuses ? SmallVector<Value>(product->getOperands())
                            : sum.inputs());
        next.append(fuses ? multiplyAdd(device, sum.type, own,
                                        known.at(product->getOperand(0)),
                                        known.at(product->getOperand(1)))
                          : sum.merge(device, own, sum.term(device, known)));
      }
      return next;
    }));
  }
  return result;
}

Words Window::addBlock(KernelBuilder &device, const PerOperand &starts,
                       const IntExpr &count) {
  device.barrier();
  stage(device, parts.slidingInputs, parts.samples, starts,
        (outputCount - 1) * decimation + count, 0, parts.planeSize());
  stage(device, parts.tapInputs, parts.taps, starts, count,
        parts.planes() * parts.planeSize(), tuning::kWindowTapBlock);
  device.barrier();
  Words states =
      Accumulators(parts.combines, static_cast<int>(parts.mostOutputs))
          .identity(device);
  return device.update(device.thread() * perThread < outputCount, states, [&] {
    Words sum = states;
    IntExpr done = 0;
    for (int size : {tuning::kWindowTapStep, 4, 1}) {
      IntExpr steps = (count - done) / size;
      sum = device.loop(
          steps, sum, Unroll::No, [&](IntExpr step, const Words &outer) {
            return device.loop(
                size, outer, Unroll::Yes, [&](IntExpr tap, const Words &inner) {
                  return addTap(device, done + step * size + tap, inner);
                });
          });
      done = done + steps * size;
    }
    return sum;
  });
}

PerOperand Window::planeStarts(KernelBuilder &device, const PerOperand &starts,
                               const IntExpr &plane) {
  return advance(starts, planeAxes,
                 planeGrid.coordinates(device, device.widen(plane)));
}

/// One output straight from memory, with every op as written.
Words Window::sumPlainly(KernelBuilder &device, const PerOperand &starts) {
  return device.loop(
      planes, sums.identity(device), Unroll::No,
      [&](IntExpr plane, const Words &total) {
        PerOperand firstTap = planeStarts(device, starts, plane);
        return device.loop(
            taps.size, total, Unroll::No, [&](IntExpr tap, const Words &state) {
              Known known = uniforms;
              loadElements(device, signature, advance(firstTap, taps, tap),
                           body.missingInputs(known, sums.inputs()), known);
              body.evaluate(device, known, sums.inputs());
              return sums.merge(device, state, sums.term(device, known));
            });
      });
}

void Window::finishOutput(KernelBuilder &device, const IntExpr &number) {
  PerOperand starts = advance(addresses, outputs, number);
  Words state = device.get(local, number, parts.stateWords, parts.planeSize());
  IntExpr isSuspect = 0;
  ArrayRef<IntExpr> rest = state;
  for (const Accumulator &sum : sums.members) {
    if (needsCareAtNaN(sum))
      isSuspect =
          isSuspect |
          (device
               .call("is_nan_" + StringRef(elementInfo(sum.type).numpyName),
                     device.i32(rest.take_front(sum.words())),
                     [&](ArrayRef<IntExpr> words) {
                       return device.toWords(createElementwise(
                           device, device.getLoc(), "isnan",
                           device.fromWords(words, sum.type)));
                     })
               .front() != 0);
    rest = rest.drop_front(sum.words());
  }
  state = device.update(isSuspect, state,
                        [&] { return sumPlainly(device, starts); });

  Known known = uniforms;
  loadElements(device, signature, starts, parts.outputInputs, known);
  sums.finish(device, state, known);
  SmallVector<unsigned> results = signature.find(&Operand::isOutput);
  body.evaluate(device, known, signature.valuesOf(results));
  for (unsigned result : results)
    device.writeElement(known.at(signature.operands[result].value),
                        starts[result], signature.operands[result].element);
}

void Window::emit(KernelBuilder &device) {
  local = device.staging(parts.localWords(), ndopt::AddressSpace::Local);
  IntExpr group = device.workgroup();
  device.when(group < groups, [&] {
    SmallVector<IntExpr> at = grid.coordinates(device, group);
    IntExpr firstOutput = at.front() * perGroup;
    addresses = advance(advance(addresses, outputs, firstOutput), batchAxes,
                        ArrayRef(at).drop_front());
    outputCount = device.narrow(min(outputs.size - firstOutput, perGroup));
    uniforms = body.uniforms(device);
    loadElements(device, signature, addresses, parts.uniformInputs, uniforms);
    body.hoist(device, uniforms);

    constexpr int kBlock = tuning::kWindowTapBlock;
    Accumulators all(parts.combines, static_cast<int>(parts.mostOutputs));
    IntExpr tapCount = device.narrow(taps.size);
    Words states = device.loop(
        planes, all.identity(device), Unroll::No,
        [&](IntExpr plane, const Words &outer) {
          PerOperand starts = planeStarts(device, addresses, plane);
          return device.loop(
              ceilDiv(tapCount, kBlock), outer, Unroll::No,
              [&](IntExpr block, const Words &total) {
                return all.merge(
                    device, total,
                    addBlock(device, advance(starts, taps, block * kBlock),
                             min(tapCount - block * kBlock, kBlock)));
              });
        });

    // Through local memory again, so that neighbouring threads store
    // neighbours.
    device.barrier();
    for (int64_t output = 0; output < parts.mostOutputs; ++output)
      device.when(perThread > output, [&] {
        device.set(
            local, device.thread() * perThread + output,
            ArrayRef(states).slice(output * parts.stateWords, parts.stateWords),
            parts.planeSize());
      });
    device.barrier();
    device.loop(perThread, Unroll::No, [&](IntExpr round) {
      IntExpr number = round * workgroupSize + device.thread();
      device.when(number < outputCount, [&] { finishOutput(device, number); });
    });
  });
}

std::unique_ptr<KernelWriter> WindowSchedule::lower(Launch &launch,
                                                    const Nest &nest) const {
  return std::make_unique<Window>(launch, nest,
                                  Partition(launch.signature, stays));
}
