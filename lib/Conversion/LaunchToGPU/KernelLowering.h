#ifndef ND_LIB_CONVERSION_LAUNCHTOGPU_KERNELLOWERING_H
#define ND_LIB_CONVERSION_LAUNCHTOGPU_KERNELLOWERING_H

#include "Parameters.h"

namespace mlir::nd {

/// A copy of `kernel` that takes `parameters`, as the `main` of a new module
/// that is yet to be named. Null after a diagnostic.
OwningOpRef<gpu::GPUModuleOp> lowerKernel(gpu::GPUFuncOp kernel,
                                          const LaunchParameters &parameters,
                                          const ndopt::Target &target,
                                          bool fastmath);

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_LAUNCHTOGPU_KERNELLOWERING_H
