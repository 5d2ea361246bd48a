#include "Run.h"

#include "Grid.h"
#include "Tuning.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

// A layout class holds the step in elements plus `kStepBias`, or 0 for any
// other stride, and flags.
constexpr int kStepBias = 2;
constexpr int kStepMask = 7;
constexpr int kAligned = 8;
constexpr int kFolded = 16;
constexpr int kSpreadOut = 32;
constexpr int kScattered = kFolded | kSpreadOut;
static_assert(tuning::kLargestConstantStep + kStepBias <= kStepMask);

// n / d == (n * (2^20 / d + 1)) >> 20 whenever n * d < 2^20.
constexpr int kPhaseBits = 20;
static_assert((tuning::kLongestFoldedRow + tuning::kAccessBytes) *
                  tuning::kLongestFoldedRow <
              1 << kPhaseBits);

/// Leaves room in an `i32` for the threads that start past the end.
constexpr int64_t kLongestShortRun = 1 << 29;

/// Folding is about as rare as a fourth axis.
constexpr int64_t kFoldDepth = 2;

IntExpr hasStep(const IntExpr &layoutClass, int step) {
  return (layoutClass & (kStepMask | kScattered)) == step + kStepBias;
}

/// Puts elements narrower than a word side by side.
Words pack(ArrayRef<IntExpr> lanes, int bytes) {
  if (bytes >= 4)
    return Words(lanes);
  Words words((lanes.size() * bytes + 3) / 4, 0);
  for (auto [lane, element] : llvm::enumerate(lanes))
    words[lane * bytes / 4] =
        words[lane * bytes / 4] |
        (element << static_cast<int64_t>(lane * bytes % 4 * 8));
  return words;
}

Words unpack(ArrayRef<IntExpr> words, int bytes, int width) {
  if (bytes >= 4)
    return Words(words);
  Words lanes;
  for (int64_t start = 0; start < int64_t{width} * bytes; start += bytes)
    lanes.push_back((words[start / 4] >> (start % 4 * 8)) &
                    ((1 << (bytes * 8)) - 1));
  return lanes;
}

} // namespace

void nd::distribute(ArrayRef<IntExpr> words, Value value,
                    MutableArrayRef<Known> lanes) {
  for (auto [lane, known] : llvm::enumerate(lanes))
    known[value] = Words(words.slice(lane * wordsIn(value), wordsIn(value)));
}

Words nd::collect(Value value, ArrayRef<Known> lanes) {
  return concatenate(llvm::map_to_vector(
      lanes, [&](const Known &known) { return known.at(value); }));
}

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
  Active lanes;
  bool folds;

  IntExpr laneAddress(Device &device, const IntExpr &lane) const {
    return addressAfter(device, lanes.step(lane));
  }

  IntExpr addressAfter(Device &device, const IntExpr &step) const {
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
    // One kernel may have runs of both kinds.
    return device.call(name + (folds ? "_folded" : ""), values,
                       [&](ArrayRef<IntExpr> v) {
                         Cursor inside{v[0],
                                       v[1],
                                       v[2],
                                       v[3],
                                       v[4],
                                       v[5],
                                       {.skipped = v[6], .count = v[7]},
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

IntExpr Run::peeledHead(Device &device, const PerOperand &rows) const {
  if (!lead)
    return 0;
  int64_t shift = llvm::Log2_32(signature->operands[*lead].bytes());
  return select(peels, (device.narrow(rows[*lead]) >> shift) & (width - 1), 0);
}

std::pair<IntExpr, IntExpr> Run::roomAround(Device &device,
                                            const Chunk &chunk) const {
  auto clamp = [&](const IntExpr &room) {
    return select(
        isLong,
        device.narrow(max(min(room, kLongestShortRun), -kLongestShortRun)),
        device.narrow(room));
  };
  return {clamp(chunk.start), clamp(axis.size - chunk.start)};
}

IntExpr Run::isInside(Device &device, const Chunk &chunk,
                      const IntExpr &margin) const {
  auto [before, after] = roomAround(device, chunk);
  return (before >= margin) & (after > margin + spacing * (width - 1));
}

Active Run::activeLanes(Device &device, const Chunk &chunk) const {
  auto [before, after] = roomAround(device, chunk);
  IntExpr outside = max(0 - before, 0);
  return {chunk.start + outside, chunk.isShifted ? 0 : outside,
          min(ceilDiv(after, spacing), width) - outside};
}

Words Run::withActive(Device &device, const Chunk &chunk,
                      function_ref<Words(const Active &)> body) const {
  return device.choose(
      width == 1 ? 1 : isInside(device, chunk, 0),
      [&] { return body({chunk.start, 0, width}); },
      [&] { return body(activeLanes(device, chunk)); });
}

IntExpr Run::jumpsBefore(Device &device, unsigned operand,
                         const IntExpr &position) const {
  return folds ? quickQuotient(device, position, periodReciprocal) *
                     select(classes[operand] & kFolded, jumps[operand], 0)
               : 0;
}

Run::Cursor Run::cursor(Device &device, const Chunk &chunk,
                        const Active &active, unsigned operand) const {
  const IntExpr &layoutClass = classes[operand];
  IntExpr biased = layoutClass & kStepMask;
  IntExpr stride = select(biased == 0, axis.strides[operand],
                          (device.widen(biased) - kStepBias) *
                              signature->operands[operand].unit());
  Cursor result{chunk.rows[operand] + active.first * stride,
                stride * spacing,
                0,
                0,
                0,
                layoutClass,
                active,
                folds};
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

/// An unaligned vector of narrow elements is cut from the two aligned ones that
/// it straddles. Wider elements are read one by one, which takes fewer
/// registers.
bool Run::readsPairs(unsigned operand) const {
  int bytes = signature->operands[operand].bytes();
  return bytes < 4 && width > 2 && bytes * width <= tuning::kAccessBytes;
}

size_t Run::packedWords(unsigned operand) const {
  return (signature->operands[operand].bytes() * width + 3) / 4;
}

int64_t Run::requestedWords(ArrayRef<unsigned> operands) const {
  size_t words = 0;
  for (unsigned operand : operands)
    words += readsPairs(operand) ? 2 * packedWords(operand) + 1
                                 : packedWords(operand);
  return static_cast<int64_t>(words);
}

static std::string nameFor(StringRef action, int width, Type element) {
  return llvm::formatv("{0}_{1}x{2}_{3}", action, width,
                       elementInfo(element).bytes,
                       elementInfo(element).alignment());
}

/// In the order of memory, as a vector would be.
Words Run::readLanes(Device &device, const Cursor &cursor,
                     unsigned operand) const {
  Type element = signature->operands[operand].element;
  Words words = cursor.call(
      device, nameFor("read_lanes", width, element), {},
      [&](const Cursor &at, ArrayRef<IntExpr>) {
        IntExpr flip =
            device.narrow(select(hasStep(at.layoutClass, -1), width - 1, 0));
        Words lanes;
        for (int lane = 0; lane < width; ++lane)
          lanes.append(
              device.readElement(at.laneAddress(device, flip ^ lane), element));
        return pack(lanes, elementInfo(element).bytes);
      });
  words.resize(requestedWords(operand), 0);
  return words;
}

static IntExpr isUnalignedVector(const IntExpr &layoutClass) {
  return (hasStep(layoutClass, 1) | hasStep(layoutClass, -1)) &
         ((layoutClass & kAligned) == 0);
}

Words Run::readWhole(Device &device, const Cursor &cursor,
                     unsigned operand) const {
  Type element = signature->operands[operand].element;
  int bytes = elementInfo(element).bytes;
  int total = bytes * width;
  return cursor.call(
      device, nameFor("read", width, element), {},
      [&](const Cursor &at, ArrayRef<IntExpr>) {
        IntExpr lowest = select(hasStep(at.layoutClass, -1),
                                at.address - (total - bytes), at.address);
        auto readAligned = [&] {
          Words words = device.read(lowest, total, total);
          words.resize(requestedWords(operand), 0);
          return words;
        };
        auto readPair = [&] {
          IntExpr first = lowest & -total;
          return concatenate({device.read(first, total, total),
                              device.read(first + total, total, total),
                              {device.narrow(lowest) & (total - bytes)}});
        };
        return device.choose(
            (at.layoutClass & (kAligned | kScattered)) == kAligned, readAligned,
            [&] {
              return device.choose(
                  readsPairs(operand) ? isUnalignedVector(at.layoutClass) : 0,
                  readPair, [&] { return readLanes(device, at, operand); });
            });
      });
}

Words Run::request(Device &device, const Chunk &chunk,
                   ArrayRef<unsigned> operands,
                   ArrayRef<IntExpr> absent) const {
  if (operands.empty())
    return {};
  // A pair reaches past its vector, so only where the run does too.
  IntExpr reaches = 0;
  for (unsigned operand : operands)
    if (readsPairs(operand))
      reaches = reaches | isUnalignedVector(classes[operand]);
  auto readAll = [&](const Active &active, auto read) {
    Words words;
    for (size_t k = 0; k < operands.size(); ++k)
      words.append(device.choose(
          absent.empty() ? 0 : absent[k],
          [&] { return Words(requestedWords(operands[k]), 0); },
          [&] {
            return (this->*read)(device,
                                 cursor(device, chunk, active, operands[k]),
                                 operands[k]);
          }));
    return words;
  };
  // Spread lanes are read one by one either way. Given a branch, the driver
  // would merge its sides' loads, with a register pair for every address.
  IntExpr isWhole =
      (spacing == 1) &
      isInside(device, chunk, device.narrow(select(reaches, width, 0)));
  return device.choose(
      width == 1 ? 1 : isWhole,
      [&] { return readAll({chunk.start, 0, width}, &Run::readWhole); },
      [&] { return readAll(activeLanes(device, chunk), &Run::readLanes); });
}

Words Run::receive(Device &device, unsigned operand,
                   ArrayRef<IntExpr> requested) const {
  if (width == 1)
    return Words(requested);
  Type element = signature->operands[operand].element;
  int bytes = elementInfo(element).bytes;
  size_t size = packedWords(operand);
  Words arguments = concatenate({Words(requested), {classes[operand]}});
  return device.call(
      nameFor("arrange", width, element), device.i32(arguments),
      [&](ArrayRef<IntExpr> raw) {
        Words words(raw.drop_back());
        if (readsPairs(operand)) {
          IntExpr offset = words.pop_back_val();
          for (size_t distance = size / 2; distance > 0; distance /= 2) {
            IntExpr moves = (offset & static_cast<int64_t>(4 * distance)) != 0;
            for (size_t k = 0; k < size + distance; ++k)
              words[k] = select(moves, words[k + distance], words[k]);
          }
          for (size_t k = 0; k < size; ++k)
            words[k] = device.narrow(device.join(words[k], words[k + 1]) >>
                                     ((offset & 3) << 3));
          words.truncate(size);
        }
        return device.update(hasStep(raw.back(), -1), words, [&] {
          Words lanes = unpack(words, bytes, width);
          Words reversed;
          for (ArrayRef<IntExpr> rest = lanes; !rest.empty();
               rest = rest.drop_back(wordCount(element)))
            llvm::append_range(reversed, rest.take_back(wordCount(element)));
          return pack(reversed, bytes);
        });
      });
}

Words Run::receiveLanes(Device &device, unsigned operand,
                        ArrayRef<IntExpr> requested) const {
  return unpack(receive(device, operand, requested),
                signature->operands[operand].bytes(), width);
}

SmallVector<IntExpr> Run::laneAddresses(Device &device, const Chunk &chunk,
                                        const Active &active,
                                        unsigned operand) const {
  Cursor at = cursor(device, chunk, active, operand);
  SmallVector<IntExpr> addresses;
  for (int lane = 0; lane < width; ++lane)
    addresses.push_back(at.laneAddress(device, lane));
  return addresses;
}

void Run::deliver(Device &device, ArrayRef<unsigned> operands,
                  ArrayRef<IntExpr> requested,
                  MutableArrayRef<Known> lanes) const {
  for (unsigned operand : operands) {
    distribute(receiveLanes(device, operand,
                            requested.take_front(requestedWords(operand))),
               signature->operands[operand].value, lanes);
    requested = requested.drop_front(requestedWords(operand));
  }
}

void Run::load(Device &device, const Chunk &chunk, ArrayRef<unsigned> operands,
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

void Run::writeLanes(Device &device, const Cursor &cursor, unsigned operand,
                     const Words &packed) const {
  Type element = signature->operands[operand].element;
  cursor.call(device, nameFor("write_lanes", width, element), packed,
              [&](const Cursor &at, ArrayRef<IntExpr> words) {
                Words lanes = unpack(words, elementInfo(element).bytes, width);
                size_t size = wordCount(element);
                for (int lane = 0; lane < width; ++lane)
                  device.when(at.lanes.has(lane), [&] {
                    device.writeElement(
                        ArrayRef(lanes).slice(lane * size, size),
                        at.addressAfter(device, lane - at.lanes.skipped),
                        element);
                  });
                return Words();
              });
}

void Run::writeWhole(Device &device, const Cursor &cursor, unsigned operand,
                     const Words &packed) const {
  Type element = signature->operands[operand].element;
  int total = elementInfo(element).bytes * width;
  int least = std::max(elementInfo(element).alignment(), std::min(total, 4));
  cursor.call(
      device, nameFor("write", width, element), packed,
      [&](const Cursor &at, ArrayRef<IntExpr> words) {
        IntExpr isAligned = (at.layoutClass & kAligned) != 0;
        IntExpr fitsWords =
            elementInfo(element).bytes >= 4
                ? 1
                : isAligned | ((device.narrow(at.address) & (least - 1)) == 0);
        device.either(
            hasStep(at.layoutClass, 1) & fitsWords,
            [&] {
              device.either(
                  isAligned,
                  [&] { device.write(words, at.address, total, total); },
                  [&] { device.write(words, at.address, total, least); });
            },
            [&] { writeLanes(device, at, operand, Words(words)); });
        return Words();
      });
}

void Run::store(Device &device, const Chunk &chunk, ArrayRef<unsigned> operands,
                ArrayRef<Known> lanes) const {
  auto packed = llvm::map_to_vector(operands, [&](unsigned number) {
    return pack(collect(signature->operands[number].value, lanes),
                signature->operands[number].bytes());
  });
  withActive(device, chunk, [&](const Active &active) {
    for (auto [operand, words] : llvm::zip(operands, packed))
      (this->*(active.count.is(width) ? &Run::writeWhole : &Run::writeLanes))(
          device, cursor(device, chunk, active, operand), operand, words);
    return Words();
  });
}
