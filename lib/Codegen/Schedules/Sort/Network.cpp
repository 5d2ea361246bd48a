// Each level merges sorted runs in pairs. Its first stage compares each record
// with its mirror image in the pair, and each later one with the record at half
// the last distance. The lesser always goes first.

#include "Network.h"

#include "OrderKey.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

/// The lesser of two records, and the greater.
static Records order(KernelBuilder &builder, const Words &a, const Words &b) {
  if (a.size() == 1)
    return {{min(a[0], b[0])}, {max(a[0], b[0])}};
  auto compare = [&](ArrayRef<DeviceInt> words) {
    Records pair = splitRecords(words, 2);
    DeviceInt swaps = precedes(builder, pair[1], pair[0]);
    return concatenate({selectWords(swaps, pair[1], pair[0]),
                        selectWords(swaps, pair[0], pair[1])});
  };
  return splitRecords(
      builder.call("order", builder.i32(concatenate({a, b})), compare), 2);
}

/// Compares the records of a thread whose steps differ in the bits of `mask`.
static void compareInThread(KernelBuilder &builder, Records &records,
                            size_t mask) {
  for (size_t step = 0; step < records.size(); ++step) {
    if ((step ^ mask) < step)
      continue;
    Records pair = order(builder, records[step], records[step ^ mask]);
    records[step] = pair[0];
    records[step ^ mask] = pair[1];
  }
}

/// The stages from `distance` down.
static Words finishInThread(KernelBuilder &builder, Records records,
                            size_t distance) {
  for (; distance > 0; distance /= 2)
    compareInThread(builder, records, distance);
  return concatenate(records);
}

/// Compares each record with one of the thread whose number differs in `bit`
/// or, if it `mirrors`, in all lower bits too.
static Words compareThreads(KernelBuilder &builder, const Exchange &exchange,
                            const Records &records, const DeviceInt &bit,
                            bool mirrors) {
  Records others = splitRecords(
      exchange.swap(builder, concatenate(records), mirrors ? bit * 2 - 1 : bit),
      records.size());
  if (mirrors)
    std::ranges::reverse(others);
  DeviceInt isSecond = (builder.thread() & bit) != 0;
  Words kept;
  for (auto [own, other] : llvm::zip(records, others))
    kept.append(
        selectWords(precedes(builder, other, own) ^ isSecond, other, own));
  return kept;
}

Records nd::sortByNetwork(KernelBuilder &builder, const Exchange &exchange,
                          Records records, const DeviceInt &levels) {
  size_t count = records.size();
  auto split = [&](const Words &words) { return splitRecords(words, count); };
  Words words = concatenate(llvm::map_to_vector(records, flipSigns));

  int64_t ownLevels = llvm::Log2_64(count);
  for (int64_t level = 0; level < ownLevels; ++level)
    words = builder.computeIf(levels > level, words, [&] {
      size_t run = size_t{1} << level;
      Records own = split(words);
      compareInThread(builder, own, 2 * run - 1);
      return finishInThread(builder, own, run / 2);
    });

  auto merge = [&](DeviceInt level, const Words &runs) {
    DeviceInt bit = 1 << level;
    Words merged = builder.loop(
        level, compareThreads(builder, exchange, split(runs), bit, true),
        Unroll::No, [&](DeviceInt stage, const Words &state) {
          return compareThreads(builder, exchange, split(state),
                                bit >> (stage + 1), false);
        });
    return finishInThread(builder, split(merged), count / 2);
  };
  words = builder.loop(max(levels - ownLevels, 0), words, Unroll::No, merge);
  return llvm::map_to_vector<16>(split(words), flipSigns);
}
