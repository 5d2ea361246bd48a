#include "Builder.h"
#include "Draft.h"
#include "mlir/Pass/PassManager.h"
#include "nd/Format/DiskCache.h"
#include "nd/Pipelines/Compile.h"
#include "nd/Runtime/Profile.h"

#include <filesystem>

#include <dlfcn.h>

using namespace mlir;

namespace ndopt::python {

struct Compilation::Settings {
  nd::CompileOptions options;
};

namespace {

int64_t loweredKernels = 0;

/// Differs between any two builds, whatever their version numbers say.
const std::string &identifyCompiler() {
  static const std::string identity = [] {
    Dl_info library{};
    dladdr(&loweredKernels, &library);
    std::error_code ignored;
    auto size = std::filesystem::file_size(library.dli_fname, ignored);
    auto time = std::filesystem::last_write_time(library.dli_fname, ignored);
    return ND_VERSION " " + std::to_string(size) + " " +
           std::to_string(time.time_since_epoch().count());
  }();
  return identity;
}

/// A module after `compilePlan`, which yields its kernels one by one.
struct Planned {
  std::shared_ptr<MLIRContext> context;
  OwningOpRef<ModuleOp> module;
  std::string target;
  std::vector<std::string> names;

  schema::KernelT getKernel(uint32_t index) {
    static const DiskCache &cache = *new auto(DiskCache::standard("kernels"));
    std::string key = identifyCompiler() + " " + target + " " + names[index];
    if (std::optional<Bytes> entry = cache.get(key))
      return std::move(*parseModule(entry->data).kernels.at(0));

    Diagnostics diagnostics(context.get());
    std::optional<schema::KernelT> kernel =
        nd::compileKernel(*module, names[index]);
    diagnostics.require(kernel.has_value());
    ++loweredKernels;
    schema::ModuleT entry;
    entry.kernels.push_back(std::make_unique<schema::KernelT>(*kernel));
    cache.put(key, serializeModule(entry).data);
    return *std::move(kernel);
  }
};

} // namespace

Compilation::Compilation(const Builder &builder, const Device &device,
                         const std::string &target, const std::string &leftover,
                         bool fastmath)
    : draft(builder.getDraft()), device(device) {
  nd::CompileOptions options{.fastmath = fastmath};
  std::string error;
  options.target =
      target.empty() ? device.target() : Target::parse(target, error);
  if (!options.target)
    fail(ErrorKind::Value, error);
  options.target = options.target->flavouredFor(device.target());
  if (leftover == "shift")
    options.leftover = nd::Leftover::Shift;
  else if (leftover != "peel")
    fail(ErrorKind::Value, "leftover must be 'peel' or 'shift', not '",
         leftover, "'");
  settings = std::make_shared<Settings>(Settings{options});
}

/// Gives the plan, whose kernels have only their names, and what lowers those.
static std::pair<schema::ModuleT, KernelSource>
plan(const Draft &draft, const nd::CompileOptions &options) {
  auto planned = std::make_shared<Planned>();
  planned->context = draft.context;
  planned->module = draft.clone();
  Diagnostics diagnostics(draft.context.get());
  std::optional<schema::ModuleT> module =
      nd::compilePlan(*planned->module, options);
  diagnostics.require(module.has_value());
  planned->target = module->target;
  for (const auto &kernel : module->kernels)
    planned->names.push_back(kernel->name);
  return {*std::move(module),
          [planned](uint32_t index) { return planned->getKernel(index); }};
}

Function Compilation::load(const std::string &name) const {
  ProfileSpan span(ProfileEvent::Kind::Compilation, name, "to a plan");
  auto [module, source] = plan(*draft, settings->options);
  module.functions.front()->name = name;
  return Module(device, std::move(module), source).function();
}

schema::ModuleT Compilation::compile() const {
  auto [module, source] = plan(*draft, settings->options);
  for (auto [index, kernel] : llvm::enumerate(module.kernels))
    if (kernel->spirv.empty())
      *kernel = source(index);
  return std::move(module);
}

std::string Compilation::print(const std::string &stage) const {
  PassManager passes(draft->context.get());
  if (stage == "kernels")
    nd::buildToKernelsPipeline(passes, settings->options);
  else if (stage == "plan")
    nd::buildToPlanPipeline(passes, settings->options);
  else if (stage == "gpu")
    nd::buildToGPUPipeline(passes, settings->options);
  else if (stage == "spirv")
    nd::buildToSPIRVPipeline(passes, settings->options);
  else if (stage != "nd")
    fail(ErrorKind::Value, "there is no stage '", stage,
         "'; the stages are nd, kernels, plan, gpu and spirv");
  OwningOpRef<ModuleOp> copy = draft->clone();
  Diagnostics diagnostics(draft->context.get());
  diagnostics.require(succeeded(passes.run(*copy)));
  std::string text;
  llvm::raw_string_ostream stream(text);
  copy->print(stream);
  return text;
}

std::vector<std::string> Compilation::getRemarks() const {
  nd::CompileOptions options = settings->options;
  options.remarks = true;
  OwningOpRef<ModuleOp> copy = draft->clone();
  Diagnostics diagnostics(draft->context.get());
  diagnostics.require(nd::compilePlan(*copy, options).has_value());
  return diagnostics.remarks;
}

/// Moves to `all` the items that it lacks; gives the position of each there.
template <class T, class Key>
static std::vector<uint32_t> merge(std::vector<std::unique_ptr<T>> &all,
                                   std::vector<std::unique_ptr<T>> items,
                                   Key T::*key) {
  std::vector<uint32_t> positions;
  for (std::unique_ptr<T> &item : items) {
    auto same = llvm::find_if(
        all, [&](const auto &other) { return (*other).*key == (*item).*key; });
    positions.push_back(same - all.begin());
    if (same == all.end())
      all.push_back(std::move(item));
  }
  return positions;
}

void addFallback(schema::ModuleT &module, schema::ModuleT next) {
  std::vector<uint32_t> kernels =
      merge(module.kernels, std::move(next.kernels), &schema::KernelT::name);
  std::vector<uint32_t> constants = merge(
      module.constants, std::move(next.constants), &schema::ConstantT::bytes);
  for (const auto &step : next.functions.front()->steps) {
    if (step->opcode == schema::Opcode::Dispatch)
      step->index = kernels[step->index];
    else if (step->opcode == schema::Opcode::ConstantAddress)
      step->index = constants[step->index];
  }
  if (!module.functions.empty())
    module.functions.back()->fallback = module.functions.size();
  module.target = next.target;
  module.functions.push_back(std::move(next.functions.front()));
}

int64_t Compilation::countLoweredKernels() { return loweredKernels; }

} // namespace ndopt::python
