// The stream schedule: each thread computes one vector, with no loop.

#include "Atomics.h"
#include "Grid.h"
#include "Run.h"
#include "Schedule.h"
#include "Tuning.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

class Stream final : public Schedule {
public:
  Stream(Launch &launch, const Nest &nest);
  void emit(Device &device) override;

private:
  void foldShortRows(Run::Layout &layout) const;
  IntExpr readsNeighbouringRows(const Run::Layout &layout) const;
  void update(Device &device, const Chunk &chunk, ArrayRef<Known> lanes);

  const Signature &signature;
  ndopt::Target target;
  bool shifts;
  ScalarBody body;
  Run run;
  Grid grid;
  PerOperand addresses;
  SmallVector<Axis> outer;
  IntExpr items;
  IntExpr shiftedHead;
  /// Rows that a workgroup spans.
  IntExpr height = 1;
  IntExpr rowCount;
};

} // namespace

/// Rows shorter than a vector would leave lanes idle, and short rows of a dense
/// destination would be mostly leftovers; so vectors run on into the next row.
void Stream::foldShortRows(Run::Layout &layout) const {
  Axis &next = layout.outer.front();
  IntExpr length = layout.axis.size;
  unsigned lead = signature.body.getNumArguments();
  IntExpr isDense = next.strides[lead] == length * layout.axis.strides[lead];
  IntExpr isRagged = (length <= tuning::kLongestFoldedRow) &
                     ((length & (layout.width - 1)) != 0);
  Run::Fold fold{(length > 0) & (next.size > 1) &
                     (length * next.size <= INT32_MAX) &
                     ((length < layout.width) | (isDense & isRagged)),
                 length};
  for (auto [stride, nextStride] :
       llvm::zip(layout.axis.strides, next.strides)) {
    fold.jumps.push_back(select(fold.isUsed, nextStride - length * stride, 0));
    nextStride = select(fold.isUsed, 0, nextStride);
  }
  layout.axis.size = select(fold.isUsed, length * next.size, length);
  next.size = select(fold.isUsed, 1, next.size);
  layout.fold = fold;
}

/// Whether some inputs are one array a few rows apart, as in a stencil. Then a
/// workgroup that spans rows finds most of its reads in its own cache.
IntExpr Stream::readsNeighbouringRows(const Run::Layout &layout) const {
  SmallVector<unsigned> inputs = signature.find(&Operand::isSource);
  const Axis &rows = layout.outer.front();
  IntExpr result = 0;
  for (auto [a, b] : llvm::zip(inputs, llvm::drop_begin(inputs))) {
    IntExpr apart = magnitude(layout.addresses[a] - layout.addresses[b]);
    IntExpr pitch = magnitude(rows.strides[a]);
    result =
        result | ((apart > pitch / 2) & (apart / tuning::kStencilRows < pitch));
  }
  return result & (rows.size >= int64_t{4} * tuning::kStencilRows);
}

Stream::Stream(Launch &launch, const Nest &nest)
    : signature(launch.signature), target(launch.target),
      shifts(launch.options.front() == static_cast<int64_t>(Leftover::Shift)),
      body(launch, nest), addresses(launch.addresses(nest)) {
  workgroupSize = tuning::workgroupSize(target);
  SmallVector<unsigned> arrays = signature.find(&Operand::isArray);
  Run::Layout layout{signature.vectorWidth(arrays), arrays, nest.kept.front(),
                     nest.addresses,
                     SmallVector<Axis>(llvm::drop_begin(nest.kept))};
  if (!layout.outer.empty() && layout.width > 1)
    foldShortRows(layout);
  if (shifts) {
    layout.head = (0 - layout.axis.size) & (layout.width - 1);
    shiftedHead = launch.parameter(layout.head);
  } else {
    layout.lead = signature.lead();
    layout.peels = 1;
  }
  Axis passed = launch.strides(layout.axis);
  passed.size = launch.parameter(layout.axis.size);
  run = Run(launch, layout, passed);
  IntExpr vectors =
      select(layout.axis.size > 0,
             ceilDiv(layout.axis.size + run.hostHead, run.width), 0);
  IntExpr hostHeight = 1;
  if (!layout.outer.empty() && signature.find(&Operand::isSource).size() > 1) {
    hostHeight = select(readsNeighbouringRows(layout), tuning::kStencilRows, 1);
    height = launch.specialization(hostHeight);
    IntExpr &size = layout.outer.front().size;
    rowCount = launch.parameter(size);
    size = ceilDiv(size, hostHeight);
  }
  grid = Grid(launch, vectors, layout.outer);
  items = launch.parameter(grid.hostCount);
  outer = launch.strides(layout.outer);
  launch.dispatch(ceilDiv(grid.hostCount, workgroupSize / hostHeight));
}

void Stream::update(Device &device, const Chunk &chunk, ArrayRef<Known> lanes) {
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

void Stream::emit(Device &device) {
  IntExpr abreast = workgroupSize / height;
  IntExpr thread = device.thread();
  IntExpr item = device.workgroup() * abreast +
                 select(height > 1, thread % abreast, thread);
  SmallVector<IntExpr> at = grid.coordinates(device, item);
  IntExpr exists = item < items;
  if (!height.is(1)) {
    at[1] = select(height > 1, at[1] * height + thread / abreast, at[1]);
    exists = exists & ((height == 1) | (at[1] < rowCount));
  }
  PerOperand rows = advance(addresses, outer, ArrayRef(at).drop_front());
  Chunk chunk{rows,
              at.front() * run.width -
                  (shifts ? shiftedHead : run.peeledHead(device, rows)),
              shifts};
  device.when(exists & run.exists(device, chunk), [&] {
    SmallVector<Known> lanes(run.width, body.uniforms(device));
    run.load(device, chunk, signature.find([](const Operand &o) {
      return o.isArray() && !o.isOutput;
    }),
             lanes);
    SmallVector<unsigned> outputs = signature.find(&Operand::isOutput);
    for (Known &lane : lanes)
      body.evaluate(device, lane, signature.valuesOf(outputs));
    if (signature.atomic)
      update(device, chunk, lanes);
    else
      run.store(device, chunk, outputs, lanes);
  });
}

std::unique_ptr<Schedule> nd::makeStream(Launch &launch, const Nest &nest) {
  return std::make_unique<Stream>(launch, nest);
}
