#ifndef ND_PYTHON_DRAFT_H
#define ND_PYTHON_DRAFT_H

#include "SizeSources.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "nd/Dialect/ND/IR/Headroom.h"
#include "nd/Support/Error.h"

namespace ndopt::python {

/// The IR behind a `Builder`.
struct Draft {
  Draft();

  /// Throws if memory is short, as `Builder` does.
  mlir::OwningOpRef<mlir::ModuleOp> clone() const;

  std::shared_ptr<mlir::MLIRContext> context;
  mlir::ImplicitLocOpBuilder builder;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp function;
  std::vector<mlir::Value> values;
  /// The hand-written kernels that `module` holds, by `Kernel::number`.
  llvm::DenseMap<int64_t, mlir::SymbolRefAttr> kernels;
  /// Holds each of `blocks` until a loop or a branch takes it.
  mlir::Region *spareBlocks = nullptr;
  std::vector<mlir::Block *> blocks;
  SizeSources sizeSources;
  mlir::nd::Headroom headroom;
};

/// Gives the number by which Python knows it.
inline size_t remember(Draft &draft, mlir::Value value) {
  draft.values.push_back(value);
  return draft.values.size() - 1;
}

/// Computes again each value that is used outside its block, and erases the
/// blocks that no op took.
void closeBlocks(Draft &draft);

/// Collects a context's diagnostics for as long as it lives.
class Diagnostics {
public:
  explicit Diagnostics(mlir::MLIRContext *context);

  /// Throws the errors so far, unless `succeeded`.
  void require(bool succeeded, ErrorKind kind = ErrorKind::Value) const;

  std::vector<std::string> remarks;

private:
  std::string errors;
  mlir::ScopedDiagnosticHandler handler;
};

} // namespace ndopt::python

#endif // ND_PYTHON_DRAFT_H
