#include "Run.h"

#include "Codegen/Tuning.h"
#include "Grid.h"

using namespace mlir;
using namespace mlir::nd;
using namespace layout_class;

/// Leaves room in an `i32` for the threads that start past the end.
static constexpr int64_t kLongest32BitRun = 1 << 29;

/// In a shorter run, too many subgroups would take both ways of fetching.
static constexpr int64_t kFewestVectorsToShareTests = 128;

/// Folding is about as rare as a fourth axis.
static constexpr int64_t kFoldDepth = 2;

/// Interleaved outputs whose elements a thread may store together.
static constexpr size_t kMostJoinedOutputs = 4;

/// All of the run's outputs if they are few, alike, and whole vectors; or none.
static SmallVector<unsigned> findJoinable(const Signature &signature,
                                          const Run::Layout &layout) {
  SmallVector<unsigned> outputs =
      llvm::filter_to_vector(layout.operands, [&](unsigned number) {
        return signature.operands[number].isOutput &&
               signature.operands[number].isFull();
      });
  if (outputs.size() < 2 || outputs.size() > kMostJoinedOutputs ||
      signature.atomic || llvm::any_of(outputs, [&](unsigned number) {
        return signature.operands[number].bytes() * layout.width !=
               tuning::kAccessBytes;
      }))
    return {};
  return outputs;
}

HostInt Run::joinsOutputs(const Signature &signature, const Layout &layout) {
  SmallVector<unsigned> outputs = findJoinable(signature, layout);
  if (outputs.empty())
    return 0;
  int64_t bytes = signature.operands[outputs[0]].bytes();
  const HostInt &start = layout.addresses[outputs[0]];
  HostInt result = (layout.spreads.value_or(0) == 0) & (layout.head == 0);
  HostInt bits = start;
  for (int64_t place = 0; unsigned output : outputs) {
    result = result & (layout.addresses[output] == start + bytes * place++) &
             (layout.axis.strides[output] == bytes * std::ssize(outputs));
    if (layout.fold)
      result = result & (layout.fold->jumps[output] == 0);
    for (const HostAxis &axis : layout.outer) {
      result = result & (axis.strides[output] == axis.strides[outputs[0]]);
      bits = bits | axis.strides[output];
    }
  }
  return result & ((bits & (tuning::kAccessBytes - 1)) == 0);
}

Run::Run(Launch &launch, const Layout &layout, DeviceAxis passed)
    : width(layout.width), hostHead(layout.head), signature(&launch.signature),
      axis(std::move(passed)), classes(signature->operands.size(), 0),
      lead(layout.lead), folds(layout.fold), jumps(classes) {
  HostInt peeling = 0;
  if (layout.lead) {
    unsigned number = *layout.lead;
    int bytes = signature->operands[number].bytes();
    HostInt outerBits = 0;
    for (const HostAxis &outer : layout.outer)
      outerBits = outerBits | outer.strides[number];
    peeling = layout.peels & (layout.axis.strides[number] == bytes) &
              (((layout.addresses[number] | outerBits) & (bytes - 1)) == 0);
    if (layout.fold)
      peeling = peeling & (layout.fold->jumps[number] == 0);
    HostInt mask = select(peeling, layout.alignedLanes.value_or(width) - 1, 0);
    int64_t shift = llvm::Log2_32(bytes);
    HostInt sameHead = ((outerBits >> shift) & mask) == 0;
    hostHead =
        hostHead +
        (select(sameHead, layout.addresses[number] >> shift, mask) & mask);
    headMask = launch.specialization("head_mask", mask);
  }
  for (unsigned number : layout.operands)
    classes[number] = launch.specialization({"access", number},
                                            classify(layout, number, peeling));
  joinable = findJoinable(*signature, layout);
  if (!joinable.empty())
    isJoined = launch.specialization(
        "is_joined", joinsOutputs(*signature, layout) & (hostHead == 0));
  if (layout.spreads)
    spacing = launch.specialization(
        "spacing", select(*layout.spreads, tuning::kSpread, 1));
  isLong = launch.specialization("run_is_long",
                                 layout.axis.size > kLongest32BitRun) != 0;
  if (!signature->body.getOps<FetchOp>().empty())
    sharesTests = launch.specialization(
                      "shares_tests",
                      (layout.axis.size >= kFewestVectorsToShareTests * width) &
                          (layout.fold ? layout.fold->isUsed == 0 : 1)) != 0;
  if (!layout.fold)
    return;
  HostInt hostPeriod = select(layout.fold->isUsed, layout.fold->period, 1);
  period = launch.parameter("period", hostPeriod, kFoldDepth);
  periodReciprocal =
      launch.parameter("period_reciprocal", reciprocal(hostPeriod), kFoldDepth);
  for (unsigned number : layout.operands)
    jumps[number] = launch.parameter({"jump", number},
                                     layout.fold->jumps[number], kFoldDepth);
}

HostInt Run::classify(const Layout &layout, unsigned number,
                      const HostInt &peeling) const {
  const Operand &operand = signature->operands[number];
  int unit = operand.unit();
  const HostInt &stride = layout.axis.strides[number];
  HostInt step = stride / unit;
  HostInt isSmall = (step >= -1) & (step <= tuning::kLargestConstantStep) &
                    (step * unit == stride);
  HostInt result = select(isSmall, step + kStepBias, 0);
  if (layout.fold)
    result = result | select(layout.fold->jumps[number] != 0, kFolded, 0);
  if (layout.spreads)
    result = result | select(*layout.spreads & (stride != 0), kSpreadOut, 0);
  if (!operand.isMemory())
    return result;

  // Follow a vector's lowest byte as each start, and so its head, moves.
  HostInt direction = select(stride < 0, -unit, unit);
  auto shifted = [&](const PerOperand<HostInt> &moves) {
    if (!layout.lead)
      return moves[number];
    int64_t leadShift =
        llvm::Log2_32(signature->operands[*layout.lead].bytes());
    return moves[number] - select(peeling,
                                  (moves[*layout.lead] >> leadShift) &
                                      (layout.alignedLanes.value_or(width) - 1),
                                  0) *
                               direction;
  };
  HostInt bits = shifted(layout.addresses) - layout.head * direction +
                 select(stride < 0, unit, 0);
  for (const HostAxis &outer : layout.outer) {
    bits = bits | shifted(outer.strides);
    // Heads that differ then add up to something that no peeling takes back.
    if (layout.alignedLanes && layout.lead)
      bits =
          bits | select(shifted(outer.strides) != outer.strides[number], 1, 0);
  }
  HostInt isAligned =
      ((bits & (std::min(width * unit, tuning::kAccessBytes) - 1)) == 0) &
      (magnitude(stride) == unit);
  return result | select(isAligned, kAligned, 0);
}

DeviceInt Run::peeledHead(KernelBuilder &builder,
                          const PerOperand<DeviceInt> &rows) const {
  if (!lead)
    return 0;
  int64_t shift = llvm::Log2_32(signature->operands[*lead].bytes());
  return (builder.narrow(rows[*lead]) >> shift) & headMask;
}

std::pair<DeviceInt, DeviceInt> Run::roomAround(KernelBuilder &builder,
                                                const Chunk &chunk) const {
  auto clamp = [&](const DeviceInt &room) {
    return select(
        isLong,
        builder.narrow(max(min(room, kLongest32BitRun), -kLongest32BitRun)),
        builder.narrow(room));
  };
  return {clamp(chunk.start), clamp(axis.size - chunk.start)};
}

DeviceInt Run::isInside(KernelBuilder &builder, const Chunk &chunk,
                        const DeviceInt &margin) const {
  auto [before, after] = roomAround(builder, chunk);
  return (chunk.isWhole & (margin == 0)) |
         ((before >= margin) & (after > margin + spacing * (width - 1)));
}

ActiveLanes Run::activeLanes(KernelBuilder &builder, const Chunk &chunk) const {
  auto [before, after] = roomAround(builder, chunk);
  DeviceInt outside = max(0 - before, 0);
  return {chunk.start + outside, chunk.isShifted ? 0 : outside,
          min(ceilDiv(after, spacing), width) - outside};
}

Words Run::withActive(KernelBuilder &builder, const Chunk &chunk,
                      function_ref<Words(const ActiveLanes &)> body) const {
  return builder.choose(
      width == 1 ? 1 : isInside(builder, chunk, 0),
      [&] { return body({chunk.start, 0, width}); },
      [&] { return body(activeLanes(builder, chunk)); });
}

DeviceInt Run::jumpsBefore(KernelBuilder &builder, unsigned operand,
                           const DeviceInt &position) const {
  return folds ? quickQuotient(builder, position, periodReciprocal) *
                     select(classes[operand] & kFolded, jumps[operand], 0)
               : 0;
}

Cursor Run::cursor(KernelBuilder &builder, const Chunk &chunk,
                   const ActiveLanes &active, unsigned operand) const {
  const DeviceInt &layoutClass = classes[operand];
  DeviceInt biased = layoutClass & kStepMask;
  DeviceInt stride = select(biased == 0, axis.strides[operand],
                            (builder.widen(biased) - kStepBias) *
                                signature->operands[operand].unit());
  DeviceInt laneZero = chunk.isShifted ? active.first : chunk.start;
  Cursor result{.vector = vectorOf(operand),
                .folds = folds,
                .mayFault = !signature->body.getOps<FaultOp>().empty(),
                .lanes = active,
                .layoutClass = layoutClass,
                .address = chunk.rows[operand] + laneZero * stride,
                .stride = stride * spacing};
  if (!folds)
    return result;
  DeviceInt periods = quickQuotient(builder, active.first, periodReciprocal);
  result.jump = select(layoutClass & kFolded, jumps[operand], 0);
  result.address = result.address + jumpsBefore(builder, operand, active.first);
  result.inPeriod = builder.narrow(active.first) -
                    builder.narrow(periods) * builder.narrow(period);
  result.reciprocal =
      builder.narrow(periodReciprocal >> (kReciprocalBits - kPeriodBits)) + 1;
  return result;
}

int64_t Run::requestedWords(ArrayRef<unsigned> operands) const {
  int64_t words = 0;
  for (unsigned operand : operands)
    words += vectorOf(operand).requestedWords();
  return words;
}

DeviceInt Run::fetchAhead(KernelBuilder &builder, const Chunk &chunk,
                          ArrayRef<unsigned> operands) const {
  DeviceInt neighbour = chunk.start & (spacing - 1);
  DeviceInt position =
      min(chunk.start + neighbour * (width - 1), axis.size - 1);
  DeviceInt seen = 0;
  for (unsigned operand : operands) {
    Cursor at =
        cursor(builder, {chunk.rows, position}, {position, 0, 1}, operand);
    seen = seen | builder.readElement(at.address, at.vector.element).front();
  }
  return seen;
}

Words Run::request(KernelBuilder &builder, const Chunk &chunk,
                   ArrayRef<unsigned> operands,
                   ArrayRef<DeviceInt> absent) const {
  if (operands.empty())
    return {};
  // A pair reaches past its vector, so only where the run does too.
  DeviceInt reaches = 0;
  for (unsigned operand : operands)
    if (vectorOf(operand).readsPairs())
      reaches = reaches | isUnalignedVector(classes[operand]);
  auto readAll = [&](const ActiveLanes &active) {
    Words words;
    for (size_t k = 0; k < operands.size(); ++k)
      words.append(builder.choose(
          absent.empty() ? 0 : absent[k],
          [&] { return Words(requestedWords(operands[k]), 0); },
          [&] {
            return cursor(builder, chunk, active, operands[k]).read(builder);
          }));
    return words;
  };
  DeviceInt isWhole =
      chunk.hasMargins |
      isInside(builder, chunk, builder.narrow(select(reaches, width, 0)));
  return builder.choose(
      width == 1 ? 1 : isWhole,
      [&] { return readAll({chunk.start, 0, width}); },
      [&] { return readAll(activeLanes(builder, chunk)); });
}

Words Run::receive(KernelBuilder &builder, unsigned operand,
                   ArrayRef<DeviceInt> requested) const {
  return vectorOf(operand).arrange(builder, requested, classes[operand]);
}

Words Run::receiveLanes(KernelBuilder &builder, unsigned operand,
                        ArrayRef<DeviceInt> requested) const {
  Words lanes = unpack(receive(builder, operand, requested),
                       signature->operands[operand].bytes(), width);
  // The driver then works out only once what follows from a repeated element,
  // such as its reciprocal.
  return builder.computeIf(
      width > 1 ? hasStep(classes[operand], 0) : 0, lanes, [&] {
        Words first(ArrayRef(lanes).take_front(lanes.size() / width));
        return concatenate(SmallVector<Words>(width, first));
      });
}

SmallVector<DeviceInt> Run::laneAddresses(KernelBuilder &builder,
                                          const Chunk &chunk,
                                          const ActiveLanes &active,
                                          unsigned operand) const {
  Cursor at = cursor(builder, chunk, active, operand);
  SmallVector<DeviceInt> addresses;
  for (int lane = 0; lane < width; ++lane)
    addresses.push_back(at.nearestAddress(builder, lane));
  return addresses;
}

Words Run::laneWords(KernelBuilder &builder, const Chunk &chunk,
                     const ActiveLanes &active, unsigned operand) const {
  return concatenate(llvm::map_to_vector(
      laneAddresses(builder, chunk, active, operand),
      [&](const DeviceInt &address) { return builder.split(address); }));
}

void Run::deliver(KernelBuilder &builder, ArrayRef<unsigned> operands,
                  ArrayRef<DeviceInt> requested,
                  MutableArrayRef<Known> lanes) const {
  for (unsigned operand : operands) {
    distribute(receiveLanes(builder, operand,
                            requested.take_front(requestedWords(operand))),
               signature->operands[operand].value, lanes);
    requested = requested.drop_front(requestedWords(operand));
  }
}

void Run::load(KernelBuilder &builder, const Chunk &chunk,
               ArrayRef<unsigned> operands,
               MutableArrayRef<Known> lanes) const {
  auto inMemory = llvm::filter_to_vector(operands, [&](unsigned number) {
    return signature->operands[number].isMemory();
  });
  deliver(builder, inMemory, request(builder, chunk, inMemory), lanes);
  for (unsigned number : operands) {
    const Operand &operand = signature->operands[number];
    if (operand.isMemory())
      continue;
    distribute(withActive(builder, chunk,
                          [&](const ActiveLanes &active) {
                            return laneWords(builder, chunk, active, number);
                          }),
               operand.value, lanes);
  }
}

void Run::evaluate(KernelBuilder &builder, const Chunk &chunk, ScalarBody &body,
                   ArrayRef<Value> wanted, MutableArrayRef<Known> lanes) const {
  SmallVector<unsigned> inMemory, computed;
  for (unsigned number : body.missingInputs(lanes.front(), wanted))
    (signature->operands[number].isMemory() ? inMemory : computed)
        .push_back(number);
  load(builder, chunk, inMemory, lanes);
  fetch(builder, chunk, body, wanted, lanes);
  load(builder, chunk, computed, lanes);
  for (Known &lane : lanes)
    body.evaluate(builder, lane, wanted);
}

void Run::storeJoined(KernelBuilder &builder, const Chunk &chunk,
                      ArrayRef<Known> lanes) const {
  Words elements;
  for (const Known &lane : lanes)
    for (Value value : signature->valuesOf(joinable))
      elements.append(lane.at(value));
  int64_t bytes = signature->operands[joinable[0]].bytes();
  Words words = pack(elements, static_cast<int>(bytes));
  DeviceInt address =
      chunk.rows[joinable[0]] + chunk.start * (bytes * std::ssize(joinable));
  constexpr int64_t kWords = tuning::kAccessBytes / 4;
  for (int64_t k = 0; k < std::ssize(words); k += kWords)
    builder.write(ArrayRef(words).slice(k, kWords), address + 4 * k,
                  tuning::kAccessBytes, tuning::kAccessBytes);
}

void Run::store(KernelBuilder &builder, const Chunk &chunk,
                ArrayRef<unsigned> operands, ArrayRef<Known> lanes) const {
  auto storeEach = [&] {
    auto packed = llvm::map_to_vector(operands, [&](unsigned number) {
      return pack(collect(signature->operands[number].value, lanes),
                  signature->operands[number].bytes());
    });
    withActive(builder, chunk, [&](const ActiveLanes &active) {
      for (auto [operand, words] : llvm::zip(operands, packed))
        cursor(builder, chunk, active, operand).write(builder, words);
      return Words();
    });
  };
  builder.either(
      !joinable.empty() && llvm::equal(operands, joinable)
          ? (isJoined != 0) & isInside(builder, chunk, 0)
          : 0,
      [&] { storeJoined(builder, chunk, lanes); }, storeEach);
}
