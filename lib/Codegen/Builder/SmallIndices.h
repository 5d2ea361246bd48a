// A body computes where to fetch from in 64 bits, which takes a GPU two to four
// instructions for each op. Most arrays are far too small to need that. A
// launch that finds so tells the driver to look only at the low words of the
// positions that are compared and of the offsets that are fetched, and the
// driver then drops all work on the high ones.

#ifndef ND_LIB_CODEGEN_BUILDER_SMALLINDICES_H
#define ND_LIB_CODEGEN_BUILDER_SMALLINDICES_H

#include "KernelBuilder.h"
#include "Launch.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::nd {

class SmallIndices {
public:
  /// Passes nothing unless the kernel's body has an `nd.fetch`.
  SmallIndices(Launch &launch, const Nest &nest);

  /// What users of the result of `op` get in place of its copy. `copies` has
  /// that, and those of its operands.
  Value apply(KernelBuilder &builder, Operation *op,
              const IRMapping &copies) const;
  /// The offset of a fetch whose condition holds.
  DeviceInt shorten(KernelBuilder &builder, const DeviceInt &offset) const;
  /// Whether two such offsets are equal.
  DeviceInt areEqual(KernelBuilder &builder, const DeviceInt &a,
                     const DeviceInt &b) const;

private:
  DeviceInt areSmall(KernelBuilder &builder) const;

  /// Those whose operands are within `i32` if `flag` is set.
  DenseSet<Operation *> comparisons;
  DeviceInt flag;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_BUILDER_SMALLINDICES_H
