// The compiler, as an addition to MLIR's C API.

#ifndef ND_C_COMPILER_H
#define ND_C_COMPILER_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(ND, nd);

/// Registers `nd` and the upstream dialects that its passes read and write.
MLIR_CAPI_EXPORTED void ndRegisterAllDialects(MlirDialectRegistry registry);

/// Registers the passes and pipelines, for `mlirParsePassPipeline`.
MLIR_CAPI_EXPORTED void ndRegisterAllPasses(void);

/// Compiles the public functions of `module`, which is left as it is, and gives
/// the whole `.ndm` file to one call of `callback`. `options` are those of the
/// pipeline `nd-to-spirv`, as in "target=portable fastmath=true". Failures are
/// diagnostics of the module's context, which needs `ndRegisterAllDialects`.
MLIR_CAPI_EXPORTED MlirLogicalResult ndCompile(MlirModule module,
                                               MlirStringRef options,
                                               MlirStringCallback callback,
                                               void *userData);

#ifdef __cplusplus
}
#endif

#endif // ND_C_COMPILER_H
