// MLIR text or bytecode is refused, or else it verifies, and reads back from
// the text and the bytecode that it is written as.

#include "Source.h"

#include "mlir/Bytecode/BytecodeWriter.h"

using namespace mlir;
using namespace ndopt;

int LLVMFuzzerInitialize(int *, char ***) {
  fuzz::getContext();
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  MLIRContext &context = fuzz::getContext();
  fuzz::Errors errors(context);
  OwningOpRef<ModuleOp> module =
      fuzz::parse(context, {reinterpret_cast<const char *>(data), size});
  // Upstream answers for how its own ops are written.
  if (!module || module
                     ->walk([](Operation *op) {
                       return WalkResult(success(llvm::is_contained(
                           {"nd", "builtin", "func", "arith"},
                           op->getName().getDialectNamespace())));
                     })
                     .wasInterrupted())
    return 0;

  std::string written;
  llvm::raw_string_ostream stream(written);
  module->print(stream);
  errors.require(bool(fuzz::parse(context, written)), "text reads back");
  written.clear();
  errors.require(succeeded(writeBytecodeToFile(*module, stream)) &&
                     fuzz::parse(context, written),
                 "bytecode reads back");
  return 0;
}
