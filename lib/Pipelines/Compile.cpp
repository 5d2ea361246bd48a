#include "nd/Pipelines/Compile.h"

#include "Dialect/ND/Transforms/Prepare/Supported.h"
#include "Fallbacks.h"
#include "KernelPipeline.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "nd/Conversion/UpstreamToND.h"
#include "nd/Dialect/ND/IR/NDDialect.h"
#include "nd/InitAll.h"
#include "nd/Pipelines/Source.h"
#include "nd/Target/Export.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using ndopt::schema::KernelT;
using ndopt::schema::ModuleT;

/// Before anything else looks at a million ops. They need not be valid.
static LogicalResult verifySizes(ModuleOp module) {
  for (Region &region : module->getRegions())
    for (Operation &function : region.getOps())
      if (failed(nd::verifyOpCount(&function)))
        return failure();
  return success();
}

std::optional<ModuleT> nd::compilePlan(ModuleOp module,
                                       const CompileOptions &options) {
  if (failed(verifySizes(module)))
    return std::nullopt;
  PassManager passes(module.getContext());
  if (needsImport(module))
    passes.addPass(createConvertToND());
  buildToKernelsPipeline(passes, options);
  // Launchers are long, so they are verified only once.
  PassManager scheduling(module.getContext());
  scheduling.enableVerifier(false);
  buildSchedulingPipeline(scheduling, options);
  if (failed(passes.run(module)) || failed(scheduling.run(module)) ||
      failed(verify(module)))
    return std::nullopt;
  return exportPlans(module);
}

std::optional<KernelT> nd::compileKernel(ModuleOp module,
                                         std::string_view name) {
  auto kernel = module.lookupSymbol<gpu::GPUModuleOp>(StringRef(name));
  if (!kernel) {
    module.emitError() << "there is no kernel named '" << StringRef(name)
                       << "'";
    return std::nullopt;
  }
  return compileWithFallbacks(
      lookupTarget(kernel),
      [&](ndopt::Target target) -> std::optional<KernelT> {
        OwningOpRef<gpu::GPUModuleOp> copy = kernel.clone();
        (*copy)->setDiscardableAttr(
            kTargetAttrName,
            StringAttr::get(module.getContext(), target.str()));
        auto passes = PassManager::on<gpu::GPUModuleOp>(module.getContext());
        // SPIRV-Tools checks the outcome.
        passes.enableVerifier(false);
        buildKernelPipeline(passes);
        if (failed(passes.run(*copy)))
          return std::nullopt;
        return exportKernel(*copy);
      });
}

std::optional<ModuleT> nd::compile(ModuleOp module,
                                   const CompileOptions &options) {
  std::optional<ModuleT> result = compilePlan(module, options);
  if (!result)
    return std::nullopt;
  for (std::unique_ptr<KernelT> &kernel : result->kernels) {
    // It came from a module that the program calls.
    if (!kernel->spirv.empty())
      continue;
    std::optional<KernelT> compiled = compileKernel(module, kernel->name);
    if (!compiled)
      return std::nullopt;
    *kernel = std::move(*compiled);
  }
  return result;
}

namespace {

/// A file's module, in a context that prints diagnostics.
struct ParsedFile {
  explicit ParsedFile(const std::string &path) {
    std::unique_ptr<llvm::MemoryBuffer> source = nd::openSource(path);
    if (!source)
      return;
    llvm::MemoryBufferRef contents = *source;
    sources->AddNewSourceBuffer(std::move(source), SMLoc());
    DialectRegistry registry;
    nd::registerAllDialects(registry);
    context.appendDialectRegistry(registry);
    context.printOpOnDiagnostic(false);
    if (failed(nd::verifyTextSize(context, contents)))
      return;
    nd::guardParser(contents, [&] {
      module = parseSourceFile<ModuleOp>(
          sources, ParserConfig(&context, /*verifyAfterParse=*/false));
      if (module && (failed(verifySizes(*module)) || failed(verify(*module))))
        module = nullptr;
    });
  }

  std::shared_ptr<llvm::SourceMgr> sources =
      std::make_shared<llvm::SourceMgr>();
  MLIRContext context{MLIRContext::Threading::DISABLED};
  SourceMgrDiagnosticHandler printer{*sources, &context};
  OwningOpRef<ModuleOp> module;
};

} // namespace

std::optional<ModuleT> nd::compileFile(const std::string &path,
                                       const CompileOptions &options) {
  ParsedFile file(path);
  return file.module ? compile(*file.module, options) : std::nullopt;
}

std::optional<nd::PlannedFile>
nd::compileFilePlan(const std::string &path, const CompileOptions &options) {
  auto file = std::make_shared<ParsedFile>(path);
  std::optional<ModuleT> plan =
      file->module ? compilePlan(*file->module, options) : std::nullopt;
  if (!plan)
    return std::nullopt;
  return PlannedFile{std::move(*plan), [file](std::string_view name) {
                       return compileKernel(*file->module, name);
                     }};
}
