#include "ResultOrder.h"

#include "Codegen/Schedules/Short/ShortTuning.h"
#include "ReduceTuning.h"

using namespace mlir;
using namespace mlir::nd;
using namespace mlir::nd::tuning;

/// Whether it is a scan whose bits depend on how its terms are grouped.
static bool isInexactScan(const Signature &signature) {
  return llvm::any_of(signature.body.getOps<PrefixOp>(), [](PrefixOp op) {
    return !isa<IntegerType>(op.getType()) &&
           llvm::is_contained({Combiner::Add, Combiner::Mul}, op.getKind());
  });
}

ResultOrder::ResultOrder(const Signature &signature, const Nest &nest,
                         unsigned source)
    : signature(signature), nest(nest), source(source), axes(nest.kept) {
  if (!signature.operands.back().perRow)
    axes.append(nest.reduced);
  auto steps = llvm::map_to_vector(axes, [&](const HostAxis &axis) {
    return magnitude(axis.strides[source]);
  });
  strides.assign(axes.size(), 1);
  for (size_t a = 0; a < axes.size(); ++a)
    for (size_t b = a + 1; b < axes.size(); ++b) {
      HostInt isFaster = steps[a] < steps[b];
      strides[a] = strides[a] * select(isFaster, 1, axes[b].size);
      strides[b] = strides[b] * select(isFaster, axes[a].size, 1);
    }
  length = countElements(axes);
  if (isInexactScan(signature))
    padRows();
}

/// Rows that are whole vectors apart have no heads, so they are cut into the
/// same vectors as when their stores are scattered.
void ResultOrder::padRows() {
  int width = signature.vectorWidth(signature.find(&Operand::isFull));
  HostInt row = max(axes.back().size, 1);
  HostInt isPeeled =
      (strides.back() == 1) & (row >= int64_t{kFewestPeeledVectors} * width);
  HostInt pitch = select(isPeeled, ceilDiv(row, HostInt(width)) * width, row);
  for (HostInt &stride : llvm::drop_end(strides))
    stride = select(isPeeled, stride / row * pitch, stride);
  length = length / row * pitch;
}

/// Whether a scan's lanes lie the same way with either destination. They cross
/// the rows if the destination's fastest kept axis is faster in the source than
/// the row is.
HostInt ResultOrder::keepsDirection() const {
  HostInt least = INT64_MAX;
  HostInt crosses = 0;
  for (auto [axis, stride] : llvm::zip(nest.kept, strides)) {
    HostInt step = magnitude(axis.strides[*signature.lead()]);
    HostInt isFaster = (axis.size > 1) & (step < least);
    least = select(isFaster, step, least);
    crosses = select(isFaster, stride < strides.back(), crosses);
  }
  return crosses | (strides.back() == 1);
}

/// Whether this order fills little of each sector at a time, where another
/// order would fill it all.
HostInt ResultOrder::scatters(unsigned output) const {
  HostInt together = signature.operands[output].bytes();
  HostInt inAll = together;
  for (auto [axis, stride] : llvm::zip(axes, strides)) {
    HostInt step = max(magnitude(axis.strides[output]), 1);
    HostInt inSector = min(axis.size, ceilDiv(HostInt(kSectorBytes), step));
    // One thread scans a short row, however it lies.
    HostInt isNear = (stride < kShortestTiledRow) |
                     (axis.isReduced ? axis.size <= kWidestShortLane : 0);
    together = together * select(isNear, inSector, 1);
    inAll = inAll * inSector;
  }
  return (together < kFewestBytesStoredTogether) & (inAll >= kSectorBytes);
}

HostInt ResultOrder::paysToTranspose() const {
  HostInt count = countElements(axes);
  HostInt pays = count >= kFewestTransposedResults;
  // A source that repeats itself leaves the order to the outputs.
  for (const HostAxis &axis : axes)
    pays = pays & ((axis.size == 1) | (axis.strides[source] != 0));
  for (unsigned output : signature.find(&Operand::isOutput))
    pays = pays & scatters(output);
  if (!signature.operands.back().perRow)
    return isInexactScan(signature) ? pays & keepsDirection() : pays;

  // Rows that overlap, as a window's do, read less than their length.
  HostInt span = 0;
  for (const HostAxis &axis :
       llvm::concat<const HostAxis>(nest.kept, nest.reduced))
    span = span + magnitude(axis.strides[source]) * (axis.size - 1);
  HostInt read =
      min(countElements(nest.reduced) * signature.operands[source].bytes(),
          span / max(count, 1));
  return pays & (read <= kMostBytesPerTransposedResult);
}
