#include "Kernels.h"

#include "nd/Format/Spirv.h"
#include "nd/Runtime/Folding.h"
#include "nd/Support/Access.h"
#include "nd/Support/ElementType.h"
#include "nd/Support/Error.h"
#include "nd/Support/Layout.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <map>

using namespace ndopt;
namespace json = llvm::json;
using Specializations = std::vector<uint32_t>;

static json::Value text(const std::string &bytes) {
  return json::fixUTF8(bytes);
}

static json::Array extents(const std::vector<int64_t> &values) {
  json::Array array;
  for (int64_t value : values)
    array.push_back(value == kDynamic ? json::Value(nullptr) : value);
  return array;
}

static json::Object describe(const schema::ValueT &value) {
  json::Object object{
      {"type", std::string(kElementTypes[value.element].numpyName)}};
  if (value.kind != schema::ValueKind::Scalar)
    object["shape"] = extents(value.sizes);
  if (!value.strides.empty())
    object["strides"] = extents(value.strides);
  if (value.kind == schema::ValueKind::View)
    object["access"] = std::string(name(static_cast<Access>(value.access)));
  return object;
}

static json::Value describe(const FoldedPlan::Parameter &parameter) {
  if (const auto *address = std::get_if<FoldedPlan::Address>(&parameter))
    return json::Object{{"buffer", address->buffer},
                        {"offset", address->offset}};
  if (const auto *scalar = std::get_if<FoldedPlan::ScalarWord>(&parameter))
    return json::Object{{"argument", scalar->argument}, {"word", scalar->word}};
  return std::get<int64_t>(parameter);
}

/// A name that recurs, as for each axis, is numbered from ".0". A module of the
/// first version has no names, and gives nulls.
static json::Array nameSlots(const std::vector<std::string> &names,
                             size_t count) {
  if (names.size() != count)
    return json::Array(std::vector<json::Value>(count, nullptr));
  json::Array slots;
  std::map<std::string, int> seen;
  for (const std::string &name : names)
    slots.push_back(text(llvm::count(names, name) == 1
                             ? name
                             : name + "." + std::to_string(seen[name]++)));
  return slots;
}

/// Within the least limits of any device; a kernel ignores the surplus.
static json::Array spread(int64_t workgroups) {
  constexpr int64_t kMostPerAxis = 65535;
  auto divideUp = [](int64_t a, int64_t b) { return ((a - 1) / b) + 1; };
  int64_t z = divideUp(workgroups, kMostPerAxis * kMostPerAxis);
  int64_t y = divideUp(divideUp(workgroups, z), kMostPerAxis);
  return json::Array{divideUp(workgroups, y * z), y, z};
}

namespace {

/// Gathers all the files before any is written.
class Bundle {
public:
  Bundle(const schema::ModuleT &module, int64_t subgroupSize)
      : module(module), subgroupSize(subgroupSize) {}

  void write(const std::string &folder);

private:
  json::Object addFunction(const schema::FunctionT &function);
  void addPlan(const schema::FunctionT &function, const FoldedPlan &plan,
               json::Object &entry);
  /// Gives its position among `kernels`. Without values, it is not frozen.
  size_t addKernel(uint32_t index, const Specializations &values);
  template <class Word>
  std::string addFile(const std::string &name, const std::vector<Word> &words) {
    auto bytes = std::as_bytes(std::span(words));
    files[name].assign(bytes.begin(), bytes.end());
    return name;
  }

  const schema::ModuleT &module;
  int64_t subgroupSize;
  std::map<std::string, std::vector<std::byte>> files;
  json::Array kernels;
  std::map<std::pair<uint32_t, Specializations>, size_t> positions;
};

} // namespace

size_t Bundle::addKernel(uint32_t index, const Specializations &values) {
  auto [position, isNew] =
      positions.try_emplace({index, values}, kernels.size());
  if (!isNew)
    return position->second;
  const schema::KernelT &kernel = *module.kernels[index];
  if (kernel.name.find_first_of(std::string_view("/\0", 2)) !=
          std::string::npos ||
      !json::isUTF8(kernel.name))
    fail(ErrorKind::Value, "the kernel '", kernel.name,
         "' cannot give a file its name");
  std::string stem = kernel.name;
  for (int copy = 2; files.contains(stem + ".spv"); ++copy)
    stem = kernel.name + "-" + std::to_string(copy);
  json::Array forms;
  for (const schema::KernelT &form : formsOf(kernel)) {
    std::string suffix =
        forms.empty() ? "" : ".fallback" + std::to_string(forms.size());
    json::Array features;
    for (const std::string &feature : form.features)
      features.push_back(text(feature));
    forms.push_back(json::Object{
        {"file", addFile(stem + suffix + ".spv",
                         detail::spirv::specialize(form.spirv, values))},
        {"features", std::move(features)}});
  }
  kernels.push_back(json::Object{{"name", stem},
                                 {"forms", std::move(forms)},
                                 {"workgroup_size", kernel.workgroup_size},
                                 {"workgroup_bytes", kernel.workgroup_bytes},
                                 {"push_slots", kernel.push_slots}});
  return position->second;
}

void Bundle::addPlan(const schema::FunctionT &function, const FoldedPlan &plan,
                     json::Object &entry) {
  using Kind = FoldedPlan::Buffer::Kind;
  json::Array buffers;
  for (const FoldedPlan::Buffer &buffer : plan.buffers) {
    json::Object object{{"bytes", buffer.bytes}};
    if (buffer.kind == Kind::Constant)
      object["file"] =
          addFile("constant" + std::to_string(buffer.index) + ".bin",
                  module.constants[buffer.index]->bytes);
    if (buffer.kind == Kind::Fault)
      object["fault"] = text(function.messages[buffer.index]);
    if (buffer.kind == Kind::Argument) {
      json::Object &argument =
          *(*entry.getArray("arguments"))[buffer.index].getAsObject();
      argument["buffer"] = buffers.size();
      argument["offset"] = buffer.offset;
    }
    buffers.push_back(std::move(object));
  }
  for (auto [value, result] :
       llvm::zip(*entry.getArray("results"), plan.results)) {
    json::Object &object = *value.getAsObject();
    object["buffer"] = result.buffer;
    object["shape"] = extents(result.sizes);
  }
  json::Array dispatches;
  for (const FoldedPlan::Dispatch &dispatch : plan.dispatches) {
    json::Array parameters;
    for (const FoldedPlan::Parameter &parameter : dispatch.parameters)
      parameters.push_back(describe(parameter));
    dispatches.push_back(json::Object{
        {"kernel", addKernel(dispatch.kernel, dispatch.specializations)},
        {"grid", spread(dispatch.workgroups)},
        {"parameters", std::move(parameters)}});
  }
  entry["buffers"] = std::move(buffers);
  entry["dispatches"] = std::move(dispatches);
}

json::Object Bundle::addFunction(const schema::FunctionT &function) {
  json::Object entry{{"name", text(function.name)},
                     {"arguments", json::Array()},
                     {"results", json::Array()}};
  for (const auto &value : function.arguments)
    entry.getArray("arguments")->push_back(describe(*value));
  for (const auto &value : function.results)
    entry.getArray("results")->push_back(describe(*value));
  std::optional<FoldedPlan> plan;
  try {
    plan = foldPlan(module, function, subgroupSize);
  } catch (const Error &error) {
    entry["needs_runtime"] = text(error.what());
  }
  if (plan) {
    addPlan(function, *plan, entry);
    return entry;
  }
  std::map<uint32_t, const schema::StepT *> steps;
  for (const auto &step : function.steps)
    if (step->opcode == schema::Opcode::Dispatch)
      steps.emplace(step->index, step.get());
  json::Array candidates;
  for (auto [kernel, step] : steps)
    candidates.push_back(json::Object{
        {"kernel", addKernel(kernel, {})},
        {"specializations",
         nameSlots(module.kernels[kernel]->specialization_names,
                   step->specializations)},
        {"parameters", nameSlots(module.kernels[kernel]->parameter_names,
                                 step->parameters)}});
  entry["may_dispatch"] = std::move(candidates);
  return entry;
}

void Bundle::write(const std::string &folder) {
  json::Array functions;
  for (const auto &function : module.functions)
    functions.push_back(addFunction(*function));
  std::string launch = llvm::formatv(
      "{0:2}\n",
      json::Value(json::Object{{"version", 1},
                               {"target", text(module.target)},
                               {"subgroup_size", subgroupSize},
                               {"kernels", std::move(kernels)},
                               {"functions", std::move(functions)}}));
  if (std::error_code error = llvm::sys::fs::create_directories(folder))
    fail(ErrorKind::File, "cannot create '", folder, "': ", error.message());
  for (const auto &[name, bytes] : files)
    writeFile(llvm::formatv("{0}/{1}", folder, name).str(), bytes);
  // Last, so that it never names a file that is missing.
  writeFile(folder + "/launch.json", std::as_bytes(std::span(launch)));
}

void ndopt::writeKernels(const schema::ModuleT &module,
                         const std::string &folder, int64_t subgroupSize) {
  Bundle(module, subgroupSize).write(folder);
}
