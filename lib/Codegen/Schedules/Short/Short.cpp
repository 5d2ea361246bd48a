#include "Short.h"

#include "Codegen/Access/Grid.h"
#include "Codegen/Builder/Accumulator.h"
#include "Fetches.h"
#include "Relay.h"
#include "ShortTuning.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "nd/Dialect/ND/IR/Elementwise.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

namespace {

class Short final : public KernelWriter {
public:
  Short(Launch &launch, const Nest &nest, bool relays);
  void emit(KernelBuilder &builder) override;

private:
  /// Threads a state along a row, showing all that is known at each element.
  using Visitor =
      function_ref<Words(const Patch::Index &, Known &, const Words &)>;
  Words walk(KernelBuilder &builder, Patch::Index index, const Known &row,
             const Words &start, Visitor visit) const;
  void getInputs(KernelBuilder &builder, const Patch::Index &index, bool perRow,
                 Known &known) const;
  void setOutputs(KernelBuilder &builder, const Patch::Index &index,
                  bool perRow, Known &known);
  void computeRow(KernelBuilder &builder, const Patch::Index &first, Known row);

  const Signature &signature;
  ScalarBody body;
  PerOperand<DeviceInt> addresses;
  SmallVector<DeviceAxis> outer;
  Grid grid;
  DeviceInt items;
  DeviceInt laneCount;
  Patch::Index extents;
  SmallVector<unsigned> arrays;
  /// For each of `arrays`.
  std::vector<Patch> patches;
  /// For one of the outputs.
  std::optional<Relay> relay;
  std::optional<Fetches> fetches;
};

} // namespace

Short::Short(Launch &launch, const Nest &nest, bool relays)
    : signature(launch.signature), body(launch, nest),
      addresses(launch.addresses(nest)),
      arrays(signature.find(&Operand::isArray)) {
  workgroupSize = tuning::kShortThreads;
  PatchNest patchNest(signature, nest);
  for (PatchAxis axis : {kChannels, kTerms, kLines})
    extents[axis] = launch.specialization("extent", patchNest.axes[axis].size);
  extents[kLanes] = launch.specialization("width", patchNest.width);
  laneCount = launch.parameter("lane_count", patchNest.axes[kLanes].size);
  grid = Grid(launch, ceilDiv(patchNest.axes[kLanes].size, patchNest.width),
              patchNest.outer);
  items = launch.parameter("items", grid.hostCount);
  for (unsigned number : arrays)
    patches.emplace_back(launch, patchNest, number, extents);
  fetches.emplace(launch, patchNest, extents);
  if (relays)
    relay.emplace(patches[llvm::find(arrays, Relay::findOutput(signature)) -
                          arrays.begin()]);
  outer = launch.strides(patchNest.outer);
  launch.dispatch(ceilDiv(grid.hostCount, workgroupSize));
}

void Short::getInputs(KernelBuilder &builder, const Patch::Index &index,
                      bool perRow, Known &known) const {
  for (const Patch &patch : patches)
    if (!patch.operand.isOutput && patch.operand.perRow == perRow)
      known[patch.operand.value] = patch.get(builder, index);
}

void Short::setOutputs(KernelBuilder &builder, const Patch::Index &index,
                       bool perRow, Known &known) {
  auto isWanted = [&](const Operand &o) {
    return o.isOutput && o.perRow == perRow;
  };
  body.evaluate(builder, known, signature.valuesOf(signature.find(isWanted)));
  for (const Patch &patch : patches)
    if (isWanted(patch.operand))
      patch.set(builder, index, known.at(patch.operand.value));
}

Words Short::walk(KernelBuilder &builder, Patch::Index index, const Known &row,
                  const Words &start, Visitor visit) const {
  return builder.loop(extents[kTerms] * extents[kLines], start, Unroll::Yes,
                      [&](DeviceInt number, const Words &state) {
                        index[kTerms] = number % extents[kTerms];
                        index[kLines] = number / extents[kTerms];
                        Known known = row;
                        getInputs(builder, index, /*perRow=*/false, known);
                        fetches->get(builder, index, known);
                        return visit(index, known, state);
                      });
}

/// The driver computes only once what several passes have in common.
void Short::computeRow(KernelBuilder &builder, const Patch::Index &first,
                       Known row) {
  auto add = [&](const Accumulators &sums, Known &known, const Words &state) {
    body.evaluate(builder, known, sums.inputs());
    return sums.merge(builder, state, sums.term(builder, known));
  };
  getInputs(builder, first, /*perRow=*/true, row);
  body.hoist(builder, row);
  for (const Accumulators &sums : groupIntoPasses(signature.body)) {
    Words total =
        walk(builder, first, row, sums.identity(builder),
             [&](const Patch::Index &, Known &known, const Words &state) {
               return add(sums, known, state);
             });
    sums.finish(builder, total, row);
    body.hoist(builder, row);
  }
  Accumulators running({}, 1);
  for (PrefixOp prefix : signature.body.getOps<PrefixOp>())
    running.members.emplace_back(prefix);
  walk(builder, first, row, running.identity(builder),
       [&](const Patch::Index &index, Known &known, const Words &state) {
         Words next = add(running, known, state);
         running.finish(builder, next, known);
         setOutputs(builder, index, /*perRow=*/false, known);
         return next;
       });
  setOutputs(builder, first, /*perRow=*/true, row);
}

void Short::emit(KernelBuilder &builder) {
  DeviceInt firstItem = builder.workgroup() * workgroupSize;
  DeviceInt item = firstItem + builder.thread();
  if (relay)
    relay->enter(builder);
  builder.when(item < items, [&] {
    SmallVector<DeviceInt> at = grid.coordinates(builder, item);
    PerOperand<DeviceInt> starts =
        advance(addresses, outer, ArrayRef(at).drop_front());
    DeviceInt firstLane = at.front() * extents[kLanes];
    DeviceInt lanes =
        builder.narrow(min(laneCount - firstLane, tuning::kMostShortElements));
    for (auto [number, patch] : llvm::zip(arrays, patches))
      patch.enter(builder, starts[number], firstLane, lanes);
    for (auto step : {&Patch::request, &Patch::receive})
      for (const Patch &patch : patches)
        if (patch.operand.isSource())
          (patch.*step)(builder);
    Known uniforms = body.uniforms(builder);
    fetches->make(builder, body, lanes >= extents[kLanes],
                  [&](const Patch::Index &index) {
                    Known known = uniforms;
                    for (bool perRow : {true, false})
                      getInputs(builder, index, perRow, known);
                    return known;
                  });
    builder.loop(
        extents[kLanes] * extents[kChannels], Unroll::Yes, [&](DeviceInt row) {
          computeRow(builder,
                     {row % extents[kChannels], 0, row / extents[kChannels], 0},
                     uniforms);
        });
    for (const Patch &patch : patches)
      if (relay && &patch == &relay->patch)
        relay->hand(builder);
      else if (patch.operand.isOutput)
        patch.store(builder);
  });
  if (relay)
    relay->store(builder,
                 builder.narrow(max(min(items - firstItem, workgroupSize), 0)));
}

bool ShortSchedule::accepts(const Signature &signature) const {
  return signature.reducedRank > 0 && signature.operands.back().isOutput &&
         signature.find(&Operand::isArray).size() <=
             tuning::kMostShortOperands &&
         signature.mostEvaluations() == INT64_MAX &&
         llvm::all_of(signature.body, [](Operation &op) {
           return isElementwise(&op) ||
                  isa<arith::ConstantOp, ImmediateOp, CombineOp, PrefixOp,
                      FetchOp, FaultOp, YieldOp>(op);
         });
}

HostInt ShortSchedule::suits(ImplicitLocOpBuilder &, const Signature &signature,
                             const ndopt::Target &, const Nest &nest) {
  using namespace tuning;
  PatchNest patchNest(signature, nest);
  auto [channels, terms, lanes, lines] = patchNest.axes;
  HostInt row = countElements(nest.reduced);
  HostInt elements = patchNest.width * channels.size * row;
  bool writesRows =
      !signature.find([](const Operand &o) { return o.isOutput && !o.perRow; })
           .empty();
  HostInt words = 0;
  int64_t fetchedWords = 0;
  for (FetchOp op : Fetches::find(signature))
    fetchedWords += wordCount(op.getType());
  HostInt gains = 0;
  HostInt widest = 1;
  for (auto [number, operand] : llvm::enumerate(signature.operands)) {
    if (operand.isSource())
      words =
          words + patchNest.countElements(number) * wordCount(operand.element);
    if (!operand.isReference() && (!operand.isMemory() || operand.perRow))
      continue;
    // Other schedules do well with a lane that is one vector, and with a long
    // and even one if they only read it.
    const PatchNest::Layout &layout = patchNest.layouts[number];
    HostInt side = select(layout.isDense[kLanes], layout.side, 1);
    HostInt bytes = side * operand.bytes();
    HostInt isAwkward = (bytes < kAccessBytes) | (side & 1) |
                        ((terms.size > 1) & (channels.size * lines.size > 1)) |
                        (writesRows ? bytes != kAccessBytes : 0);
    HostInt slides = (patchNest.getSlide(number) > 0) &
                     ((lines.size <= kMostUnstagedTaps) |
                      ((lanes.size < select(lines.size <= kMostTapsOfShortRows,
                                            kFewestStagedOutputs,
                                            kFewestOutputsOfLongWindows)) &
                       (patchNest.width > 2)));
    // Rows that are near one another, but sliced or gathered from.
    const HostInt &apart = lanes.strides[number];
    HostInt isRecord =
        (layout.isDense[kLanes] == 0) & (apart > operand.bytes()) &
        (apart <= kLongestShortRun) &
        (magnitude(lines.strides[number]) * lines.size <= apart) & (row > 1) &
        (row <= kWidestShortLane);
    gains = gains | slides | isRecord | ((side > 1) & isAwkward);
    widest = max(widest, side);
  }
  return (relays ? Relay::pays(patchNest) : 1) & gains &
         (row == terms.size * lines.size) & (row > 0) &
         (widest <= max(channels.size * kWidestPool, kWidestShortLane)) &
         (lanes.size >= kFewestShortLanes) &
         (countElements(nest.kept) >= channels.size * kFewestShortRows) &
         (elements <= patchNest.mostElements) &
         (words + elements * fetchedWords <= kMostShortWords);
}

std::unique_ptr<KernelWriter> ShortSchedule::lower(Launch &launch,
                                                   const Nest &nest) const {
  return std::make_unique<Short>(launch, nest, relays);
}
