#include "Run.h"

#include "Grid.h"
#include "Tuning.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

// A layout class holds the step in elements plus `kStepBias`, or 0 for any
// other stride, and two flags.
constexpr int kStepBias = 2;
constexpr int kStepMask = 7;
constexpr int kAligned = 8;
constexpr int kFolded = 16;
static_assert(tuning::kLargestConstantStep + kStepBias <= kStepMask);

// n / d == (n * (2^20 / d + 1)) >> 20 whenever n * d < 2^20.
constexpr int kPhaseBits = 20;
static_assert((tuning::kLongestFoldedRow + tuning::kAccessBytes) *
                  tuning::kLongestFoldedRow <
              1 << kPhaseBits);

IntExpr hasStep(const IntExpr &layoutClass, int step) {
  return (layoutClass & (kStepMask | kFolded)) == step + kStepBias;
}

Words pack(const Lanes &lanes, int bytes) {
  Words words((lanes.size() * bytes + 3) / 4, 0);
  for (auto [lane, element] : llvm::enumerate(lanes))
    for (auto [k, word] : llvm::enumerate(element)) {
      IntExpr &packed = words[lane * bytes / 4 + k];
      packed = packed | (word << static_cast<int64_t>(lane * bytes % 4 * 8));
    }
  return words;
}

Lanes unpackLanes(ArrayRef<IntExpr> words, int bytes, int width) {
  Lanes lanes;
  for (int start = 0; start < width * bytes; start += bytes)
    if (bytes >= 4)
      lanes.emplace_back(words.slice(start / 4, bytes / 4));
    else
      lanes.push_back(
          {(words[start / 4] >> (start % 4 * 8)) & ((1 << (bytes * 8)) - 1)});
  return lanes;
}

} // namespace

/// One operand's place in a chunk, in a form that passes into a function.
struct Run::Cursor {
  /// Of the first active lane.
  IntExpr address;
  IntExpr stride;
  IntExpr jump;
  /// How far into its period the first active lane is.
  IntExpr phase;
  IntExpr reciprocal;
  IntExpr layoutClass;
  Chunk lanes;
  bool folds;

  IntExpr laneAddress(Device &device, const IntExpr &lane) const {
    IntExpr step = lanes.step(lane);
    IntExpr result = address + device.widen(step) * stride;
    return folds ? result + device.widen(((phase + step) * reciprocal) >>
                                         kPhaseBits) *
                                jump
                 : result;
  }

  Words
  call(Device &device, const Twine &name, ArrayRef<IntExpr> extra,
       function_ref<Words(const Cursor &, ArrayRef<IntExpr>)> body) const {
    SmallVector<Value> values = {device.i64(address), device.i64(stride),
                                 device.i64(jump)};
    values.append(device.i32(
        {phase, reciprocal, layoutClass, lanes.skipped, lanes.count}));
    values.append(device.i32(extra));
    return device.call(name, values, [&](ArrayRef<IntExpr> v) {
      Cursor inside{
          v[0], v[1], v[2], v[3], v[4], v[5], {.skipped = v[6], .count = v[7]},
          folds};
      return body(inside, v.drop_front(8));
    });
  }
};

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
    IntExpr sameHead = (outerBits & (width * bytes - 1)) == 0;
    hostHead = select(
        peeling,
        select(sameHead,
               (layout.addresses[number] >> llvm::Log2_32(bytes)) & (width - 1),
               width - 1),
        0);
    peels = launch.specialization(peeling) != 0;
  }
  for (unsigned number : layout.operands)
    classes[number] = launch.specialization(classify(layout, number, peeling));
  if (!layout.fold)
    return;
  IntExpr hostPeriod = select(layout.fold->isUsed, layout.fold->period, 1);
  period = launch.parameter(hostPeriod);
  periodReciprocal = launch.parameter(reciprocal(hostPeriod));
  for (unsigned number : layout.operands)
    jumps[number] = launch.parameter(layout.fold->jumps[number]);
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
      ((bits & (width * unit - 1)) == 0) & (magnitude(stride) == unit);
  return result | select(isAligned, kAligned, 0);
}

IntExpr Run::peeledHead(Device &device, const PerOperand &rows) const {
  if (!lead)
    return 0;
  int64_t shift = llvm::Log2_32(signature->operands[*lead].bytes());
  return select(peels, (device.narrow(rows[*lead]) >> shift) & (width - 1), 0);
}

Chunk Run::chunk(Device &device, PerOperand rows, const IntExpr &start) const {
  IntExpr first = max(start, 0);
  IntExpr count = max(min(start + width, axis.size) - first, 0);
  return {std::move(rows), first, device.narrow(first - start),
          device.narrow(count)};
}

Run::Cursor Run::cursor(Device &device, const Chunk &chunk,
                        unsigned operand) const {
  const IntExpr &layoutClass = classes[operand];
  IntExpr biased = layoutClass & kStepMask;
  IntExpr stride = select(biased == 0, axis.strides[operand],
                          (device.widen(biased) - kStepBias) *
                              signature->operands[operand].unit());
  Cursor result{chunk.rows[operand] + chunk.first * stride,
                stride,
                0,
                0,
                0,
                layoutClass,
                chunk,
                folds};
  if (!folds)
    return result;
  IntExpr periods = quickQuotient(device, chunk.first, periodReciprocal);
  result.jump = select(layoutClass & kFolded, jumps[operand], 0);
  result.address = result.address + periods * result.jump;
  result.phase = device.narrow(chunk.first) -
                 device.narrow(periods) * device.narrow(period);
  result.reciprocal =
      device.narrow(periodReciprocal >> (kReciprocalBits - kPhaseBits)) + 1;
  return result;
}

/// Whether an unaligned vector is read as whole words and shifted into place.
static bool isFunnelled(int bytes, int width) {
  return bytes < 4 && bytes * width >= 4;
}

size_t Run::requestedWords(unsigned operand) const {
  int bytes = signature->operands[operand].bytes();
  return (bytes * width + 3) / 4 + (isFunnelled(bytes, width) ? 2 : 0);
}

Words Run::request(Device &device, const Chunk &chunk, unsigned operand) const {
  Type element = signature->operands[operand].element;
  int bytes = elementInfo(element).bytes;
  int total = bytes * width;
  bool funnels = isFunnelled(bytes, width);
  // Whole words reach past the vector, so only where the run does too.
  IntExpr hasMargin = funnels
                          ? (chunk.first >= 4 / bytes) &
                                (chunk.first + (width + 4 / bytes) <= axis.size)
                          : IntExpr(bytes >= 4);

  auto body = [&](const Cursor &at, ArrayRef<IntExpr> extra) {
    IntExpr isReversed = hasStep(at.layoutClass, -1);
    IntExpr isAligned = (at.layoutClass & kAligned) != 0;
    auto unshifted = [&](Words words) {
      words.resize(requestedWords(operand), 0);
      return words;
    };
    auto readVector = [&] {
      IntExpr lowest =
          select(isReversed, at.address - (total - bytes), at.address);
      auto readUnaligned = [&] {
        if (!funnels)
          return device.read(
              lowest, total,
              std::max(elementInfo(element).alignment(), std::min(total, 4)));
        Words words;
        for (int offset = 0; offset <= total; offset += 4)
          words.append(device.read((lowest & -4) + offset, 4, 4));
        words.push_back((device.narrow(lowest) & 3) << 3);
        return words;
      };
      return device.choose(
          isAligned,
          [&] { return unshifted(device.read(lowest, total, total)); },
          readUnaligned);
    };
    auto readLanes = [&] {
      IntExpr flip = device.narrow(select(isReversed, width - 1, 0));
      Lanes lanes;
      for (int lane = 0; lane < width; ++lane)
        lanes.push_back(
            device.readElement(at.laneAddress(device, flip ^ lane), element));
      return unshifted(pack(lanes, bytes));
    };
    IntExpr isVector = (hasStep(at.layoutClass, 1) | isReversed) &
                       (at.lanes.count == width) &
                       (isAligned | (extra[0] != 0));
    return device.choose(isVector, readVector, readLanes);
  };
  std::string name = llvm::formatv("load_{0}x{1}_{2}", width, bytes,
                                   elementInfo(element).alignment());
  return cursor(device, chunk, operand).call(device, name, hasMargin, body);
}

Words Run::receive(Device &device, unsigned operand,
                   const Words &requested) const {
  int bytes = signature->operands[operand].bytes();
  if (width == 1)
    return requested;
  Words arguments = requested;
  arguments.push_back(classes[operand]);
  std::string name = llvm::formatv("arrange_{0}x{1}", width, bytes);
  return device.call(name, device.i32(arguments), [&](ArrayRef<IntExpr> raw) {
    Words words(raw.take_front((bytes * width + 3) / 4));
    if (isFunnelled(bytes, width))
      for (auto [k, word] : llvm::enumerate(words))
        word = device.narrow(device.join(raw[k], raw[k + 1]) >>
                             raw[words.size() + 1]);
    return device.update(hasStep(raw.back(), -1), words, [&] {
      Lanes lanes = unpackLanes(words, bytes, width);
      std::ranges::reverse(lanes);
      return pack(lanes, bytes);
    });
  });
}

Lanes Run::unpack(unsigned operand, const Words &packed) const {
  return unpackLanes(packed, signature->operands[operand].bytes(), width);
}

SmallVector<IntExpr> Run::laneAddresses(Device &device, const Chunk &chunk,
                                        unsigned operand) const {
  Cursor at = cursor(device, chunk, operand);
  SmallVector<IntExpr> addresses;
  for (int lane = 0; lane < width; ++lane)
    addresses.push_back(at.laneAddress(device, lane));
  return addresses;
}

void Run::load(Device &device, const Chunk &chunk, ArrayRef<unsigned> operands,
               MutableArrayRef<Known> lanes) const {
  SmallVector<Words> requests;
  for (unsigned number : operands)
    requests.push_back(signature->operands[number].isMemory()
                           ? request(device, chunk, number)
                           : Words());
  for (auto [number, requested] : llvm::zip(operands, requests)) {
    const Operand &operand = signature->operands[number];
    Lanes values =
        operand.isMemory()
            ? unpack(number, receive(device, number, requested))
            : llvm::map_to_vector(laneAddresses(device, chunk, number),
                                  [&](const IntExpr &address) {
                                    return device.split(address);
                                  });
    for (auto [known, words] : llvm::zip(lanes, values))
      known[operand.value] = words;
  }
}

void Run::store(Device &device, const Chunk &chunk, unsigned operand,
                ArrayRef<Known> lanes) const {
  Type element = signature->operands[operand].element;
  int bytes = elementInfo(element).bytes;
  int total = bytes * width;
  auto body = [&](const Cursor &at, ArrayRef<IntExpr> words) {
    auto writeVector = [&](int alignment) {
      device.write(words, at.address, total, alignment);
      return Words();
    };
    auto writeLanes = [&] {
      for (auto [lane, value] :
           llvm::enumerate(unpackLanes(words, bytes, width)))
        device.when(at.lanes.isActive(static_cast<int>(lane)), [&] {
          device.writeElement(
              value, at.laneAddress(device, static_cast<int64_t>(lane)),
              element);
        });
      return Words();
    };
    int least = std::max(elementInfo(element).alignment(), std::min(total, 4));
    IntExpr isAligned = (at.layoutClass & kAligned) != 0;
    IntExpr fitsWords =
        bytes >= 4
            ? 1
            : isAligned | ((device.narrow(at.address) & (least - 1)) == 0);
    return device.choose(
        hasStep(at.layoutClass, 1) & (at.lanes.count == width) & fitsWords,
        [&] {
          return device.choose(
              isAligned, [&] { return writeVector(total); },
              [&] { return writeVector(least); });
        },
        writeLanes);
  };
  Lanes values = llvm::map_to_vector(lanes, [&](const Known &known) {
    return known.at(signature->operands[operand].value);
  });
  std::string name = llvm::formatv("store_{0}x{1}_{2}", width, bytes,
                                   elementInfo(element).alignment());
  cursor(device, chunk, operand).call(device, name, pack(values, bytes), body);
}
