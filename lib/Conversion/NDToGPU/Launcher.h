#ifndef ND_LIB_CONVERSION_NDTOGPU_LAUNCHER_H
#define ND_LIB_CONVERSION_NDTOGPU_LAUNCHER_H

#include "Codegen/Schedules/Schedule.h"
#include "LaunchValues.h"

namespace mlir::nd {

/// Emits the body of a launcher: the host function that coalesces a kernel's
/// loops, chooses a schedule, works out its geometry and dispatches it.
/// `outline` gives the name of a variant's `gpu.module`. The first variant
/// that suits runs. Fails unless one always does.
LogicalResult emitLauncher(ImplicitLocOpBuilder &builder,
                           const Signature &signature,
                           const LaunchValues &values,
                           const ndopt::Target &target,
                           ArrayRef<Variant> variants,
                           function_ref<StringAttr(const Variant &)> outline);

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_NDTOGPU_LAUNCHER_H
