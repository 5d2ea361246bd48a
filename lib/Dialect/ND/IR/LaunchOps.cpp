#include "nd/Dialect/ND/IR/LaunchOps.h"

#include "Families.h"
#include "OpSupport.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "nd/Dialect/ND/IR/Elementwise.h"

using namespace mlir;
using namespace mlir::nd;
using ndopt::Access;
using ndopt::AddressSpace;

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

static void addEffectsOnViews(Operation *op, Effects &effects) {
  for (OpOperand &operand : op->getOpOperands()) {
    auto view = dyn_cast<ViewType>(operand.get().getType());
    if (!view)
      continue;
    if (allowsLoad(view.getAccess()) || view.getAccess() == Access::Atomic)
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
    if (view.getAccess() != Access::Read)
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
}

static LogicalResult verifyArguments(Operation *op, ValueRange arguments) {
  for (auto [k, argument] : llvm::enumerate(arguments)) {
    if (Operation *source = argument.getDefiningOp();
        source && isElementwise(source))
      return op->emitOpError()
             << "expects scalars that are known at launch, but argument " << k
             << " is computed by " << source->getName()
             << "; pass a rank-0 view of it";
    auto view = dyn_cast<ViewType>(argument.getType());
    if (view && llvm::is_contained({AddressSpace::Local, AddressSpace::Private,
                                    AddressSpace::Generic},
                                   view.getSpace()))
      return op->emitOpError()
             << "expects views of global or constant memory, but argument " << k
             << " is in address space " << StringRef(name(view.getSpace()));
  }
  return success();
}

void LaunchOp::getEffects(Effects &effects) {
  addEffectsOnViews(*this, effects);
}

LogicalResult LaunchOp::verify() {
  if (getGrid().empty() || getGrid().size() > 3)
    return emitOpError() << "expects a grid of one to three axes, but found "
                         << getGrid().size();
  return verifyArguments(*this, getArguments());
}

static bool canPass(Type given, Type wanted) {
  auto view = dyn_cast<ViewType>(given);
  return given == wanted ||
         (view && view.getRank() == 0 && view.getAccess() == Access::Read &&
          view.getElementType() == wanted);
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Operation *found = symbols.lookupNearestSymbolFrom(*this, getKernel());
  if (!found)
    return emitOpError() << "cannot find " << getKernel();
  auto withNote = [&](InFlightDiagnostic error) {
    error.attachNote(found->getLoc()) << "defined here";
    return error;
  };
  // By name, which spares the dialect a dependence on `gpu`.
  auto kernel = dyn_cast<FunctionOpInterface>(found);
  if (found->getName().getStringRef() != "gpu.func" ||
      !found->hasAttr("gpu.kernel"))
    return withNote(emitOpError() << "expects " << getKernel()
                                  << " to be a gpu.func marked as a kernel");
  if (kernel.getNumArguments() != getArguments().size())
    return withNote(emitOpError()
                    << "passes " << getArguments().size() << " arguments, but "
                    << getKernel() << " takes " << kernel.getNumArguments());
  for (auto [k, given, wanted] :
       llvm::enumerate(getArguments().getTypes(), kernel.getArgumentTypes())) {
    if (canPass(given, wanted))
      continue;
    bool areAlike =
        isa<ViewType>(given) && isa<ViewType>(wanted) &&
        getElementTypeOrSelf(given) == getElementTypeOrSelf(wanted) &&
        succeeded(verifyCompatibleShape(given, wanted));
    return withNote(emitOpError()
                    << "passes " << given << " as argument " << k << ", but "
                    << getKernel() << " takes " << wanted
                    << (areAlike ? "; convert it with nd.view_cast" : ""));
  }
  return success();
}

static LogicalResult verifyIndices(Operation *op, ViewType view,
                                   ValueRange indices) {
  if (std::cmp_equal(indices.size(), view.getRank()))
    return success();
  return op->emitOpError() << "expects an index for each of " << view.getRank()
                           << " axes, but found " << indices.size();
}

LogicalResult LoadElementOp::verify() {
  ViewType view = getView().getType();
  return success(succeeded(verifyIndices(*this, view, getIndices())) &&
                 succeeded(verifyLoad(*this, view)));
}

LogicalResult StoreElementOp::verify() {
  ViewType view = getView().getType();
  return success(succeeded(verifyIndices(*this, view, getIndices())) &&
                 succeeded(verifyStore(*this, view)));
}

LogicalResult AtomicElementOp::verify() {
  ViewType view = getView().getType();
  return success(succeeded(verifyIndices(*this, view, getIndices())) &&
                 succeeded(verifyUpdate(*this, getKind(), view)));
}

void CallCompiledOp::getEffects(Effects &effects) {
  addEffectsOnViews(*this, effects);
}

LogicalResult CallCompiledOp::verify() {
  for (auto [k, type] : llvm::enumerate(getOutputs().getTypes()))
    if (auto view = cast<ViewType>(type);
        !view.isRowMajor() || view.getAccess() != Access::DiscardWrite)
      return emitOpError()
             << "expects row-major outputs with access discard_write, but "
                "output "
             << k << " is " << type;
  return verifyArguments(*this, getOperands());
}

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/LaunchOps.cpp.inc"

template <>
void NDDialect::addFamily<LaunchOps>() {
  addOperations<
#define GET_OP_LIST
#include "nd/Dialect/ND/IR/LaunchOps.cpp.inc"
      >();
}
