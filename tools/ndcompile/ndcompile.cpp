#include "Common/CompileFlags.h"
#include "Common/ModuleFile.h"
#include "Common/Process.h"
#include "Describe.h"
#include "Kernels.h"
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
                            "A .spv file for each kernel, and launch.json")));
  cl::opt<unsigned> subgroupSize(
      "subgroup-size", cl::init(1), cl::cat(category),
      cl::desc("For --emit=spirv: the size of subgroups that the host can "
               "promise; 1 assumes nothing"));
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
    if (!llvm::isPowerOf2_32(subgroupSize) || subgroupSize > 128)
      fail(ErrorKind::Value,
           "--subgroup-size must be a power of two up to "
           "128, not ",
           subgroupSize.getValue());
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
      writeKernels(*module, output, subgroupSize);
    else if (!output.empty())
      writeFile(output, serializeModule(*module).data);
  } catch (const std::exception &error) {
    llvm::errs() << "ndcompile: error: " << error.what() << "\n";
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
