#include "Options.h"

#include "Common/CompileFlags.h"

namespace cl = llvm::cl;

namespace ndopt::ndrun {
namespace {

constexpr const char *kOverview =
    "Runs a program (.mlir, .ndm, or - for standard input) on a "
    "device.\n"
    "Each input is a .npy file or, for a scalar argument, a number.\n";

/// Put before negative numbers, which would be taken for options.
constexpr char kNumberMark = '\1';

std::string markNumber(const std::string &word) {
  bool negative =
      word.starts_with('-') &&
      (word.find_first_of(".0123456789") == 1 || word.starts_with("-inf"));
  return negative ? kNumberMark + word : word;
}

std::string unmarkNumber(const std::string &word) {
  return word.substr(word.starts_with(kNumberMark) ? 1 : 0);
}

} // namespace

Options parseOptions(int argc, char **argv) {
  // LLVM has a --stats of its own.
  if (cl::Option *taken = cl::getRegisteredOptions().lookup("stats"))
    taken->removeArgument();

  static cl::OptionCategory running("Options for running");
  static cl::OptionCategory compiling("Options for compiling");
  cl::cat ours(running);
  static cl::opt<std::string> program(cl::Positional, cl::desc("<program>"),
                                      ours);
  static cl::list<std::string> inputs(cl::Positional, cl::desc("<input>..."),
                                      ours);
  static cl::list<std::string> outputs(
      "o", cl::value_desc("file"), ours,
      cl::desc("Save the next result, or else the next written view, as .npy"));
  static cl::opt<std::string> entry(
      "entry", ours,
      cl::desc("The function to run (default: main, or the only one)"));
  static cl::opt<int> device("device", cl::desc("The device to run on"), ours);
  static cl::opt<bool> listDevices("list-devices", cl::desc("List the devices"),
                                   ours);
  static cl::opt<bool> stats(
      "stats", cl::desc("Count dispatches, barriers and bytes"), ours);
  static cl::opt<bool> profile(
      "profile", ours,
      cl::desc("List each kernel, transfer and compilation, with its time"));
  static cl::opt<bool> benchmark(
      "benchmark", ours,
      cl::desc("Time the function, beside a copy of as many bytes"));
  static cl::opt<unsigned long> benchmarkBytes(
      "benchmark-bytes", ours,
      cl::desc("Likewise, counting this many bytes a call"));
  static CompileFlags compileFlags(compiling);

  std::vector<std::string> words(argc);
  std::transform(argv, argv + argc, words.begin(), markNumber);
  std::vector<const char *> pointers(argc);
  std::ranges::transform(words, pointers.begin(),
                         [](const std::string &word) { return word.c_str(); });
  cl::HideUnrelatedOptions({&running, &compiling});
  cl::SetVersionPrinter(
      [](llvm::raw_ostream &out) { out << "ndrun " ND_VERSION "\n"; });
  cl::ParseCommandLineOptions(argc, pointers.data(), kOverview);
  if (program.empty() && !listDevices)
    fail(ErrorKind::Value, "no program was given; see --help");

  Options options{.program = unmarkNumber(program),
                  .entry = entry.substr(entry.starts_with('@') ? 1 : 0),
                  .compile = compileFlags.options(),
                  .listDevices = listDevices,
                  .stats = stats,
                  .profile = profile,
                  .benchmark = benchmark || benchmarkBytes != 0};
  std::ranges::transform(inputs, std::back_inserter(options.inputs),
                         unmarkNumber);
  std::ranges::transform(outputs, std::back_inserter(options.outputs),
                         unmarkNumber);
  if (device.getNumOccurrences() != 0)
    options.device.index = device;
  if (benchmarkBytes != 0)
    options.benchmarkBytes = std::min<unsigned long>(benchmarkBytes, INT64_MAX);
  for (const auto &[name, option] : cl::getRegisteredOptions())
    options.hasCompileFlags |=
        option->getNumOccurrences() != 0 &&
        llvm::is_contained(option->Categories, &compiling);
  return options;
}

} // namespace ndopt::ndrun
