// Writes the ops that run a hand-written kernel or a loaded function.

#include "Draft.h"
#include "Launches.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/LaunchOps.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"
#include "nd/Format/Module.h"
#include "nd/Pipelines/Source.h"
#include "nd/Target/Export.h"

using namespace mlir;

namespace ndopt::python {

static OwningOpRef<ModuleOp>
parse(MLIRContext *context, const std::string &text, const std::string &file) {
  if (std::optional<std::string> problem = nd::findDeepNesting(text))
    fail(ErrorKind::Value, file, ": ", *problem);
  Diagnostics diagnostics(context);
  auto module = parseSourceString<ModuleOp>(text, context, file);
  diagnostics.require(static_cast<bool>(module));
  return module;
}

static gpu::GPUFuncOp findKernel(ModuleOp module, const std::string &file,
                                 const std::string &name) {
  SmallVector<gpu::GPUFuncOp> found;
  std::string all;
  for (auto kernels : module.getOps<gpu::GPUModuleOp>()) {
    for (auto kernel : kernels.getOps<gpu::GPUFuncOp>()) {
      if (!kernel.isKernel())
        continue;
      all += (all.empty() ? "@" : ", @") + kernel.getName().str();
      if (name.empty() || kernel.getName() == name)
        found.push_back(kernel);
    }
  }
  if (found.size() != 1)
    fail(ErrorKind::Value, file, ": expected one gpu.func that is a kernel",
         name.empty() ? "" : " named @" + name, ", but found ",
         all.empty() ? "none" : all,
         name.empty() && !all.empty() ? "; choose one with name=" : "");
  return found.front();
}

static std::optional<Kernel::Parameter> describe(Type type) {
  if (type.isIndex())
    return Kernel::Parameter{"index"};
  auto view = dyn_cast<nd::ViewType>(type);
  std::optional<ElementType> element =
      nd::toElementType(view ? view.getElementType() : type);
  if (!element)
    return std::nullopt;
  Kernel::Parameter parameter{std::string(info(*element).numpyName)};
  if (!view)
    return parameter;
  auto &sizes = parameter.sizes.emplace();
  for (int64_t size : view.getShape())
    sizes.push_back(size == kDynamic ? std::nullopt : std::optional(size));
  parameter.access = name(view.getAccess());
  parameter.isRowMajor = view.isRowMajor();
  return parameter;
}

Kernel::Kernel(std::string text, std::string file, std::string name)
    : name(std::move(name)), text(std::move(text)), file(std::move(file)) {
  static int64_t count = 0;
  number = count++;
  Draft draft;
  OwningOpRef<ModuleOp> module =
      parse(draft.context.get(), this->text, this->file);
  gpu::GPUFuncOp kernel = findKernel(*module, this->file, this->name);
  this->name = kernel.getName();
  Diagnostics diagnostics(draft.context.get());
  for (auto [k, type] : llvm::enumerate(kernel.getArgumentTypes())) {
    if (std::optional<Parameter> parameter = describe(type)) {
      parameters.push_back(*std::move(parameter));
      continue;
    }
    kernel.emitError() << "argument " << k << " has type " << type
                       << ", but expected an !nd.view or a scalar of an "
                          "element type, or an index";
    diagnostics.require(false);
  }
}

/// The scalar that fills a rank-0 tensor, if the host has it.
static Value findLaunchScalar(Value tensor) {
  auto fill = tensor.getDefiningOp<nd::FillOp>();
  Operation *source = fill ? fill->getOperand(0).getDefiningOp() : nullptr;
  return fill && !(source && nd::isElementwise(source)) ? fill->getOperand(0)
                                                        : Value();
}

/// Even to its own type, which a later `Builder::allowWrites` may change.
static Value castView(Draft &draft, Value view, Type type) {
  Diagnostics diagnostics(draft.context.get());
  auto cast = nd::ViewCastOp::create(draft.builder, type, view);
  if (failed(verify(cast))) {
    cast.erase();
    diagnostics.require(false);
  }
  return cast;
}

void Kernel::launch(Builder &builder, const std::vector<Builder::Value> &grid,
                    const std::vector<Builder::Value> &arguments,
                    bool isChecked) const {
  Draft &draft = *builder.getDraft();
  SymbolRefAttr &symbol = draft.kernels[number];
  if (!symbol) {
    OwningOpRef<ModuleOp> source = parse(draft.context.get(), text, file);
    gpu::GPUFuncOp kernel = findKernel(*source, file, name);
    Operation *holder = kernel->getParentOp();
    holder->remove();
    symbol = SymbolRefAttr::get(SymbolTable(*draft.module).insert(holder),
                                FlatSymbolRefAttr::get(kernel));
  }
  auto kernel = draft.module->lookupSymbol<gpu::GPUFuncOp>(symbol);

  SmallVector<Value> operands;
  for (auto [argument, type] :
       llvm::zip_equal(arguments, kernel.getArgumentTypes())) {
    Value value = draft.values.at(argument);
    if (isa<nd::ViewType>(type))
      operands.push_back(castView(draft, value, type));
    else if (type.isIndex())
      operands.push_back(value);
    else if (Value scalar = findLaunchScalar(value))
      operands.push_back(scalar);
    else
      operands.push_back(castView(
          draft, draft.values.at(builder.createMemory(argument, true)),
          nd::ViewType::get(type.getContext(), {}, type, {}, Access::Read)));
  }
  nd::LaunchOp::create(
      draft.builder, symbol,
      llvm::map_to_vector(
          grid, [&](Builder::Value size) { return draft.values.at(size); }),
      operands, !isChecked);
}

std::vector<Builder::Value>
LoadedFunction::call(Builder &builder, const Outcome &outcome,
                     const std::vector<Builder::Value> &arguments) {
  Draft &draft = *builder.getDraft();
  MLIRContext *context = draft.context.get();
  SmallVector<Value> operands;
  for (auto [k, argument, parameter] : llvm::enumerate(
           arguments, module.schema().functions[outcome.function]->arguments)) {
    Value value = draft.values.at(argument);
    operands.push_back(
        parameter->kind == schema::ValueKind::Scalar
            ? findLaunchScalar(value)
            : castView(draft, value, nd::getPassedType(context, *parameter)));
    if (!operands.back())
      fail(ErrorKind::Type, "argument ", k,
           " of @main is a number that would be computed or converted on the "
           "device, but a module needs it on the host; pass it on unchanged, "
           "in the type that was saved");
  }

  std::vector<Builder::Value> results;
  SmallVector<Value> outputs;
  for (const auto &[name, shape] : outcome.results) {
    Type element = nd::fromElementType(context, findElementType(name));
    auto sizes = llvm::map_to_vector(shape, [&](int64_t size) -> OpFoldResult {
      return draft.builder.getIndexAttr(size);
    });
    Value memory = nd::AllocOp::create(
        draft.builder, nd::ViewType::get(context, shape, element), sizes);
    results.push_back(draft.values.size());
    draft.values.push_back(memory);
    outputs.push_back(castView(
        draft, memory,
        nd::ViewType::get(context, shape, element, {}, Access::DiscardWrite)));
  }

  if (contents.empty()) {
    Bytes file = serializeModule(module.schema());
    contents.assign(reinterpret_cast<const char *>(file.data.data()),
                    file.data.size());
  }
  nd::CallCompiledOp::create(draft.builder, contents, outcome.function,
                             operands, outputs);
  return results;
}

} // namespace ndopt::python
