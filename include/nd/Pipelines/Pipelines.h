#ifndef ND_PIPELINES_PIPELINES_H
#define ND_PIPELINES_PIPELINES_H

#include "nd/Conversion/Leftover.h"
#include "nd/Support/Target.h"

#include <optional>

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace mlir::nd {

struct CompileOptions {
  /// Without one: the module's `nd.target`, or else `desktop`.
  std::optional<ndopt::Target> target;
  Leftover leftover = Leftover::Peel;
  /// As if every op said `fastmath`.
  bool fastmath = false;
  /// Say, as remarks, why each temporary or further dispatch was needed.
  bool remarks = false;
};

/// Reads the options of the named pipelines, as in "target=portable
/// fastmath=true". Says on standard error why it gives nothing.
std::optional<CompileOptions> parseCompileOptions(std::string_view text);

// Each runs on a `builtin.module` of user IR, and includes the one before.

/// `--nd-to-kernels`: to `nd.kernel` ops on memory.
void buildToKernelsPipeline(OpPassManager &passes,
                            const CompileOptions &options = {});
/// `--nd-to-plan`: to `nd.dispatch` ops, and an `nd.scheduled` for each
/// schedule.
void buildToPlanPipeline(OpPassManager &passes,
                         const CompileOptions &options = {});
/// `--nd-to-gpu`: to a `gpu.func` for each schedule.
void buildToGPUPipeline(OpPassManager &passes,
                        const CompileOptions &options = {});
/// `--nd-to-spirv`: to a `spirv.module` inside each `gpu.module`.
void buildToSPIRVPipeline(OpPassManager &passes,
                          const CompileOptions &options = {});

void registerPipelines();

} // namespace mlir::nd

#endif // ND_PIPELINES_PIPELINES_H
