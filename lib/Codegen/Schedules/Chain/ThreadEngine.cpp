// Threads form a grid of 8 x 16. A thread's rows lie 8 apart and its columns
// 16, so that neighbours read neighbouring lines of local memory.

#include "ChainTuning.h"
#include "Codegen/Builder/Arithmetic.h"
#include "Engine.h"

namespace mlir::nd::chain {

using Unroll = KernelBuilder::Unroll;

namespace {

constexpr int kThreads = 128;
constexpr int kPlaces = 16;
constexpr int kRowsApart = kThreads / kPlaces;
constexpr int kCells = 4;
constexpr int kStepColumns = kPlaces * kCells;
constexpr uint32_t kAmpleLocalBytes = 32768;

/// Local memory holds a few terms of the rows and the columns; or else a step's
/// weights, and a few lines of values.
struct Blocks {
  explicit Blocks(const Parts &parts)
      : words(parts.words()), width(4 / words),
        scale(parts.target.maxWorkgroupBytes >= kAmpleLocalBytes &&
                      parts.target.computesFloat(32 * words)
                  ? 2
                  : 1),
        slots(scale * width), left{slots * kRowsApart, 4 * scale, kThreads},
        right{kStepColumns, left.vectors, kThreads},
        weights{left.lines, kStepColumns / width, kThreads},
        values{2 * slots, tuning::kWidestChain / width, kThreads} {}

  int words;
  /// Elements in a vector.
  int width;
  int scale;
  int slots;
  Lines::Block left, right, weights, values;
};

class ThreadEngine final : public Engine {
public:
  ThreadEngine(Launch &launch, const Parts &parts, const Nest &nest,
               const Axes<HostInt> &axes);

  DeviceInt begin(KernelBuilder &builder, const Workgroup &group) override;
  Slot locate(KernelBuilder &builder, const DeviceInt &slot) const override {
    return {builder.thread() / kPlaces + slot * kRowsApart,
            builder.thread() % kPlaces};
  }
  void sweep(KernelBuilder &builder, const Workgroup &group,
             const DeviceInt &steps, bool mixes, Visitor visit) override;
  void forEachResult(KernelBuilder &builder, const DeviceInt &slot,
                     function_ref<void(const Cell &)> visit) const override;

private:
  Words getElement(const Words &vector, size_t lane) const {
    return Words(ArrayRef(vector).slice(lane * blocks.words, blocks.words));
  }
  /// The `vector`th of each slot's line of a block that begins local memory.
  SmallVector<Words> readRows(KernelBuilder &builder, const Workgroup &group,
                              const Lines::Block &block,
                              const DeviceInt &vector) const;
  Words addTerm(KernelBuilder &builder, const Workgroup &group,
                const Words &sum, const Words &a, const Words &b,
                const DeviceInt &number) const;
  void score(KernelBuilder &builder, const Workgroup &group,
             const DeviceInt &firstColumn) const;
  void mix(KernelBuilder &builder, const Workgroup &group,
           const DeviceInt &firstColumn) const;
  int mostLaneBlocks() const { return blocks.values.vectors / kPlaces; }

  const Parts &parts;
  const Blocks blocks;
  Lines left, right;
  std::optional<Lines> values;
  /// How many vectors of each row's results a thread has; a constant to the
  /// driver.
  DeviceInt laneBlocks;
  /// By slot, and then by cell or by block of lanes.
  Batch scores, results;
};

} // namespace

ThreadEngine::ThreadEngine(Launch &launch, const Parts &parts, const Nest &nest,
                           const Axes<HostInt> &axes)
    : parts(parts), blocks(parts),
      left(launch, parts, parts.left, nest, axes.rows, axes.terms),
      right(launch, parts, parts.right, nest, axes.columns, axes.terms) {
  if (!parts.mixed)
    return;
  values.emplace(launch, parts, parts.values, nest, axes.columns, axes.lanes);
  laneBlocks = launch.specialization(
      "lane_blocks", ceilDiv(axes.lanes.size, kPlaces * blocks.width));
}

DeviceInt ThreadEngine::begin(KernelBuilder &builder, const Workgroup &) {
  scores = Batch(builder, int64_t{blocks.slots} * kCells, blocks.words);
  if (parts.mixed)
    results = Batch(builder, int64_t{blocks.slots} * mostLaneBlocks(), 4);
  return blocks.slots;
}

SmallVector<Words> ThreadEngine::readRows(KernelBuilder &builder,
                                          const Workgroup &group,
                                          const Lines::Block &block,
                                          const DeviceInt &vector) const {
  DeviceInt first = locate(builder, 0).row * block.pitch();
  return llvm::map_to_vector(llvm::seq(blocks.slots), [&](int slot) {
    return builder.getVector(
        group.local, first + (vector + slot * kRowsApart * block.pitch()));
  });
}

/// Terms past the end have factors of zero, which only a product can ignore.
Words ThreadEngine::addTerm(KernelBuilder &builder, const Workgroup &group,
                            const Words &sum, const Words &a, const Words &b,
                            const DeviceInt &number) const {
  if (parts.isProduct)
    return multiplyAdd(builder, parts.staged, sum, a, b);
  Known known = group.uniforms;
  known[parts.left] = a;
  known[parts.right] = b;
  group.body.evaluate(builder, known, parts.term);
  Accumulator adder(parts.scores.getDefiningOp());
  return selectWords(number < group.axes.terms.size,
                     adder.merge(builder, sum, known.at(parts.term)), sum);
}

void ThreadEngine::score(KernelBuilder &builder, const Workgroup &group,
                         const DeviceInt &firstColumn) const {
  const Axes<DeviceInt> &axes = group.axes;
  for (int k = 0; k < blocks.slots * kCells; ++k)
    scores.set(builder, k, Words(blocks.words, 0));
  auto addVector = [&](const DeviceInt &firstTerm, const DeviceInt &vector) {
    SmallVector<Words> rows = readRows(builder, group, blocks.left, vector);
    DeviceInt first = locate(builder, 0).place * blocks.right.pitch();
    for (int cell = 0; cell < kCells; ++cell) {
      Words column = builder.getVector(
          group.local,
          first + (vector + (blocks.left.room() +
                             cell * kPlaces * blocks.right.pitch())));
      for (int slot = 0; slot < blocks.slots; ++slot) {
        Words sum = scores.get(builder, slot * kCells + cell);
        for (int lane = 0; lane < blocks.width; ++lane)
          sum = addTerm(builder, group, sum, getElement(rows[slot], lane),
                        getElement(column, lane),
                        firstTerm + vector * blocks.width + lane);
        scores.set(builder, slot * kCells + cell, sum);
      }
    }
  };
  int together = blocks.left.vectors * blocks.width;
  DeviceInt runs = ceilDiv(axes.terms.size, together);
  builder.loop(runs, Unroll::No, [&](DeviceInt run) {
    DeviceInt firstTerm = run * together;
    Words columns = right.request(builder, group, blocks.right, axes.columns,
                                  axes.terms, firstColumn, firstTerm);
    builder.barrier();
    // The rows' only run of terms stays, unless weights take its place.
    builder.when(parts.mixed ? 1 : (runs > 1) | (firstColumn == 0), [&] {
      Lines::store(builder, group, blocks.left, 0,
                   left.request(builder, group, blocks.left, axes.rows,
                                axes.terms, group.firstRow, firstTerm));
    });
    Lines::store(builder, group, blocks.right, blocks.left.room(), columns);
    builder.barrier();
    builder.loop(blocks.left.vectors, Unroll::No,
                 [&](DeviceInt vector) { addVector(firstTerm, vector); });
  });
}

void ThreadEngine::mix(KernelBuilder &builder, const Workgroup &group,
                       const DeviceInt &firstColumn) const {
  int vectors = blocks.values.lines / blocks.width;
  auto addVector = [&](const DeviceInt &run, const DeviceInt &vector) {
    SmallVector<Words> weights =
        readRows(builder, group, blocks.weights, run * vectors + vector);
    DeviceInt first = locate(builder, 0).place +
                      vector * (blocks.width * blocks.values.pitch());
    auto addToBlock = [&](int block, int line) {
      Words factors = builder.getVector(
          group.local, first + (blocks.weights.room() + block * kPlaces +
                                line * blocks.values.pitch()));
      for (int slot = 0; slot < blocks.slots; ++slot) {
        Words sums = results.get(builder, slot * mostLaneBlocks() + block);
        Words next;
        for (int lane = 0; lane < blocks.width; ++lane)
          next.append(multiplyAdd(builder, parts.staged, getElement(sums, lane),
                                  getElement(weights[slot], line),
                                  getElement(factors, lane)));
        results.set(builder, slot * mostLaneBlocks() + block, next);
      }
    };
    for (int block = 0; block < mostLaneBlocks(); ++block)
      builder.when(block < laneBlocks, [&] {
        for (int line = 0; line < blocks.width; ++line)
          addToBlock(block, line);
      });
  };
  builder.loop(
      kStepColumns / blocks.values.lines, Unroll::No, [&](DeviceInt run) {
        Words lines = values->request(builder, group, blocks.values,
                                      group.axes.columns, group.axes.lanes,
                                      firstColumn + run * blocks.values.lines);
        builder.barrier();
        Lines::store(builder, group, blocks.values, blocks.weights.room(),
                     lines);
        builder.barrier();
        builder.loop(vectors, Unroll::No,
                     [&](DeviceInt vector) { addVector(run, vector); });
      });
}

void ThreadEngine::sweep(KernelBuilder &builder, const Workgroup &group,
                         const DeviceInt &steps, bool mixes, Visitor visit) {
  for (int k = 0; mixes && k < blocks.slots * mostLaneBlocks(); ++k)
    results.set(builder, k, Words(4, 0));
  auto takeStep = [&](DeviceInt step) {
    DeviceInt firstColumn = step * kStepColumns;
    score(builder, group, firstColumn);
    if (mixes)
      builder.barrier();
    builder.loop(blocks.slots, Unroll::Yes, [&](DeviceInt slot) {
      auto [row, place] = locate(builder, slot);
      SmallVector<Cell, kCells> cells;
      for (int cell = 0; cell < kCells; ++cell)
        cells.push_back({firstColumn + place + cell * kPlaces,
                         scores.get(builder, slot * kCells + cell)});
      DeviceInt first =
          row * (4 * blocks.weights.pitch()) + place * blocks.words;
      for (int next = 0; const Words &weight : visit(slot, cells))
        builder.set(group.local, first + kPlaces * blocks.words * next++,
                    weight);
    });
    if (mixes)
      mix(builder, group, firstColumn);
  };
  builder.loop(steps, Unroll::No, takeStep);
}

void ThreadEngine::forEachResult(KernelBuilder &builder, const DeviceInt &slot,
                                 function_ref<void(const Cell &)> visit) const {
  builder.loop(laneBlocks, Unroll::Yes, [&](DeviceInt block) {
    Words sums = results.get(builder, slot * mostLaneBlocks() + block);
    DeviceInt first =
        (block * kPlaces + locate(builder, slot).place) * blocks.width;
    for (int lane = 0; lane < blocks.width; ++lane)
      visit({first + lane, getElement(sums, lane)});
  });
}

Extents measureThreadEngine(const Parts &parts) {
  Blocks blocks(parts);
  int vectors =
      std::max(blocks.left.room() + blocks.right.room(),
               parts.mixed ? blocks.weights.room() + blocks.values.room() : 0);
  int termVectors = tuning::kWidestChain / blocks.width;
  return {.threads = kThreads,
          .rows = blocks.left.lines,
          .columns = kStepColumns,
          .places = kPlaces,
          .mostSlots = blocks.slots,
          .words = int64_t{4} * vectors,
          .trips = termVectors + 2 * termVectors / blocks.left.vectors +
                   blocks.slots + 3,
          .mixingTrips = kStepColumns / blocks.width +
                         2 * kStepColumns / blocks.values.lines + 1};
}

std::unique_ptr<Engine> makeThreadEngine(Launch &launch, const Parts &parts,
                                         const Nest &nest,
                                         const Axes<HostInt> &axes) {
  return std::make_unique<ThreadEngine>(launch, parts, nest, axes);
}

} // namespace mlir::nd::chain
