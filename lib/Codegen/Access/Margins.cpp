#include "Margins.h"

using namespace mlir;
using namespace mlir::nd;

/// They are needed less often than any axis.
static constexpr int64_t kDepth = 3;

Margins::Margins(Launch &launch, const Run::Layout &layout,
                 ArrayRef<unsigned> operands, const HostInt &isUnaligned) {
  const Signature &signature = launch.signature;
  // Whatever an idle lane holds must not count as a bad index.
  if (!signature.body.getOps<FaultOp>().empty() ||
      llvm::none_of(operands, [&](unsigned number) {
        return signature.operands[number].bytes() < 4;
      }))
    return;
  HostInt pays = ((layout.axis.size % layout.width != 0) | isUnaligned) &
                 (countElements(layout.outer) > 1) &
                 (layout.spreads.value_or(0) == 0);
  for (unsigned number : operands) {
    const HostInt &stride = layout.axis.strides[number];
    pays = pays & (magnitude(stride) <= signature.operands[number].bytes());
    if (layout.fold)
      pays = pays & (layout.fold->jumps[number] == 0);
    // A partial vector, and the other of its pair.
    HostInt margin = magnitude(stride) * (int64_t{2} * layout.width);
    auto [least, most] = findReach(layout.outer, number);
    HostInt first = layout.addresses[number] + least + margin;
    HostInt last = layout.addresses[number] + most - margin;
    ranges.push_back({number,
                      launch.parameter({"first_run", number}, first, kDepth),
                      launch.parameter({"last_run", number}, last, kDepth)});
  }
  areUsed = launch.specialization("reads_margins", pays) != 0;
}

DeviceInt Margins::surround(const PerOperand<DeviceInt> &rows) const {
  DeviceInt result = areUsed;
  for (const Range &range : ranges)
    result = result & (rows[range.operand] >= range.first) &
             (rows[range.operand] <= range.last);
  return result;
}
