// Scores stay in cooperative matrices, where each thread works on the cells
// that it holds. Which those are is up to the driver, so a workgroup first
// loads a matrix of coordinates and looks. Weights become left factors cell by
// cell: in place where both kinds of matrix lie alike, as on NVIDIA's cards,
// and otherwise through local memory.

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

/// Local memory holds a step's columns, values and weights, and the coordinates
/// of each kind of matrix. Before the passes it holds the rows.
struct Blocks {
  explicit Blocks(const Parts &parts)
      : side(static_cast<int>(parts.unit->rows)),
        subgroup(static_cast<int>(parts.unit->threads)),
        threads(std::min<int>(subgroup * tuning::kChainSubgroups,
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
  // In words.
  int firstWeight() const { return 4 * 2 * step.room(); }
  int firstCode(MatrixUse use) const {
    return firstWeight() + threads / subgroup * across / 2 * weightWords() +
           (use == MatrixUse::Sums ? 0 : side * side);
  }
  int words() const { return firstCode(MatrixUse::Left) + side * side / 2; }

  int side, subgroup, threads;
  Lines::Block rows, step;
  /// Matrices in a step, and at most in the terms or the lanes.
  int across, along;
};

/// The cells that this thread holds of one kind of matrix.
struct Layout {
  DeviceInt cells;
  Batch codes;
};

class MatrixEngine final : public Engine {
public:
  MatrixEngine(Launch &launch, const Parts &parts, const Nest &nest,
               const Axes<HostInt> &axes);

  DeviceInt begin(KernelBuilder &builder, const Workgroup &group) override;
  Slot locate(KernelBuilder &builder, const DeviceInt &slot) const override {
    DeviceInt code = layout.codes.get(builder, slot)[0];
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
  void writeCodes(KernelBuilder &builder, Value local) const;
  Layout look(KernelBuilder &builder, Value local, MatrixUse use) const;
  DeviceInt compareLayouts(KernelBuilder &builder, Value local) const;
  void score(KernelBuilder &builder, Value local) const;
  Batch visitScores(KernelBuilder &builder, const DeviceInt &firstColumn,
                    Visitor visit) const;
  void moveWeights(KernelBuilder &builder, Value local, const Batch &halves,
                   bool isInPlace) const;
  void mix(KernelBuilder &builder, Value local) const;

  const Parts &parts;
  const Blocks blocks;
  Lines left, right;
  std::optional<Lines> values;
  /// How many matrices are in use; constants to the driver.
  DeviceInt termBlocks, laneBlocks;
  /// Of the scores, and whether all threads hold the same cells of the weights.
  Layout layout;
  DeviceInt liesAlike;
  Value scores, weights, rows, factor, results;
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
      termBlocks(launch.specialization("term_blocks",
                                       ceilDiv(axes.terms.size, blocks.side))) {
  if (!parts.mixed)
    return;
  values.emplace(launch, parts, parts.values, nest, axes.columns, axes.lanes);
  laneBlocks = launch.specialization("lane_blocks",
                                     ceilDiv(axes.lanes.size, blocks.side));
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

void MatrixEngine::writeCodes(KernelBuilder &builder, Value local) const {
  int side = blocks.side;
  for (MatrixUse use : {MatrixUse::Sums, MatrixUse::Left}) {
    int inWord = use == MatrixUse::Sums ? 1 : 2;
    int words = side * side / inWord;
    for (int first = 0; first < words; first += blocks.threads) {
      DeviceInt word = builder.thread() + first;
      DeviceInt code = word * inWord / side * kCodedRow + word * inWord % side;
      DeviceInt high = (kNormal + (inWord == 2 ? code + 1 : 0)) << 16;
      builder.when(word < words, [&] {
        builder.set(local, word + blocks.firstCode(use),
                    high | (kNormal + code));
      });
    }
  }
  builder.barrier();
}

Layout MatrixEngine::look(KernelBuilder &builder, Value local,
                          MatrixUse use) const {
  int side = blocks.side;
  int inWord = use == MatrixUse::Sums ? 1 : 2;
  Value matrix = declare(builder, use, 1);
  load(builder, matrix, 0, local, blocks.firstCode(use) / 4, side / inWord / 4);
  DeviceInt bytes =
      builder.wrap(ShareBytesOp::create(builder, matrix).getResult());
  Layout found{bytes / (4 / inWord), Batch(builder, int64_t{side} * side, 1)};
  builder.loop(found.cells, Unroll::Yes, [&](DeviceInt cell) {
    found.codes.set(
        builder, cell,
        {getCell(builder, matrix, 0, cell) % (kCodedRow * kCodedRow)});
  });
  return found;
}

DeviceInt MatrixEngine::compareLayouts(KernelBuilder &builder,
                                       Value local) const {
  Layout other = look(builder, local, MatrixUse::Left);
  DeviceInt hasSameCount = layout.cells == other.cells;
  Words differs = builder.loop(
      min(layout.cells, other.cells), {0}, Unroll::Yes,
      [&](DeviceInt cell, const Words &bits) {
        return Words{bits[0] | (layout.codes.get(builder, cell)[0] ^
                                other.codes.get(builder, cell)[0])};
      });
  builder.when(builder.thread() == 0, [&] { builder.set(local, 0, {0}); });
  builder.barrier();
  builder.when(differs[0] != 0, [&] { builder.set(local, 0, {1}); });
  builder.barrier();
  return hasSameCount & (builder.get(local, 0, 1).front() == 0);
}

DeviceInt MatrixEngine::begin(KernelBuilder &builder, const Workgroup &group) {
  writeCodes(builder, group.local);
  layout = look(builder, group.local, MatrixUse::Sums);
  scores = declare(builder, MatrixUse::Sums, blocks.across);
  if (parts.mixed) {
    liesAlike = compareLayouts(builder, group.local);
    weights = declare(builder, MatrixUse::Left, blocks.across);
    results = declare(builder, MatrixUse::Sums, blocks.along);
  }
  factor = declare(builder, MatrixUse::Right, 1);
  rows = declare(builder, MatrixUse::Left, blocks.along);
  builder.barrier();
  Lines::store(builder, group, blocks.rows, 0,
               left.request(builder, group, blocks.rows, group.axes.rows,
                            group.axes.terms, group.firstRow));
  builder.barrier();
  DeviceInt first = getSubgroup(builder) * (blocks.side * blocks.rows.pitch());
  for (int block = 0; block < blocks.along; ++block)
    load(builder, rows, block, group.local,
         first + block * blocks.vectorsInSide(), blocks.rows.pitch());
  return layout.cells;
}

void MatrixEngine::score(KernelBuilder &builder, Value local) const {
  int pitch = blocks.step.pitch();
  for (int term = 0; term < blocks.along; ++term)
    builder.when(term < termBlocks, [&] {
      for (int block = 0; block < blocks.across; ++block) {
        load(builder, factor, 0, local,
             block * blocks.side * pitch + term * blocks.vectorsInSide(), pitch,
             /*byColumns=*/true);
        multiply(builder, rows, term, factor, scores, block);
      }
    });
}

/// Gives the weights of each slot, if there are any.
Batch MatrixEngine::visitScores(KernelBuilder &builder,
                                const DeviceInt &firstColumn,
                                Visitor visit) const {
  Batch halves(builder, int64_t{blocks.side} * blocks.side, blocks.across);
  builder.loop(layout.cells, Unroll::Yes, [&](DeviceInt slot) {
    DeviceInt first = firstColumn + locate(builder, slot).place;
    SmallVector<Cell> cells;
    for (int block = 0; block < blocks.across; ++block) {
      cells.push_back({first + block * blocks.side,
                       {getCell(builder, scores, block, slot)}});
      setCell(builder, scores, block, slot, 0);
    }
    halves.set(builder, slot, concatenate(visit(slot, cells)));
  });
  return halves;
}

void MatrixEngine::moveWeights(KernelBuilder &builder, Value local,
                               const Batch &halves, bool isInPlace) const {
  auto setWeights = [&](const DeviceInt &cell, const Words &own) {
    for (int block = 0; const DeviceInt &half : own)
      setCell(builder, weights, block++, cell, half);
  };
  if (isInPlace)
    return builder.loop(layout.cells, Unroll::Yes, [&](DeviceInt cell) {
      setWeights(cell, halves.get(builder, cell));
    });
  // It looks again at each step, lest the other way pay for its registers.
  auto forEachPlace = [&](MatrixUse use,
                          function_ref<void(DeviceInt, DeviceInt)> visit) {
    Layout found = look(builder, local, use);
    DeviceInt first =
        blocks.firstWeight() +
        getSubgroup(builder) * (blocks.across / 2 * blocks.weightWords());
    builder.loop(found.cells, Unroll::Yes, [&](DeviceInt cell) {
      DeviceInt code = found.codes.get(builder, cell)[0];
      visit(cell,
            first + code % kCodedRow * blocks.weightPitch() + code / kCodedRow);
    });
  };
  forEachPlace(MatrixUse::Sums, [&](DeviceInt cell, DeviceInt place) {
    builder.set(local, place, pack(halves.get(builder, cell), 2),
                blocks.weightWords());
  });
  builder.barrier();
  forEachPlace(MatrixUse::Left, [&](DeviceInt cell, DeviceInt place) {
    setWeights(cell, unpack(builder.get(local, place, blocks.across / 2,
                                        blocks.weightWords()),
                            2, blocks.across));
  });
}

void MatrixEngine::mix(KernelBuilder &builder, Value local) const {
  int pitch = blocks.step.pitch();
  for (int lane = 0; lane < blocks.along; ++lane)
    builder.when(lane < laneBlocks, [&] {
      for (int block = 0; block < blocks.across; ++block) {
        load(builder, factor, 0, local,
             blocks.step.room() + block * blocks.side * pitch +
                 lane * blocks.vectorsInSide(),
             pitch);
        multiply(builder, weights, block, factor, results, lane);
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
  builder.barrier();
  if (mixes) {
    writeCodes(builder, group.local);
    builder.loop(layout.cells, Unroll::Yes, [&](DeviceInt cell) {
      for (int lane = 0; lane < blocks.along; ++lane)
        setCell(builder, results, lane, cell, 0);
    });
  }
  // Each step reads the next one's operands while it works.
  auto takeStep = [&](DeviceInt step, const Words &requested, bool isInPlace) {
    Lines::store(builder, group, block, 0, requested);
    if (mixes)
      Lines::store(builder, group, block, block.room(),
                   ArrayRef(requested).take_back(requested.size() / 2));
    Words next = request((step + 1) * block.lines);
    builder.barrier();
    score(builder, group.local);
    Batch halves = visitScores(builder, step * block.lines, visit);
    if (mixes) {
      moveWeights(builder, group.local, halves, isInPlace);
      mix(builder, group.local);
    }
    builder.barrier();
    return next;
  };
  auto takeSteps = [&](bool isInPlace) {
    builder.loop(steps, request(0), Unroll::No,
                 [&](DeviceInt step, const Words &requested) {
                   return takeStep(step, requested, isInPlace);
                 });
  };
  // A branch inside the loop would keep products and weights from overlapping.
  builder.either(
      mixes ? liesAlike : 1, [&] { takeSteps(true); },
      [&] { takeSteps(false); });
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
  // Some drivers give two threads the same cells.
  int mostTrips = 2 * cells / blocks.subgroup + 1;
  return {.threads = blocks.threads,
          .rows = blocks.rows.lines,
          .columns = blocks.step.lines,
          .places = blocks.side,
          .mostSlots = cells,
          .words = std::max(4 * blocks.rows.room(), blocks.words()),
          .trips = mostTrips + 1,
          .mixingTrips = 4 * mostTrips};
}

std::unique_ptr<Engine> makeMatrixEngine(Launch &launch, const Parts &parts,
                                         const Nest &nest,
                                         const Axes<HostInt> &axes) {
  return std::make_unique<MatrixEngine>(launch, parts, nest, axes);
}

} // namespace mlir::nd::chain
