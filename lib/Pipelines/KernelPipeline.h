#ifndef ND_LIB_PIPELINES_KERNELPIPELINE_H
#define ND_LIB_PIPELINES_KERNELPIPELINE_H

#include "nd/Pipelines/Pipelines.h"

namespace mlir::nd {

/// The rest of `--nd-to-spirv` after `--nd-to-plan`, on one `gpu.module`.
void buildKernelPipeline(OpPassManager &passes);

/// What `buildToPlanPipeline` adds to `buildToKernelsPipeline`.
void buildSchedulingPipeline(OpPassManager &passes,
                             const CompileOptions &options);

} // namespace mlir::nd

#endif // ND_LIB_PIPELINES_KERNELPIPELINE_H
