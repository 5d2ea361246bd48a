#ifndef ND_LIB_CODEGEN_ACCESS_MARGINS_H
#define ND_LIB_CODEGEN_ACCESS_MARGINS_H

#include "Run.h"

namespace mlir::nd {

/// Finds the runs that have more of their view on both sides. Their partial
/// vectors can be read whole, so a thread need not wait for narrow elements one
/// by one and pack them. Idle lanes then hold whatever lies there.
class Margins {
public:
  Margins() = default;
  /// For `operands` of a run. It is unaligned if it may start inside a vector.
  Margins(Launch &launch, const Run::Layout &layout,
          ArrayRef<unsigned> operands, const HostInt &isUnaligned);

  /// Whether the runs that begin at `rows` have them in every operand.
  DeviceInt surround(const PerOperand<DeviceInt> &rows) const;

private:
  /// The addresses between which such a run begins.
  struct Range {
    unsigned operand;
    DeviceInt first;
    DeviceInt last;
  };
  SmallVector<Range> ranges;
  DeviceInt areUsed = 0;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_ACCESS_MARGINS_H
