#include "Compress.h"

#include "Codegen/Access/Lookback.h"
#include "ScatterTuning.h"
#include "Updates.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

namespace {

enum Phase : uint8_t { kClear, kWrite };

/// The counts of a tile's steps are added up side by side, in two words.
constexpr int kCountBits = 16;
static_assert(kCountBits * tuning::kScatterBatch <= 64);

class Compress final : public KernelWriter {
public:
  Compress(Launch &launch, const Nest &nest);
  void emit(KernelBuilder &builder) override;

private:
  DeviceInt pack(KernelBuilder &builder, const DeviceInt &batch, Value local,
                 const DeviceInt &first);
  void write(KernelBuilder &builder, const DeviceInt &tile);

  int64_t getTileSize() const {
    return int64_t{threads} * rounds * steps * updates.width;
  }

  int threads;
  Updates updates;
  Exchange exchange;
  int words;
  /// Vectors that a thread requests together, and how often.
  int steps, rounds;
  HostInt hostTiles;
  Lookback lookback;
  DeviceInt phase;
  DeviceInt tiles;
};

} // namespace

Compress::Compress(Launch &launch, const Nest &nest)
    : threads(tuning::stagingThreads(launch.target)), updates(launch, nest),
      exchange(launch, threads), words(wordCount(updates.getElement())),
      steps(std::min(tuning::kCompressedWords / (updates.width * words),
                     tuning::kScatterBatch)),
      rounds(tuning::compressedRounds(launch.target)),
      hostTiles(
          ceilDiv(updates.hostVectors, int64_t{threads} * rounds * steps)),
      lookback(launch, threads, 1, hostTiles, /*words=*/2),
      phase(launch.phase()), tiles(launch.parameter(hostTiles)) {
  workgroupSize = threads;
  launch.dispatch(lookback.hostClearingGroups, kClear);
  launch.dispatch(hostTiles, kWrite);
}

/// Moves a batch's selected elements to `local` from `first` on, and gives
/// their end.
DeviceInt Compress::pack(KernelBuilder &builder, const DeviceInt &batch,
                         Value local, const DeviceInt &first) {
  int width = updates.width;
  Batch values(builder, steps, int64_t{width} * words);
  // A count for each step, in two words, and then a bit for each lane.
  Words own = updates.visit(
      builder, batch * steps * threads + builder.thread(), steps, threads,
      {0, 0, 0},
      [&](DeviceInt step, ArrayRef<Update> lanes, const Words &state) {
        Words all;
        DeviceInt count = 0;
        DeviceInt flags = 0;
        for (int lane = 0; lane < width; ++lane) {
          DeviceInt isWanted = builder.narrow(lanes[lane].isWanted);
          all.append(lanes[lane].value);
          count = count + isWanted;
          flags = flags | (isWanted << lane);
        }
        values.set(builder, step, all);
        DeviceInt counts = builder.join(state[0], state[1]) |
                           (builder.widen(count) << (step * kCountBits));
        return concatenate(
            {builder.split(counts), {state[2] | (flags << (step * width))}});
      });
  Exchange::Merged sums = exchange.addUp(builder, {own[0], own[1]});
  return builder.loop(
      steps, {first}, Unroll::Yes, [&](DeviceInt step, const Words &start) {
        auto countIn = [&](const Words &counts) {
          return builder.narrow(builder.join(counts) >> (step * kCountBits)) &
                 ((1 << kCountBits) - 1);
        };
        DeviceInt place = start[0] + countIn(sums.before);
        for (int lane = 0; lane < width; ++lane) {
          DeviceInt isWanted = (own[2] >> (step * width + lane)) & 1;
          builder.when(isWanted, [&] {
            Words value = builder.get(values.memory,
                                      (step * width + lane) * words, words);
            builder.set(local, place, value, getTileSize());
          });
          place = place + isWanted;
        }
        return Words{start[0] + countIn(sums.total)};
      })[0];
}

void Compress::write(KernelBuilder &builder, const DeviceInt &tile) {
  Value local =
      builder.allocate(getTileSize() * words, ndopt::AddressSpace::Local);
  Batch packed(builder, 1, 1);
  auto addUp = [&](const Words &term) {
    return exchange.addUp(builder, term).total;
  };
  auto countTile = [&](const DeviceInt &taken) {
    DeviceInt count = builder.loop(
        rounds, {0}, Unroll::No, [&](DeviceInt round, const Words &end) {
          return Words{pack(builder, builder.widen(taken) * rounds + round,
                            local, end[0])};
        })[0];
    packed.set(builder, 0, {count});
    return Words{count, 0};
  };
  DeviceInt start = builder.join(
      lookback.sumBefore(builder, 0, tile, {{0, 0}, addUp, countTile}));
  DeviceInt count = builder.narrow(
      max(min(updates.size - start, packed.get(builder, 0).front()), 0));
  builder.loop(getTileSize() / threads, Unroll::Yes, [&](DeviceInt turn) {
    DeviceInt place = turn * threads + builder.thread();
    builder.when(place < count, [&] {
      builder.writeElement(builder.get(local, place, words, getTileSize()),
                           updates.addressOf(start + place),
                           updates.getElement());
    });
  });
}

void Compress::emit(KernelBuilder &builder) {
  builder.either(
      phase == kClear, [&] { lookback.clear(builder); },
      [&] {
        DeviceInt tile = lookback.takeTicket(builder);
        builder.when(tile < tiles,
                     [&] { write(builder, builder.narrow(tile)); });
      });
}

bool CompressSchedule::accepts(const Signature &signature) const {
  return !findAim(signature.body).getOffset();
}

std::unique_ptr<KernelWriter> CompressSchedule::lower(Launch &launch,
                                                      const Nest &nest) const {
  return std::make_unique<Compress>(launch, nest);
}
