// A plan whose arguments have static sizes takes the same steps in every call,
// so it can be followed once, ahead of time and without a device.

#ifndef ND_RUNTIME_FOLDING_H
#define ND_RUNTIME_FOLDING_H

#include "nd/Format/Module.h"

#include <variant>

namespace ndopt {

struct FoldedPlan {
  /// Memory that starts at a multiple of 256, and overlaps no other.
  struct Buffer {
    enum class Kind : uint8_t { Argument, Constant, Fault, Temporary };
    Kind kind;
    int64_t bytes;
    /// Of the argument, the module's constant, or the fault's message.
    uint32_t index = 0;
    /// Where an argument's first element is; only negative strides move it.
    int64_t offset = 0;
  };
  struct Address {
    size_t buffer;
    int64_t offset;
  };
  /// 64 bits of a scalar argument.
  struct ScalarWord {
    size_t argument;
    size_t word;
  };
  using Parameter = std::variant<int64_t, Address, ScalarWord>;
  struct Dispatch {
    uint32_t kernel;
    int64_t workgroups;
    std::vector<uint32_t> specializations;
    std::vector<Parameter> parameters;
  };
  /// Row-major, from the start of its buffer.
  struct Result {
    size_t buffer;
    std::vector<int64_t> sizes;
  };

  std::vector<Buffer> buffers;
  std::vector<Dispatch> dispatches;
  std::vector<Result> results;
};

/// `function` is one of the valid `module`. Throws an error that says why, if
/// only a call can decide its steps, or if one of its checks fails.
FoldedPlan foldPlan(const schema::ModuleT &module,
                    const schema::FunctionT &function, int64_t subgroupSize);

} // namespace ndopt

#endif // ND_RUNTIME_FOLDING_H
