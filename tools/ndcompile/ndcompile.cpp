#include "Common/CompileFlags.h"
#include "Common/ModuleFile.h"
#include "Common/Process.h"
#include "Describe.h"
#include "nd/Format/File.h"
#include "nd/Format/ParseFile.h"
#include "nd/Pipelines/Compile.h"
#include "nd/Support/Error.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"

using namespace ndopt;
namespace cl = llvm::cl;

namespace {

enum class Product : uint8_t { Module, Spirv };

void writeKernels(const schema::ModuleT &module, const std::string &folder) {
  for (const auto &kernel : module.kernels)
    if (kernel->name.find_first_of(std::string_view("/\0", 2)) !=
        std::string::npos)
      fail(ErrorKind::Value, "the kernel '", kernel->name,
           "' cannot give a file its name");
  if (std::error_code error = llvm::sys::fs::create_directories(folder))
    fail(ErrorKind::File, "cannot create '", folder, "': ", error.message());
  for (const auto &kernel : module.kernels)
    for (auto [number, form] : llvm::enumerate(formsOf(*kernel)))
      writeFile(folder + "/" + kernel->name +
                    (number == 0 ? "" : ".fallback" + std::to_string(number)) +
                    ".spv",
                std::as_bytes(std::span(form.spirv)));
}

} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM crashHandlers(argc, argv);
  failInsteadOfCrashing();
  cl::OptionCategory category("ndcompile options");
  cl::opt<std::string> input(cl::Positional, cl::Required,
                             cl::desc("<program.mlir, or a .ndm to describe>"),
                             cl::cat(category));
  cl::opt<std::string> output(
      "o", cl::desc("The module to write, or the folder for --emit=spirv"),
      cl::value_desc("path"), cl::cat(category));
  cl::opt<Product> product(
      "emit", cl::desc("What to write"), cl::init(Product::Module),
      cl::cat(category),
      cl::values(clEnumValN(Product::Module, "ndm",
                            "A module for ndrun and the runtime"),
                 clEnumValN(Product::Spirv, "spirv",
                            "One .spv file for each kernel")));
  cl::opt<bool> describes(
      "describe",
      cl::desc("Print the module's functions, kernels and required features"),
      cl::cat(category));
  CompileFlags flags(category);
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv,
                              "ndcompile, the compiler of nd programs\n");

  try {
    if (output.empty() && !describes)
      fail(ErrorKind::Value, "nothing to do: give -o or --describe");
    if (llvm::sys::fs::equivalent(input, output))
      fail(ErrorKind::Value, "the output '", output.getValue(),
           "' is the input");
    std::optional<schema::ModuleT> module =
        isModuleFile(input) ? parseFile(input,
                                        [](const Bytes &file) {
                                          return parseModule(file.data);
                                        })
                            : mlir::nd::compileFile(input, flags.options());
    if (!module)
      return EXIT_FAILURE;
    if (describes)
      describeModule(*module, llvm::outs());
    if (!output.empty() && product == Product::Spirv)
      writeKernels(*module, output);
    else if (!output.empty())
      writeFile(output, serializeModule(*module).data);
  } catch (const std::exception &error) {
    llvm::errs() << "ndcompile: error: " << error.what() << "\n";
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
