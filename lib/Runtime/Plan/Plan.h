#ifndef ND_LIB_RUNTIME_PLAN_PLAN_H
#define ND_LIB_RUNTIME_PLAN_PLAN_H

#include "Runtime/Core/State.h"

#include "nd/Format/Module.h"

/// A loaded module, and the stages of a call.
namespace ndopt::detail {

/// A step, with what most steps need laid out flat.
struct Instruction {
  schema::Opcode opcode;
  uint32_t index;
  uint32_t first;
  uint32_t second;
  uint32_t result;
  const schema::StepT *step;
  /// No check follows it, and a later error leaves no argument changed.
  bool mayStartEarly = false;
};

std::vector<Instruction> flatten(const schema::FunctionT &function);

struct ModuleState {
  ModuleState(const Device &device, schema::ModuleT &&module,
              KernelSource source);

  /// Each is fetched, or uploaded, when first used.
  Kernel &kernel(uint32_t index);
  int64_t constantAddress(uint32_t index);

  Device device;
  schema::ModuleT module;
  std::vector<std::vector<Instruction>> plans;
  /// Whether each function has been launched.
  std::vector<std::atomic<bool>> isWarm;
  /// For each function, null unless it needs what the device lacks.
  std::vector<std::exception_ptr> refusals;

private:
  /// Throws if no function is left.
  void findRefusals();

  KernelSource source;
  std::vector<std::atomic<Kernel *>> kernels;
  std::mutex constantMutex;
  std::vector<std::optional<Array>> constants;
};

inline Access accessOf(const schema::ValueT &value) {
  return value.kind == schema::ValueKind::View
             ? static_cast<Access>(value.access)
             : Access::Read;
}

inline bool writesArguments(const schema::FunctionT &function) {
  return std::ranges::any_of(function.arguments, [](const auto &value) {
    return accessOf(*value) != Access::Read;
  });
}

/// Throws an error about one argument.
template <class... Parts>
[[noreturn]] void refuse(ErrorKind kind, const schema::FunctionT &function,
                         size_t position, const Parts &...parts) {
  const std::string &location = function.arguments[position]->location;
  fail(kind, location, location.empty() ? "" : ": ", "argument ", position,
       " of @", function.name, " ", parts...);
}

bool stridesSuit(const schema::ValueT &value, const Array &array);
[[noreturn]] void refuseLayout(const schema::FunctionT &function,
                               size_t position, const Array &array);

/// Checks all that does not depend on where an array is, or how it is laid out.
void checkArguments(const schema::FunctionT &function,
                    std::span<const Argument> arguments);

/// Checks the rest, for arrays on a device, and fills the arguments' registers.
void bindArguments(const Device &device, const schema::FunctionT &function,
                   std::span<const Argument> arguments, int64_t *registers);

/// Whether kernels cannot use it where it is: on the host, or misaligned.
bool needsStandIn(const Argument &argument);

/// For each checked argument that needs one, or that shares written memory with
/// one that does, its stand-in on the device.
std::vector<std::optional<Array>>
placeArguments(const Device &device, const schema::FunctionT &function,
               std::span<const Argument> arguments);

/// Follows a function's plan, for checked arguments on its device.
std::vector<Array> launch(ModuleState &module, size_t function,
                          std::span<const Argument> arguments);

/// Likewise, but only counts what `launch` would run.
int64_t countDispatches(ModuleState &module, size_t function,
                        std::span<const Argument> arguments);

/// Likewise, but only gives the sizes of the results.
std::vector<Array::Sizes> foresee(ModuleState &module, size_t function,
                                  std::span<const Argument> arguments);

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_PLAN_PLAN_H
