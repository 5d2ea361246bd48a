// Two counting sorts, each by four bits. Every thread has counters of its own,
// so that none needs an atomic or a subgroup.

#include "TileSort.h"

using namespace mlir;
using namespace mlir::nd;

static constexpr int kRoundBits = 4;
/// Line `k` of the counters has a word for each thread, which counts digit `k`
/// in its low half and `k + 8` in its high half.
static constexpr int kUsedLines = 8;
/// An odd number, so that threads which add up consecutive words use different
/// banks.
static constexpr int kLines = kUsedLines + 1;

/// The place of each record, given its digit, when threads hold consecutive
/// records.
static Words rank(KernelBuilder &builder, const Exchange &exchange, int threads,
                  Value memory, const Words &digits) {
  DeviceInt thread = builder.thread();
  auto counter = [&](const DeviceInt &digit) {
    return (digit & (kUsedLines - 1)) * threads + thread;
  };
  auto half = [](const DeviceInt &digit) { return (digit & kUsedLines) * 2; };

  builder.set(memory, thread, Words(kLines, 0), threads);
  Words earlier;
  for (const DeviceInt &digit : digits) {
    earlier.append(builder.get(memory, counter(digit), 1));
    builder.set(memory, counter(digit), earlier.back() + (1 << half(digit)));
  }
  builder.barrier();

  // Each counter becomes the sum of all before it, by digit and then by thread.
  Words sums = builder.get(memory, thread * kLines, kLines);
  DeviceInt own = 0;
  for (DeviceInt &sum : sums)
    sum = std::exchange(own, own + sum);
  auto [total, before] = exchange.addUp(builder, {own});
  DeviceInt start = before.front() + (total.front() << 16);
  for (DeviceInt &sum : sums)
    sum = sum + start;
  builder.set(memory, thread * kLines, sums);
  builder.barrier();

  Words places;
  for (auto [digit, count] : llvm::zip(digits, earlier)) {
    DeviceInt both = builder.get(memory, counter(digit), 1).front() + count;
    places.push_back((both >> half(digit)) & 0xFFFF);
  }
  builder.barrier();
  return places;
}

Records nd::sortTile(KernelBuilder &builder, const Exchange &exchange,
                     int threads, const Records &records,
                     function_ref<DeviceInt(const Words &)> digitOf) {
  int64_t steps = std::ssize(records);
  Value memory = builder.allocate(std::max<int64_t>(steps, kLines) * threads,
                                  ndopt::AddressSpace::Local);
  DeviceInt thread = builder.thread();
  auto spread = [&](int64_t step) { return thread + step * threads; };
  auto together = [&](int64_t step) { return thread * steps + step; };
  auto sortOnce = [&](DeviceInt round, const Words &words) {
    Records own = splitRecords(words, steps);
    Words digits;
    for (const Words &record : own)
      digits.push_back(digitOf(record) >> (round * kRoundBits));
    // Threads take consecutive records for the second round, but not after it.
    DeviceInt first = select(round == 0, together(0), spread(0));
    DeviceInt pitch = builder.narrow(select(round == 0, 1, threads));
    Words places = rank(builder, exchange, threads, memory, digits);
    return concatenate(trade(
        builder, memory, own, [&](int64_t step) { return places[step]; },
        [&](int64_t step) { return first + pitch * step; }));
  };
  Words start = concatenate(trade(builder, memory, records, spread, together));
  return splitRecords(
      builder.loop(2, start, KernelBuilder::Unroll::No, sortOnce), steps);
}
