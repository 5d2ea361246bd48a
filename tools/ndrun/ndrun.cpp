#include "Benchmark.h"
#include "Common/ModuleFile.h"
#include "Common/Process.h"
#include "Options.h"
#include "Text.h"

#include "nd/Format/Npy.h"
#include "nd/Format/ParseFile.h"
#include "nd/Pipelines/Compile.h"
#include "nd/Runtime/Profile.h"
#include "nd/Target/Validate.h"

#include <filesystem>
#include <iostream>
#include <list>
#include <set>

using namespace ndopt;
using namespace ndopt::ndrun;
namespace fs = std::filesystem;

namespace {

schema::ModuleT parseAndValidate(const Bytes &file) {
  schema::ModuleT module = parseModule(file.data);
  for (const auto &kernel : module.kernels)
    for (const schema::KernelT &form : formsOf(*kernel))
      if (std::optional<std::string> problem = findSpirvError(form.spirv))
        fail(ErrorKind::Value, "kernel ", kernel->name,
             " is not valid SPIR-V: ", *problem);
  return module;
}

/// Gives nothing if the compiler has printed why.
std::optional<Module> loadProgram(const Options &options,
                                  const Device &device) {
  if (isModuleFile(options.program)) {
    if (options.hasCompileFlags)
      fail(ErrorKind::Value, options.program,
           " is already compiled, so it takes no options for the compiler");
    return Module(device, parseFile(options.program, parseAndValidate));
  }
  mlir::nd::CompileOptions compile = options.compile;
  compile.target =
      compile.target.value_or(device.target()).flavouredFor(device.target());
  ProfileSpan span(ProfileEvent::Kind::Compilation, options.program,
                   "to a plan");
  auto file = mlir::nd::compileFilePlan(options.program, compile);
  if (!file)
    return std::nullopt;
  std::vector<std::string> names;
  for (const auto &kernel : file->plan.kernels)
    names.push_back(kernel->name);
  auto source = [compileKernel = file->compileKernel, names](uint32_t index) {
    std::optional<schema::KernelT> kernel = compileKernel(names[index]);
    if (!kernel)
      fail(ErrorKind::Runtime, "cannot compile kernel ", names[index]);
    return *std::move(kernel);
  };
  return Module(device, std::move(file->plan), source);
}

Array loadArray(const std::string &path, ElementType wanted) {
  NpyArray file = parseFile(path, parseNpy);
  // A file cannot say which storage type its bytes are.
  if (info(wanted).isStorage() && file.type == ElementType::UInt8)
    file.type = wanted;
  return Array::wrap(file.elements.data.data(), file.type, file.layout.sizes,
                     file.layout.strides, file.elements.owner);
}

Scalar loadScalar(const std::string &word, ElementType type) {
  if (std::optional<Scalar> literal = parseScalar(word, type))
    return *literal;
  if (!word.ends_with(".npy") && !fs::exists(word))
    fail(ErrorKind::Value, "'", word, "' is neither a value of ",
         info(type).numpyName, " nor a file");
  Array array = loadArray(word, type);
  if (array.rank() != 0)
    fail(ErrorKind::Value, word, ": expected a scalar, but found shape ",
         formatTuple(array.sizes()));
  return array.at({});
}

/// Whether the function, or one that it falls back on, writes an argument.
bool mayWrite(const schema::ModuleT &module, const schema::FunctionT &function,
              size_t position) {
  const schema::ValueT &value = *function.arguments[position];
  return (value.kind == schema::ValueKind::View &&
          static_cast<Access>(value.access) != Access::Read) ||
         (function.fallback != 0 &&
          mayWrite(module, *module.functions[function.fallback], position));
}

/// A function's arguments, read and placed on its device.
struct Inputs {
  Inputs(const Module &module, const Function &function,
         const std::vector<std::string> &words) {
    const auto &declared = function.schema().arguments;
    if (words.size() != declared.size())
      fail(ErrorKind::Type, "@", function.schema().name, " takes ",
           declared.size(), " arguments, but ", words.size(), " were given");
    std::list<Array> files;
    for (size_t i = 0; i < words.size(); ++i) {
      auto type = static_cast<ElementType>(declared[i]->element);
      if (declared[i]->kind == schema::ValueKind::Scalar)
        arguments.emplace_back(loadScalar(words[i], type));
      else
        arguments.emplace_back(files.emplace_back(loadArray(words[i], type)));
    }
    arrays = function.upload(arguments);
    for (size_t i = 0; i < words.size(); ++i) {
      if (const std::optional<Array> &array = arrays[i])
        arguments[i] = *array;
      if (mayWrite(module.schema(), function.schema(), i))
        written.push_back(i);
    }
  }

  std::vector<std::optional<Array>> arrays;
  std::vector<Argument> arguments;
  std::vector<size_t> written;
};

void checkOutputPaths(const Options &options) {
  std::set<fs::path> seen;
  for (const std::string &output : options.outputs) {
    std::error_code ignored;
    auto isOutput = [&](const std::string &input) {
      return fs::equivalent(input, output, ignored);
    };
    if (isOutput(options.program) ||
        std::ranges::any_of(options.inputs, isOutput))
      fail(ErrorKind::Value, "the output '", output,
           "' is also an input, and inputs are never changed");
    if (!fs::is_character_file(output, ignored) &&
        !seen.insert(fs::weakly_canonical(fs::absolute(output), ignored))
             .second)
      fail(ErrorKind::Value, "the output '", output, "' is named twice");
  }
}

/// No file appears until all are written.
void save(const std::vector<std::string> &paths,
          const std::vector<Array> &arrays) {
  std::list<OutputFile> files;
  for (size_t i = 0; i < paths.size(); ++i) {
    Array host = arrays[i].toHost();
    std::string header = npyHeader(host.type(), host.sizes());
    OutputFile &file = files.emplace_back(paths[i]);
    file.write(std::as_bytes(std::span(header)));
    file.write(std::span(host.data(), checkedBytes(host.type(), host.sizes())));
  }
  for (OutputFile &file : files)
    file.commit();
}

void printDevices() {
  constexpr std::array kKinds{"discrete", "integrated", "other", "cpu"};
  for (const DeviceInfo &device : listDevices()) {
    std::cout << device.index << ": " << device.name << " ("
              << kKinds[static_cast<size_t>(device.kind)] << ", "
              << (device.memoryBytes >> 20) << " MiB)\n";
    if (device.missing.empty())
      std::cout << "   driver: " << device.driver
                << "\n   target: " << device.target.str() << '\n';
    else
      std::cout << "   unusable: lacks " << device.missing << '\n';
  }
}

void printStatistics(const Device &device, int64_t barriers) {
  Statistics totals = device.statistics();
  std::cout << "device: " << device.info().name
            << "\ndispatches: " << totals.dispatches
            << "\ntemporary bytes: " << totals.temporaryBytes
            << "\nbarriers: " << barriers
            << "\npipelines: " << totals.pipelinesCreated
            << "\nbytes uploaded: " << totals.bytesUploaded
            << "\nbytes downloaded: " << totals.bytesDownloaded
            << "\npeak device bytes: " << totals.peakBytesInUse << '\n';
}

bool run(const Options &options) {
  checkOutputPaths(options);
  Device device = Device::open(options.device);
  std::optional<Profile> profile;
  if (options.profile)
    profile.emplace();
  std::optional<Module> program = loadProgram(options, device);
  if (!program)
    return false;
  Function function = program->function(options.entry);
  Inputs inputs(*program, function, options.inputs);
  size_t results = function.schema().results.size();
  if (options.outputs.size() > results + inputs.written.size())
    fail(ErrorKind::Value, "@", function.schema().name, " has ", results,
         " results and ", inputs.written.size(), " written views, but ",
         options.outputs.size(), " outputs were named");

  device.synchronize();
  int64_t barriersBefore = device.statistics().barriers;
  std::vector<Array> outputs = function.call(inputs.arguments);
  device.synchronize();
  int64_t barriers = device.statistics().barriers - barriersBefore;
  for (size_t i : inputs.written)
    outputs.push_back(*inputs.arguments[i].array);

  save(options.outputs, outputs);
  if (options.outputs.empty() && !options.benchmark) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      std::cout << (i < results ? "result " : "argument ")
                << (i < results ? i : inputs.written[i - results]) << ": "
                << info(outputs[i].type()).numpyName << ' '
                << formatTuple(outputs[i].sizes()) << '\n';
      print(std::cout, outputs[i].toHost());
    }
  }
  outputs.clear();
  if (profile)
    std::cout << formatProfile(profile->finish());
  if (options.stats)
    printStatistics(device, barriers);
  if (options.benchmark)
    benchmark(
        std::cout, device, [&] { function.call(inputs.arguments); },
        options.benchmarkBytes);
  return true;
}

} // namespace

int main(int argc, char **argv) {
  failInsteadOfCrashing();
  try {
    Options options = parseOptions(argc, argv);
    if (options.listDevices)
      printDevices();
    else if (!run(options))
      return 1;
    if (!std::cout.flush())
      fail(ErrorKind::File, "cannot write to standard output");
    return 0;
  } catch (const std::exception &error) {
    std::cerr << "ndrun: error: " << error.what() << '\n';
    return 1;
  }
}
