#include "Table.h"

#include "ScatterTuning.h"

using namespace mlir;
using namespace mlir::nd;

/// Each word of a key holds this many bits of an offset, plus one, so that only
/// a free word is zero.
static constexpr int64_t kKeyBits = 31;
static constexpr int64_t kKeyMask = (int64_t{1} << kKeyBits) - 1;
static constexpr int64_t kKeyBytes = 8;

Table::Table(Launch &launch, const Updates &updates) {
  const HostInt &size = updates.hostSize;
  hostIsDense = size <= max(updates.hostCount * tuning::kMostSlotsPerUpdate,
                            tuning::kSmallDestination);
  HostInt bits = bitWidth(max(updates.hostCount, 1) * 2 - 1);
  hostSlots = select(hostIsDense, size, 1 << bits);
  slots = launch.parameter("slots", hostSlots);
  hashShift = launch.parameter("hash_shift", 64 - bits, /*depth=*/1);
  keyWords = launch.specialization(
      "key_words", select(hostIsDense, 0, select(size > kKeyMask, 2, 1)));
}

DeviceInt Table::allocate(Launch &launch, const HostInt &bytes) {
  HostInt keyBytes = select(hostIsDense, 0, hostSlots * kKeyBytes);
  hostClearedItems = ceilDiv(keyBytes + bytes, tuning::kAccessBytes);
  clearedItems =
      launch.parameter("cleared_items", hostClearedItems, /*depth=*/1);
  HostInt start = launch.scratch(hostClearedItems * tuning::kAccessBytes);
  keys = launch.parameter("keys_address", start);
  return launch.parameter("table_address", start + keyBytes);
}

void Table::clear(KernelBuilder &builder, const DeviceInt &item) const {
  constexpr int kBytes = tuning::kAccessBytes;
  builder.when(item < clearedItems, [&] {
    builder.write(Words(kBytes / 4, 0), keys + item * kBytes, kBytes, kBytes);
  });
}

/// Whether the slot is the element's, now or already. Each word is written only
/// once, and the low one only by a thread whose high one matched, so all
/// threads agree without waiting for one another.
DeviceInt Table::claim(KernelBuilder &builder, const DeviceInt &slot,
                       const DeviceInt &offset) const {
  auto claimWord = [&](int64_t place) {
    DeviceInt word =
        builder.narrow((offset >> (kKeyBits * place)) & kKeyMask) + 1;
    Value free = builder.i32(DeviceInt(0));
    Value address = builder.i64(keys + slot * kKeyBytes + 4 * place);
    DeviceInt old = builder.wrap(
        ExchangeOp::create(builder, free, builder.i32(word), address)
            .getResult());
    return Words{(old == 0) | (old == word)};
  };
  Words high =
      builder.computeIf(keyWords > 1, {1}, [&] { return claimWord(1); });
  return builder.computeIf(high[0], {0}, [&] { return claimWord(0); })[0];
}

DeviceInt Table::probe(KernelBuilder &builder, const DeviceInt &offset) const {
  // 2^64 over the golden ratio.
  constexpr auto kSpreader = static_cast<int64_t>(0x9E3779B97F4A7C15);
  constexpr int64_t kAdjacent = 1 << tuning::kAdjacentSlotBits;
  DeviceInt hash = (offset >> tuning::kAdjacentSlotBits) * kSpreader;
  hash = ((hash ^ (hash >> 32)) * kSpreader) >> hashShift;
  DeviceInt first = (hash + (offset & (kAdjacent - 1))) & (slots - 1);
  return builder.join(
      builder.repeat(builder.split(first), [&](const Words &halves) {
        DeviceInt slot = builder.join(halves);
        DeviceInt isTaken = claim(builder, slot, offset) == 0;
        // Adjacent elements move on together, and an odd step reaches every
        // slot.
        DeviceInt next = (slot + (kAdjacent + 1)) & (slots - 1);
        return KernelBuilder::Turn{isTaken,
                                   builder.split(select(isTaken, next, slot))};
      }));
}

DeviceInt Table::find(KernelBuilder &builder, const DeviceInt &offset) const {
  Words slot = builder.computeIf(keyWords != 0, builder.split(offset), [&] {
    return builder.split(probe(builder, offset));
  });
  return builder.join(slot[0], slot[1]);
}

void Table::withElement(KernelBuilder &builder, const DeviceInt &slot,
                        function_ref<void(const DeviceInt &)> body) const {
  builder.when(slot < slots, [&] {
    Words key = builder.computeIf(keyWords != 0, {1, 1}, [&] {
      return builder.read(keys + slot * kKeyBytes, kKeyBytes, kKeyBytes);
    });
    builder.when(key[0] != 0, [&] {
      DeviceInt high = builder.widen(select(keyWords > 1, key[1] - 1, 0));
      body(select(keyWords != 0, builder.widen(key[0] - 1) | (high << kKeyBits),
                  slot));
    });
  });
}
