// Scores stay in cooperative matrices, where each thread works on the cells
// that it holds. Which those are is up to the driver, so a workgroup first
// loads a matrix of coordinates and looks. Weights become left factors through
// local memory, from the cells of one kind of matrix to those of the other.

#include "ChainTuning.h"
#include "Engine.h"

namespace mlir::nd::chain {

using Unroll = KernelBuilder::Unroll;

namespace {

constexpr int kHalvesInVector = 8;
/// A cell's code is its row times this, plus its column.
constexpr int kCodedRow = 32;
/// Makes a code the bits of a normal number, as a half or in a word's top half.
constexpr int kNormal = 0x4000;

/// Local memory holds a step's columns, its values and its weights. Before the
/// passes it holds the rows.
struct Blocks {
  explicit Blocks(const Parts &parts)
      : side(static_cast<int>(parts.unit->rows)),
        subgroup(static_cast<int>(parts.unit->threads)),
        threads(std::min<int>(
            subgroup * (parts.guessesMaximum &&
                                parts.matrixWidth < tuning::kWidestChain
                            ? tuning::kOnePassSubgroups
                            : tuning::kChainSubgroups),
            tuning::workgroupSize(parts.target))),
        rows{side * (threads / subgroup),
             static_cast<int>(parts.matrixWidth) / kHalvesInVector, threads},
        step{side * tuning::kChainMatrices, rows.vectors, threads},
        across(step.lines / side),
        along(static_cast<int>(parts.matrixWidth) / side) {}

  /// Weights lie by columns, those of two matrices in the halves of a word.
  int weightPitch() const { return side + 4; }
  int weightWords() const { return side * weightPitch(); }
  int vectorsInSide() const { return side / kHalvesInVector; }

  int side, subgroup, threads;
  Lines::Block rows, step;
  /// Matrices in a step, and at most in the terms or the lanes.
  int across, along;
};

/// An `nd.matrices`, and the code of each cell that this thread holds of one.
struct Matrices {
  Value matrices;
  DeviceInt cells;
  Batch codes;
};

class MatrixEngine final : public Engine {
public:
  MatrixEngine(Launch &launch, const Parts &parts, const Nest &nest,
               const Axes<HostInt> &axes);

  DeviceInt begin(KernelBuilder &builder, const Workgroup &group) override;
  Slot locate(KernelBuilder &builder, const DeviceInt &slot) const override {
    DeviceInt code = scores.codes.get(builder, slot)[0];
    return {getSubgroup(builder) * blocks.side + code / kCodedRow,
            code % kCodedRow};
  }
  void sweep(KernelBuilder &builder, const Workgroup &group,
             const DeviceInt &steps, bool mixes, Visitor visit) override;
  void forEachResult(KernelBuilder &builder, const DeviceInt &slot,
                     function_ref<void(const Cell &)> visit) const override;

private:
  DeviceInt getSubgroup(KernelBuilder &builder) const {
    return builder.thread() / blocks.subgroup;
  }
  Value declare(KernelBuilder &builder, MatrixUse use, int count) const;
  Matrices declareAndLook(KernelBuilder &builder, Value local,
                          MatrixUse use) const;
  DeviceInt locateWeight(KernelBuilder &builder, const Matrices &kind,
                         const DeviceInt &cell) const;
  void score(KernelBuilder &builder, Value local) const;
  void visitScores(KernelBuilder &builder, Value local,
                   const DeviceInt &firstColumn, Visitor visit) const;
  void mix(KernelBuilder &builder, Value local) const;

  const Parts &parts;
  const Blocks blocks;
  Lines left, right;
  std::optional<Lines> values;
  /// How many matrices are in use; constants to the driver.
  DeviceInt termBlocks, laneBlocks;
  Matrices scores, weights;
  Value rows, factor, results;
};

void load(KernelBuilder &builder, Value matrices, int index, Value local,
          const DeviceInt &position, int pitch, bool byColumns = false) {
  Value zero = builder.i32(DeviceInt(0));
  Value which = builder.i32(DeviceInt(index));
  Value first = builder.i32(position);
  LoadMatrixOp::create(builder, matrices, which, local, first, zero,
                       builder.i32(DeviceInt(pitch)), byColumns);
}

void multiply(KernelBuilder &builder, Value left, int leftIndex, Value right,
              Value sums, int sumsIndex) {
  SmallVector<Value> indices = builder.i32({leftIndex, 0, sumsIndex});
  MultiplyMatricesOp::create(builder, left, indices[0], right, indices[1], sums,
                             indices[2]);
}

DeviceInt getCell(KernelBuilder &builder, Value matrices, int index,
                  const DeviceInt &cell) {
  SmallVector<Value> at = builder.i32({index, cell});
  return builder.wrap(
      GetCellOp::create(builder, matrices, at[0], at[1]).getResult());
}

void setCell(KernelBuilder &builder, Value matrices, int index,
             const DeviceInt &cell, const DeviceInt &word) {
  SmallVector<Value> at = builder.i32({word, index, cell});
  SetCellOp::create(builder, at[0], matrices, at[1], at[2]);
}

} // namespace

MatrixEngine::MatrixEngine(Launch &launch, const Parts &parts, const Nest &nest,
                           const Axes<HostInt> &axes)
    : parts(parts), blocks(parts),
      left(launch, parts, parts.left, nest, axes.rows, axes.terms),
      right(launch, parts, parts.right, nest, axes.columns, axes.terms),
      termBlocks(launch.specialization(ceilDiv(axes.terms.size, blocks.side))) {
  if (!parts.mixed)
    return;
  values.emplace(launch, parts, parts.values, nest, axes.columns, axes.lanes);
  laneBlocks = launch.specialization(ceilDiv(axes.lanes.size, blocks.side));
}

Value MatrixEngine::declare(KernelBuilder &builder, MatrixUse use,
                            int count) const {
  Type element = use == MatrixUse::Sums ? parts.scores.getType() : parts.staged;
  return MatricesOp::create(builder,
                            ViewType::get(builder.getContext(),
                                          {count, blocks.side, blocks.side},
                                          element, {}, ndopt::Access::ReadWrite,
                                          ndopt::AddressSpace::Private),
                            use);
}

/// Declares one step's matrices, and leaves them zero.
Matrices MatrixEngine::declareAndLook(KernelBuilder &builder, Value local,
                                      MatrixUse use) const {
  int side = blocks.side;
  int inWord = use == MatrixUse::Sums ? 1 : 2;
  int words = side * side / inWord;
  for (int first = 0; first < words; first += blocks.threads) {
    DeviceInt word = builder.thread() + first;
    DeviceInt code = word * inWord / side * kCodedRow + word * inWord % side;
    DeviceInt high = (kNormal + (inWord == 2 ? code + 1 : 0)) << 16;
    builder.when(word < words,
                 [&] { builder.set(local, word, high | (kNormal + code)); });
  }
  builder.barrier();
  Value matrices = declare(builder, use, blocks.across);
  load(builder, matrices, 0, local, 0, side / inWord / 4);
  DeviceInt bytes =
      builder.wrap(ShareBytesOp::create(builder, matrices).getResult());
  Matrices found{matrices, bytes / (4 / inWord),
                 Batch(builder, int64_t{side} * side, 1)};
  builder.loop(found.cells, Unroll::Yes, [&](DeviceInt cell) {
    found.codes.set(
        builder, cell,
        {getCell(builder, matrices, 0, cell) % (kCodedRow * kCodedRow)});
    setCell(builder, matrices, 0, cell, 0);
  });
  builder.barrier();
  return found;
}

DeviceInt MatrixEngine::begin(KernelBuilder &builder, const Workgroup &group) {
  scores = declareAndLook(builder, group.local, MatrixUse::Sums);
  if (parts.mixed) {
    weights = declareAndLook(builder, group.local, MatrixUse::Left);
    results = declare(builder, MatrixUse::Sums, blocks.along);
  }
  factor = declare(builder, MatrixUse::Right, 1);
  rows = declare(builder, MatrixUse::Left, blocks.along);
  Lines::store(builder, group, blocks.rows, 0,
               left.request(builder, group, blocks.rows, group.axes.rows,
                            group.axes.terms, group.firstRow));
  builder.barrier();
  DeviceInt first = getSubgroup(builder) * (blocks.side * blocks.rows.pitch());
  for (int block = 0; block < blocks.along; ++block)
    load(builder, rows, block, group.local,
         first + block * blocks.vectorsInSide(), blocks.rows.pitch());
  return scores.cells;
}

void MatrixEngine::score(KernelBuilder &builder, Value local) const {
  int pitch = blocks.step.pitch();
  for (int term = 0; term < blocks.along; ++term)
    builder.when(term < termBlocks, [&] {
      for (int block = 0; block < blocks.across; ++block) {
        load(builder, factor, 0, local,
             block * blocks.side * pitch + term * blocks.vectorsInSide(), pitch,
             /*byColumns=*/true);
        multiply(builder, rows, term, factor, scores.matrices, block);
      }
    });
}

/// The word of local memory for a cell of the first two matrices.
DeviceInt MatrixEngine::locateWeight(KernelBuilder &builder,
                                     const Matrices &kind,
                                     const DeviceInt &cell) const {
  DeviceInt code = kind.codes.get(builder, cell)[0];
  return 4 * 2 * blocks.step.room() +
         getSubgroup(builder) * (blocks.across / 2 * blocks.weightWords()) +
         code % kCodedRow * blocks.weightPitch() + code / kCodedRow;
}

void MatrixEngine::visitScores(KernelBuilder &builder, Value local,
                               const DeviceInt &firstColumn,
                               Visitor visit) const {
  builder.loop(scores.cells, Unroll::Yes, [&](DeviceInt slot) {
    DeviceInt first = firstColumn + locate(builder, slot).place;
    SmallVector<Cell> cells;
    for (int block = 0; block < blocks.across; ++block) {
      cells.push_back({first + block * blocks.side,
                       {getCell(builder, scores.matrices, block, slot)}});
      setCell(builder, scores.matrices, block, slot, 0);
    }
    Words halves = concatenate(visit(slot, cells));
    if (!halves.empty())
      builder.set(local, locateWeight(builder, scores, slot), pack(halves, 2),
                  blocks.weightWords());
  });
}

void MatrixEngine::mix(KernelBuilder &builder, Value local) const {
  builder.barrier();
  builder.loop(weights.cells, Unroll::Yes, [&](DeviceInt cell) {
    Words pairs = builder.get(local, locateWeight(builder, weights, cell),
                              blocks.across / 2, blocks.weightWords());
    for (int block = 0; const DeviceInt &half : unpack(pairs, 2, blocks.across))
      setCell(builder, weights.matrices, block++, cell, half);
  });
  int pitch = blocks.step.pitch();
  for (int lane = 0; lane < blocks.along; ++lane)
    builder.when(lane < laneBlocks, [&] {
      for (int block = 0; block < blocks.across; ++block) {
        load(builder, factor, 0, local,
             blocks.step.room() + block * blocks.side * pitch +
                 lane * blocks.vectorsInSide(),
             pitch);
        multiply(builder, weights.matrices, block, factor, results, lane);
      }
    });
}

void MatrixEngine::sweep(KernelBuilder &builder, const Workgroup &group,
                         const DeviceInt &steps, bool mixes, Visitor visit) {
  const Axes<DeviceInt> &axes = group.axes;
  const Lines::Block &block = blocks.step;
  auto request = [&](const DeviceInt &firstColumn) {
    Words words = right.request(builder, group, block, axes.columns, axes.terms,
                                firstColumn);
    if (mixes)
      words.append(values->request(builder, group, block, axes.columns,
                                   axes.lanes, firstColumn));
    return words;
  };
  if (mixes)
    builder.loop(scores.cells, Unroll::Yes, [&](DeviceInt cell) {
      for (int lane = 0; lane < blocks.along; ++lane)
        setCell(builder, results, lane, cell, 0);
    });
  // Each step reads the next one's operands while it works.
  auto takeStep = [&](DeviceInt step, const Words &requested) {
    builder.barrier();
    Lines::store(builder, group, block, 0, requested);
    if (mixes)
      Lines::store(builder, group, block, block.room(),
                   ArrayRef(requested).take_back(requested.size() / 2));
    Words next = request((step + 1) * block.lines);
    builder.barrier();
    score(builder, group.local);
    visitScores(builder, group.local, step * block.lines, visit);
    if (mixes)
      mix(builder, group.local);
    return next;
  };
  builder.loop(steps, request(0), Unroll::No, takeStep);
}

void MatrixEngine::forEachResult(KernelBuilder &builder, const DeviceInt &slot,
                                 function_ref<void(const Cell &)> visit) const {
  for (int block = 0; block < blocks.along; ++block)
    builder.when(block < laneBlocks, [&] {
      visit({locate(builder, slot).place + block * blocks.side,
             {getCell(builder, results, block, slot)}});
    });
}

Extents measureMatrixEngine(const Parts &parts) {
  Blocks blocks(parts);
  int cells = blocks.side * blocks.side;
  int ofSteps = 4 * 2 * blocks.step.room() + blocks.threads / blocks.subgroup *
                                                 blocks.across / 2 *
                                                 blocks.weightWords();
  // Some drivers give two threads the same cells.
  int mostTrips = 2 * cells / blocks.subgroup + 1;
  return {.threads = blocks.threads,
          .rows = blocks.rows.lines,
          .columns = blocks.step.lines,
          .places = blocks.side,
          .mostSlots = cells,
          .words = std::max({cells, 4 * blocks.rows.room(), ofSteps}),
          .trips = mostTrips + 1,
          .mixingTrips = mostTrips};
}

std::unique_ptr<Engine> makeMatrixEngine(Launch &launch, const Parts &parts,
                                         const Nest &nest,
                                         const Axes<HostInt> &axes) {
  return std::make_unique<MatrixEngine>(launch, parts, nest, axes);
}

} // namespace mlir::nd::chain
