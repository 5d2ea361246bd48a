#ifndef ND_LIB_CONVERSION_GPUTOSPIRV_REQUIREMENTS_H
#define ND_LIB_CONVERSION_GPUTOSPIRV_REQUIREMENTS_H

#include "mlir/Dialect/SPIRV/IR/SPIRVAttributes.h"
#include "nd/Support/Target.h"

#include <set>

namespace mlir::nd {

/// The optional features that a kernel uses. Upstream's `spirv-update-vce`
/// misses several, and picks a version in which our entry points are invalid.
class Requirements {
public:
  explicit Requirements(ndopt::Target target) : target(target) {}

  /// Notes `feature` if the target has it.
  bool use(ndopt::Feature feature);
  /// Likewise, and otherwise reports that `op` needs it.
  LogicalResult require(ndopt::Feature feature, Operation *op);
  /// Notes the target's matrix unit for `element`, which it must have.
  void useMatrixUnit(ndopt::ElementType element);
  /// Whether any was noted. They need Vulkan's memory model.
  bool usesMatrices() const { return !matrixElements.empty(); }
  /// Requires what the types of the values under `root` need.
  LogicalResult requireTypes(Operation *root);
  /// The strictest modes of the target for the widths of those types. Where it
  /// lacks one, notes instead that the device must do the same unasked.
  SmallVector<std::pair<spirv::ExecutionMode, int32_t>> useFloatModes();

  /// Adds what has been used to the `baseline` that every kernel declares.
  spirv::VerCapExtAttr getTriple(MLIRContext *context, spirv::Version version,
                                 ArrayRef<spirv::Capability> baseline) const;
  ArrayAttr getNames(MLIRContext *context) const;

  const ndopt::Target target;

private:
  ndopt::Target used;
  std::set<ndopt::ElementType> matrixElements;
  unsigned floatWidths = 0;
};

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_GPUTOSPIRV_REQUIREMENTS_H
