// On IR that verifies, each pass run alone, and the compiler as a whole, either
// reports an error or leaves something valid.

#include "Source.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"
#include "nd/InitAll.h"
#include "nd/Pipelines/Compile.h"

using namespace mlir;
using namespace ndopt;

static std::vector<std::string> &getPassNames() {
  static std::vector<std::string> names;
  return names;
}

static void runAlone(const std::string &name, ModuleOp original,
                     fuzz::Errors &errors) {
  OwningOpRef<ModuleOp> module = original.clone();
  PassManager passes(original.getContext(), ModuleOp::getOperationName(),
                     PassManager::Nesting::Implicit);
  passes.enableVerifier(false);
  fuzz::require(succeeded(PassInfo::lookup(name)->addToPipeline(
                    passes, "", [](const Twine &) { return failure(); })),
                "a pass needs no options");
  if (failed(passes.run(*module)))
    errors.require(errors.any(), (name + " says why it fails").c_str());
  else
    errors.require(succeeded(verify(*module)),
                   (name + " leaves IR that verifies").c_str());
}

int LLVMFuzzerInitialize(int *, char ***) {
  nd::registerAllPasses();
  // It runs the dialect's folders.
  registerCanonicalizer();
  // The registry can be listed only as the flags that it makes.
  static PassPipelineCLParser flags("", "");
  for (StringRef name :
       llvm::make_first_range(llvm::cl::getRegisteredOptions()))
    if (PassInfo::lookup(name))
      getPassNames().push_back(name.str());
  fuzz::require(getPassNames().size() > 1, "there are passes to run");
  llvm::sort(getPassNames());
  fuzz::getContext();
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  MLIRContext &context = fuzz::getContext();
  fuzz::Errors errors(context);
  OwningOpRef<ModuleOp> module =
      fuzz::parse(context, {reinterpret_cast<const char *>(data), size});
  if (!module)
    return 0;
  for (const std::string &name : getPassNames())
    runAlone(name, *module, errors);

  std::optional<schema::ModuleT> plan = nd::compilePlan(*module);
  errors.require(plan || errors.any(), "the compiler says why it fails");
  if (!plan)
    return 0;
  validateModule(*plan);
  // Kernels are slow to compile, and most changes leave them as they were.
  constexpr size_t kOdds = 16;
  if (size_t chosen = size % (kOdds * plan->kernels.size() + 1);
      chosen < plan->kernels.size())
    errors.require(nd::compileKernel(*module, plan->kernels[chosen]->name) ||
                       errors.any(),
                   "a kernel says why it fails");
  return 0;
}
