#include "Draft.h"

#include "nd/Dialect/ND/IR/NDDialect.h"
#include "nd/InitAll.h"

using namespace mlir;

namespace ndopt::python {

/// A context is slow to make but never frees an attribute, so each serves many
/// drafts and is then left to them.
static std::shared_ptr<MLIRContext> shareContext() {
  constexpr int kDraftsPerContext = 512;
  // Never destroyed, because it would outlive LLVM's own statics.
  static auto &current = *new std::shared_ptr<MLIRContext>;
  static int64_t drafts = 0;
  if (drafts++ % kDraftsPerContext == 0) {
    DialectRegistry registry;
    nd::registerAllDialects(registry);
    current = std::make_shared<MLIRContext>(registry,
                                            MLIRContext::Threading::DISABLED);
    current->loadDialect<nd::NDDialect, func::FuncDialect>();
    current->printOpOnDiagnostic(false);
  }
  return current;
}

Draft::Draft()
    : context(shareContext()),
      builder(UnknownLoc::get(context.get()), context.get()),
      module(ModuleOp::create(builder.getLoc())) {
  builder.setInsertionPointToEnd(module->getBody());
  function =
      func::FuncOp::create(builder, "main", builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
}

OwningOpRef<ModuleOp> Draft::clone() const {
  Diagnostics diagnostics(context.get());
  diagnostics.require(
      succeeded(nd::Headroom().check(builder.getLoc(), values.size())));
  return module.get().clone();
}

static std::string describe(const Diagnostic &diagnostic) {
  auto place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
  if (!place)
    return diagnostic.str();
  return (place.getFilename().getValue() + ":" + Twine(place.getLine()) + ": " +
          diagnostic.str())
      .str();
}

Diagnostics::Diagnostics(MLIRContext *context)
    : handler(context, [this](Diagnostic &diagnostic) {
        if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
          errors += (errors.empty() ? "" : "\n") + describe(diagnostic);
        else
          remarks.push_back(describe(diagnostic));
        return success();
      }) {}

void Diagnostics::require(bool succeeded, ErrorKind kind) const {
  if (!succeeded)
    fail(StringRef(errors).ends_with(nd::Headroom::kMessage) ? ErrorKind::Memory
                                                             : kind,
         errors);
}

} // namespace ndopt::python
