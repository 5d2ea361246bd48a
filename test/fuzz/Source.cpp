#include "Source.h"

#include "mlir/Parser/Parser.h"
#include "nd/InitAll.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace ndopt;

MLIRContext &fuzz::getContext() {
  constexpr int kUses = 1000;
  static MLIRContext *context = nullptr;
  static int uses = 0;
  if (uses++ % kUses == 0) {
    delete context;
    DialectRegistry registry;
    nd::registerAllDialects(registry);
    context = new MLIRContext(registry, MLIRContext::Threading::DISABLED);
    context->printOpOnDiagnostic(false);
    context->loadAllAvailableDialects();
  }
  return *context;
}

fuzz::Errors::Errors(MLIRContext &context) : ScopedDiagnosticHandler(&context) {
  setHandler([this](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      text += diagnostic.str() + "\n";
  });
}

void fuzz::Errors::require(bool holds, const char *promise) {
  if (!holds)
    llvm::errs() << text;
  fuzz::require(holds, promise);
  text.clear();
}

OwningOpRef<ModuleOp> fuzz::parse(MLIRContext &context, StringRef source) {
  // Resources in bytecode need alignment, and text a final zero.
  auto copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      source.size(), "input", llvm::Align(4096));
  llvm::copy(source, copy->getBufferStart());
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(copy), SMLoc());
  return parseSourceFile<ModuleOp>(sources, &context);
}
