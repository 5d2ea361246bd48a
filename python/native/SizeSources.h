#ifndef ND_PYTHON_SIZESOURCES_H
#define ND_PYTHON_SIZESOURCES_H

#include "mlir/IR/Block.h"

#include <set>

namespace ndopt::python {

/// Finds the scalar arguments that each size depends on, in a function that is
/// still growing.
class SizeSources {
public:
  /// Argument numbers.
  using Set = std::set<unsigned>;

  /// `index` is an argument of `body`, or the result of an op in it.
  Set find(mlir::Block &body, mlir::Value index);

private:
  class Tracker;

  void visit(mlir::Operation *op);
  /// One for each axis of an array, or the one of a scalar.
  std::vector<Set> &get(mlir::Value value);

  llvm::DenseMap<mlir::Value, std::vector<Set>> sources;
  mlir::Operation *lastVisited = nullptr;
};

} // namespace ndopt::python

#endif // ND_PYTHON_SIZESOURCES_H
