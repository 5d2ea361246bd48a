#ifndef ND_TARGET_EXPORT_H
#define ND_TARGET_EXPORT_H

#include "nd/Format/Module.h"

#include <optional>

namespace mlir {
class MLIRContext;
class ModuleOp;
class Type;
namespace gpu {
class GPUModuleOp;
} // namespace gpu
} // namespace mlir

namespace mlir::nd {

/// The plans and constants of a module that has been through `nd-schedule`. Its
/// kernels have only their names, but for those that `nd.call_compiled` brings.
std::optional<ndopt::schema::ModuleT> exportPlans(ModuleOp module);

/// The type that `nd.call_compiled` must pass for an argument of a function.
Type getPassedType(MLIRContext *context, const ndopt::schema::ValueT &argument);

/// The binary of a kernel that has been through `nd-gpu-to-spirv`, once
/// SPIRV-Tools has found it valid.
std::optional<ndopt::schema::KernelT> exportKernel(gpu::GPUModuleOp kernel);

} // namespace mlir::nd

#endif // ND_TARGET_EXPORT_H
