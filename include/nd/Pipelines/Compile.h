#ifndef ND_PIPELINES_COMPILE_H
#define ND_PIPELINES_COMPILE_H

#include "nd/Format/Module.h"
#include "nd/Pipelines/Pipelines.h"

#include <functional>
#include <optional>
#include <string>

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace mlir::nd {

// These report failures as diagnostics of the module's context, which must have
// `registerAllDialects`. They lower `module` in place.

/// Compiles every public function, with all the kernels that it may need.
std::optional<ndopt::schema::ModuleT>
compile(ModuleOp module, const CompileOptions &options = {});

/// The first half of `compile`. Kernels have only their names, which identify
/// their code for this version of the compiler; a function has several
/// schedules, and most are never run.
std::optional<ndopt::schema::ModuleT>
compilePlan(ModuleOp module, const CompileOptions &options = {});

/// The second half, for one kernel of a module that went through `compilePlan`,
/// which it leaves as it is.
std::optional<ndopt::schema::KernelT> compileKernel(ModuleOp module,
                                                    std::string_view name);

/// Compiles MLIR text or bytecode, from standard input if `path` is "-", and
/// prints diagnostics on standard error.
std::optional<ndopt::schema::ModuleT>
compileFile(const std::string &path, const CompileOptions &options = {});

struct PlannedFile {
  ndopt::schema::ModuleT plan;
  std::function<std::optional<ndopt::schema::KernelT>(std::string_view name)>
      compileKernel;
};

/// Is to `compileFile` as `compilePlan` is to `compile`.
std::optional<PlannedFile> compileFilePlan(const std::string &path,
                                           const CompileOptions &options = {});

} // namespace mlir::nd

#endif // ND_PIPELINES_COMPILE_H
