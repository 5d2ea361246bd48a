#include "Panels.h"

#include "Codegen/Builder/Arithmetic.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

Panel::Panel(Launch &launch, const Geometry &geometry, Side side)
    : geometry(geometry), factor(geometry.parts.factors[side]), side(side) {
  const HostInt &hostAlongDepth = geometry.hostAlongDepth[side];
  for (unsigned number : factor.inputs) {
    layouts.emplace_back(launch, geometry.loops, number, factor.width(), side,
                         hostAlongDepth);
    if (launch.signature.operands[number].isFull())
      hostIsAligned = hostIsAligned & layouts.back().hostIsAligned;
  }
  alongDepth = launch.specialization("along_depth", hostAlongDepth) != 0;
  hasPartialVectors =
      launch.specialization(
          "has_partial_vectors",
          (hostAlongDepth == 0) &
              (geometry.loops.sides[side].front().size % factor.width() !=
               0)) != 0;

  const Tiling<DeviceInt> &tiling = geometry.tiling;
  hasLinesOfTerms = geometry.parts.unit ? alongDepth == 0 : 1;
  pitch =
      select(hasLinesOfTerms, tiling.pitch(geometry.grain, factor, side, true),
             tiling.pitch(geometry.grain, factor, side, false));
  room =
      select(hasLinesOfTerms, tiling.room(geometry.grain, factor, side, true),
             tiling.room(geometry.grain, factor, side, false));
}

void Panel::forEachSlot(KernelBuilder &builder,
                        function_ref<void(const Slot &)> visit) const {
  const Tiling<DeviceInt> &tiling = geometry.tiling;
  int threads = geometry.grain.threads;
  DeviceInt vectors = tiling.vectors(geometry.grain, factor, side);
  DeviceInt extent = geometry.extent(side);
  DeviceInt along = select(alongDepth, tiling.depth, extent) / factor.width();
  DeviceInt across = select(alongDepth, extent, tiling.depth);
  // Written so that the driver sees a constant from one slot to the next.
  DeviceInt thread = builder.thread() & (threads - 1);
  builder.loop(ceilDiv(vectors, threads), Unroll::Yes, [&](DeviceInt number) {
    DeviceInt skipped = number * threads / along;
    DeviceInt line = thread / along + skipped;
    DeviceInt first = thread % along * factor.width();
    DeviceInt isOne = tiling.copies == 1;
    DeviceInt copy = select(isOne, 0, line / across);
    line = select(isOne, line, line % across);
    builder.when((vectors >= threads) | (thread < vectors), [&] {
      visit({number, copy, select(alongDepth, line, first),
             select(alongDepth, first, line), thread / along, skipped,
             thread % along});
    });
  });
}

void Panel::enter(KernelBuilder &builder, const Assignment &assignment) {
  int64_t mostSlots = geometry.most([&](const Tiling<int64_t> &tiling) {
    return llvm::divideCeilSigned(tiling.vectors(geometry.grain, factor, side),
                                  geometry.grain.threads);
  });
  int64_t requested = 0;
  for (const LaneLayout &layout : layouts)
    requested += layout.words();
  places = Batch(builder, mostSlots, 2 * std::ssize(layouts) + 1);
  requests = Batch(builder, mostSlots, requested);

  const FlatAxes &axes = geometry.sides[side];
  DeviceInt first = assignment.tiles[side] * geometry.extent(side);
  isAtEdge = hasPartialVectors &
             (first + geometry.extent(side) > builder.narrow(axes.length));
  forEachSlot(builder, [&](const Slot &slot) {
    FlatAxes::Place place = axes.locate(
        builder,
        geometry.batch
            .locate(builder, geometry.addresses, assignment.matrix + slot.copy)
            .addresses,
        first + slot.position,
        builder.narrow(select(alongDepth, 1, factor.width())));
    Words words;
    for (unsigned number : factor.inputs)
      words.append(builder.split(place.addresses[number] +
                                 builder.widen(slot.term) *
                                     geometry.depth.front().strides[number]));
    words.push_back(place.lanes);
    places.set(builder, slot.number, words);
  });
}

/// A vector past the step's last term moves back onto that term.
SmallVector<LaneLayout::Span> Panel::getSpans(KernelBuilder &builder,
                                              const Slot &slot,
                                              const Geometry::Step &step,
                                              bool isWhole) const {
  Words place = places.get(builder, slot.number);
  DeviceInt lanes = factor.width();
  DeviceInt excess = 0;
  if (!isWhole) {
    DeviceInt term = min(slot.term, step.terms - 1);
    excess = builder.widen(select(step.isPartial, slot.term - term, 0));
    lanes = select(alongDepth, min(step.terms - term, lanes), place.back());
  }
  SmallVector<LaneLayout::Span> spans;
  for (auto [k, number] : llvm::enumerate(factor.inputs)) {
    const DeviceInt &deep = geometry.depth.front().strides[number];
    const DeviceInt &own = geometry.sides[side].axes.front().strides[number];
    spans.push_back({builder.join(place[2 * k], place[2 * k + 1]) +
                         step.offsets[number] - excess * deep,
                     select(alongDepth, deep, own), lanes});
  }
  return spans;
}

void Panel::request(KernelBuilder &builder, const Geometry::Step &step) const {
  auto read = [&](bool isWhole) {
    forEachSlot(builder, [&](const Slot &slot) {
      Words words;
      for (auto [layout, span] :
           llvm::zip(layouts, getSpans(builder, slot, step, isWhole)))
        words.append(layout.read(builder, span));
      requests.set(builder, slot.number, words);
    });
  };
  builder.either(
      step.isPartial | isAtEdge, [&] { read(false); }, [&] { read(true); });
}

/// The vector's 16 bytes.
Words Panel::compute(KernelBuilder &builder, const Slot &slot,
                     const Geometry::Step &step, ScalarBody &body,
                     const Known &uniforms) const {
  Words requested = requests.get(builder, slot.number);
  if (const Operand &first =
          geometry.parts.signature.operands[factor.inputs[0]];
      first.isMemory() && first.value == factor.values.front() &&
      first.element == factor.stagedType && first.bytes() == factor.bytes)
    return requested;

  SmallVector<Known> lanes(factor.width(), uniforms);
  ArrayRef<DeviceInt> rest = requested;
  for (auto [layout, span] :
       llvm::zip(layouts, getSpans(builder, slot, step, /*isWhole=*/false))) {
    layout.deliver(builder, span, Words(rest.take_front(layout.words())),
                   lanes);
    rest = rest.drop_front(layout.words());
  }
  Words elements;
  for (Known &lane : lanes) {
    body.evaluate(builder, lane, factor.values);
    Words own;
    for (Value value : factor.values)
      own.append(factor.stagedType ? convert(builder, lane.at(value),
                                             value.getType(), factor.stagedType)
                                   : lane.at(value));
    own.resize((factor.bytes + 3) / 4, 0);
    elements.append(own);
  }
  return pack(elements, factor.bytes);
}

/// `words` with all but the first `bytes` bytes cleared.
static Words keepBytes(Words words, const DeviceInt &bytes) {
  for (auto [k, word] : llvm::enumerate(words)) {
    DeviceInt kept = max(bytes - static_cast<int64_t>(4 * k), 0);
    word = select(kept >= 4, word, word & ((1 << ((kept & 3) << 3)) - 1));
  }
  return words;
}

void Panel::stage(KernelBuilder &builder, const Geometry::Step &step,
                  ScalarBody &body, const Known &uniforms, Value local,
                  const DeviceInt &base) const {
  forEachSlot(builder, [&](const Slot &slot) {
    Words vector = compute(builder, slot, step, body, uniforms);
    if (geometry.parts.isProduct)
      vector = builder.computeIf(step.isPartial, vector, [&] {
        return keepBytes(
            vector, (step.terms - slot.term) *
                        builder.narrow(select(alongDepth, factor.bytes, 16)));
      });
    int64_t width = factor.width();
    auto scatter = [&] {
      int64_t size = 4 / width;
      DeviceInt first = base + slot.term * pitch + slot.line / width;
      for (auto [k, word] : llvm::enumerate(vector)) {
        auto term = static_cast<int64_t>(k) / size;
        Value position =
            builder.i32(first + (slot.skipped / width + pitch * term));
        Value lane = builder.i32(slot.line % width * size +
                                 static_cast<int64_t>(k) % size);
        SetLaneOp::create(builder, builder.i32(word), local, position, lane);
      }
    };
    builder.either(geometry.parts.unit ? 0 : alongDepth, scatter, [&] {
      DeviceInt ofCopies =
          slot.term * pitch + slot.copy * (geometry.extent(side) / width);
      builder.setVector(local,
                        base + slot.inLine +
                            select(alongDepth | (geometry.tiling.copies == 1),
                                   slot.line * pitch + slot.skipped * pitch,
                                   ofCopies),
                        vector);
    });
  });
}

void Panels::sweep(KernelBuilder &builder, const Assignment &assignment,
                   const Known &uniforms, Value local,
                   function_ref<void(const Staged &)> use,
                   const PerSide<DeviceInt> &wanted) {
  for (Panel &panel : sides)
    panel.enter(builder, assignment);
  const DeviceInt &buffers = geometry.tiling.buffers;
  auto getBases = [&](const DeviceInt &index) {
    DeviceInt base =
        (index & (buffers - 1)) * (sides[kLeft].room + sides[kRight].room);
    return PerSide<DeviceInt>{base, base + sides[kLeft].room};
  };
  // Reads a step, and stages it after `meanwhile`. Drivers copy registers that
  // cross from one iteration or branch to another, and so wait for the loads.
  auto fetch = [&](const DeviceInt &index, const DeviceInt &isNeeded,
                   function_ref<void()> meanwhile) {
    Geometry::Step step = geometry.locateStep(
        builder, assignment.firstStep + min(index, assignment.steps - 1));
    for (Side side : kSides)
      builder.when(isNeeded & wanted[side],
                   [&] { sides[side].request(builder, step); });
    meanwhile();
    for (Side side : kSides)
      builder.when(isNeeded & wanted[side], [&] {
        sides[side].stage(builder, step, body, uniforms, local,
                          getBases(index)[side]);
      });
  };
  fetch(0, 1, [] {});
  // So the last step is read twice. The barrier keeps the driver from putting
  // the loads off until they are needed.
  auto useStep = [&](const DeviceInt &index) {
    DeviceInt number = assignment.firstStep + index;
    builder.barrier();
    use({number, geometry.locateStep(builder, number).terms, getBases(index)});
    builder.when(buffers == 1, [&] { builder.barrier(); });
  };
  builder.loop(assignment.steps, Unroll::No, [&](DeviceInt index) {
    fetch(index + 1, geometry.hasOneStep == 0, [&] { useStep(index); });
  });
}
