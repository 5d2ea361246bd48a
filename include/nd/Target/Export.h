#ifndef ND_TARGET_EXPORT_H
#define ND_TARGET_EXPORT_H

#include "nd/Format/Module.h"

#include <optional>

namespace mlir {
class ModuleOp;
namespace gpu {
class GPUModuleOp;
} // namespace gpu
} // namespace mlir

namespace mlir::nd {

/// The plans and constants of a module that has been through `nd-schedule`. Its
/// kernels have only their names.
std::optional<ndopt::schema::ModuleT> exportPlans(ModuleOp module);

/// The binary of a kernel that has been through `nd-gpu-to-spirv`, once
/// SPIRV-Tools has found it valid.
std::optional<ndopt::schema::KernelT> exportKernel(gpu::GPUModuleOp kernel);

} // namespace mlir::nd

#endif // ND_TARGET_EXPORT_H
