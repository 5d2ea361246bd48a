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
  Chunk locate(Device &device, const IntExpr &item) const;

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
  grid = Grid(launch, vectors, layout.outer);
  items = launch.parameter(grid.hostCount);
  outer = launch.strides(layout.outer);
  launch.dispatch(ceilDiv(grid.hostCount, workgroupSize));
}

Chunk Stream::locate(Device &device, const IntExpr &item) const {
  SmallVector<IntExpr> at = grid.coordinates(device, item);
  PerOperand rows = advance(addresses, outer, ArrayRef(at).drop_front());
  IntExpr head = shifts ? shiftedHead : run.peeledHead(device, rows);
  Chunk chunk = run.chunk(device, rows, at.front() * run.width - head);
  // The first vector starts with its row, and its last lanes are the idle ones.
  if (shifts)
    chunk.skipped = 0;
  return chunk;
}

void Stream::emit(Device &device) {
  IntExpr item = device.workgroup() * workgroupSize + device.thread();
  Chunk chunk = locate(device, item);
  device.when((item < items) & (chunk.count > 0), [&] {
    SmallVector<Known> lanes(run.width, body.uniforms(device));
    run.load(device, chunk, signature.find([](const Operand &o) {
      return o.isArray() && !o.isOutput;
    }),
             lanes);
    SmallVector<Value> results(signature.body.getTerminator()->getOperands());
    for (Known &lane : lanes)
      body.evaluate(device, lane, results);
    for (unsigned output : signature.find(&Operand::isOutput)) {
      if (!signature.atomic) {
        run.store(device, chunk, output, lanes);
        continue;
      }
      const Operand &operand = signature.operands[output];
      SmallVector<IntExpr> places = run.laneAddresses(device, chunk, output);
      for (int lane = 0; lane < run.width; ++lane)
        device.when(chunk.isActive(lane), [&] {
          updateAtomically(device, target, *signature.atomic, operand.element,
                           lanes[lane].at(operand.value), places[lane]);
        });
    }
  });
}

std::unique_ptr<Schedule> nd::makeStream(Launch &launch, const Nest &nest) {
  return std::make_unique<Stream>(launch, nest);
}
