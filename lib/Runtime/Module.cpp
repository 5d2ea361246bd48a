#include "Plan.h"

namespace ndopt {
namespace detail {

ModuleState::ModuleState(const Device &device, schema::ModuleT &&contents,
                         KernelSource source)
    : device(device), module(std::move(contents)),
      isWarm(module.functions.size()), source(std::move(source)),
      kernels(module.kernels.size()), constants(module.constants.size()) {
  validateModule(module);
  for (const auto &kernel : module.kernels)
    if (!kernel->spirv.empty() || !this->source)
      device.state().kernels.check(*kernel);

  auto nth = [](const std::vector<uint32_t> &registers, size_t position) {
    return position < registers.size() ? registers[position] : 0;
  };
  for (const auto &function : module.functions) {
    std::vector<Instruction> &plan = plans.emplace_back();
    for (const auto &step : function->steps)
      plan.push_back({step->opcode, step->index, nth(step->operands, 0),
                      nth(step->operands, 1), nth(step->results, 0),
                      step.get()});
  }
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
  if (name.empty() && functions.size() == 1)
    return {shared, 0};
  if (name.empty())
    name = "main";
  std::string known;
  for (size_t index = 0; index < functions.size(); ++index) {
    if (functions[index]->name == name)
      return {shared, index};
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

int64_t Function::countDispatches(std::span<const Argument> arguments) const {
  auto standIns = upload(arguments);
  return detail::countDispatches(*module, index,
                                 substitute(arguments, standIns));
}

std::vector<Array> Function::call(std::span<const Argument> arguments) const {
  detail::requireUsableDriver();
  detail::checkArguments(schema(), arguments);
  auto isOnHost = [](const Argument &argument) {
    return argument.array && !argument.array->device();
  };
  if (std::ranges::none_of(arguments, isOnHost))
    return detail::launch(*module, index, arguments);

  auto standIns = detail::placeArguments(module->device, schema(), arguments);
  std::vector<Argument> placed = substitute(arguments, standIns);
  std::vector<Array> results = detail::launch(*module, index, placed);
  for (size_t i = 0; i < placed.size(); ++i)
    if (standIns[i] && detail::accessOf(*schema().arguments[i]) != Access::Read)
      placed[i].array->copyTo(*arguments[i].array);
  return results;
}

std::vector<std::optional<Array>>
Function::upload(std::span<const Argument> arguments) const {
  detail::requireUsableDriver();
  detail::checkArguments(schema(), arguments);
  return detail::placeArguments(module->device, schema(), arguments);
}

} // namespace ndopt
