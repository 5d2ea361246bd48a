// What the fuzzers of MLIR share: a context, and parsing.

#ifndef ND_TEST_FUZZ_SOURCE_H
#define ND_TEST_FUZZ_SOURCE_H

#include "Fuzzer.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace ndopt::fuzz {

/// Has every dialect. A context never forgets, so now and then it is a new one.
mlir::MLIRContext &getContext();

/// Keeps errors while it lives, and drops other diagnostics.
class Errors : mlir::ScopedDiagnosticHandler {
public:
  explicit Errors(mlir::MLIRContext &context);

  /// Like `fuzz::require`, but shows the errors. Forgets them if it holds.
  void require(bool holds, const char *promise);
  bool any() const { return !text.empty(); }

private:
  std::string text;
};

/// Text or bytecode that verifies, or else null.
mlir::OwningOpRef<mlir::ModuleOp> parse(mlir::MLIRContext &context,
                                        llvm::StringRef source);

} // namespace ndopt::fuzz

#endif // ND_TEST_FUZZ_SOURCE_H
