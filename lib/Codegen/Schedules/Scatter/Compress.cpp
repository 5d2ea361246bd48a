#include "Compress.h"

#include "Codegen/Access/Exchange.h"
#include "ScatterTuning.h"
#include "Table.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

namespace {

enum Phase : uint8_t { kCountTiles, kCountBlocks, kPlaceTiles, kWrite };

constexpr int kThreads = tuning::kScatterThreads;
/// The counts of a tile's steps are added up side by side, in two words.
constexpr int kCountBits = 16;
static_assert(kCountBits * tuning::kScatterBatch <= 64 &&
              kThreads * tuning::kMostScatteredLanes < 1 << kCountBits);

class Compress final : public KernelWriter {
public:
  Compress(Launch &launch, const Nest &nest);
  void emit(KernelBuilder &builder) override;

private:
  Words visitTile(KernelBuilder &builder, Updates::Detail detail,
                  const Words &start, Updates::Visitor visit);
  void publishCount(KernelBuilder &builder, const DeviceInt &own,
                    const DeviceInt &array) const;
  DeviceInt readCount(KernelBuilder &builder, const DeviceInt &array,
                      const DeviceInt &place, const DeviceInt &end) const;
  void placeTiles(KernelBuilder &builder) const;
  DeviceInt pack(KernelBuilder &builder, Value local);
  void write(KernelBuilder &builder);

  int64_t getTileSize() const {
    return int64_t{kThreads} * steps * updates.width;
  }

  Updates updates;
  Exchange exchange;
  int words;
  /// Vectors that a thread takes.
  int steps;
  DeviceInt phase;
  DeviceInt tiles;
  DeviceInt blocks;
  /// Arrays: an `i64` for each tile, and a word for each tile and each block.
  DeviceInt starts;
  DeviceInt tileCounts;
  DeviceInt blockCounts;
};

} // namespace

Compress::Compress(Launch &launch, const Nest &nest)
    : updates(launch, nest), exchange(launch, kThreads),
      words(wordCount(updates.getElement())),
      steps(std::min(tuning::kCompressedWords / (updates.width * words),
                     tuning::kScatterBatch)),
      phase(launch.phase()) {
  workgroupSize = kThreads;
  HostInt hostTiles = ceilDiv(updates.hostVectors, int64_t{kThreads} * steps);
  HostInt hostBlocks = ceilDiv(hostTiles, kThreads);
  tiles = launch.parameter("tiles", hostTiles);
  blocks = launch.parameter("blocks", hostBlocks);
  starts = launch.parameter("starts_address",
                            launch.scratch(hostTiles * 12 + hostBlocks * 4));
  tileCounts = starts + tiles * 8;
  blockCounts = tileCounts + tiles * 4;
  launch.dispatch(select(hostTiles > 1, hostTiles, 0), kCountTiles);
  launch.dispatch(select(hostBlocks > 1, hostBlocks, 0), kCountBlocks);
  launch.dispatch(select(hostTiles > 1, hostBlocks, 0), kPlaceTiles);
  launch.dispatch(hostTiles, kWrite);
}

Words Compress::visitTile(KernelBuilder &builder, Updates::Detail detail,
                          const Words &start, Updates::Visitor visit) {
  DeviceInt first = builder.workgroup() * steps * kThreads + builder.thread();
  return updates.visit(builder, first, steps, kThreads, detail, start, visit);
}

void Compress::publishCount(KernelBuilder &builder, const DeviceInt &own,
                            const DeviceInt &array) const {
  Words total = exchange.addUp(builder, {own}).total;
  builder.when(builder.thread() == 0, [&] {
    builder.write(total, array + builder.workgroup() * 4, 4, 4);
  });
}

/// Zero from `end` on.
DeviceInt Compress::readCount(KernelBuilder &builder, const DeviceInt &array,
                              const DeviceInt &place,
                              const DeviceInt &end) const {
  return builder.computeIf(place < end, {0}, [&] {
    return Words{readWord(builder, array + place * 4)};
  })[0];
}

void Compress::placeTiles(KernelBuilder &builder) const {
  DeviceInt block = builder.workgroup();
  Words earlier = builder.loop(
      ceilDiv(builder.narrow(block), kThreads), {0, 0}, Unroll::No,
      [&](DeviceInt turn, const Words &sum) {
        DeviceInt count =
            readCount(builder, blockCounts,
                      builder.widen(turn * kThreads + builder.thread()), block);
        return builder.split(builder.join(sum) + builder.widen(count));
      });
  DeviceInt tile = block * kThreads + builder.thread();
  DeviceInt count = readCount(builder, tileCounts, tile, tiles);
  DeviceInt start = builder.join(exchange.addUp(builder, earlier).total) +
                    exchange.addUp(builder, {count}).before[0];
  builder.when(tile < tiles, [&] {
    builder.write(builder.split(start), starts + tile * 8, 8, 8);
  });
}

/// Moves the tile's selected elements to the start of `local`, and counts them.
DeviceInt Compress::pack(KernelBuilder &builder, Value local) {
  int width = updates.width;
  Batch values(builder, steps, int64_t{width} * words);
  // A count for each step, in two words, and then a bit for each lane.
  Words own = visitTile(
      builder, Updates::Detail::All, {0, 0, 0},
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
      steps, {0}, Unroll::Yes, [&](DeviceInt step, const Words &start) {
        auto countIn = [&](const Words &counts) {
          return builder.narrow(builder.join(counts[0], counts[1]) >>
                                (step * kCountBits)) &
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

void Compress::write(KernelBuilder &builder) {
  Words halves = builder.computeIf(tiles > 1, {0, 0}, [&] {
    return builder.read(starts + builder.workgroup() * 8, 8, 8);
  });
  Value local =
      builder.allocate(getTileSize() * words, ndopt::AddressSpace::Local);
  DeviceInt count = pack(builder, local);
  builder.barrier();
  DeviceInt start = builder.join(halves[0], halves[1]);
  count = builder.narrow(max(min(updates.size - start, count), 0));
  builder.loop(getTileSize() / kThreads, Unroll::Yes, [&](DeviceInt turn) {
    DeviceInt place = turn * kThreads + builder.thread();
    builder.when(place < count, [&] {
      builder.writeElement(builder.get(local, place, words, getTileSize()),
                           updates.addressOf(start + place),
                           updates.getElement());
    });
  });
}

void Compress::emit(KernelBuilder &builder) {
  DeviceInt group = builder.workgroup();
  builder.when((phase == kCountTiles) & (group < tiles), [&] {
    Words own = visitTile(builder, Updates::Detail::OnlyWanted, {0},
                          [&](DeviceInt, ArrayRef<Update> lanes, Words count) {
                            for (const Update &update : lanes)
                              count[0] =
                                  count[0] + builder.narrow(update.isWanted);
                            return count;
                          });
    publishCount(builder, own[0], tileCounts);
  });
  builder.when((phase == kCountBlocks) & (group < blocks), [&] {
    DeviceInt tile = group * kThreads + builder.thread();
    publishCount(builder, readCount(builder, tileCounts, tile, tiles),
                 blockCounts);
  });
  builder.when((phase == kPlaceTiles) & (group < blocks),
               [&] { placeTiles(builder); });
  builder.when((phase == kWrite) & (group < tiles), [&] { write(builder); });
}

bool CompressSchedule::accepts(const Signature &signature) const {
  return !findAim(signature.body).getOffset();
}

std::unique_ptr<KernelWriter> CompressSchedule::lower(Launch &launch,
                                                      const Nest &nest) const {
  return std::make_unique<Compress>(launch, nest);
}
