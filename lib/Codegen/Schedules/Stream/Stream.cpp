#include "Stream.h"

#include "Codegen/Access/Arrangement.h"
#include "Codegen/Access/Atomics.h"
#include "Codegen/Access/Grid.h"
#include "Codegen/Access/Margins.h"
#include "StreamTuning.h"
#include "nd/Dialect/ND/IR/Cost.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

class Stream final : public KernelWriter {
public:
  Stream(Launch &launch, const Nest &nest, Leftover leftover);
  void emit(KernelBuilder &builder) override;

private:
  HostInt readsNeighbouringRows(const Run::Layout &layout) const;
  HostInt isAnyUnaligned(const Run::Layout &layout) const;
  HostInt crowdsCache(const Nest &nest, ArrayRef<HostAxis> axes, int width,
                      const HostInt &folds) const;
  HostInt prefersColumns(ArrayRef<HostAxis> axes, int width) const;
  std::pair<Chunk, DeviceInt> locate(KernelBuilder &builder,
                                     const DeviceInt &number) const;
  Words request(KernelBuilder &builder, Chunk chunk) const;
  void compute(KernelBuilder &builder, const Chunk &chunk,
               ArrayRef<DeviceInt> requested);
  void storeAtomically(KernelBuilder &builder, const Chunk &chunk,
                       ArrayRef<Known> lanes);

  const Signature &signature;
  ndopt::Target target;
  bool shifts;
  ScalarBody body;
  Run run;
  Margins margins;
  Grid grid;
  PerOperand<DeviceInt> addresses;
  SmallVector<unsigned> sources;
  SmallVector<unsigned> outputs;
  SmallVector<DeviceAxis> outer;
  DeviceInt items;
  DeviceInt shiftedHead = 0;
  /// Rows that a workgroup spans.
  DeviceInt height = 1;
  DeviceInt rowCount;
  /// Vectors that a thread takes.
  DeviceInt batch = 1;
  /// Zero, though the driver cannot know it.
  DeviceInt opaqueZero = 0;
  /// Whether a thread's lanes lie down a column of short rows.
  DeviceInt goesDown = 0;
};

} // namespace

/// Whether some inputs are one array a few rows apart, as in a stencil. Then a
/// workgroup that spans rows finds most of its reads in its own cache.
HostInt Stream::readsNeighbouringRows(const Run::Layout &layout) const {
  const HostAxis &rows = layout.outer.front();
  HostInt result = 0;
  for (auto [a, b] : llvm::zip(sources, llvm::drop_begin(sources))) {
    HostInt apart = magnitude(layout.addresses[a] - layout.addresses[b]);
    HostInt pitch = magnitude(rows.strides[a]);
    result =
        result | ((apart > pitch / 2) & (apart / tuning::kStencilRows < pitch));
  }
  return result & (rows.size >= int64_t{4} * tuning::kStencilRows);
}

/// Whether some source's rows may start inside a vector.
HostInt Stream::isAnyUnaligned(const Run::Layout &layout) const {
  HostInt bits = 0;
  for (unsigned source : sources) {
    HostInt starts =
        addStrideBits(layout.addresses[source], layout.outer, source);
    bits = bits | select(layout.axis.strides[source] > 0, starts, 0);
  }
  return bits & (tuning::kAccessBytes - 1);
}

/// That a subgroup's load touches, if its threads read so many bytes apart.
static HostInt countLines(const HostInt &apart) {
  return ceilDiv(min(apart, tuning::kLineBytes) * tuning::kSpread,
                 tuning::kLineBytes);
}

/// Whether sources that are read lane by lane would keep the cache busier than
/// memory, as it serves one line at a time. It has less to do if neighbouring
/// threads read neighbouring elements.
HostInt Stream::crowdsCache(const Nest &nest, ArrayRef<HostAxis> axes,
                            int width, const HostInt &folds) const {
  HostInt spared = 0;
  for (unsigned source : sources) {
    int bytes = signature.operands[source].bytes();
    const HostInt &stride = axes[0].strides[source];
    HostInt step = min(magnitude(stride), tuning::kLineBytes);
    HostInt isByLanes = step != bytes;
    if (axes.size() > 1)
      isByLanes = isByLanes |
                  (folds & (axes[1].strides[source] != axes[0].size * stride));
    // Narrower elements are cut out of aligned vectors.
    if (bytes >= 4) {
      HostInt starts =
          addStrideBits(nest.addresses[source], axes.drop_front(), source);
      isByLanes = isByLanes |
                  ((stride > 0) & ((starts & (tuning::kAccessBytes - 1)) != 0));
    }
    spared = spared +
             select(isByLanes, countLines(step * width) - countLines(step), 0);
  }
  return spared >= tuning::kFewestSparedLines;
}

/// Whether to take lanes from one column of short rows. They then share what
/// depends only on the column, such as a gather's index, and lie evenly apart,
/// but are read and written one by one.
HostInt Stream::prefersColumns(ArrayRef<HostAxis> axes, int width) const {
  unsigned lead = outputs.front();
  return (axes[1].size >= int64_t{4} * tuning::kSpread * width) &
         (axes[0].size > 1) &
         (axes[1].strides[lead] == axes[0].size * axes[0].strides[lead]);
}

Stream::Stream(Launch &launch, const Nest &nest, Leftover leftover)
    : signature(launch.signature), target(launch.target),
      shifts(leftover == Leftover::Shift), body(launch, nest),
      addresses(launch.addresses(nest)),
      sources(signature.find(&Operand::isSource)),
      outputs(signature.find(&Operand::isOutput)) {
  workgroupSize = tuning::kStreamThreads;
  SmallVector<unsigned> arrays = signature.find(&Operand::isArray);
  Run::Layout layout{.width = signature.vectorWidth(arrays),
                     .operands = arrays,
                     .addresses = nest.addresses};
  Arrangement arrangement(signature, nest);
  bool hasRows = arrangement.axes.size() > 1;
  HostInt hostHeight = 1;
  HostInt hostDown = 0;
  HostInt length = arrangement.axes[0].size;
  HostInt isShort = 0;
  if (hasRows)
    isShort = (length < layout.width) | (arrangement.hasShortDenseRows() &
                                         ((length & (layout.width - 1)) != 0));
  bool maySpread = !shifts && layout.width > 1;
  bool fetches = !signature.body.getOps<FetchOp>().empty();
  // Guarded reads are quick only for lanes that lie side by side.
  bool mayCrowd = maySpread && !fetches &&
                  std::ssize(sources) >= tuning::kFewestCrowdingSources;
  HostInt isCrowded =
      mayCrowd ? crowdsCache(nest, arrangement.axes, layout.width, isShort) : 0;
  HostInt spreadsInRow = length / (int64_t{tuning::kSpread} * layout.width);
  if (hasRows) {
    if (layout.width > 1) {
      if ((maySpread && fetches) || mayCrowd) {
        HostInt gains =
            fetches ? isShort
                    : isCrowded & (spreadsInRow < tuning::kFewestSpreadsInRow);
        hostDown = gains & prefersColumns(arrangement.axes, layout.width);
        goesDown = launch.specialization("goes_down", hostDown);
      }
      // Short rows would be mostly leftovers, so vectors run on into the next.
      layout.fold = arrangement.fold(isShort & (hostDown == 0));
    }
    // A source too thin for a tile is read once if a workgroup spans its axis.
    // So is one that is fetched, which no tile takes.
    HostInt ofSources = arrangement.preferredAxis();
    HostInt preferred =
        select(hostDown, 0,
               select(ofSources, ofSources, arrangement.preferredByFetches()));
    arrangement.bringForward(preferred);
    HostInt most =
        select(ofSources, tuning::kNarrowestTile, tuning::kMostFetchedRows);
    hostHeight = select(preferred,
                        min(powerOfTwoCeiling(arrangement.axes[1].size,
                                              tuning::kMostFetchedRows),
                            most),
                        1);
  }
  layout.axis = arrangement.axes.front();
  layout.outer.assign(arrangement.axes.begin() + 1, arrangement.axes.end());
  if (hasRows) {
    layout.axis = selectAxis(hostDown, arrangement.axes[1], layout.axis);
    layout.outer[0] =
        selectAxis(hostDown, arrangement.axes[0], layout.outer[0]);
  }
  HostInt isStencil = 0;
  bool mayBeStencil = hasRows && sources.size() > 1;
  if (mayBeStencil)
    isStencil = readsNeighbouringRows(layout) & (hostDown == 0);
  // Neighbouring threads then read, or write, neighbouring elements.
  HostInt isUnfolded = layout.fold ? layout.fold->isUsed == 0 : 1;
  HostInt isLong =
      (layout.axis.size >= int64_t{8} * tuning::kSpread * layout.width) &
      isUnfolded;
  if (mayBeStencil && !shifts && layout.width == tuning::kAccessBytes / 4)
    layout.spreads = isStencil & isLong;
  if (mayCrowd)
    layout.spreads = layout.spreads.value_or(0) |
                     (isCrowded & isUnfolded & (spreadsInRow > 0));
  if (outputs.size() > 1 && maySpread) {
    HostInt interleaves = (magnitude(layout.axis.strides[outputs[0]]) >
                           signature.operands[outputs[0]].bytes()) &
                          (Run::joinsOutputs(signature, layout) == 0);
    layout.spreads = layout.spreads.value_or(0) | (interleaves & isLong);
  }
  if (layout.spreads)
    opaqueZero = launch.parameter("zero", 0);
  if (!goesDown.is(0))
    layout.spreads = layout.spreads.value_or(0) | hostDown;
  HostInt spreads = layout.spreads.value_or(0);
  if (shifts) {
    layout.head = (0 - layout.axis.size) & (layout.width - 1);
    // Memory takes twice as long over stores of less than a word.
    std::optional<unsigned> lead = signature.lead();
    int inWord = lead ? 4 / signature.operands[*lead].bytes() : 0;
    if (inWord > 1 && inWord <= layout.width) {
      layout.head = layout.head & -inWord;
      layout.lead = lead;
      layout.peels = spreads == 0;
      layout.alignedLanes = inWord;
    }
    shiftedHead = launch.parameter("shifted_head", layout.head);
  } else {
    layout.lead = signature.lead();
    layout.peels = spreads == 0;
  }
  DeviceAxis passed = launch.strides(layout.axis);
  passed.size = launch.parameter("row_length", layout.axis.size);
  run = Run(launch, layout, passed);
  if (hasRows && !shifts && layout.width > 1)
    margins = Margins(launch, layout, sources,
                      (run.hostHead | isAnyUnaligned(layout)) > 0);
  HostInt spacing = select(spreads, tuning::kSpread, 1);
  HostInt vectors = select(
      layout.axis.size > 0,
      ceilDiv(layout.axis.size + run.hostHead, spacing * run.width) * spacing,
      0);

  hostHeight = select(isStencil, tuning::kStencilRows, hostHeight);
  if (hasRows) {
    height = launch.specialization("height", hostHeight);
    HostInt &size = layout.outer.front().size;
    rowCount = launch.parameter("row_count", size);
    size = ceilDiv(size, hostHeight);
    // Neighbouring threads still go along the short rows.
    std::tie(vectors, size) = std::pair(select(hostDown, size, vectors),
                                        select(hostDown, vectors, size));
  }
  grid = Grid(launch, vectors, layout.outer);
  items = launch.parameter("items", grid.hostCount);
  outer = launch.strides(layout.outer);
  HostInt hostBatch = 1;
  int64_t cost = 0;
  for (Operation &op : signature.body.without_terminator())
    cost += run.width * getElementwiseCost(&op);
  if (cost >= tuning::kLeastBatchedCost && !sources.empty() &&
      std::ssize(sources) <= tuning::kMostBatchedSources) {
    hostBatch = select(grid.hostCount >= tuning::kFewestBatchedVectors,
                       tuning::kStreamBatch, 1);
    batch = launch.specialization("batch", hostBatch);
  }
  launch.dispatch(
      ceilDiv(grid.hostCount, workgroupSize / hostHeight * hostBatch));
}

void Stream::storeAtomically(KernelBuilder &builder, const Chunk &chunk,
                             ArrayRef<Known> lanes) {
  run.withActive(builder, chunk, [&](const ActiveLanes &active) {
    for (unsigned output : outputs) {
      const Operand &operand = signature.operands[output];
      SmallVector<DeviceInt> places =
          run.laneAddresses(builder, chunk, active, output);
      for (int lane = 0; lane < run.width; ++lane)
        builder.when(active.has(lane), [&] {
          updateAtomically(builder, target, *signature.atomic, operand.element,
                           lanes[lane].at(operand.value), places[lane]);
        });
    }
    return Words();
  });
}

/// The thread's vector `number`, and whether there is one.
std::pair<Chunk, DeviceInt> Stream::locate(KernelBuilder &builder,
                                           const DeviceInt &number) const {
  DeviceInt abreast = workgroupSize / height;
  DeviceInt thread = builder.thread();
  DeviceInt item = (builder.workgroup() * batch + number) * abreast +
                   select(height > 1, thread % abreast, thread);
  SmallVector<DeviceInt> at = grid.coordinates(builder, item);
  if (!goesDown.is(0))
    std::tie(at[0], at[1]) = std::pair(select(goesDown, at[1], at[0]),
                                       select(goesDown, at[0], at[1]));
  DeviceInt exists = item < items;
  if (!height.is(1)) {
    at[1] = select(height > 1, at[1] * height + thread / abreast, at[1]);
    exists = exists & ((height == 1) | (at[1] < rowCount));
  }
  PerOperand<DeviceInt> rows =
      advance(addresses, outer, ArrayRef(at).drop_front());
  DeviceInt offset = at.front() & (run.spacing - 1);
  DeviceInt start = (at.front() - offset) * run.width + offset;
  Chunk chunk{rows, start - shiftedHead - run.peeledHead(builder, rows),
              shifts};
  return {chunk, exists & run.exists(builder, chunk)};
}

void Stream::compute(KernelBuilder &builder, const Chunk &chunk,
                     ArrayRef<DeviceInt> requested) {
  SmallVector<Known> lanes(run.width, body.uniforms(builder));
  run.deliver(builder, sources, requested, lanes);
  run.evaluate(builder, chunk, body, signature.valuesOf(outputs), lanes);
  if (signature.atomic)
    storeAtomically(builder, chunk, lanes);
  else
    run.store(builder, chunk, outputs, lanes);
}

/// Only so many loads can wait for memory, however little each one fetches. So
/// spread lanes are read once a few wider loads have filled the cache.
Words Stream::request(KernelBuilder &builder, Chunk chunk) const {
  if (!opaqueZero.is(0)) {
    Words delay =
        builder.computeIf((run.spacing > 1) & (goesDown == 0), {0}, [&] {
          return Words{run.fetchAhead(builder, chunk, sources) & opaqueZero};
        });
    chunk.start = chunk.start + delay.front();
  }
  chunk.hasMargins = margins.surround(chunk.rows);
  return run.request(builder, chunk, sources);
}

void Stream::emit(KernelBuilder &builder) {
  if (batch.is(1)) {
    auto [chunk, exists] = locate(builder, 0);
    return builder.when(
        exists, [&] { compute(builder, chunk, request(builder, chunk)); });
  }
  Batch requests(builder, tuning::kStreamBatch, run.requestedWords(sources));
  builder.loop(batch, KernelBuilder::Unroll::Yes, [&](DeviceInt number) {
    auto [chunk, exists] = locate(builder, number);
    requests.request(builder, number, exists,
                     [&] { return request(builder, chunk); });
  });
  builder.loop(batch, KernelBuilder::Unroll::Yes, [&](DeviceInt number) {
    auto [chunk, exists] = locate(builder, number);
    builder.when(exists, [&] {
      compute(builder, chunk, requests.get(builder, number));
    });
  });
}

SmallVector<StreamSchedule, 2> StreamSchedule::propose(const KernelSite &site) {
  StreamSchedule stream;
  stream.leftover = site.leftover;
  return {stream};
}

bool StreamSchedule::accepts(const Signature &signature) const {
  return signature.reducedRank == 0 &&
         llvm::all_of(signature.operands, [&](const Operand &operand) {
           return !signature.atomic || !operand.isOutput ||
                  hasAtomicUpdate(*signature.atomic, operand.element);
         });
}

HostInt StreamSchedule::suits(ImplicitLocOpBuilder &, const Signature &,
                              const ndopt::Target &, const Nest &) {
  return 1;
}

std::unique_ptr<KernelWriter> StreamSchedule::lower(Launch &launch,
                                                    const Nest &nest) const {
  return std::make_unique<Stream>(launch, nest, leftover);
}
