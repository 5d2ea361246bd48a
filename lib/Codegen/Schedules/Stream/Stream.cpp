#include "Stream.h"

#include "Codegen/Access/Arrangement.h"
#include "Codegen/Access/Atomics.h"
#include "Codegen/Access/Grid.h"
#include "Codegen/Access/Run.h"
#include "Codegen/Tuning.h"
#include "nd/Dialect/ND/IR/Cost.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

class Stream final : public KernelWriter {
public:
  Stream(Launch &launch, const Nest &nest, Leftover leftover);
  void emit(KernelBuilder &device) override;

private:
  IntExpr readsNeighbouringRows(const Run::Layout &layout) const;
  std::pair<Chunk, IntExpr> locate(KernelBuilder &device,
                                   const IntExpr &number) const;
  Words request(KernelBuilder &device, Chunk chunk) const;
  void compute(KernelBuilder &device, const Chunk &chunk,
               ArrayRef<IntExpr> requested);
  void update(KernelBuilder &device, const Chunk &chunk, ArrayRef<Known> lanes);

  const Signature &signature;
  ndopt::Target target;
  bool shifts;
  ScalarBody body;
  Run run;
  Grid grid;
  PerOperand addresses;
  SmallVector<unsigned> sources;
  SmallVector<Axis> outer;
  IntExpr items;
  IntExpr shiftedHead;
  /// Rows that a workgroup spans.
  IntExpr height = 1;
  IntExpr rowCount;
  /// Vectors that a thread takes.
  IntExpr batch = 1;
  /// Zero, though the driver cannot know it.
  IntExpr opaqueZero = 0;
};

} // namespace

/// Whether some inputs are one array a few rows apart, as in a stencil. Then a
/// workgroup that spans rows finds most of its reads in its own cache.
IntExpr Stream::readsNeighbouringRows(const Run::Layout &layout) const {
  const Axis &rows = layout.outer.front();
  IntExpr result = 0;
  for (auto [a, b] : llvm::zip(sources, llvm::drop_begin(sources))) {
    IntExpr apart = magnitude(layout.addresses[a] - layout.addresses[b]);
    IntExpr pitch = magnitude(rows.strides[a]);
    result =
        result | ((apart > pitch / 2) & (apart / tuning::kStencilRows < pitch));
  }
  return result & (rows.size >= int64_t{4} * tuning::kStencilRows);
}

Stream::Stream(Launch &launch, const Nest &nest, Leftover leftover)
    : signature(launch.signature), target(launch.target),
      shifts(leftover == Leftover::Shift), body(launch, nest),
      addresses(launch.addresses(nest)),
      sources(signature.find(&Operand::isSource)) {
  workgroupSize = tuning::kStreamThreads;
  SmallVector<unsigned> arrays = signature.find(&Operand::isArray);
  Run::Layout layout{.width = signature.vectorWidth(arrays),
                     .operands = arrays,
                     .addresses = nest.addresses};
  Arrangement order(signature, nest);
  bool hasRows = order.axes.size() > 1;
  IntExpr hostHeight = 1;
  if (hasRows) {
    // Short rows would be mostly leftovers, so vectors run on into the next.
    IntExpr length = order.axes[0].size;
    if (layout.width > 1)
      layout.fold = order.fold(
          (length < layout.width) |
          (order.hasShortDenseRows() & ((length & (layout.width - 1)) != 0)));
    // A source too thin for a tile is read once if a workgroup spans its axis.
    IntExpr preferred = order.preferredAxis();
    order.bringForward(preferred);
    hostHeight = select(
        preferred,
        powerOfTwoCeiling(order.axes[1].size, tuning::kNarrowestTile), 1);
  }
  layout.axis = order.axes.front();
  layout.outer.assign(order.axes.begin() + 1, order.axes.end());
  IntExpr isStencil = 0;
  bool mayBeStencil = hasRows && sources.size() > 1;
  if (mayBeStencil)
    isStencil = readsNeighbouringRows(layout);
  if (mayBeStencil && !shifts && layout.width == tuning::kAccessBytes / 4)
    layout.spreads =
        isStencil &
        (layout.axis.size >= int64_t{8} * tuning::kSpread * layout.width) &
        (layout.fold->isUsed == 0);
  IntExpr spreads = layout.spreads.value_or(0);
  if (shifts) {
    layout.head = (0 - layout.axis.size) & (layout.width - 1);
    shiftedHead = launch.parameter(layout.head);
  } else {
    layout.lead = signature.lead();
    layout.peels = spreads == 0;
  }
  Axis passed = launch.strides(layout.axis);
  passed.size = launch.parameter(layout.axis.size);
  run = Run(launch, layout, passed);
  if (layout.spreads)
    opaqueZero = launch.parameter(0);
  IntExpr spacing = select(spreads, tuning::kSpread, 1);
  IntExpr vectors = select(
      layout.axis.size > 0,
      ceilDiv(layout.axis.size + run.hostHead, spacing * run.width) * spacing,
      0);

  hostHeight = select(isStencil, tuning::kStencilRows, hostHeight);
  if (hasRows) {
    height = launch.specialization(hostHeight);
    IntExpr &size = layout.outer.front().size;
    rowCount = launch.parameter(size);
    size = ceilDiv(size, hostHeight);
  }
  grid = Grid(launch, vectors, layout.outer);
  items = launch.parameter(grid.hostCount);
  outer = launch.strides(layout.outer);
  IntExpr hostBatch = 1;
  int64_t cost = 0;
  for (Operation &op : signature.body.without_terminator())
    cost += run.width * getElementwiseCost(&op);
  if (cost >= tuning::kLeastBatchedCost && !sources.empty() &&
      std::ssize(sources) <= tuning::kBatch) {
    hostBatch = select(grid.hostCount >= tuning::kFewestBatchedVectors,
                       tuning::kStreamBatch, 1);
    batch = launch.specialization(hostBatch);
  }
  launch.dispatch(
      ceilDiv(grid.hostCount, workgroupSize / hostHeight * hostBatch));
}

void Stream::update(KernelBuilder &device, const Chunk &chunk,
                    ArrayRef<Known> lanes) {
  run.withActive(device, chunk, [&](const Active &active) {
    for (unsigned output : signature.find(&Operand::isOutput)) {
      const Operand &operand = signature.operands[output];
      SmallVector<IntExpr> places =
          run.laneAddresses(device, chunk, active, output);
      for (int lane = 0; lane < run.width; ++lane)
        device.when(active.has(lane), [&] {
          updateAtomically(device, target, *signature.atomic, operand.element,
                           lanes[lane].at(operand.value), places[lane]);
        });
    }
    return Words();
  });
}

/// The thread's vector `number`, and whether there is one.
std::pair<Chunk, IntExpr> Stream::locate(KernelBuilder &device,
                                         const IntExpr &number) const {
  IntExpr abreast = workgroupSize / height;
  IntExpr thread = device.thread();
  IntExpr item = (device.workgroup() * batch + number) * abreast +
                 select(height > 1, thread % abreast, thread);
  SmallVector<IntExpr> at = grid.coordinates(device, item);
  IntExpr exists = item < items;
  if (!height.is(1)) {
    at[1] = select(height > 1, at[1] * height + thread / abreast, at[1]);
    exists = exists & ((height == 1) | (at[1] < rowCount));
  }
  PerOperand rows = advance(addresses, outer, ArrayRef(at).drop_front());
  IntExpr offset = at.front() & (run.spacing - 1);
  IntExpr start = (at.front() - offset) * run.width + offset;
  Chunk chunk{rows,
              start - (shifts ? shiftedHead : run.peeledHead(device, rows)),
              shifts};
  return {chunk, exists & run.exists(device, chunk)};
}

void Stream::compute(KernelBuilder &device, const Chunk &chunk,
                     ArrayRef<IntExpr> requested) {
  SmallVector<Known> lanes(run.width, body.uniforms(device));
  run.deliver(device, sources, requested, lanes);
  SmallVector<unsigned> outputs = signature.find(&Operand::isOutput);
  run.evaluate(device, chunk, body, signature.valuesOf(outputs), lanes);
  if (signature.atomic)
    update(device, chunk, lanes);
  else
    run.store(device, chunk, outputs, lanes);
}

/// Only so many loads can wait for memory, however little each one fetches. So
/// spread lanes are read once a few wider loads have filled the cache.
Words Stream::request(KernelBuilder &device, Chunk chunk) const {
  if (!opaqueZero.is(0)) {
    Words delay = device.update(run.spacing > 1, {0}, [&] {
      return Words{run.fetchAhead(device, chunk, sources) & opaqueZero};
    });
    chunk.start = chunk.start + delay.front();
  }
  return run.request(device, chunk, sources);
}

void Stream::emit(KernelBuilder &device) {
  if (batch.is(1)) {
    auto [chunk, exists] = locate(device, 0);
    return device.when(exists,
                       [&] { compute(device, chunk, request(device, chunk)); });
  }
  Batch requests(device, tuning::kStreamBatch, run.requestedWords(sources));
  device.loop(batch, KernelBuilder::Unroll::Yes, [&](IntExpr number) {
    auto [chunk, exists] = locate(device, number);
    requests.request(device, number, exists,
                     [&] { return request(device, chunk); });
  });
  device.loop(batch, KernelBuilder::Unroll::Yes, [&](IntExpr number) {
    auto [chunk, exists] = locate(device, number);
    device.when(exists,
                [&] { compute(device, chunk, requests.get(device, number)); });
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

IntExpr StreamSchedule::suits(ImplicitLocOpBuilder &, const Signature &,
                              const ndopt::Target &, const Nest &) {
  return 1;
}

std::unique_ptr<KernelWriter> StreamSchedule::lower(Launch &launch,
                                                    const Nest &nest) const {
  return std::make_unique<Stream>(launch, nest, leftover);
}
