#include "Run.h"

#include "Codegen/Tuning.h"
#include "Grid.h"

using namespace mlir;
using namespace mlir::nd;
using namespace layout_class;

/// Leaves room in an `i32` for the threads that start past the end.
static constexpr int64_t kLongestShortRun = 1 << 29;

/// Folding is about as rare as a fourth axis.
static constexpr int64_t kFoldDepth = 2;

Run::Run(Launch &launch, const Layout &layout, Axis passed)
    : width(layout.width), hostHead(layout.head), signature(&launch.signature),
      axis(std::move(passed)), classes(signature->operands.size(), 0),
      lead(layout.lead), folds(layout.fold), jumps(classes) {
  IntExpr peeling = 0;
  if (layout.lead) {
    unsigned number = *layout.lead;
    int bytes = signature->operands[number].bytes();
    IntExpr outerBits = 0;
    for (const Axis &outer : layout.outer)
      outerBits = outerBits | outer.strides[number];
    peeling = layout.peels & (layout.axis.strides[number] == bytes) &
              (((layout.addresses[number] | outerBits) & (bytes - 1)) == 0);
    if (layout.fold)
      peeling = peeling & (layout.fold->jumps[number] == 0);
    IntExpr mask = select(peeling, width - 1, 0);
    int64_t shift = llvm::Log2_32(bytes);
    IntExpr sameHead = ((outerBits >> shift) & mask) == 0;
    hostHead = select(sameHead, layout.addresses[number] >> shift, mask) & mask;
    headMask = launch.specialization(mask);
  }
  for (unsigned number : layout.operands)
    classes[number] = launch.specialization(classify(layout, number, peeling));
  if (layout.spreads)
    spacing =
        launch.specialization(select(*layout.spreads, tuning::kSpread, 1));
  isLong = launch.specialization(layout.axis.size > kLongestShortRun) != 0;
  if (!layout.fold)
    return;
  IntExpr hostPeriod = select(layout.fold->isUsed, layout.fold->period, 1);
  period = launch.parameter(hostPeriod, kFoldDepth);
  periodReciprocal = launch.parameter(reciprocal(hostPeriod), kFoldDepth);
  for (unsigned number : layout.operands)
    jumps[number] = launch.parameter(layout.fold->jumps[number], kFoldDepth);
}

IntExpr Run::classify(const Layout &layout, unsigned number,
                      const IntExpr &peeling) const {
  const Operand &operand = signature->operands[number];
  int unit = operand.unit();
  const IntExpr &stride = layout.axis.strides[number];
  IntExpr step = stride / unit;
  IntExpr isSmall = (step >= -1) & (step <= tuning::kLargestConstantStep) &
                    (step * unit == stride);
  IntExpr result = select(isSmall, step + kStepBias, 0);
  if (layout.fold)
    result = result | select(layout.fold->jumps[number] != 0, kFolded, 0);
  if (layout.spreads)
    result = result | select(*layout.spreads, kSpreadOut, 0);
  if (!operand.isMemory())
    return result;

  // Follow a vector's lowest byte as each start, and so its head, moves.
  IntExpr direction = select(stride < 0, -unit, unit);
  auto shifted = [&](const PerOperand &moves) {
    if (!layout.lead)
      return moves[number];
    int64_t leadShift =
        llvm::Log2_32(signature->operands[*layout.lead].bytes());
    return moves[number] -
           select(peeling, (moves[*layout.lead] >> leadShift) & (width - 1),
                  0) *
               direction;
  };
  IntExpr bits = shifted(layout.addresses) - layout.head * direction +
                 select(stride < 0, unit, 0);
  for (const Axis &outer : layout.outer)
    bits = bits | shifted(outer.strides);
  IntExpr isAligned =
      ((bits & (std::min(width * unit, tuning::kAccessBytes) - 1)) == 0) &
      (magnitude(stride) == unit);
  return result | select(isAligned, kAligned, 0);
}

IntExpr Run::peeledHead(KernelBuilder &device, const PerOperand &rows) const {
  if (!lead)
    return 0;
  int64_t shift = llvm::Log2_32(signature->operands[*lead].bytes());
  return (device.narrow(rows[*lead]) >> shift) & headMask;
}

std::pair<IntExpr, IntExpr> Run::roomAround(KernelBuilder &device,
                                            const Chunk &chunk) const {
  auto clamp = [&](const IntExpr &room) {
    return select(
        isLong,
        device.narrow(max(min(room, kLongestShortRun), -kLongestShortRun)),
        device.narrow(room));
  };
  return {clamp(chunk.start), clamp(axis.size - chunk.start)};
}

IntExpr Run::isInside(KernelBuilder &device, const Chunk &chunk,
                      const IntExpr &margin) const {
  auto [before, after] = roomAround(device, chunk);
  return (chunk.isWhole & (margin == 0)) |
         ((before >= margin) & (after > margin + spacing * (width - 1)));
}

Active Run::activeLanes(KernelBuilder &device, const Chunk &chunk) const {
  auto [before, after] = roomAround(device, chunk);
  IntExpr outside = max(0 - before, 0);
  return {chunk.start + outside, chunk.isShifted ? 0 : outside,
          min(ceilDiv(after, spacing), width) - outside};
}

Words Run::withActive(KernelBuilder &device, const Chunk &chunk,
                      function_ref<Words(const Active &)> body) const {
  return device.choose(
      width == 1 ? 1 : isInside(device, chunk, 0),
      [&] { return body({chunk.start, 0, width}); },
      [&] { return body(activeLanes(device, chunk)); });
}

IntExpr Run::jumpsBefore(KernelBuilder &device, unsigned operand,
                         const IntExpr &position) const {
  return folds ? quickQuotient(device, position, periodReciprocal) *
                     select(classes[operand] & kFolded, jumps[operand], 0)
               : 0;
}

Cursor Run::cursor(KernelBuilder &device, const Chunk &chunk,
                   const Active &active, unsigned operand) const {
  const IntExpr &layoutClass = classes[operand];
  IntExpr biased = layoutClass & kStepMask;
  IntExpr stride = select(biased == 0, axis.strides[operand],
                          (device.widen(biased) - kStepBias) *
                              signature->operands[operand].unit());
  IntExpr laneZero = chunk.isShifted ? active.first : chunk.start;
  Cursor result{.vector = vectorOf(operand),
                .folds = folds,
                .mayFault = !signature->body.getOps<FaultOp>().empty(),
                .lanes = active,
                .layoutClass = layoutClass,
                .address = chunk.rows[operand] + laneZero * stride,
                .stride = stride * spacing};
  if (!folds)
    return result;
  IntExpr periods = quickQuotient(device, active.first, periodReciprocal);
  result.jump = select(layoutClass & kFolded, jumps[operand], 0);
  result.address = result.address + jumpsBefore(device, operand, active.first);
  result.phase = device.narrow(active.first) -
                 device.narrow(periods) * device.narrow(period);
  result.reciprocal =
      device.narrow(periodReciprocal >> (kReciprocalBits - kPhaseBits)) + 1;
  return result;
}

int64_t Run::requestedWords(ArrayRef<unsigned> operands) const {
  int64_t words = 0;
  for (unsigned operand : operands)
    words += vectorOf(operand).requestedWords();
  return words;
}

IntExpr Run::fetchAhead(KernelBuilder &device, const Chunk &chunk,
                        ArrayRef<unsigned> operands) const {
  IntExpr neighbour = chunk.start & (spacing - 1);
  IntExpr position = min(chunk.start + neighbour * (width - 1), axis.size - 1);
  IntExpr seen = 0;
  for (unsigned operand : operands) {
    Cursor at =
        cursor(device, {chunk.rows, position}, {position, 0, 1}, operand);
    seen = seen | device.readElement(at.address, at.vector.element).front();
  }
  return seen;
}

Words Run::request(KernelBuilder &device, const Chunk &chunk,
                   ArrayRef<unsigned> operands,
                   ArrayRef<IntExpr> absent) const {
  if (operands.empty())
    return {};
  // A pair reaches past its vector, so only where the run does too.
  IntExpr reaches = 0;
  for (unsigned operand : operands)
    if (vectorOf(operand).readsPairs())
      reaches = reaches | isUnalignedVector(classes[operand]);
  auto readAll = [&](const Active &active) {
    Words words;
    for (size_t k = 0; k < operands.size(); ++k)
      words.append(device.choose(
          absent.empty() ? 0 : absent[k],
          [&] { return Words(requestedWords(operands[k]), 0); },
          [&] {
            return cursor(device, chunk, active, operands[k]).read(device);
          }));
    return words;
  };
  IntExpr isWhole =
      isInside(device, chunk, device.narrow(select(reaches, width, 0)));
  return device.choose(
      width == 1 ? 1 : isWhole,
      [&] { return readAll({chunk.start, 0, width}); },
      [&] { return readAll(activeLanes(device, chunk)); });
}

Words Run::receive(KernelBuilder &device, unsigned operand,
                   ArrayRef<IntExpr> requested) const {
  return vectorOf(operand).arrange(device, requested, classes[operand]);
}

Words Run::receiveLanes(KernelBuilder &device, unsigned operand,
                        ArrayRef<IntExpr> requested) const {
  return unpack(receive(device, operand, requested),
                signature->operands[operand].bytes(), width);
}

SmallVector<IntExpr> Run::laneAddresses(KernelBuilder &device,
                                        const Chunk &chunk,
                                        const Active &active,
                                        unsigned operand) const {
  Cursor at = cursor(device, chunk, active, operand);
  SmallVector<IntExpr> addresses;
  for (int lane = 0; lane < width; ++lane)
    addresses.push_back(at.nearestAddress(device, lane));
  return addresses;
}

void Run::deliver(KernelBuilder &device, ArrayRef<unsigned> operands,
                  ArrayRef<IntExpr> requested,
                  MutableArrayRef<Known> lanes) const {
  for (unsigned operand : operands) {
    distribute(receiveLanes(device, operand,
                            requested.take_front(requestedWords(operand))),
               signature->operands[operand].value, lanes);
    requested = requested.drop_front(requestedWords(operand));
  }
}

void Run::load(KernelBuilder &device, const Chunk &chunk,
               ArrayRef<unsigned> operands,
               MutableArrayRef<Known> lanes) const {
  auto inMemory = llvm::filter_to_vector(operands, [&](unsigned number) {
    return signature->operands[number].isMemory();
  });
  deliver(device, inMemory, request(device, chunk, inMemory), lanes);
  for (unsigned number : operands) {
    const Operand &operand = signature->operands[number];
    if (operand.isMemory())
      continue;
    distribute(withActive(device, chunk,
                          [&](const Active &active) {
                            return concatenate(llvm::map_to_vector(
                                laneAddresses(device, chunk, active, number),
                                [&](const IntExpr &address) {
                                  return device.split(address);
                                }));
                          }),
               operand.value, lanes);
  }
}

void Run::evaluate(KernelBuilder &device, const Chunk &chunk, ScalarBody &body,
                   ArrayRef<Value> wanted, MutableArrayRef<Known> lanes) const {
  load(device, chunk, body.missingInputs(lanes.front(), wanted), lanes);
  for (Known &lane : lanes)
    body.evaluate(device, lane, wanted);
}

void Run::store(KernelBuilder &device, const Chunk &chunk,
                ArrayRef<unsigned> operands, ArrayRef<Known> lanes) const {
  auto packed = llvm::map_to_vector(operands, [&](unsigned number) {
    return pack(collect(signature->operands[number].value, lanes),
                signature->operands[number].bytes());
  });
  withActive(device, chunk, [&](const Active &active) {
    for (auto [operand, words] : llvm::zip(operands, packed))
      cursor(device, chunk, active, operand).write(device, words);
    return Words();
  });
}
