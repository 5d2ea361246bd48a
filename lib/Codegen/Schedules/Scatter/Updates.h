#ifndef ND_LIB_CODEGEN_SCHEDULES_SCATTER_UPDATES_H
#define ND_LIB_CODEGEN_SCHEDULES_SCATTER_UPDATES_H

#include "Codegen/Access/Grid.h"
#include "Codegen/Access/Run.h"
#include "nd/Dialect/ND/IR/ScatterOps.h"

namespace mlir::nd {

/// What `nd.aim` asks for at one index of a kernel.
struct Update {
  /// If not, the rest is arbitrary.
  DeviceInt isWanted;
  Words value;
  /// In elements, as an `i64`.
  DeviceInt offset;
  /// The index's place in row-major order, as an `i64`.
  DeviceInt number;
};

/// The updates of a kernel that ends in `nd.aim`, as vectors in row-major
/// order, and the destination that they are for.
class Updates {
public:
  Updates(Launch &launch, const Nest &nest);

  /// The destination's elements.
  static HostInt getSize(const Signature &signature, const Nest &nest);

  AimOp aim;
  /// Lanes in a vector.
  int width;
  HostInt hostCount;
  HostInt hostVectors;
  HostInt hostSize;
  DeviceInt size;

  Type getElement() const { return signature.operands.back().element; }
  DeviceInt addressOf(const DeviceInt &offset) const {
    return addresses.back() + offset * signature.operands.back().bytes();
  }

  using Visitor = function_ref<Words(DeviceInt step, ArrayRef<Update> lanes,
                                     const Words &state)>;
  enum class Detail : uint8_t { OnlyWanted, All };
  /// Visits those that exist of `steps` vectors, which lie `pitch` apart from
  /// `first` on, threading a state through. All are requested before any is
  /// used.
  Words visit(KernelBuilder &builder, const DeviceInt &first, int steps,
              int pitch, Detail detail, const Words &start, Visitor visitor);

private:
  Chunk locate(KernelBuilder &builder, const DeviceInt &vector) const;
  SmallVector<Update> describe(KernelBuilder &builder, const Chunk &chunk,
                               ArrayRef<Known> lanes) const;

  const Signature &signature;
  ScalarBody body;
  PerOperand<DeviceInt> addresses;
  Run run;
  Grid grid;
  SmallVector<DeviceAxis> outer;
  DeviceInt length;
  DeviceInt vectors;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SCATTER_UPDATES_H
