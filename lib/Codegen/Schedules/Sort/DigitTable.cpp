#include "DigitTable.h"

#include "Records.h"
#include "SortTuning.h"

using namespace mlir;
using namespace mlir::nd;

static constexpr int kEntryBytes = 4;
static constexpr int kSumBytes = 8;

DigitTable::DigitTable(Launch &launch, const HostInt &hostRows,
                       const HostInt &hostLength, int threads, int64_t tileSize)
    : threads(threads), tileSize(tileSize),
      rows(launch.parameter("rows", hostRows)) {
  HostInt hostTiles = ceilDiv(hostLength, tileSize);
  HostInt hostBlocks = ceilDiv(hostTiles, tuning::kTilesInBlock);
  tileGrid = Grid(launch, {hostTiles, hostRows}, {});
  blockGrid = Grid(launch, {hostBlocks, hostRows}, {});
  hostTileGroups = tileGrid.hostCount;
  hostBlockGroups = blockGrid.hostCount;
  tiles = launch.parameter("tiles", hostTiles);
  blocks = launch.parameter("blocks", hostBlocks);
  entries = launch.parameter(
      "counts_address", launch.scratch(hostTileGroups * kDigits * kEntryBytes));
  sums = launch.parameter(
      "sums_address",
      launch.scratch((hostBlockGroups + hostRows) * kDigits * kSumBytes));
  uniformFlags = launch.parameter("uniform_flags_address",
                                  launch.scratch(hostTileGroups * kEntryBytes));
}

Words DigitTable::ownDigits(KernelBuilder &builder) const {
  int share = kDigits / threads;
  Words digits;
  for (int k = 0; k < share; ++k)
    digits.push_back(builder.thread() * share + k);
  return digits;
}

DeviceInt DigitTable::entryOf(const Tile &tile, const DeviceInt &digit) const {
  return entries +
         ((tile.row * tiles + tile.number) * kDigits + digit) * kEntryBytes;
}

DeviceInt DigitTable::sumOf(const DeviceInt &row, const DeviceInt &block,
                            const DeviceInt &digit) const {
  return sums + ((row * (blocks + 1) + block) * kDigits + digit) * kSumBytes;
}

void DigitTable::enterTile(KernelBuilder &builder,
                           function_ref<void(const Tile &)> work) const {
  DeviceInt group = builder.workgroup();
  builder.when(group < rows * tiles, [&] {
    SmallVector<DeviceInt> at = tileGrid.coordinates(builder, group);
    work({at[1], at[0]});
  });
}

void DigitTable::clear(KernelBuilder &builder, Value counts) const {
  for (const DeviceInt &digit : ownDigits(builder))
    builder.set(counts, digit, DeviceInt(0));
}

/// For each of the thread's `counts`, the sum of those of all lesser digits.
static Words countLesser(KernelBuilder &builder, const Exchange &exchange,
                         const Words &counts, size_t words) {
  DeviceInt own = 0;
  for (const DeviceInt &count : counts)
    own = own + count;
  Words lesser = {
      builder.join(exchange.addUp(builder, builder.split(own, words)).before)};
  for (const DeviceInt &count : ArrayRef(counts).drop_back())
    lesser.push_back(lesser.back() + count);
  return lesser;
}

void DigitTable::record(KernelBuilder &builder, const Exchange &exchange,
                        const Tile &tile, Value counts,
                        const DeviceInt &isUniform) const {
  Words digits = ownDigits(builder);
  Words own = builder.get(counts, digits.front(), digits.size());
  Words lesser = countLesser(builder, exchange, own, 1);
  for (auto [digit, count, start] : llvm::zip(digits, own, lesser))
    builder.write(((tileSize - start) << 16) | count, entryOf(tile, digit),
                  kEntryBytes, kEntryBytes);
  builder.when(builder.thread() == 0, [&] {
    builder.write(isUniform,
                  uniformFlags + (tile.row * tiles + tile.number) * kEntryBytes,
                  kEntryBytes, kEntryBytes);
  });
}

/// Goes through `count` integers of one digit, from the address `first`.
/// `advance` takes the total so far and an integer, and gives the new total and
/// the new integer. Returns the last total.
static DeviceInt
accumulate(KernelBuilder &builder, const DeviceInt &first,
           const DeviceInt &count, int bytes,
           function_ref<std::pair<DeviceInt, DeviceInt>(const DeviceInt &,
                                                        const DeviceInt &)>
               advance) {
  constexpr int kTogether = tuning::kCountsTogether;
  size_t words = bytes / 4;
  DeviceInt limit = builder.narrow(count);
  auto address = [&](const DeviceInt &number) {
    return first + builder.widen(number) * DigitTable::kDigits * bytes;
  };
  auto addBatch = [&](DeviceInt round, const Words &carried) {
    Batch requests(builder, kTogether, static_cast<int64_t>(words));
    builder.loop(kTogether, KernelBuilder::Unroll::Yes, [&](DeviceInt step) {
      DeviceInt number = min(round * kTogether + step, limit - 1);
      requests.set(builder, step, builder.read(address(number), bytes, bytes));
    });
    return builder.loop(kTogether, carried, KernelBuilder::Unroll::Yes,
                        [&](DeviceInt step, const Words &total) {
                          DeviceInt number = round * kTogether + step;
                          return builder.computeIf(number < limit, total, [&] {
                            auto [next, stored] = advance(
                                builder.join(total),
                                builder.join(requests.get(builder, step)));
                            builder.write(builder.split(stored, words),
                                          address(number), bytes, bytes);
                            return builder.split(next, words);
                          });
                        });
  };
  return builder.join(builder.loop(ceilDiv(limit, kTogether), Words(words, 0),
                                   KernelBuilder::Unroll::No, addBatch));
}

void DigitTable::sumTiles(KernelBuilder &builder) const {
  DeviceInt group = builder.workgroup();
  builder.when(group < rows * blocks, [&] {
    SmallVector<DeviceInt> at = blockGrid.coordinates(builder, group);
    Tile first{at[1], at[0] * tuning::kTilesInBlock};
    for (const DeviceInt &digit : ownDigits(builder)) {
      DeviceInt total = accumulate(
          builder, entryOf(first, digit),
          min(tiles - first.number, tuning::kTilesInBlock), kEntryBytes,
          [](const DeviceInt &before, const DeviceInt &entry) {
            return std::pair(before + (entry & 0xFFFF), before + (entry >> 16));
          });
      builder.write({total, 0}, sumOf(at[1], at[0], digit), kSumBytes,
                    kSumBytes);
    }
  });
}

void DigitTable::sumBlocks(KernelBuilder &builder,
                           const Exchange &exchange) const {
  DeviceInt row = builder.workgroup();
  builder.when(row < rows, [&] {
    Words digits = ownDigits(builder);
    Words totals;
    for (const DeviceInt &digit : digits)
      totals.push_back(
          accumulate(builder, sumOf(row, 0, digit), blocks, kSumBytes,
                     [](const DeviceInt &before, const DeviceInt &sum) {
                       return std::pair(before + sum, before);
                     }));
    Words starts = countLesser(builder, exchange, totals, 2);
    for (auto [digit, start] : llvm::zip(digits, starts))
      builder.write(builder.split(start), sumOf(row, blocks, digit), kSumBytes,
                    kSumBytes);
  });
}

void DigitTable::stageShifts(KernelBuilder &builder, const Tile &tile,
                             Value shifts, size_t words) const {
  auto read = [&](const DeviceInt &address, int bytes) {
    return builder.join(builder.read(address, bytes, bytes));
  };
  int sumBytes = 4 * static_cast<int>(words);
  for (const DeviceInt &digit : ownDigits(builder)) {
    DeviceInt block = tile.number >> llvm::Log2_32(tuning::kTilesInBlock);
    DeviceInt start = read(sumOf(tile.row, blocks, digit), sumBytes);
    DeviceInt earlier = read(sumOf(tile.row, block, digit), sumBytes);
    DeviceInt entry = read(entryOf(tile, digit), kEntryBytes);
    builder.set(shifts, digit,
                builder.split(start + earlier + entry - tileSize, words),
                kDigits);
  }
}

DeviceInt DigitTable::isUniform(KernelBuilder &builder,
                                const Tile &tile) const {
  DeviceInt address =
      uniformFlags + (tile.row * tiles + tile.number) * kEntryBytes;
  return builder.read(address, kEntryBytes, kEntryBytes).front() != 0;
}
