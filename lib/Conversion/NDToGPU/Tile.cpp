// The tile schedule. `along` is the destination's fastest axis and `across` a
// source's. A workgroup copies its tile of such sources into local memory with
// vectors across, then computes with vectors along, as the stream does.

#include "Grid.h"
#include "Run.h"
#include "Schedule.h"
#include "Tuning.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = Device::Unroll;

namespace {

constexpr int kBanks = 32;

SmallVector<unsigned> sourcesOf(const Signature &signature) {
  return signature.find([](const Operand &operand) {
    return operand.isMemory() && !operand.isOutput;
  });
}

IntExpr prefers(const Axis &axis, const IntExpr &otherStride,
                unsigned operand) {
  IntExpr stride = magnitude(axis.strides[operand]);
  return (stride > 0) & (stride < magnitude(otherStride));
}

/// The nest's axes, with the fastest one of the first source that disagrees
/// with the destination moved to second place.
SmallVector<Axis> orderAxes(const Signature &signature, const Nest &nest) {
  SmallVector<Axis> axes = nest.kept;
  IntExpr across = 1;
  for (unsigned source : llvm::reverse(sourcesOf(signature))) {
    IntExpr least = axes.front().strides[source];
    for (int64_t k = 1;
         axes.size() > 2 && k < static_cast<int64_t>(axes.size()); ++k) {
      IntExpr isFaster = prefers(axes[k], least, source);
      across = select(isFaster, k, across);
      least = select(isFaster, axes[k].strides[source], least);
    }
  }
  for (int64_t k = 2; k < static_cast<int64_t>(axes.size()); ++k) {
    IntExpr swaps = across == k;
    auto exchange = [&](IntExpr &a, IntExpr &b) {
      std::tie(a, b) = std::pair(select(swaps, b, a), select(swaps, a, b));
    };
    exchange(axes[1].size, axes[k].size);
    for (auto [a, b] : llvm::zip(axes[1].strides, axes[k].strides))
      exchange(a, b);
  }
  return axes;
}

/// Whether the axis across is short, and runs on into the axis along in every
/// source that prefers it.
IntExpr isThin(const Signature &signature, ArrayRef<Axis> axes) {
  IntExpr thin = axes[1].size <= tuning::kLongestThinAxis;
  for (unsigned source : sourcesOf(signature))
    thin =
        thin &
        ((prefers(axes[1], axes[0].strides[source], source) == 0) |
         (axes[0].strides[source] == axes[1].size * axes[1].strides[source]));
  return thin;
}

class Tile final : public Schedule {
public:
  Tile(Launch &launch, const Nest &nest);
  void emit(Device &device) override;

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
  };

  IntExpr skewed(const Source &source, const IntExpr &word) const;
  IntExpr stagedWords(const Source &source) const;
  void stage(Device &device, const Corner &corner, const Source &source);
  Lanes unstage(Device &device, const Source &source, const Chunk &chunk,
                const IntExpr &firstRow, const IntExpr &column);
  void compute(Device &device, const Corner &corner, const IntExpr &item,
               const Known &uniforms);

  const Signature &signature;
  int tileBytes;
  ScalarBody body;
  PerOperand addresses;
  SmallVector<Axis> axes;
  std::vector<Source> sources;
  Run run;
  Grid grid;
  IntExpr tiles;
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

IntExpr nd::suitsTile(const Signature &signature, const Nest &nest) {
  if (nest.kept.size() < 2 || signature.atomic)
    return 0;
  SmallVector<Axis> axes = orderAxes(signature, nest);
  IntExpr disagrees = 0;
  for (unsigned source : sourcesOf(signature))
    disagrees = disagrees | prefers(axes[1], axes[0].strides[source], source);
  return disagrees & (axes[0].size >= tuning::kShortestTiledRow) &
         (isThin(signature, axes) | (axes[1].size >= tuning::kNarrowestTile));
}

Tile::Tile(Launch &launch, const Nest &nest)
    : signature(launch.signature), tileBytes(tuning::tileBytes(launch.target)),
      body(launch, nest), addresses(launch.addresses(nest)) {
  workgroupSize = tuning::workgroupSize(launch.target);
  SmallVector<Axis> host = orderAxes(signature, nest);
  axes = launch.strides(host);
  axes[0].size = launch.parameter(host[0].size);
  axes[1].size = launch.parameter(host[1].size);
  IntExpr hostThin = isThin(signature, host);
  stagedRunSize = launch.parameter(
      select(hostThin, host[0].size * host[1].size, host[1].size));

  // A thin tile starts a whole number of vectors into its one run.
  SmallVector<Axis> stagedOuter(llvm::drop_begin(host, 2));
  stagedOuter.push_back(host[0]);
  for (IntExpr &stride : stagedOuter.back().strides)
    stride = select(hostThin, 0, stride);
  IntExpr stagedCount = 0;
  IntExpr stagedBytes = 0;
  IntExpr mostLanes = 1;
  for (unsigned number : sourcesOf(signature)) {
    int bytes = signature.operands[number].bytes();
    IntExpr isStaged =
        prefers(host[1], host[0].strides[number], number) &
        (stagedCount < tuning::mostStagedOperands(launch.target));
    stagedCount = stagedCount + isStaged;
    stagedBytes = stagedBytes + select(isStaged, bytes, 0);
    mostLanes =
        max(mostLanes, select(isStaged, tuning::kAccessBytes / bytes, 1));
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
             .lead = signature.lead()},
            axes[0]);

  // As square as powers of two allow, but no broader than the array.
  IntExpr elements =
      tileBytes /
      powerOfTwoCeiling(stagedBytes, int64_t{4} * tuning::kAccessBytes);
  IntExpr side = 1;
  for (int64_t power = 2; power * power <= tileBytes; power *= 2)
    side = select(elements >= power * power, power, side);
  IntExpr rounded = powerOfTwoCeiling(host[1].size, 128);
  rounded = select(hostThin, rounded, max(min(rounded, side), mostLanes));
  IntExpr hostLength = elements / rounded;
  IntExpr hostBreadth = select(hostThin, host[1].size, rounded);
  thin = launch.specialization(hostThin) != 0;
  length = launch.specialization(hostLength);
  breadth = launch.specialization(hostBreadth);
  halo = launch.specialization(
      select(run.hostHead > 0, select(hostThin, mostLanes, run.width), 0));

  grid = Grid(launch,
              {ceilDiv(host[0].size + run.hostHead, hostLength),
               ceilDiv(host[1].size, hostBreadth)},
              ArrayRef(host).drop_front(2));
  tiles = launch.parameter(grid.hostCount);
  launch.dispatch(grid.hostCount);
}

/// Skips a word after the rows of each vector, so that threads side by side
/// along the destination read different banks.
IntExpr Tile::skewed(const Source &source, const IntExpr &word) const {
  int bytes = signature.operands[source.operand].bytes();
  IntExpr period =
      select(thin, kBanks, max(breadth * (run.width * bytes) / 4, kBanks));
  return source.base + word + word / period;
}

IntExpr Tile::stagedWords(const Source &source) const {
  return (length + halo) * breadth *
         signature.operands[source.operand].bytes() / 4;
}

void Tile::stage(Device &device, const Corner &corner, const Source &source) {
  const Run &across = source.run;
  IntExpr vectors = stagedWords(source) / 4;
  IntExpr perRow = select(thin, vectors, breadth / across.width);
  IntExpr firstRow = corner.along - halo;
  auto locate = [&](const IntExpr &round) {
    IntExpr vector = round * workgroupSize + device.thread();
    IntExpr row = firstRow + vector / perRow;
    PerOperand rows = corner.addresses;
    rows[source.operand] =
        rows[source.operand] +
        select(thin, 0, row) * axes[0].strides[source.operand];
    IntExpr start = select(thin, firstRow * breadth, corner.across) +
                    vector % perRow * across.width;
    Chunk chunk = across.chunk(device, rows, start);
    IntExpr exists = (vector < vectors) & (chunk.count > 0) &
                     (thin | ((row >= 0) & (row < axes[0].size)));
    return std::tuple(vector, chunk, exists);
  };

  auto size = static_cast<int64_t>(across.requestedWords(source.operand));
  int64_t mostRounds =
      llvm::divideCeil(tileBytes * 3 / 2, tuning::kAccessBytes * workgroupSize);
  Value requests =
      device.staging(mostRounds * size, ndopt::AddressSpace::Private);
  IntExpr rounds = ceilDiv(vectors, workgroupSize);
  device.loop(rounds, Unroll::Yes, [&](IntExpr round) {
    auto [vector, chunk, exists] = locate(round);
    device.set(requests, round * size,
               device.update(exists, Words(size, 0), [&] {
                 return across.request(device, chunk, source.operand);
               }));
  });
  device.loop(rounds, Unroll::Yes, [&](IntExpr round) {
    IntExpr vector = round * workgroupSize + device.thread();
    device.when(vector < vectors, [&] {
      Words words = across.receive(device, source.operand,
                                   device.get(requests, round * size, size));
      device.set(local, skewed(source, vector * 4), words);
    });
  });
}

Lanes Tile::unstage(Device &device, const Source &source, const Chunk &chunk,
                    const IntExpr &firstRow, const IntExpr &column) {
  int bytes = signature.operands[source.operand].bytes();
  Lanes lanes;
  for (int lane = 0; lane < run.width; ++lane) {
    IntExpr byte = ((firstRow + chunk.step(lane)) * breadth + column) * bytes;
    Words words = device.get(local, skewed(source, byte >> 2), (bytes + 3) / 4);
    if (bytes < 4)
      words[0] = (words[0] >> ((byte & 3) << 3)) & ((1 << (bytes * 8)) - 1);
    lanes.push_back(words);
  }
  return lanes;
}

void Tile::compute(Device &device, const Corner &corner, const IntExpr &item,
                   const Known &uniforms) {
  IntExpr perColumn = length / run.width;
  IntExpr column = item / perColumn;
  PerOperand rows = advance(corner.addresses, axes[1], corner.across + column);
  Chunk chunk = run.chunk(device, rows,
                          corner.along + item % perColumn * run.width -
                              run.peeledHead(device, rows));
  IntExpr exists = (column < breadth) &
                   (corner.across + column < axes[1].size) & (chunk.count > 0);
  device.when(exists, [&] {
    SmallVector<Known> lanes(run.width, uniforms);
    IntExpr firstRow = device.narrow(chunk.first - corner.along) + halo;

    for (const Source &source : sources) {
      Words words = device.choose(
          source.isStaged,
          [&] {
            return concatenate(
                unstage(device, source, chunk, firstRow, column));
          },
          [&] {
            Words requested = run.request(device, chunk, source.operand);
            return concatenate(
                run.unpack(source.operand,
                           run.receive(device, source.operand, requested)));
          });
      Value value = signature.operands[source.operand].value;
      for (auto [lane, known] : llvm::enumerate(lanes))
        known[value] =
            Words(ArrayRef(words).slice(lane * wordsIn(value), wordsIn(value)));
    }
    run.load(device, chunk, signature.find([](const Operand &o) {
      return o.isArray() && !o.isMemory();
    }),
             lanes);
    SmallVector<Value> results(signature.body.getTerminator()->getOperands());
    for (Known &lane : lanes)
      body.evaluate(device, lane, results);
    for (unsigned output : signature.find(&Operand::isOutput))
      run.store(device, chunk, output, lanes);
  });
}

void Tile::emit(Device &device) {
  // A halo adds at most a quarter to a tile, and the skew a word in 32.
  int64_t words = tileBytes / 4 * 5 / 4;
  local =
      device.staging(words + words / kBanks + 4, ndopt::AddressSpace::Local);
  IntExpr base = 0;
  for (Source &source : sources) {
    source.base = base;
    base = select(source.isStaged, skewed(source, stagedWords(source)), base);
  }

  IntExpr tile = device.workgroup();
  device.when(tile < tiles, [&] {
    SmallVector<IntExpr> at = grid.coordinates(device, tile);
    Corner corner{advance(addresses, ArrayRef(axes).drop_front(2),
                          ArrayRef(at).drop_front(2)),
                  at[0] * length, at[1] * breadth};
    for (const Source &source : sources)
      device.when(source.isStaged, [&] { stage(device, corner, source); });
    device.barrier();
    Known uniforms = body.uniforms(device);
    device.loop(ceilDiv(length / run.width * breadth, workgroupSize),
                Unroll::No, [&](IntExpr round) {
                  compute(device, corner,
                          round * workgroupSize + device.thread(), uniforms);
                });
  });
}

std::unique_ptr<Schedule> nd::makeTile(Launch &launch, const Nest &nest) {
  return std::make_unique<Tile>(launch, nest);
}
