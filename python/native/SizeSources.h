#ifndef ND_PYTHON_SIZESOURCES_H
#define ND_PYTHON_SIZESOURCES_H

#include "mlir/IR/Block.h"

#include <set>

namespace ndopt::python {

/// Finds the scalar arguments, and the axes of the others, that each size
/// depends on, in a function that is still growing.
class SizeSources {
public:
  /// Argument numbers.
  using Set = std::set<unsigned>;
  /// Among them, stands for a read-back or an integer that a loop or a branch
  /// carries.
  static constexpr unsigned kWithinCall = -1;
  /// From here up to that, a number is this plus `kAxes` times that of an array
  /// argument, plus one of its axes.
  static constexpr unsigned kFirstAxis = 1U << 30;
  static constexpr unsigned kAxes = 64;
  static bool isAxis(unsigned source) {
    return source >= kFirstAxis && source != kWithinCall;
  }

  Set find(mlir::Value index);
  /// For what a loop or a branch carries, whose sizes may be those of `like`.
  void addLike(mlir::Value carried, mlir::Value like) {
    likes[carried].push_back(like);
  }

private:
  class Tracker;

  /// From the sources of its operands, which must be known.
  std::vector<Set> evaluate(mlir::Value value);
  /// One for each axis of an array, or the one of a scalar.
  const std::vector<Set> &get(mlir::Value value) const {
    return sources.at(value);
  }

  llvm::DenseMap<mlir::Value, std::vector<Set>> sources;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value, 2>> likes;
};

} // namespace ndopt::python

#endif // ND_PYTHON_SIZESOURCES_H
