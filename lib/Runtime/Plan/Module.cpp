#include "Plan.h"

#include "nd/Runtime/LateError.h"

#include <ranges>

namespace ndopt {
namespace detail {

static void markEarlyStarts(std::span<Instruction> plan) {
  auto isCheck = [](const Instruction &step) {
    return step.opcode == schema::Opcode::Check;
  };
  for (Instruction &step : std::views::reverse(plan)) {
    if (isCheck(step) ||
        (step.opcode == schema::Opcode::Call &&
         std::ranges::any_of(
             plan.subspan(step.index + 1, plan[step.index].index), isCheck)))
      return;
    step.mayStartEarly = true;
  }
}

std::vector<Instruction> flatten(const schema::FunctionT &function) {
  auto nth = [](const std::vector<uint32_t> &registers, size_t position) {
    return position < registers.size() ? registers[position] : 0;
  };
  std::vector<Instruction> plan;
  plan.reserve(function.steps.size());
  for (const auto &step : function.steps)
    plan.push_back({step->opcode, step->index, nth(step->operands, 0),
                    nth(step->operands, 1), nth(step->results, 0), step.get()});
  if (!writesArguments(function))
    markEarlyStarts(plan);
  return plan;
}

ModuleState::ModuleState(const Device &device, schema::ModuleT &&contents,
                         KernelSource source)
    : device(device), module(std::move(contents)),
      isWarm(module.functions.size()), source(std::move(source)),
      kernels(module.kernels.size()), constants(module.constants.size()) {
  validateModule(module);
  findRefusals();
  for (const auto &function : module.functions)
    plans.push_back(flatten(*function));
}

void ModuleState::findRefusals() {
  std::vector<std::exception_ptr> ofKernel(module.kernels.size());
  for (size_t i = 0; i < ofKernel.size(); ++i) {
    try {
      if (!module.kernels[i]->spirv.empty() || !source)
        device.state().kernels.check(*module.kernels[i]);
    } catch (const Error &error) {
      // Damage is the whole module's.
      if (error.kind() != ErrorKind::Runtime)
        throw;
      ofKernel[i] = std::current_exception();
    }
  }
  refusals.resize(module.functions.size());
  // Backwards, because a function needs what its fallback does.
  for (size_t i = refusals.size(); i-- > 0;) {
    const schema::FunctionT &function = *module.functions[i];
    if (function.fallback != 0)
      refusals[i] = refusals[function.fallback];
    for (const auto &step : function.steps)
      if (step->opcode == schema::Opcode::Dispatch && !refusals[i])
        refusals[i] = ofKernel[step->index];
  }
  if (!refusals.empty() && std::ranges::count(refusals, nullptr) == 0)
    std::rethrow_exception(refusals.front());
}

Kernel &ModuleState::kernel(uint32_t index) {
  if (!kernels[index])
    kernels[index] =
        &device.state().kernels.find(*module.kernels[index], source, index);
  return *kernels[index];
}

int64_t ModuleState::constantAddress(uint32_t index) {
  std::unique_lock lock(constantMutex);
  std::optional<Array> &constant = constants[index];
  if (!constant) {
    // Uploading may wait, which nothing does under a lock.
    lock.unlock();
    std::vector<uint8_t> &bytes = module.constants[index]->bytes;
    Array uploaded =
        Array::wrap(bytes.data(), ElementType::UInt8, {std::ssize(bytes)})
            .toDevice(device);
    lock.lock();
    if (!constant)
      constant = std::move(uploaded);
  }
  return constant->address();
}

} // namespace detail

Module::Module(const Device &device, std::span<const std::byte> bytes)
    : Module(device, parseModule(bytes)) {}

Module::Module(const Device &device, schema::ModuleT &&module,
               KernelSource source)
    : shared(std::make_shared<detail::ModuleState>(device, std::move(module),
                                                   std::move(source))) {}

const Device &Module::device() const { return shared->device; }

const schema::ModuleT &Module::schema() const { return shared->module; }

Function Module::function(std::string_view name) const {
  const auto &functions = shared->module.functions;
  auto load = [&](size_t index) {
    if (shared->refusals[index])
      std::rethrow_exception(shared->refusals[index]);
    return Function(shared, index);
  };
  if (name.empty() && functions.size() == 1)
    return load(0);
  if (name.empty())
    name = "main";
  std::string known;
  for (size_t index = 0; index < functions.size(); ++index) {
    if (functions[index]->name == name)
      return load(index);
    if (index == 0 || functions[index - 1]->fallback != index)
      known += (known.empty() ? "@" : ", @") + functions[index]->name;
  }
  fail(ErrorKind::Value, "there is no function @", name, "; the module has ",
       known.empty() ? "none" : known);
}

const schema::FunctionT &Function::schema() const {
  return *module->module.functions[index];
}

static std::vector<Argument>
substitute(std::span<const Argument> arguments,
           const std::vector<std::optional<Array>> &standIns) {
  std::vector<Argument> placed(arguments.begin(), arguments.end());
  for (size_t i = 0; i < placed.size(); ++i)
    if (const std::optional<Array> &standIn = standIns[i])
      placed[i] = *standIn;
  return placed;
}

static bool isForTheseBooleans(const schema::FunctionT &function,
                               std::span<const Argument> arguments) {
  // Other mistakes are for `checkArguments` to name.
  for (size_t i = 0; i < std::min(arguments.size(), function.arguments.size());
       ++i)
    if (int8_t only = function.arguments[i]->only;
        only >= 0 && !arguments[i].array &&
        arguments[i].scalar.type == ElementType::Bool &&
        arguments[i].scalar.as<bool>() != (only != 0))
      return false;
  return true;
}

/// Runs `use` on the first of a function and its fallbacks that does not refuse
/// the arguments. A function refuses before it has changed anything.
template <class Use>
static auto withFallbacks(const schema::ModuleT &module, size_t index,
                          std::span<const Argument> arguments, const Use &use) {
  detail::requireUsableDriver();
  const std::string &name = module.functions[index]->name;
  std::exception_ptr refusal;
  do {
    const schema::FunctionT &function = *module.functions[index];
    try {
      if (isForTheseBooleans(function, arguments)) {
        detail::checkArguments(function, arguments);
        return use(index, function);
      }
    } catch (const LateError &) {
      throw;
    } catch (const Error &error) {
      if (error.kind() != ErrorKind::Value)
        throw;
      refusal = std::current_exception();
    }
    index = function.fallback;
  } while (index != 0);
  if (refusal)
    std::rethrow_exception(refusal);
  fail(
      ErrorKind::Value, "@", name,
      " was not saved for these values of its boolean arguments; save it again "
      "with them");
}

int64_t Function::countDispatches(std::span<const Argument> arguments) const {
  return withFallbacks(module->module, index, arguments,
                       [&](size_t chosen, const schema::FunctionT &function) {
                         auto standIns = detail::placeArguments(
                             module->device, function, arguments);
                         return detail::countDispatches(
                             *module, chosen, substitute(arguments, standIns));
                       });
}

std::vector<Array::Sizes>
Function::foresee(std::span<const Argument> arguments) const {
  return withFallbacks(module->module, index, arguments,
                       [&](size_t chosen, const schema::FunctionT &) {
                         return detail::foresee(*module, chosen, arguments);
                       });
}

std::vector<Array> Function::call(std::span<const Argument> arguments) const {
  std::vector<std::optional<Array>> written;
  std::vector<Array> results = withFallbacks(
      module->module, index, arguments,
      [&](size_t chosen, const schema::FunctionT &function) {
        if (std::ranges::none_of(arguments, detail::needsStandIn))
          return detail::launch(*module, chosen, arguments);
        auto standIns =
            detail::placeArguments(module->device, function, arguments);
        std::vector<Array> results =
            detail::launch(*module, chosen, substitute(arguments, standIns));
        written = std::move(standIns);
        for (size_t i = 0; i < written.size(); ++i)
          if (detail::accessOf(*function.arguments[i]) == Access::Read)
            written[i].reset();
        return results;
      });
  for (size_t i = 0; i < written.size(); ++i)
    if (const std::optional<Array> &standIn = written[i])
      standIn->copyTo(*arguments[i].array);
  return results;
}

std::vector<std::optional<Array>>
Function::upload(std::span<const Argument> arguments) const {
  return withFallbacks(module->module, index, arguments,
                       [&](size_t, const schema::FunctionT &function) {
                         return detail::placeArguments(module->device, function,
                                                       arguments);
                       });
}

} // namespace ndopt
