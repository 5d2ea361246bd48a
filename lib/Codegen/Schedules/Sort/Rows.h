#ifndef ND_LIB_CODEGEN_SCHEDULES_SORT_ROWS_H
#define ND_LIB_CODEGEN_SCHEDULES_SORT_ROWS_H

#include "Codegen/Access/Grid.h"
#include "Codegen/Builder/ScalarBody.h"

namespace mlir::nd {

/// Evaluates the body of a kernel with one reduced axis, an element at a time
/// and at any position of any row.
class Rows {
public:
  /// Where each operand's row begins.
  using Row = PerOperand<DeviceInt>;

  Rows(Launch &launch, const Nest &nest);

  /// How many rows there are, and how long each is.
  HostInt hostCount, hostLength;
  DeviceInt count, length;

  /// Comes first in the kernel.
  void start(KernelBuilder &builder);
  Row find(KernelBuilder &builder, const DeviceInt &number) const;
  /// A value that does not depend on the op which owns the row.
  Words compute(KernelBuilder &builder, const Row &row,
                const DeviceInt &position, Value value);
  /// Computes and stores every output, given the `results` of that op.
  void store(KernelBuilder &builder, const Row &row, const DeviceInt &position,
             const Known &results);

private:
  void evaluate(KernelBuilder &builder, const PerOperand<DeviceInt> &place,
                ArrayRef<Value> wanted, Known &known);

  const Signature &signature;
  ScalarBody body;
  Known uniforms;
  PerOperand<DeviceInt> addresses;
  Grid grid;
  SmallVector<DeviceAxis> keptAxes;
  DeviceAxis rowAxis;
};

/// The op that owns the kernel's row, if it is an `Op`.
template <class Op>
Op findOwner(const Signature &signature) {
  return dyn_cast_if_present<Op>(findRowOwner(signature.body));
}

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SORT_ROWS_H
