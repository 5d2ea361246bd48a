#include "March.h"

#include "Codegen/Access/Grid.h"
#include "Codegen/Access/Pieces.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

namespace {

/// Some values of the body, for each of several places, in registers.
class KeptValues {
public:
  KeptValues() = default;
  KeptValues(KernelBuilder &builder, ArrayRef<Value> values, int64_t places) {
    for (Value value : values)
      batches[value] =
          Batch(builder, places, static_cast<int64_t>(wordsIn(value)));
  }
  void set(KernelBuilder &builder, const DeviceInt &place,
           const Known &known) const {
    for (const auto &[value, batch] : batches)
      batch.set(builder, place, known.at(value));
  }
  void get(KernelBuilder &builder, const DeviceInt &place, Known &known) const {
    for (const auto &[value, batch] : batches)
      known[value] = batch.get(builder, place);
  }

private:
  llvm::MapVector<Value, Batch> batches;
};

class March final : public KernelWriter {
public:
  March(Launch &launch, const Nest &nest, WindowParts parts);
  void emit(KernelBuilder &builder) override;

private:
  HostInt chooseWidth(const Pieces::Layout &layout,
                      const HostInt &tapCount) const;
  void enter(KernelBuilder &builder, const DeviceInt &item);
  void takeBatch(KernelBuilder &builder, const DeviceInt &firstRow);
  void addSample(KernelBuilder &builder, const DeviceInt &step,
                 const DeviceInt &lane);
  void storeOldest(KernelBuilder &builder, const DeviceInt &step,
                   const DeviceInt &output);

  const Signature &signature;
  const WindowParts parts;
  const Accumulators sums;
  ScalarBody body;
  PerOperand<DeviceInt> addresses;
  DeviceAxis columns, outputs, taps;
  SmallVector<DeviceAxis> outer;
  Grid grid;
  DeviceInt items;
  /// Outputs in a strip.
  DeviceInt length;
  std::vector<Pieces> samplePieces, outputPieces, resultPieces;
  // Specialization constants, as is the number of taps.
  DeviceInt width;
  /// Rows that a thread requests at once.
  DeviceInt batch;

  // Of the running thread.
  Known uniforms;
  DeviceInt outputCount;
  KeptValues keptTaps, keptSamples;
  /// For each lane, the outputs that have had 1, 2, ... of their taps.
  Batch states;
};

} // namespace

March::March(Launch &launch, const Nest &nest, WindowParts windowParts)
    : signature(launch.signature), parts(std::move(windowParts)),
      sums(parts.combines, 1), body(launch, nest) {
  using namespace tuning;
  workgroupSize = kWindowThreads;
  WindowAxes axes(parts, nest);
  Nest oriented = nest;
  oriented.addresses = axes.addresses;
  addresses = launch.addresses(oriented);
  columns = launch.strides(axes.columns);
  outputs = launch.strides(axes.outputs);
  outputs.size = launch.parameter("outputs", axes.outputs.size);
  taps = launch.strides(axes.taps);
  taps.size = launch.specialization("taps", axes.taps.size);
  outer = launch.strides(axes.outer);

  Pieces::Layout layout{axes.columns, axes.addresses, axes.outer};
  layout.outer.push_back(axes.outputs);
  HostInt hostWidth = chooseWidth(layout, axes.taps.size);
  width = launch.specialization("width", hostWidth);
  batch = launch.specialization(
      "batch", min(kMarchedLanes / hostWidth, kMostMarchedRows));
  auto divide = [&](ArrayRef<unsigned> numbers, std::vector<Pieces> &pieces) {
    for (unsigned number : numbers)
      pieces.emplace_back(launch, layout, number, hostWidth, width,
                          columns.strides[number]);
  };
  divide(parts.slidingInputs, samplePieces);
  divide(parts.resultInputs, outputPieces);
  divide(signature.find(&Operand::isOutput), resultPieces);

  // Long strips read few rows twice, but there must be enough of them.
  HostInt vectors = axes.columns.size / hostWidth;
  HostInt longest =
      min(max(countElements(nest.kept) / hostWidth / kWantedMarchers,
              axes.taps.size),
          (axes.taps.size - 1) * kMarchedOverlaps);
  HostInt hostLength =
      ceilDiv(axes.outputs.size, ceilDiv(axes.outputs.size, longest));
  length = launch.parameter("strip_length", hostLength);
  grid = Grid(launch, {vectors, ceilDiv(axes.outputs.size, hostLength)},
              axes.outer);
  items = launch.parameter("items", grid.hostCount);
  launch.dispatch(ceilDiv(grid.hostCount, workgroupSize));
}

HostInt March::chooseWidth(const Pieces::Layout &layout,
                           const HostInt &tapCount) const {
  // Stores are the accesses that suffer most from gaps.
  int widest = 0;
  for (unsigned number : signature.find(&Operand::isOutput))
    widest = std::max(widest, signature.operands[number].bytes());
  HostInt affordable = tuning::kMostMarchedWords / parts.stateWords / tapCount;
  return min(
      min(Pieces::countLanes(signature, layout, parts.lead),
          std::min(signature.vectorWidth(signature.find(&Operand::isArray)),
                   tuning::kAccessBytes / widest)),
      powerOfTwoCeiling(affordable / 2 + 1, Pieces::kMostLanes));
}

void March::enter(KernelBuilder &builder, const DeviceInt &item) {
  using namespace tuning;
  SmallVector<DeviceInt> at = grid.coordinates(builder, item);
  DeviceInt firstOutput = at[1] * length;
  outputCount = builder.narrow(min(outputs.size - firstOutput, length));
  addresses = advance(
      advance(addresses, {columns, outputs}, {at[0] * width, firstOutput}),
      outer, ArrayRef(at).drop_front(2));
  uniforms = body.uniforms(builder);
  loadElements(builder, signature, addresses, parts.uniformInputs, uniforms);
  body.hoist(builder, uniforms);

  for (Pieces &pieces : llvm::concat<Pieces>(samplePieces, outputPieces))
    pieces.allocate(builder, kMostMarchedRows);
  for (Pieces &pieces : resultPieces)
    pieces.allocate(builder, 1);
  keptSamples = KeptValues(builder, parts.samples, kMarchedLanes);
  keptTaps = KeptValues(builder, parts.taps, kMostFixedTaps);
  builder.loop(taps.size, Unroll::Yes, [&](DeviceInt tap) {
    Known known = uniforms;
    loadElements(builder, signature, advance(addresses, taps, tap),
                 parts.tapInputs, known);
    body.evaluate(builder, known, parts.taps);
    keptTaps.set(builder, tap, known);
  });
  states =
      Batch(builder, kMostMarchedWords / parts.stateWords, parts.stateWords);
  builder.loop(taps.size * width, Unroll::Yes, [&](DeviceInt number) {
    states.set(builder, number, sums.identity(builder));
  });
}

void March::addSample(KernelBuilder &builder, const DeviceInt &step,
                      const DeviceInt &lane) {
  Known sample = uniforms;
  keptSamples.get(builder, step * width + lane, sample);
  builder.loop(taps.size, Unroll::Yes, [&](DeviceInt fromLast) {
    DeviceInt tap = taps.size - 1 - fromLast;
    Known known = sample;
    keptTaps.get(builder, tap, known);
    Words before =
        selectWords(tap == 0, sums.identity(builder),
                    states.get(builder, max(tap - 1, 0) * width + lane));
    states.set(builder, tap * width + lane,
               parts.addTerm(builder, body, before, known));
  });
}

void March::storeOldest(KernelBuilder &builder, const DeviceInt &step,
                        const DeviceInt &output) {
  builder.loop(width, Unroll::Yes, [&](DeviceInt lane) {
    Known known = uniforms;
    for (const Pieces &pieces : outputPieces)
      known[pieces.operand.value] = pieces.get(builder, step, lane);
    sums.finish(builder, states.get(builder, (taps.size - 1) * width + lane),
                known);
    body.evaluate(builder, known,
                  signature.valuesOf(signature.find(&Operand::isOutput)));
    for (const Pieces &pieces : resultPieces)
      pieces.set(builder, lane, known.at(pieces.operand.value));
  });
  PerOperand<DeviceInt> places = advance(addresses, outputs, output);
  for (const Pieces &pieces : resultPieces)
    pieces.store(builder, places[pieces.number]);
}

/// Rows past the strip's last repeat it, and complete no output.
void March::takeBatch(KernelBuilder &builder, const DeviceInt &firstRow) {
  DeviceInt overlap = taps.size - 1;
  builder.loop(batch, Unroll::Yes, [&](DeviceInt step) {
    DeviceInt row = min(firstRow + step, outputCount + overlap - 1);
    auto request = [&](ArrayRef<Pieces> all, const DeviceInt &position) {
      PerOperand<DeviceInt> places = advance(addresses, outputs, position);
      for (const Pieces &pieces : all)
        pieces.request(builder, step, places[pieces.number]);
    };
    request(samplePieces, row);
    request(outputPieces, max(row - overlap, 0));
  });
  // This always holds, but keeps the driver from waiting between the loads.
  builder.when(firstRow < outputCount + overlap, [&] {
    builder.loop(batch * width, Unroll::Yes, [&](DeviceInt number) {
      Known known = uniforms;
      for (const Pieces &pieces : samplePieces)
        known[pieces.operand.value] =
            pieces.get(builder, number / width, number % width);
      body.evaluate(builder, known, parts.samples);
      keptSamples.set(builder, number, known);
    });
    builder.loop(batch, Unroll::Yes, [&](DeviceInt step) {
      builder.loop(width, Unroll::Yes,
                   [&](DeviceInt lane) { addSample(builder, step, lane); });
      DeviceInt output = firstRow + step - overlap;
      builder.when((output >= 0) & (output < outputCount),
                   [&] { storeOldest(builder, step, output); });
    });
  });
}

void March::emit(KernelBuilder &builder) {
  DeviceInt item = builder.workgroup() * workgroupSize + builder.thread();
  builder.when(item < items, [&] {
    enter(builder, item);
    builder.loop(ceilDiv(outputCount + taps.size - 1, batch), Unroll::No,
                 [&](DeviceInt round) { takeBatch(builder, round * batch); });
  });
}

bool nd::canMarch(const Signature &signature, const WindowParts &parts) {
  return parts.byColumns && llvm::none_of(parts.combines, needsCareAtNaN) &&
         signature.mostEvaluations() == INT64_MAX &&
         signature.find(&Operand::isArray).size() <=
             tuning::kMostMarchedOperands;
}

HostInt nd::shouldMarch(const WindowParts &parts, const WindowAxes &axes,
                        const Nest &nest) {
  using namespace tuning;
  int64_t mostTaps =
      std::min<int64_t>(kMostFixedTaps, kMostMarchedWords / parts.stateWords);
  return (axes.taps.size >= kFewestWindowTaps) & (axes.taps.size <= mostTaps) &
         (axes.taps.size == countElements(nest.reduced)) &
         (axes.columns.size >= kFewestMarchedColumns) &
         (axes.outputs.size >= axes.taps.size);
}

std::unique_ptr<KernelWriter> nd::march(Launch &launch, const Nest &nest,
                                        WindowParts parts) {
  return std::make_unique<March>(launch, nest, std::move(parts));
}
