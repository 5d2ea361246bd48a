#ifndef ND_RUNTIME_MODULE_H
#define ND_RUNTIME_MODULE_H

#include "nd/Runtime/Array.h"

#include <span>

namespace ndopt {
namespace schema {
struct FunctionT;
struct KernelT;
struct ModuleT;
} // namespace schema
namespace detail {
struct ModuleState;
} // namespace detail

/// A scalar, or a reference to an array that outlives the call.
struct Argument {
  Argument(const Array &array) : array(&array) {}
  Argument(const Scalar &scalar) : scalar(scalar) {}

  const Array *array = nullptr;
  Scalar scalar;
};

/// A function of a module, which it keeps loaded.
class Function {
public:
  const schema::FunctionT &schema() const;

  /// Checks the arguments, queues the work and returns the results, which are
  /// new row-major arrays on the device. If a check fails, nothing has run,
  /// unless it follows a read-back or a turn of a loop.
  ///
  /// Arrays on the device are used in place, so their strides must suit the
  /// argument's type. Host arrays may have any strides: they are uploaded
  /// unless their contents are discarded, and copied back, after a wait, unless
  /// they are only read. Those that share memory do so on the device too.
  std::vector<Array> call(std::span<const Argument> arguments) const;
  std::vector<Array> call(std::initializer_list<Argument> arguments) const {
    return call(std::span(arguments.begin(), arguments.size()));
  }

  /// How many kernels `call` would run. Nothing is written, so a function that
  /// reads a value back is refused.
  int64_t countDispatches(std::span<const Argument> arguments) const;

  /// Makes the checks that `call` would, and gives the sizes of its results,
  /// likewise. The arrays are on the device.
  std::vector<Array::Sizes> foresee(std::span<const Argument> arguments) const;

  /// For each host array among `arguments`, the array on the device that `call`
  /// would use in its place.
  std::vector<std::optional<Array>>
  upload(std::span<const Argument> arguments) const;

private:
  friend class Module;
  Function(std::shared_ptr<detail::ModuleState> module, size_t index)
      : module(std::move(module)), index(index) {}

  std::shared_ptr<detail::ModuleState> module;
  size_t index;
};

/// Supplies kernel number `index` when it is first dispatched. It runs on the
/// calling thread, under no lock; threads that race may each ask for it.
using KernelSource = std::function<schema::KernelT(uint32_t index)>;

/// A compiled module, ready to run on one device.
class Module {
public:
  /// Loads the contents of a `.ndm` file. Kernels are code: the runtime checks
  /// what they declare, not what they do.
  Module(const Device &device, std::span<const std::byte> bytes);
  /// Kernels without SPIR-V come from `source`. Their names must identify their
  /// contents, because one that the device has seen is not asked for again.
  Module(const Device &device, schema::ModuleT &&module,
         KernelSource source = nullptr);

  const Device &device() const;
  const schema::ModuleT &schema() const;
  /// Without a name: `main`, or else the only function.
  Function function(std::string_view name = {}) const;

private:
  std::shared_ptr<detail::ModuleState> shared;
};

} // namespace ndopt

#endif // ND_RUNTIME_MODULE_H
