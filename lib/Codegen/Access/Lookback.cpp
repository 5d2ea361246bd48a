#include "Lookback.h"

#include "Atomics.h"
#include "Codegen/Tuning.h"

using namespace mlir;
using namespace mlir::nd;

/// A workgroup has a thread for each digit of each level of the tree.
static constexpr int kLevels = 4;
/// Reads of an entry before a workgroup computes it itself.
static constexpr int kMostPolls = 64;
static constexpr int64_t kNone = -1;
static constexpr int kBytes = tuning::kAccessBytes;

/// Every word of an entry says by its low bit that it has been written, so no
/// fence is needed. One more word holds the bits that this displaces.
static Words encode(const Words &total) {
  Words entry;
  DeviceInt displaced = 1;
  for (const DeviceInt &word : total) {
    entry.push_back(word | 1);
    displaced = displaced | ((word & 1) << std::ssize(entry));
  }
  entry.push_back(displaced);
  return entry;
}

static Words decode(ArrayRef<DeviceInt> entry) {
  Words total;
  for (const DeviceInt &word : entry.drop_back())
    total.push_back((word & -2) |
                    ((entry.back() >> (std::ssize(total) + 1)) & 1));
  return total;
}

static DeviceInt isWritten(ArrayRef<DeviceInt> entry) {
  DeviceInt flag = 1;
  for (const DeviceInt &word : entry)
    flag = flag & word;
  return flag != 0;
}

/// The `word` of the one thread for which `isChosen` holds.
static DeviceInt broadcast(KernelBuilder &builder, const DeviceInt &isChosen,
                           function_ref<DeviceInt()> word) {
  Value local = builder.allocate(1, ndopt::AddressSpace::Local);
  builder.when(isChosen, [&] { builder.set(local, 0, word()); });
  builder.barrier();
  return builder.get(local, 0, 1).front();
}

Lookback::Lookback(Launch &launch, int workgroupSize, const HostInt &hostRows,
                   const HostInt &hostTiles, size_t words)
    : workgroupSize(workgroupSize),
      digitBits(static_cast<int>(llvm::Log2_32(workgroupSize / kLevels))),
      words(words), exchange(launch, workgroupSize),
      tiles(launch.parameter("lookback_tiles", hostTiles)),
      entries(launch.parameter("lookback_entries", hostRows * hostTiles)) {
  HostInt bytes = hostRows * hostTiles * static_cast<int64_t>(4 * (words + 1));
  HostInt hostVectors = 1 + ceilDiv(bytes, kBytes);
  hostClearingGroups = ceilDiv(hostVectors, workgroupSize);
  vectors = launch.parameter("lookback_vectors", hostVectors);
  memory = launch.parameter("lookback_address",
                            launch.scratch(hostVectors * kBytes));
}

int64_t Lookback::mostTiles(int workgroupSize) {
  return int64_t{1} << (kLevels * llvm::Log2_32(workgroupSize / kLevels));
}

void Lookback::clear(KernelBuilder &builder) const {
  DeviceInt vector = builder.workgroup() * workgroupSize + builder.thread();
  builder.when(vector < vectors, [&] {
    builder.write(Words(kBytes / 4, 0), memory + vector * kBytes, kBytes,
                  kBytes);
  });
}

DeviceInt Lookback::takeTicket(KernelBuilder &builder) const {
  auto take = [&] { return updateWord(builder, Combiner::Add, 1, memory); };
  return builder.widen(broadcast(builder, builder.thread() == 0, take));
}

/// Writes a word of an entry, or given zero, only reads it. All writers agree.
DeviceInt Lookback::exchangeWord(KernelBuilder &builder, const DeviceInt &row,
                                 const DeviceInt &tile, size_t number,
                                 const DeviceInt &word) const {
  DeviceInt place = entries * static_cast<int64_t>(number) + row * tiles + tile;
  return updateWord(builder, Combiner::Max, word, memory + kBytes + place * 4);
}

/// Where the digit of this thread's level lies in a tile's number.
DeviceInt Lookback::getShift(KernelBuilder &builder) const {
  return builder.widen((builder.thread() >> digitBits) * digitBits);
}

/// Adds up the entries that precede `tile` on the levels for which `isWanted`
/// holds, and the `term` of each thread that has none to read.
Lookback::Outcome Lookback::gather(KernelBuilder &builder, const DeviceInt &row,
                                   const DeviceInt &tile,
                                   const DeviceInt &isWanted, Words term,
                                   const Sums &sums) const {
  int64_t lastDigit = (1 << digitBits) - 1;
  DeviceInt shift = getShift(builder);
  DeviceInt place = builder.thread() & lastDigit;
  DeviceInt group = builder.widen(tile) >> shift;
  DeviceInt source = (((group & ~lastDigit) + place + 1) << shift) - 1;

  auto poll = [&](const Words &state) {
    Words entry;
    while (entry.size() <= words)
      entry.push_back(exchangeWord(builder, row, source, entry.size(), 0));
    DeviceInt isLate = isWritten(entry) == 0;
    return KernelBuilder::Turn{isLate & (state[0] < kMostPolls),
                               concatenate({{state[0] + 1}, entry})};
  };
  Words polled = builder.computeIf(
      isWanted & (place < (group & lastDigit)), concatenate({term, {0}}), [&] {
        Words state = builder.repeat(Words(words + 2, 0), poll);
        ArrayRef<DeviceInt> entry = ArrayRef(state).drop_front();
        return concatenate({decode(entry), {isWritten(entry) == 0}});
      });
  DeviceInt isLate = polled.pop_back_val();
  Exchange::Merged late = exchange.addUp(builder, {isLate});
  Words missing = builder.computeIf(late.total[0] != 0, {kNone}, [&] {
    return Words{broadcast(builder, (isLate != 0) & (late.before[0] == 0),
                           [&] { return builder.narrow(source); })};
  });
  return {sums.addUp(polled), missing[0]};
}

Words Lookback::sumBefore(KernelBuilder &builder, const DeviceInt &row,
                          const DeviceInt &tile, const Sums &sums) const {
  int64_t lastDigit = (1 << digitBits) - 1;
  // A missing entry's tile is taken next, and then the workgroup's own again.
  auto take = [&](const Words &state) {
    DeviceInt taken = state.back();
    auto gatherIf = [&](const DeviceInt &condition, const Outcome &otherwise,
                        const DeviceInt &isWanted, const Words &term) {
      Words both = builder.computeIf(
          condition, concatenate({otherwise.total, {otherwise.missing}}), [&] {
            Outcome found = gather(builder, row, taken, isWanted, term, sums);
            return concatenate({found.total, {found.missing}});
          });
      return Outcome{Words(ArrayRef(both).drop_back()), both.back()};
    };
    Words own = sums.ofTile(taken);
    // An entry covers each level whose digits, and all lower, are the last.
    DeviceInt above = getShift(builder) + digitBits;
    DeviceInt end = builder.widen(taken) + 1;
    Outcome entry = gatherIf(
        (taken & lastDigit) == lastDigit, {own, kNone},
        ((end >> above) << above) == end,
        selectWords(builder.thread() == lastDigit, own, sums.identity));
    DeviceInt isKnown = entry.missing == kNone;
    builder.when(isKnown & (builder.thread() == 0), [&] {
      for (auto [number, word] : llvm::enumerate(encode(entry.total)))
        exchangeWord(builder, row, taken, number, word);
    });
    Outcome before = gatherIf(isKnown & (taken == tile),
                              {sums.identity, entry.missing}, 1, sums.identity);
    DeviceInt isMissing = before.missing != kNone;
    return KernelBuilder::Turn{
        isMissing | (taken != tile),
        concatenate({before.total, {select(isMissing, before.missing, tile)}})};
  };
  Words found = builder.repeat(concatenate({sums.identity, {tile}}), take);
  found.pop_back();
  return found;
}
