#include "Fetches.h"

#include "ShortTuning.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

SmallVector<FetchOp> Fetches::find(const Signature &signature) {
  DenseSet<Value> varying(
      llvm::from_range, signature.valuesOf(signature.find([](const Operand &o) {
        return o.isFull() && !o.isOutput;
      })));
  DenseSet<Value> late;
  SmallVector<FetchOp> fetches;
  for (Operation &op : signature.body) {
    for (Value operand : op.getOperands()) {
      if (worksAlongRow(&op) || late.contains(operand))
        late.insert_range(op.getResults());
      if (varying.contains(operand))
        varying.insert_range(op.getResults());
    }
    if (isa<FetchOp>(op) && varying.contains(op.getResult(0)) &&
        !late.contains(op.getResult(0)))
      fetches.push_back(cast<FetchOp>(op));
  }
  return fetches;
}

Fetches::Fetches(Launch &launch, const PatchNest &patchNest,
                 const Patch::Index &extents)
    : extents(extents) {
  HostInt areSteady = 1;
  HostInt gains = 0;
  SmallVector<std::pair<HostInt, HostInt>> shapes;
  for (FetchOp op : find(launch.signature)) {
    unsigned place = cast<BlockArgument>(op.getPlace()).getArgNumber();
    const PatchNest::Layout &layout = patchNest.layouts[place];
    for (unsigned number :
         launch.signature.findInputs({op.getOffset(), op.getCondition()}))
      for (PatchAxis axis : {kChannels, kTerms, kLanes})
        areSteady = areSteady & (patchNest.axes[axis].strides[number] == 0);
    int bytes = elementInfo(op.getType()).bytes;
    HostInt piece = patchNest.getPieceBytes(place);
    areSteady = areSteady & layout.isDense[kLanes] & (piece >= 4);
    gains = gains | (piece > bytes);
    fetches.push_back({op, bytes});
    shapes.emplace_back(piece,
                        select(layout.isDense[kChannels], 1 << kChannels, 0) |
                            select(layout.isDense[kTerms], 1 << kTerms, 0));
  }
  if (fetches.empty())
    return;
  HostInt tries = areSteady & gains;
  triesPieces = launch.specialization("fetches_pieces", tries) != 0;
  for (auto [fetch, shape] : llvm::zip(fetches, shapes)) {
    fetch.pieceBytes =
        launch.specialization("fetched_bytes", select(tries, shape.first, 4));
    DeviceInt dense =
        launch.specialization("fetched_axes", select(tries, shape.second, 0));
    fetch.runs = extents;
    fetch.runs[kLanes] = 1;
    for (PatchAxis axis : {kChannels, kTerms})
      fetch.runs[axis] = select(dense & (1 << axis), 1, extents[axis]);
  }
}

DeviceInt Fetches::locateRuns(KernelBuilder &builder, ScalarBody &body,
                              Fetch fetch, Inputs inputs) const {
  auto locate = [&](const DeviceInt &run, const Words &bits) {
    Known known = inputs(toIndex(run, fetch.runs));
    body.evaluate(builder, known,
                  {fetch.op.getOffset(), fetch.op.getCondition()});
    auto get = [&](Value value) { return builder.join(known.at(value)); };
    DeviceInt start = select(
        get(fetch.op.getCondition()),
        get(fetch.op.getPlace()) + get(fetch.op.getOffset()) * fetch.bytes, 0);
    fetch.starts.set(builder, run, builder.split(start));
    return Words{bits[0] | builder.narrow(start)};
  };
  Words bits = builder.loop(countIndices(fetch.runs), {0}, Unroll::Yes, locate);
  return (bits[0] & (fetch.pieceBytes - 1)) == 0;
}

void Fetches::requestPieces(KernelBuilder &builder, const Fetch &fetch) const {
  DeviceInt inRun = countInRun(fetch) * fetch.bytes / fetch.pieceBytes;
  builder.loop(
      countIndices(fetch.runs) * inRun, Unroll::Yes, [&](DeviceInt piece) {
        DeviceInt start =
            builder.join(fetch.starts.get(builder, piece / inRun));
        for (int bytes = 4; bytes <= tuning::kAccessBytes; bytes *= 2)
          builder.when(fetch.pieceBytes == bytes, [&] {
            builder.set(fetch.packed.memory, piece * (bytes / 4),
                        builder.computeIf(start != 0, Words(bytes / 4, 0), [&] {
                          return builder.read(start + piece % inRun * bytes,
                                              bytes, bytes);
                        }));
          });
      });
}

void Fetches::receivePieces(KernelBuilder &builder, const Fetch &fetch) const {
  Patch::Index inRun;
  for (PatchAxis axis : kPatchAxes)
    inRun[axis] = extents[axis] / fetch.runs[axis];
  builder.loop(countIndices(extents), Unroll::Yes, [&](DeviceInt number) {
    Patch::Index index = toIndex(number % countInRun(fetch), inRun);
    Patch::Index run = toIndex(number / countInRun(fetch), fetch.runs);
    for (PatchAxis axis : kPatchAxes)
      index[axis] = index[axis] + run[axis];
    DeviceInt byte = number * fetch.bytes;
    fetch.results.set(builder, toNumber(index, extents),
                      builder.getElement(fetch.packed.memory, byte / 4,
                                         byte % 4, fetch.bytes));
  });
}

void Fetches::make(KernelBuilder &builder, ScalarBody &body,
                   const DeviceInt &isWhole, Inputs inputs) {
  if (fetches.empty())
    return;
  SmallVector<Value> values;
  for (Fetch &fetch : fetches) {
    values.push_back(fetch.op);
    fetch.starts = Batch(builder, tuning::kMostShortElements, 2);
    for (Batch *batch : {&fetch.packed, &fetch.results})
      *batch = Batch(builder, tuning::kMostShortElements,
                     wordCount(fetch.op.getType()));
  }
  Words takesPieces = builder.computeIf(triesPieces, {0}, [&] {
    DeviceInt fit = isWhole;
    for (const Fetch &fetch : fetches)
      fit = fit & locateRuns(builder, body, fetch, inputs);
    return Words{fit};
  });
  auto fetchElement = [&](const Patch::Index &index) {
    Known known = inputs(index);
    body.evaluate(builder, known, values);
    for (auto [fetch, value] : llvm::zip(fetches, values))
      fetch.results.set(builder, toNumber(index, extents), known.at(value));
  };
  builder.either(
      takesPieces.front(),
      [&] {
        for (auto step : {&Fetches::requestPieces, &Fetches::receivePieces})
          for (const Fetch &fetch : fetches)
            (this->*step)(builder, fetch);
      },
      [&] { forEachIndex(builder, extents, fetchElement); });
}

void Fetches::get(KernelBuilder &builder, const Patch::Index &index,
                  Known &known) const {
  for (const Fetch &fetch : fetches)
    known[fetch.op->getResult(0)] =
        fetch.results.get(builder, toNumber(index, extents));
}
