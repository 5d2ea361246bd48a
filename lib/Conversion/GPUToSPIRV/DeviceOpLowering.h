#ifndef ND_LIB_CONVERSION_GPUTOSPIRV_DEVICEOPLOWERING_H
#define ND_LIB_CONVERSION_GPUTOSPIRV_DEVICEOPLOWERING_H

#include "KernelABI.h"

namespace mlir::nd {

/// What a kernel's pipeline must provide.
struct KernelInterface {
  int64_t pushSlots = 0;
  int64_t workgroupBytes = 0;
};

/// Rewrites the `nd` ops under `module`: arguments, memory and synchronization.
FailureOr<KernelInterface> lowerDeviceOps(spirv::ModuleOp module,
                                          int64_t parameterCount,
                                          Requirements &requirements,
                                          KernelABI &abi);

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_GPUTOSPIRV_DEVICEOPLOWERING_H
