#include "Tile.h"

#include "Codegen/Access/Grid.h"
#include "Codegen/Access/Run.h"
#include "Codegen/Access/Staging.h"
#include "Codegen/Access/TileShape.h"
#include "TileTuning.h"
#include "TurnedTile.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

namespace {

class Tile final : public KernelWriter {
public:
  Tile(Launch &launch, const Nest &nest, bool isSmall);
  void emit(KernelBuilder &builder) override;

private:
  struct Source {
    unsigned operand;
    DeviceInt isStaged;
    Run run;
    /// Its first word in local memory.
    DeviceInt base;
    /// Whether it lies there as a `TurnedTile`.
    DeviceInt isTurned = 0;
    /// The rows that a thread stages together, one in each round.
    DeviceInt together = 1;
  };

  /// Where a workgroup's tile lies.
  struct Corner {
    PerOperand<DeviceInt> addresses;
    DeviceInt along;
    DeviceInt across;
    /// How many of its columns lie inside the array.
    DeviceInt columns;
  };

  /// One vector along.
  struct Place {
    Chunk chunk;
    DeviceInt column;
    DeviceInt exists;
  };

  SkewedMatrix<DeviceInt> storageOf(const Source &source) const {
    return {signature.operands[source.operand].bytes(), run.width, breadth,
            length + halo};
  }
  TurnedTile<DeviceInt> turnedOf(const Source &source) const {
    return {signature.operands[source.operand].bytes(), breadth, length, halo};
  }
  /// Whether a vector along takes whole words of it. Idle lanes then hold zero,
  /// which could set off a fault.
  bool canTurn(const Source &source) const {
    int bytes = signature.operands[source.operand].bytes();
    return bytes < 4 && bytes * run.width >= 4 &&
           signature.body.getOps<FaultOp>().empty();
  }
  /// With room for the skew, and in a large tile for most halos.
  int64_t localWords() const {
    return isSmall ? tileBytes / 4 * 9 / 8 : tileBytes / 4 * 6 / 5;
  }
  /// Rounds, or groups of `together` rounds, that stage the source.
  DeviceInt countTurns(const Source &source) const {
    return select(source.isStaged, ceilDiv(countPieces(source), workgroupSize),
                  0);
  }
  DeviceInt countPieces(const Source &source) const {
    return storageOf(source).words / 4 / source.together;
  }
  DeviceInt isInTile(KernelBuilder &builder, const Source &source,
                     const DeviceInt &turn) const;
  Batch requestTile(KernelBuilder &builder, const Corner &corner,
                    const Source &source);
  void stage(KernelBuilder &builder, const Source &source,
             const Batch &requests);
  Words unstage(KernelBuilder &builder, const Source &source,
                const ActiveLanes &active, const DeviceInt &firstRow,
                const DeviceInt &column);
  Place locate(KernelBuilder &builder, const Corner &corner,
               const DeviceInt &vector, const DeviceInt &column) const;
  Words requestUnstaged(KernelBuilder &builder, const Place &place) const;
  void compute(KernelBuilder &builder, const Corner &corner, const Place &place,
               ArrayRef<DeviceInt> requested, const Known &uniforms);
  void transpose(KernelBuilder &builder, const Corner &corner);

  const Signature &signature;
  bool isSmall;
  int64_t tileBytes;
  ScalarBody body;
  PerOperand<DeviceInt> addresses;
  SmallVector<DeviceAxis> axes;
  std::vector<Source> sources;
  Run run;
  Grid grid;
  DeviceInt tiles;
  DeviceInt band;
  /// How many outer axes the grid walks before it goes on to the next band.
  DeviceInt bandPlace = 0;
  DeviceInt stagedRunSize;
  // Specialization constants.
  DeviceInt thin;
  DeviceInt length;
  DeviceInt breadth;
  /// Rows staged before the tile's own, for vectors that peeling moves back.
  DeviceInt halo;
  Value local;
};

} // namespace

/// Puts the outer axes in the destination's order, which only one is out of.
static void restoreOrder(MutableArrayRef<HostAxis> outer, unsigned lead) {
  for (size_t k = outer.size(); k-- > 1;) {
    HostInt swaps =
        (outer[k].size > 1) & (magnitude(outer[k].strides[lead]) <
                               magnitude(outer[k - 1].strides[lead]));
    HostAxis first = selectAxis(swaps, outer[k], outer[k - 1]);
    outer[k] = selectAxis(swaps, outer[k - 1], outer[k]);
    outer[k - 1] = first;
  }
}

/// Short rows of the destination share sectors with those that follow them in
/// memory, which must then be written soon, while the cache can join them.
static HostInt placeBands(ArrayRef<HostAxis> axes, unsigned lead) {
  auto strideOf = [&](const HostAxis &axis) {
    return magnitude(axis.strides[lead]);
  };
  HostInt place = 0;
  for (int64_t k = 2; k < std::ssize(axes); ++k)
    place =
        select((axes[k].size > 1) & (strideOf(axes[k]) < strideOf(axes[1])) &
                   (strideOf(axes[k]) < tuning::kLongestJoinedRun),
               k - 1, place);
  return place;
}

Tile::Tile(Launch &launch, const Nest &nest, bool isSmall)
    : signature(launch.signature), isSmall(isSmall),
      tileBytes(isSmall ? tuning::kTileBytes / 2 : tuning::kTileBytes),
      body(launch, nest), addresses(launch.addresses(nest)) {
  workgroupSize = tuning::workgroupSize(launch.target) / (isSmall ? 2 : 1);
  TileShape shape(signature, nest);
  unsigned lead = signature.body.getNumArguments();
  restoreOrder(MutableArrayRef(shape.axes).drop_front(2), lead);
  ArrayRef<HostAxis> host = shape.axes;
  axes = launch.strides(host);
  axes[0].size = launch.parameter("size0", host[0].size);
  axes[1].size = launch.parameter("size1", host[1].size);
  HostInt hostThin = shape.isThin;
  stagedRunSize = launch.parameter(
      "staged_run_size",
      select(hostThin, host[0].size * host[1].size, host[1].size));

  // A thin tile starts a whole number of vectors into its one run.
  SmallVector<HostAxis> stagedOuter(llvm::drop_begin(host, 2));
  stagedOuter.push_back(host[0]);
  for (HostInt &stride : stagedOuter.back().strides)
    stride = select(hostThin, 0, stride);
  if (shape.folding)
    stagedOuter.push_back({1, shape.folding->jumps});
  for (auto [number, isStaged] :
       llvm::zip(signature.find(&Operand::isSource), shape.isStaged)) {
    int bytes = signature.operands[number].bytes();
    DeviceInt passed =
        launch.specialization({"is_staged", number}, isStaged) != 0;
    Run::Layout layout{tuning::kAccessBytes / bytes,
                       {number},
                       host[1],
                       nest.addresses,
                       stagedOuter};
    sources.push_back({number, passed,
                       Run(launch, layout, {stagedRunSize, axes[1].strides})});
  }

  SmallVector<unsigned> arrays = signature.find(&Operand::isArray);
  run = Run(launch,
            {.width = signature.vectorWidth(arrays),
             .operands = arrays,
             .axis = host[0],
             .addresses = nest.addresses,
             .outer = SmallVector<HostAxis>(llvm::drop_begin(host)),
             .peels = 1,
             .lead = signature.lead(),
             .fold = shape.folding},
            axes[0]);

  auto [hostLength, hostBreadth] = shape.sides(isSmall);
  HostInt hostHalo =
      select(run.hostHead > 0,
             max(select(hostThin, shape.mostLanes, 0), run.width), 0);

  HostInt needed = 0;
  HostInt neededIfTurned = 0;
  for (auto [source, isStaged] : llvm::zip(sources, shape.isStaged)) {
    SkewedMatrix storage(signature.operands[source.operand].bytes(), run.width,
                         hostBreadth, hostLength + hostHalo);
    HostInt words = storage.skewed(storage.words);
    needed = needed + select(isStaged, words, 0);
    if (canTurn(source))
      words = TurnedTile(signature.operands[source.operand].bytes(),
                         hostBreadth, hostLength, hostHalo)
                  .words;
    neededIfTurned = neededIfTurned + select(isStaged, words, 0);
  }
  HostInt turns = (host[1].size >= tuning::kNarrowestTurnedSource) &
                  (max(needed, neededIfTurned) <= localWords());
  for (auto [source, isStaged] : llvm::zip(sources, shape.isStaged)) {
    if (!canTurn(source))
      continue;
    source.together = launch.specialization(
        {"together", source.operand},
        select(turns & isStaged, 4 / signature.operands[source.operand].bytes(),
               1));
    source.isTurned = source.together > 1;
  }
  hostLength = select(needed > localWords(), hostLength / 2, hostLength);
  thin = launch.specialization("thin", hostThin) != 0;
  length = launch.specialization("length", hostLength);
  breadth = launch.specialization("breadth", hostBreadth);
  halo = launch.specialization("halo", hostHalo);

  // Tiles that run together form a block, so that both sides move long runs.
  HostInt tilesAcross = ceilDiv(host[1].size, hostBreadth);
  HostInt bands = max(ceilDiv(tilesAcross, tuning::kTilesInBand), 1);
  HostInt hostBand = ceilDiv(tilesAcross, bands);
  band = launch.parameter("band", hostBand);
  HostInt place = placeBands(host, lead);
  if (host.size() > 2)
    bandPlace = launch.parameter("band_place", place, 1);
  SmallVector<HostAxis> rest(host.drop_front(2));
  for (int64_t k = 0; k < std::ssize(rest); ++k) {
    const HostInt &later = k + 1 < std::ssize(rest) ? host[k + 3].size : bands;
    rest[k].size = select(place > k + 1, later,
                          select(place > k, bands, host[k + 2].size));
  }
  grid = Grid(launch,
              {hostBand, ceilDiv(host[0].size + run.hostHead, hostLength),
               rest.empty() ? bands : select(place > 0, host[2].size, bands)},
              rest);
  tiles = launch.parameter("tiles", grid.hostCount);
  launch.dispatch(grid.hostCount);
}

DeviceInt Tile::isInTile(KernelBuilder &builder, const Source &source,
                         const DeviceInt &turn) const {
  DeviceInt pieces = countPieces(source);
  return ((turn + 1) * workgroupSize <= pieces) |
         (turn * workgroupSize + builder.thread() < pieces);
}

Batch Tile::requestTile(KernelBuilder &builder, const Corner &corner,
                        const Source &source) {
  const Run &across = source.run;
  DeviceInt perRow = breadth / across.width;
  DeviceInt firstRow = corner.along - halo;
  DeviceInt thread = builder.thread();
  const DeviceInt &together = source.together;
  // A turn moves on by whole rows, or along the one thin run.
  DeviceInt row =
      select(thin, 0, firstRow + thread / max(perRow, 1) * together);
  DeviceInt rowsPerTurn =
      select(thin, 0, workgroupSize / max(perRow, 1) * together);
  DeviceInt start =
      select(thin, firstRow * breadth + thread * across.width,
             corner.across + thread % max(perRow, 1) * across.width);
  const DeviceInt &pitch = axes[0].strides[source.operand];
  DeviceInt address = corner.addresses[source.operand] + row * pitch;

  uint64_t mostRounds =
      llvm::alignTo(llvm::divideCeil(localWords(), 4 * workgroupSize),
                    canTurn(source) ? turnedOf(source).rowsInWord : 1);
  Batch requests(builder, static_cast<int64_t>(mostRounds),
                 across.requestedWords(source.operand));
  builder.loop(
      countTurns(source) * together, Unroll::Yes, [&](DeviceInt round) {
        DeviceInt turn = round / together;
        DeviceInt further = turn * rowsPerTurn + round % together;
        DeviceInt rowNow = row + further;
        Chunk chunk{corner.addresses,
                    start +
                        select(thin, round * workgroupSize * across.width, 0)};
        chunk.rows[source.operand] =
            address + further * pitch +
            run.jumpsBefore(builder, source.operand, rowNow);
        DeviceInt exists =
            isInTile(builder, source, turn) & across.exists(builder, chunk) &
            (rowNow < axes[0].size) &
            ((halo == 0) | (select(thin, chunk.start, rowNow) >= 0));
        requests.request(builder, round, exists, [&] {
          return across.request(builder, chunk, source.operand);
        });
      });
  return requests;
}

void Tile::stage(KernelBuilder &builder, const Source &source,
                 const Batch &requests) {
  auto receive = [&](const DeviceInt &round) {
    return source.run.receive(builder, source.operand,
                              requests.get(builder, round));
  };
  builder.loop(countTurns(source), Unroll::Yes, [&](DeviceInt turn) {
    DeviceInt piece = turn * workgroupSize + builder.thread();
    auto turned = [&] {
      TurnedTile tile = turnedOf(source);
      SmallVector<Words> rows;
      for (int row = 0; row < tile.rowsInWord; ++row)
        rows.push_back(receive(turn * tile.rowsInWord + row));
      stageTurned(builder, tile, local, source.base, piece, rows);
    };
    builder.when(isInTile(builder, source, turn), [&] {
      builder.either(source.isTurned, turned, [&] {
        builder.set(local, source.base + storageOf(source).skewed(piece * 4),
                    receive(turn));
      });
    });
  });
}

/// Written so that, without a halo, lanes differ only by constant offsets.
Words Tile::unstage(KernelBuilder &builder, const Source &source,
                    const ActiveLanes &active, const DeviceInt &firstRow,
                    const DeviceInt &column) {
  int bytes = signature.operands[source.operand].bytes();
  SkewedMatrix storage = storageOf(source);
  DeviceInt group =
      source.base +
      firstRow / storage.groupRows *
          select(storage.isSkewed, storage.groupWords + 1, storage.groupWords);
  DeviceInt rowInGroup = select((halo == 0) & (storage.groupRows == run.width),
                                0, firstRow % storage.groupRows);
  Words lanes;
  for (int lane = 0; lane < run.width; ++lane) {
    DeviceInt row = rowInGroup + active.step(lane);
    DeviceInt byte = select(thin, row * breadth + column, column) * bytes;
    DeviceInt inGroup = select(thin, 0, row * (breadth * bytes / 4)) +
                        select(storage.isSkewed, row / storage.groupRows, 0);
    lanes.append(builder.getElement(local, group + (byte >> 2) + inGroup,
                                    byte & 3, bytes));
  }
  return lanes;
}

Tile::Place Tile::locate(KernelBuilder &builder, const Corner &corner,
                         const DeviceInt &vector,
                         const DeviceInt &column) const {
  PerOperand<DeviceInt> rows =
      advance(corner.addresses, axes[1], corner.across + column);
  Chunk chunk{rows, corner.along + vector * run.width -
                        select(halo == 0, 0, run.peeledHead(builder, rows))};
  return {chunk, column,
          (column < corner.columns) & run.exists(builder, chunk)};
}

Words Tile::requestUnstaged(KernelBuilder &builder, const Place &place) const {
  auto staged = llvm::map_to_vector(
      sources, [](const Source &source) { return source.isStaged; });
  return run.request(builder, place.chunk, signature.find(&Operand::isSource),
                     staged);
}

void Tile::compute(KernelBuilder &builder, const Corner &corner,
                   const Place &place, ArrayRef<DeviceInt> requested,
                   const Known &uniforms) {
  SmallVector<Known> lanes(run.width, uniforms);
  for (const Source &source : sources) {
    size_t size = run.requestedWords(source.operand);
    auto byWords = [&] {
      return readTurned(builder, turnedOf(source), local, source.base,
                        builder.narrow(place.chunk.start) -
                            builder.narrow(corner.along) + halo,
                        place.column, run.width);
    };
    auto byElements = [&] {
      return run.withActive(
          builder, place.chunk, [&](const ActiveLanes &active) {
            return unstage(builder, source, active,
                           builder.narrow(active.first) -
                               builder.narrow(corner.along) + halo,
                           place.column);
          });
    };
    auto fromLocal = [&] {
      return builder.choose(source.isTurned, byWords, byElements);
    };
    distribute(builder.choose(source.isStaged, fromLocal,
                              [&] {
                                return run.receiveLanes(
                                    builder, source.operand,
                                    requested.take_front(size));
                              }),
               signature.operands[source.operand].value, lanes);
    requested = requested.drop_front(size);
  }
  SmallVector<unsigned> outputs = signature.find(&Operand::isOutput);
  run.evaluate(builder, place.chunk, body, signature.valuesOf(outputs), lanes);
  run.store(builder, place.chunk, outputs, lanes);
}

void Tile::transpose(KernelBuilder &builder, const Corner &corner) {
  DeviceInt perColumn = length / run.width;
  // Then columns are constants, and so is each element's place in its word.
  DeviceInt takesAll = thin & (breadth <= tuning::kLongestUnrolledAxis) &
                       (perColumn >= workgroupSize);
  DeviceInt rounds =
      ceilDiv(perColumn * select(takesAll, 1, breadth), workgroupSize);
  auto at = [&](const DeviceInt &round, const DeviceInt &column) {
    DeviceInt item = round * workgroupSize + builder.thread();
    return locate(builder, corner, item % perColumn,
                  select(takesAll, column, item / perColumn));
  };

  auto requests = llvm::map_to_vector(sources, [&](const Source &source) {
    return requestTile(builder, corner, source);
  });

  DeviceInt unstaged = 0;
  for (const Source &source : sources)
    unstaged = builder.narrow(unstaged + (source.isStaged == 0));
  DeviceInt prefetches = (takesAll == 0) & (unstaged > 0) &
                         (rounds * unstaged <= tuning::kMostPrefetched);
  Batch prefetched(builder, tuning::kMostPrefetched,
                   run.requestedWords(signature.find(&Operand::isSource)));
  builder.loop(
      select(prefetches, rounds, 0), Unroll::Yes, [&](DeviceInt round) {
        Place place = at(round, 0);
        prefetched.request(builder, round, place.exists,
                           [&] { return requestUnstaged(builder, place); });
      });
  for (auto [source, requested] : llvm::zip(sources, requests))
    stage(builder, source, requested);
  builder.barrier();

  Known uniforms = body.uniforms(builder);
  builder.loop(select(prefetches, 1, rounds), Unroll::No, [&](DeviceInt outer) {
    builder.loop(select(prefetches, rounds, select(takesAll, breadth, 1)),
                 Unroll::Yes, [&](DeviceInt inner) {
                   Place place = at(select(prefetches, inner, outer), inner);
                   builder.when(place.exists, [&] {
                     Words requested = builder.choose(
                         prefetches,
                         [&] { return prefetched.get(builder, inner); },
                         [&] { return requestUnstaged(builder, place); });
                     compute(builder, corner, place, requested, uniforms);
                   });
                 });
  });
}

void Tile::emit(KernelBuilder &builder) {
  local = builder.allocate(localWords(), ndopt::AddressSpace::Local);
  DeviceInt base = 0;
  for (Source &source : sources) {
    SkewedMatrix storage = storageOf(source);
    source.base = base;
    DeviceInt words = storage.skewed(storage.words);
    if (canTurn(source))
      words = select(source.isTurned, turnedOf(source).words, words);
    base = base + select(source.isStaged, words, 0);
  }

  DeviceInt tile = builder.workgroup();
  SmallVector<DeviceInt> at = grid.coordinates(builder, tile);
  for (int64_t k = std::ssize(at) - 3; k > 0; --k)
    std::tie(at[k + 1], at[k + 2]) =
        std::pair(select(bandPlace >= k, at[k + 2], at[k + 1]),
                  select(bandPlace >= k, at[k + 1], at[k + 2]));
  Corner corner{advance(addresses, ArrayRef(axes).drop_front(2),
                        ArrayRef(at).drop_front(3)),
                at[1] * length, (at[2] * band + at[0]) * breadth};
  corner.columns =
      select(thin, breadth,
             builder.narrow(min(axes[1].size - corner.across, breadth)));
  builder.when((tile < tiles) & (corner.across < axes[1].size),
               [&] { transpose(builder, corner); });
}

SmallVector<TileSchedule, 2> TileSchedule::propose(const KernelSite &) {
  TileSchedule small;
  small.isSmall = true;
  return {small, {}};
}

bool TileSchedule::accepts(const Signature &signature) const {
  return signature.reducedRank == 0 && signature.keptRank >= 2 &&
         !signature.atomic;
}

HostInt TileSchedule::suits(ImplicitLocOpBuilder &, const Signature &signature,
                            const ndopt::Target &, const Nest &nest) {
  TileShape tile(signature, nest);
  return isSmall ? tile.isWorthwhile() & tile.mayBeHalved()
                 : tile.isWorthwhile();
}

std::unique_ptr<KernelWriter> TileSchedule::lower(Launch &launch,
                                                  const Nest &nest) const {
  return std::make_unique<Tile>(launch, nest, isSmall);
}
