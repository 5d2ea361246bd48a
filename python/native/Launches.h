// Code that a traced function runs, though it was not traced: hand-written
// kernels, and loaded modules. As in Builder.h, no MLIR type appears here.

#ifndef ND_PYTHON_LAUNCHES_H
#define ND_PYTHON_LAUNCHES_H

#include "Builder.h"

namespace ndopt::python {

/// A `gpu.func`, as text.
class Kernel {
public:
  struct Parameter {
    /// NumPy's name for the element type, or "index".
    std::string type;
    /// Those that the type fixes; nothing at all for a scalar.
    std::optional<std::vector<std::optional<int64_t>>> sizes;
    std::string access;
    bool isRowMajor = false;
  };

  /// Without a `name`, `text` must have one kernel. Errors name `file`.
  Kernel(std::string text, std::string file, std::string name);

  /// For a scalar parameter, the argument is a rank-0 tensor.
  void launch(Builder &builder, const std::vector<Builder::Value> &grid,
              const std::vector<Builder::Value> &arguments,
              bool isChecked) const;

  std::string name;
  std::vector<Parameter> parameters;

private:
  std::string text, file;
  /// Unique in the process.
  int64_t number;
};

/// A function of a module, with its fallbacks.
class LoadedFunction {
public:
  /// What a call with certain arguments does.
  struct Outcome {
    /// The position of the function that accepts them.
    size_t function = 0;
    /// NumPy's name for the element type of each result, and its shape.
    std::vector<std::pair<std::string, std::vector<int64_t>>> results;
    /// The scalar arguments that those shapes depend on.
    std::vector<size_t> sizingScalars;
  };

  LoadedFunction(Module module, const Function &function);

  const schema::FunctionT &schema() const;

  /// Looks at the arrays' layouts alone, and throws what a call would.
  Outcome foresee(std::span<const Argument> arguments) const;

  /// Gives the memory of each result. A scalar is passed as to a `Kernel`.
  std::vector<Builder::Value>
  call(Builder &builder, const Outcome &outcome,
       const std::vector<Builder::Value> &arguments);

private:
  Module module;
  size_t first = 0;
  /// Of the module's file, from the first `call` on.
  std::string contents;
};

} // namespace ndopt::python

#endif // ND_PYTHON_LAUNCHES_H
