#ifndef ND_LIB_PIPELINES_FALLBACKS_H
#define ND_LIB_PIPELINES_FALLBACKS_H

#include "nd/Format/Module.h"
#include "nd/Support/Target.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>

namespace mlir::nd {

/// Compiles a kernel for `target`, and again for each lesser device that the
/// target's `fallbackWidths` allow for and that would refuse the forms so far.
std::optional<ndopt::schema::KernelT> compileWithFallbacks(
    ndopt::Target target,
    llvm::function_ref<std::optional<ndopt::schema::KernelT>(ndopt::Target)>
        compile);

} // namespace mlir::nd

#endif // ND_LIB_PIPELINES_FALLBACKS_H
