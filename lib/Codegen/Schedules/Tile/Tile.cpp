#include "Tile.h"

#include "Codegen/Access/Grid.h"
#include "Codegen/Access/Run.h"
#include "Codegen/Tuning.h"
#include "TileShape.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

namespace {

/// How a source's tile lies in local memory: row after row, in groups of the
/// rows that one vector along spans. A word is skipped after each group if
/// threads side by side would otherwise read the same few banks.
struct Storage {
  Storage(int bytes, int width, const IntExpr &breadth, const IntExpr &rows)
      : groupRows(std::max(width, 4 / bytes)),
        groupWords(breadth * (int64_t{groupRows} * bytes / 4)),
        isSkewed((groupWords & 7) == 0), words(rows * breadth * bytes / 4) {}

  IntExpr skewed(const IntExpr &word) const {
    return word + select(isSkewed, word / groupWords, 0);
  }

  int groupRows;
  IntExpr groupWords;
  IntExpr isSkewed;
  /// Before skewing.
  IntExpr words;
};

class Tile final : public KernelWriter {
public:
  Tile(Launch &launch, const Nest &nest, bool isSmall);
  void emit(KernelBuilder &device) override;

private:
  struct Source {
    unsigned operand;
    IntExpr isStaged;
    Run run;
    /// Its first word in local memory.
    IntExpr base;
  };

  /// Where a workgroup's tile lies.
  struct Corner {
    PerOperand addresses;
    IntExpr along;
    IntExpr across;
    /// How many of its columns lie inside the array.
    IntExpr columns;
  };

  /// One vector along.
  struct Place {
    Chunk chunk;
    IntExpr column;
    IntExpr exists;
  };

  Storage storageOf(const Source &source) const {
    return {signature.operands[source.operand].bytes(), run.width, breadth,
            length + halo};
  }
  /// With room for the skew, and in a large tile for most halos.
  int64_t localWords() const {
    return isSmall ? tileBytes / 4 * 9 / 8 : tileBytes / 4 * 6 / 5;
  }
  IntExpr isInTile(KernelBuilder &device, const Source &source,
                   const IntExpr &round) const;
  Batch requestTile(KernelBuilder &device, const Corner &corner,
                    const Source &source);
  void stage(KernelBuilder &device, const Source &source,
             const Batch &requests);
  Words unstage(KernelBuilder &device, const Source &source,
                const Active &active, const IntExpr &firstRow,
                const IntExpr &column);
  Place locate(KernelBuilder &device, const Corner &corner,
               const IntExpr &vector, const IntExpr &column) const;
  Words requestUnstaged(KernelBuilder &device, const Place &place) const;
  void compute(KernelBuilder &device, const Corner &corner, const Place &place,
               ArrayRef<IntExpr> requested, const Known &uniforms);
  void transpose(KernelBuilder &device, const Corner &corner);

  const Signature &signature;
  bool isSmall;
  int64_t tileBytes;
  ScalarBody body;
  PerOperand addresses;
  SmallVector<Axis> axes;
  std::vector<Source> sources;
  Run run;
  Grid grid;
  IntExpr tiles;
  IntExpr band;
  IntExpr stagedRunSize;
  // Specialization constants.
  IntExpr thin;
  IntExpr length;
  IntExpr breadth;
  /// Rows staged before the tile's own, for vectors that peeling moves back.
  IntExpr halo;
  Value local;
};

} // namespace

Tile::Tile(Launch &launch, const Nest &nest, bool isSmall)
    : signature(launch.signature), isSmall(isSmall),
      tileBytes(isSmall ? tuning::kTileBytes / 2 : tuning::kTileBytes),
      body(launch, nest), addresses(launch.addresses(nest)) {
  workgroupSize = tuning::workgroupSize(launch.target) / (isSmall ? 2 : 1);
  TileShape order(signature, nest);
  ArrayRef<Axis> host = order.axes;
  axes = launch.strides(host);
  axes[0].size = launch.parameter(host[0].size);
  axes[1].size = launch.parameter(host[1].size);
  IntExpr hostThin = order.isThin;
  stagedRunSize = launch.parameter(
      select(hostThin, host[0].size * host[1].size, host[1].size));

  // A thin tile starts a whole number of vectors into its one run.
  SmallVector<Axis> stagedOuter(llvm::drop_begin(host, 2));
  stagedOuter.push_back(host[0]);
  for (IntExpr &stride : stagedOuter.back().strides)
    stride = select(hostThin, 0, stride);
  if (order.folding)
    stagedOuter.push_back({1, order.folding->jumps});
  for (auto [number, isStaged] :
       llvm::zip(signature.find(&Operand::isSource), order.isStaged)) {
    int bytes = signature.operands[number].bytes();
    IntExpr passed = launch.specialization(isStaged) != 0;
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
             .outer = SmallVector<Axis>(llvm::drop_begin(host)),
             .peels = 1,
             .lead = signature.lead(),
             .fold = order.folding},
            axes[0]);

  auto [hostLength, hostBreadth] = order.sides(isSmall);
  IntExpr hostHalo =
      select(run.hostHead > 0,
             max(select(hostThin, order.mostLanes, 0), run.width), 0);

  IntExpr needed = 0;
  for (auto [source, isStaged] : llvm::zip(sources, order.isStaged)) {
    Storage storage(signature.operands[source.operand].bytes(), run.width,
                    hostBreadth, hostLength + hostHalo);
    needed = needed + select(isStaged, storage.skewed(storage.words), 0);
  }
  hostLength = select(needed > localWords(), hostLength / 2, hostLength);
  thin = launch.specialization(hostThin) != 0;
  length = launch.specialization(hostLength);
  breadth = launch.specialization(hostBreadth);
  halo = launch.specialization(hostHalo);

  // Tiles that run together form a block, so that both sides move long runs.
  IntExpr tilesAcross = ceilDiv(host[1].size, hostBreadth);
  IntExpr bands = max(ceilDiv(tilesAcross, tuning::kTilesInBand), 1);
  IntExpr hostBand = ceilDiv(tilesAcross, bands);
  band = launch.parameter(hostBand);
  grid =
      Grid(launch,
           {hostBand, ceilDiv(host[0].size + run.hostHead, hostLength), bands},
           host.drop_front(2));
  tiles = launch.parameter(grid.hostCount);
  launch.dispatch(grid.hostCount);
}

IntExpr Tile::isInTile(KernelBuilder &device, const Source &source,
                       const IntExpr &round) const {
  IntExpr vectors = storageOf(source).words / 4;
  return ((round + 1) * workgroupSize <= vectors) |
         (round * workgroupSize + device.thread() < vectors);
}

Batch Tile::requestTile(KernelBuilder &device, const Corner &corner,
                        const Source &source) {
  const Run &across = source.run;
  IntExpr perRow = breadth / across.width;
  IntExpr firstRow = corner.along - halo;
  IntExpr thread = device.thread();
  // A round moves on by whole rows, or along the one thin run.
  IntExpr row = select(thin, 0, firstRow + thread / max(perRow, 1));
  IntExpr rowsPerRound = select(thin, 0, workgroupSize / max(perRow, 1));
  IntExpr start =
      select(thin, firstRow * breadth + thread * across.width,
             corner.across + thread % max(perRow, 1) * across.width);
  const IntExpr &pitch = axes[0].strides[source.operand];
  IntExpr address = corner.addresses[source.operand] + row * pitch;

  Batch requests(
      device,
      static_cast<int64_t>(llvm::divideCeil(localWords(), 4 * workgroupSize)),
      across.requestedWords(source.operand));
  IntExpr rounds = select(
      source.isStaged, ceilDiv(storageOf(source).words / 4, workgroupSize), 0);
  device.loop(rounds, Unroll::Yes, [&](IntExpr round) {
    IntExpr rowNow = row + round * rowsPerRound;
    Chunk chunk{corner.addresses,
                start + select(thin, round * workgroupSize * across.width, 0)};
    chunk.rows[source.operand] =
        address + round * rowsPerRound * pitch +
        run.jumpsBefore(device, source.operand, rowNow);
    IntExpr exists = isInTile(device, source, round) &
                     across.exists(device, chunk) & (rowNow < axes[0].size) &
                     ((halo == 0) | (select(thin, chunk.start, rowNow) >= 0));
    requests.request(device, round, exists, [&] {
      return across.request(device, chunk, source.operand);
    });
  });
  return requests;
}

void Tile::stage(KernelBuilder &device, const Source &source,
                 const Batch &requests) {
  Storage storage = storageOf(source);

  device.loop(
      select(source.isStaged, ceilDiv(storage.words / 4, workgroupSize), 0),
      Unroll::Yes, [&](IntExpr round) {
        device.when(isInTile(device, source, round), [&] {
          Words words = source.run.receive(device, source.operand,
                                           requests.get(device, round));
          device.set(
              local,
              source.base +
                  storage.skewed((round * workgroupSize + device.thread()) * 4),
              words);
        });
      });
}

/// Written so that, without a halo, lanes differ only by constant offsets.
Words Tile::unstage(KernelBuilder &device, const Source &source,
                    const Active &active, const IntExpr &firstRow,
                    const IntExpr &column) {
  int bytes = signature.operands[source.operand].bytes();
  Storage storage = storageOf(source);
  IntExpr group =
      source.base +
      firstRow / storage.groupRows *
          select(storage.isSkewed, storage.groupWords + 1, storage.groupWords);
  IntExpr phase = select((halo == 0) & (storage.groupRows == run.width), 0,
                         firstRow % storage.groupRows);
  Words lanes;
  for (int lane = 0; lane < run.width; ++lane) {
    IntExpr row = phase + active.step(lane);
    IntExpr byte = select(thin, row * breadth + column, column) * bytes;
    IntExpr inGroup = select(thin, 0, row * (breadth * bytes / 4)) +
                      select(storage.isSkewed, row / storage.groupRows, 0);
    lanes.append(device.getElement(local, group + (byte >> 2) + inGroup,
                                   byte & 3, bytes));
  }
  return lanes;
}

Tile::Place Tile::locate(KernelBuilder &device, const Corner &corner,
                         const IntExpr &vector, const IntExpr &column) const {
  PerOperand rows = advance(corner.addresses, axes[1], corner.across + column);
  Chunk chunk{rows, corner.along + vector * run.width -
                        select(halo == 0, 0, run.peeledHead(device, rows))};
  return {chunk, column, (column < corner.columns) & run.exists(device, chunk)};
}

Words Tile::requestUnstaged(KernelBuilder &device, const Place &place) const {
  auto staged = llvm::map_to_vector(
      sources, [](const Source &source) { return source.isStaged; });
  return run.request(device, place.chunk, signature.find(&Operand::isSource),
                     staged);
}

void Tile::compute(KernelBuilder &device, const Corner &corner,
                   const Place &place, ArrayRef<IntExpr> requested,
                   const Known &uniforms) {
  SmallVector<Known> lanes(run.width, uniforms);
  for (const Source &source : sources) {
    size_t size = run.requestedWords(source.operand);
    auto fromLocal = [&] {
      return run.withActive(device, place.chunk, [&](const Active &active) {
        return unstage(device, source, active,
                       device.narrow(active.first) -
                           device.narrow(corner.along) + halo,
                       place.column);
      });
    };
    distribute(device.choose(source.isStaged, fromLocal,
                             [&] {
                               return run.receiveLanes(
                                   device, source.operand,
                                   requested.take_front(size));
                             }),
               signature.operands[source.operand].value, lanes);
    requested = requested.drop_front(size);
  }
  SmallVector<unsigned> outputs = signature.find(&Operand::isOutput);
  run.evaluate(device, place.chunk, body, signature.valuesOf(outputs), lanes);
  run.store(device, place.chunk, outputs, lanes);
}

void Tile::transpose(KernelBuilder &device, const Corner &corner) {
  IntExpr perColumn = length / run.width;
  // Then columns are constants, and so is each element's place in its word.
  IntExpr takesAll = thin & (breadth <= tuning::kLongestUnrolledAxis) &
                     (perColumn >= workgroupSize);
  IntExpr rounds =
      ceilDiv(perColumn * select(takesAll, 1, breadth), workgroupSize);
  auto at = [&](const IntExpr &round, const IntExpr &column) {
    IntExpr item = round * workgroupSize + device.thread();
    return locate(device, corner, item % perColumn,
                  select(takesAll, column, item / perColumn));
  };

  auto requests = llvm::map_to_vector(sources, [&](const Source &source) {
    return requestTile(device, corner, source);
  });

  IntExpr unstaged = 0;
  for (const Source &source : sources)
    unstaged = device.narrow(unstaged + (source.isStaged == 0));
  IntExpr prefetches = (takesAll == 0) & (unstaged > 0) &
                       (rounds * unstaged <= tuning::kMostPrefetched);
  Batch prefetched(device, tuning::kMostPrefetched,
                   run.requestedWords(signature.find(&Operand::isSource)));
  device.loop(select(prefetches, rounds, 0), Unroll::Yes, [&](IntExpr round) {
    Place place = at(round, 0);
    prefetched.request(device, round, place.exists,
                       [&] { return requestUnstaged(device, place); });
  });
  for (auto [source, requested] : llvm::zip(sources, requests))
    stage(device, source, requested);
  device.barrier();

  Known uniforms = body.uniforms(device);
  device.loop(select(prefetches, 1, rounds), Unroll::No, [&](IntExpr outer) {
    device.loop(select(prefetches, rounds, select(takesAll, breadth, 1)),
                Unroll::Yes, [&](IntExpr inner) {
                  Place place = at(select(prefetches, inner, outer), inner);
                  device.when(place.exists, [&] {
                    Words requested = device.choose(
                        prefetches,
                        [&] { return prefetched.get(device, inner); },
                        [&] { return requestUnstaged(device, place); });
                    compute(device, corner, place, requested, uniforms);
                  });
                });
  });
}

void Tile::emit(KernelBuilder &device) {
  local = device.staging(localWords(), ndopt::AddressSpace::Local);
  IntExpr base = 0;
  for (Source &source : sources) {
    Storage storage = storageOf(source);
    source.base = base;
    base = base + select(source.isStaged, storage.skewed(storage.words), 0);
  }

  IntExpr tile = device.workgroup();
  SmallVector<IntExpr> at = grid.coordinates(device, tile);
  Corner corner{advance(addresses, ArrayRef(axes).drop_front(2),
                        ArrayRef(at).drop_front(3)),
                at[1] * length, (at[2] * band + at[0]) * breadth};
  corner.columns = select(
      thin, breadth, device.narrow(min(axes[1].size - corner.across, breadth)));
  device.when((tile < tiles) & (corner.across < axes[1].size),
              [&] { transpose(device, corner); });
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

IntExpr TileSchedule::suits(ImplicitLocOpBuilder &, const Signature &signature,
                            const ndopt::Target &, const Nest &nest) {
  TileShape tile(signature, nest);
  return isSmall ? tile.suits() & tile.maySplit() : tile.suits();
}

std::unique_ptr<KernelWriter> TileSchedule::lower(Launch &launch,
                                                  const Nest &nest) const {
  return std::make_unique<Tile>(launch, nest, isSmall);
}
