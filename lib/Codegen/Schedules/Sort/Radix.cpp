#include "Radix.h"

#include "DigitTable.h"
#include "OrderKey.h"
#include "Rows.h"
#include "SortTuning.h"
#include "TileSort.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

enum Phase : uint8_t { kCount, kSumTiles, kSumBlocks, kMove };
constexpr int kDispatchesInPass = 4;

/// One part of every record, in two temporaries that take turns. Parts lie
/// apart so that counting reads no positions.
class Plane {
public:
  Plane(Launch &launch, size_t words, const HostInt &count, int passes)
      : words(words), bytes(4 * static_cast<int>(words)) {
    for (int k = 0; k < 2 && words != 0; ++k)
      copies[k] = k + 1 < passes
                      ? launch.parameter("records_address",
                                         launch.scratch(count * bytes))
                      : copies[0];
  }

  /// What the pass before `pass` wrote, `offset` records after `first`.
  Words read(KernelBuilder &builder, const DeviceInt &pass,
             const DeviceInt &first, const DeviceInt &offset) const {
    if (words == 0)
      return {};
    return builder.read(locate(builder, pass - 1, first, offset), bytes, bytes);
  }
  void write(KernelBuilder &builder, const DeviceInt &pass,
             const DeviceInt &first, const DeviceInt &offset,
             ArrayRef<DeviceInt> part) const {
    if (words != 0)
      builder.write(part, locate(builder, pass, first, offset), bytes, bytes);
  }

  const size_t words;

private:
  DeviceInt locate(KernelBuilder &builder, const DeviceInt &pass,
                   const DeviceInt &first, const DeviceInt &offset) const {
    return select(pass & 1, copies[1], copies[0]) + first * bytes +
           builder.widen(offset) * bytes;
  }

  int bytes;
  std::array<DeviceInt, 2> copies;
};

/// A record is the element, or its key if no output needs the element, and then
/// its position if one needs that.
class Radix final : public KernelWriter {
public:
  Radix(Launch &launch, const Nest &nest, bool hasLongRows);
  void emit(KernelBuilder &builder) override;

private:
  using Tile = DigitTable::Tile;

  /// How many of the tile's slots are inside the row.
  DeviceInt sizeOf(KernelBuilder &builder, const Tile &tile) const;
  DeviceInt digitOf(KernelBuilder &builder, const Words &record) const;
  Records load(KernelBuilder &builder, const Tile &tile, bool hasPositions);
  void count(KernelBuilder &builder, const Tile &tile);
  void move(KernelBuilder &builder, const Tile &tile);

  OrderOp op;
  OrderKey key;
  bool keepsElements;
  size_t indexWords;
  /// At least two, since the last may overwrite what the first reads.
  int passes;
  Rows rows;
  Plane payloads, positions;
  int64_t steps;
  int64_t tileSize;
  DigitTable table;
  Exchange exchange;
  DeviceInt phase, turn, pass;
};

} // namespace

Radix::Radix(Launch &launch, const Nest &nest, bool hasLongRows)
    : op(findOwner<OrderOp>(launch.signature)),
      key(op.getElement().getType(), op.getDescending()),
      keepsElements(!op.getValue().use_empty()),
      indexWords(hasLongRows ? 2 : 1),
      passes(std::max(key.bits() / DigitTable::kDigitBits, 2)),
      rows(launch, nest),
      payloads(launch, key.words(), rows.hostCount * rows.hostLength, passes),
      positions(launch, op.getPosition().use_empty() ? 0 : indexWords,
                rows.hostCount * rows.hostLength, passes),
      steps(tuning::radixRecords(payloads.words + positions.words)),
      tileSize(steps * tuning::sortingThreads(launch.target)),
      table(launch, rows.hostCount, rows.hostLength,
            tuning::sortingThreads(launch.target), tileSize),
      exchange(launch, tuning::sortingThreads(launch.target)),
      phase(launch.phase()), turn(launch.turn()) {
  workgroupSize = tuning::sortingThreads(launch.target);
  constexpr int64_t kCostOfMove = 128;
  HostInt slots = table.hostTileGroups * tileSize;
  HostInt tileWork = slots * (launch.signature.costOfPoint() + kCostOfMove);
  for (int number = 0; number < passes; ++number) {
    launch.setWork(tileWork);
    launch.dispatch(table.hostTileGroups, kCount);
    launch.setWork(slots);
    launch.dispatch(table.hostBlockGroups, kSumTiles);
    launch.dispatch(rows.hostCount, kSumBlocks);
    launch.setWork(tileWork);
    launch.dispatch(table.hostTileGroups, kMove);
  }
}

DeviceInt Radix::sizeOf(KernelBuilder &builder, const Tile &tile) const {
  return builder.narrow(min(rows.length - tile.number * tileSize, tileSize));
}

/// In the low byte; higher bits are left over.
DeviceInt Radix::digitOf(KernelBuilder &builder, const Words &record) const {
  Words payload(ArrayRef(record).take_front(payloads.words));
  Words words = keepsElements ? key.of(builder, payload) : payload;
  DeviceInt bit = pass * DigitTable::kDigitBits;
  DeviceInt word = words.front();
  for (int64_t k = 1; k < std::ssize(words); ++k)
    word = select(bit >= 32 * k, words[k], word);
  return word >> (bit & 31);
}

/// Slots past the row repeat its last record, so no load waits for a branch.
Records Radix::load(KernelBuilder &builder, const Tile &tile,
                    bool hasPositions) {
  size_t positionWords = hasPositions ? positions.words : 0;
  DeviceInt start = tile.number * tileSize;
  DeviceInt last = sizeOf(builder, tile) - 1;
  auto compute = [&](const DeviceInt &slot) {
    Words element = rows.compute(builder, rows.find(builder, tile.row),
                                 start + slot, op.getElement());
    return concatenate({keepsElements ? element : key.of(builder, element),
                        builder.split(start + slot, positionWords)});
  };
  auto read = [&](const DeviceInt &slot) {
    DeviceInt first = tile.row * rows.length + start;
    Words record = payloads.read(builder, pass, first, slot);
    if (hasPositions)
      record.append(positions.read(builder, pass, first, slot));
    return record;
  };
  auto loadAll = [&](function_ref<Words(const DeviceInt &)> loadOne) {
    return concatenate(makeRecords(
        builder, steps, payloads.words + positionWords,
        [&](const DeviceInt &step) {
          return loadOne(min(step * workgroupSize + builder.thread(), last));
        }));
  };
  return splitRecords(builder.choose(
                          pass == 0, [&] { return loadAll(compute); },
                          [&] { return loadAll(read); }),
                      steps);
}

void Radix::count(KernelBuilder &builder, const Tile &tile) {
  Value counts =
      builder.allocate(DigitTable::kDigits, ndopt::AddressSpace::Local);
  Records records = load(builder, tile, false);
  table.clear(builder, counts);
  builder.barrier();
  DeviceInt size = sizeOf(builder, tile);
  auto counterOf = [&](const Words &record) {
    return digitOf(builder, record) & (DigitTable::kDigits - 1);
  };
  visitRecords(
      builder, records, [&](const DeviceInt &step, const Words &record) {
        builder.when(step * workgroupSize + builder.thread() < size,
                     [&] { builder.tally(counts, counterOf(record), 1); });
      });
  builder.barrier();
  DeviceInt alike = builder.get(counts, counterOf(records.front()), 1).front();
  table.record(builder, exchange, tile, counts, alike == size);
}

void Radix::move(KernelBuilder &builder, const Tile &tile) {
  Value shifts =
      builder.allocate(DigitTable::kDigits * static_cast<int64_t>(indexWords),
                       ndopt::AddressSpace::Local);
  Records records = load(builder, tile, true);
  DeviceInt isUniform = table.isUniform(builder, tile);
  table.stageShifts(builder, tile, shifts, indexWords);
  builder.barrier();

  DeviceInt size = sizeOf(builder, tile);
  auto exists = [&](const DeviceInt &step) {
    return step * workgroupSize + builder.thread() < size;
  };
  Words sorted = builder.computeIf(isUniform == 0, concatenate(records), [&] {
    // Padding is last and has the greatest digit, so it stays last.
    Words padding =
        keepsElements ? key.greatestElement() : Words(key.words(), -1);
    for (int64_t step = 0; step < steps; ++step)
      for (auto [word, greatest] : llvm::zip(records[step], padding))
        word = select(exists(step), word, greatest);
    return concatenate(sortTile(
        builder, exchange, workgroupSize, records,
        [&](const Words &record) { return digitOf(builder, record); }));
  });

  using Store = function_ref<void(const DeviceInt &place, const Words &payload,
                                  Words position)>;
  auto storeAll = [&](Store store) {
    visitRecords(builder, splitRecords(sorted, steps),
                 [&](const DeviceInt &step, const Words &record) {
                   DeviceInt digit =
                       digitOf(builder, record) & (DigitTable::kDigits - 1);
                   DeviceInt shift = builder.join(builder.get(
                       shifts, digit, indexWords, DigitTable::kDigits));
                   builder.when(exists(step), [&] {
                     store(shift + (step * workgroupSize + builder.thread()),
                           Words(ArrayRef(record).take_front(payloads.words)),
                           Words(ArrayRef(record).drop_front(payloads.words)));
                   });
                 });
  };
  auto finish = [&](const DeviceInt &place, const Words &payload,
                    Words position) {
    position.resize(2, 0);
    rows.store(builder, rows.find(builder, tile.row), place,
               {{op.getValue(), payload}, {op.getPosition(), position}});
  };
  auto passOn = [&](const DeviceInt &place, const Words &payload,
                    const Words &position) {
    DeviceInt first = tile.row * rows.length;
    payloads.write(builder, pass, first, place, payload);
    positions.write(builder, pass, first, place, position);
  };
  builder.either(
      pass == passes - 1, [&] { storeAll(finish); }, [&] { storeAll(passOn); });
}

void Radix::emit(KernelBuilder &builder) {
  pass = builder.narrow(turn) / kDispatchesInPass;
  rows.start(builder);
  builder.when(phase == kCount, [&] {
    table.enterTile(builder, [&](const Tile &tile) { count(builder, tile); });
  });
  builder.when(phase == kSumTiles, [&] { table.sumTiles(builder); });
  builder.when(phase == kSumBlocks,
               [&] { table.sumBlocks(builder, exchange); });
  builder.when(phase == kMove, [&] {
    table.enterTile(builder, [&](const Tile &tile) { move(builder, tile); });
  });
}

SmallVector<RadixSchedule, 2> RadixSchedule::propose(const KernelSite &) {
  SmallVector<RadixSchedule, 2> both(2);
  both.back().hasLongRows = true;
  return both;
}

bool RadixSchedule::accepts(const Signature &signature) const {
  return findOwner<OrderOp>(signature) != nullptr;
}

HostInt RadixSchedule::suits(ImplicitLocOpBuilder &, const Signature &,
                             const ndopt::Target &, const Nest &nest) {
  return hasLongRows ? 1 : nest.reduced.front().size <= INT32_MAX;
}

std::unique_ptr<KernelWriter> RadixSchedule::lower(Launch &launch,
                                                   const Nest &nest) const {
  return std::make_unique<Radix>(launch, nest, hasLongRows);
}
