#ifndef ND_LIB_CODEGEN_SCHEDULES_REDUCE_RESULTORDER_H
#define ND_LIB_CODEGEN_SCHEDULES_REDUCE_RESULTORDER_H

#include "Codegen/Builder/Launch.h"

namespace mlir::nd {

/// The order in which a scan or a reduction makes its results, if it follows
/// one of its sources through memory.
///
/// Take 3 taps down the transpose of a 1,000 x 500 matrix of f32. Its 498 x
/// 1,000 results are made a column at a time, so their `strides` are 1 and 498.
/// In a row-major output, those that are made together lie 4,000 bytes apart,
/// and each store fills 4 bytes of a sector.
class ResultOrder {
public:
  /// `nest` is not coalesced. The kernel is a scan, or else has only outputs
  /// with one element for each row.
  ResultOrder(const Signature &signature, const Nest &nest, unsigned source);

  /// Whether it takes less time to store the results in this order and then
  /// transpose them, than to store them straight into the outputs.
  HostInt paysToTranspose() const;

  /// For each axis of the results, its stride in an array in this order.
  SmallVector<HostInt> strides;
  /// The elements of that array, with any padding after its rows.
  HostInt length;

private:
  HostInt scatters(unsigned output) const;
  HostInt keepsDirection() const;
  void padRows();

  const Signature &signature;
  const Nest &nest;
  unsigned source;
  /// Of the results.
  SmallVector<HostAxis> axes;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_REDUCE_RESULTORDER_H
