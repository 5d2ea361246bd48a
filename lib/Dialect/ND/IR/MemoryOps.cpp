#include "nd/Dialect/ND/IR/MemoryOps.h"

#include "Families.h"
#include "OpSupport.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "nd/Dialect/ND/IR/PlanOps.h"

using namespace mlir;
using namespace mlir::nd;
using ndopt::AddressSpace;

static RankedTensorType getSnapshotType(ViewType view) {
  return RankedTensorType::get(view.getShape(), view.getElementType());
}

static ParseResult parseStoredTypes(OpAsmParser &parser, Type &value,
                                    Type &view) {
  if (parser.parseType(value))
    return failure();
  if (succeeded(parser.parseOptionalComma()))
    return parser.parseType(view);
  auto only = dyn_cast<ViewType>(value);
  if (!only)
    return parser.emitError(parser.getNameLoc())
           << "expects the type of the view, but found " << value;
  view = only;
  value = getSnapshotType(only);
  return success();
}

static void printStoredTypes(OpAsmPrinter &printer, Operation *, Type value,
                             ViewType view) {
  if (value != getSnapshotType(view))
    printer << value << ", ";
  printer << Type(view);
}

static LogicalResult verifyAccess(Operation *op, ViewType view, bool allowed,
                                  StringRef action) {
  if (view.getSpace() == AddressSpace::Local ||
      view.getSpace() == AddressSpace::Private)
    return op->emitOpError() << "cannot " << action << " address space "
                             << StringRef(name(view.getSpace()))
                             << ", which exists only inside kernels";
  if (!allowed)
    return op->emitOpError() << "cannot " << action << " a view with access "
                             << StringRef(name(view.getAccess()));
  return success();
}

LogicalResult nd::verifyLoad(Operation *op, ViewType view) {
  return verifyAccess(op, view, allowsLoad(view.getAccess()), "load from");
}

LogicalResult nd::verifyStore(Operation *op, ViewType view) {
  if (failed(verifyAccess(op, view, allowsStore(view.getAccess()), "store to")))
    return failure();
  if (llvm::is_contained(view.getShape(), 0))
    return success();
  for (auto [axis, size, stride] :
       llvm::enumerate(view.getShape(), view.getStaticStrides()))
    if (size > 1 && stride == 0)
      return op->emitOpError()
             << "cannot store to a view that overlaps itself: axis " << axis
             << " has size " << size << " and stride 0";
  return success();
}

LogicalResult nd::verifyUpdate(Operation *op, Combiner kind, ViewType view) {
  if (!llvm::is_contained({Combiner::Add, Combiner::Min, Combiner::Max}, kind))
    return op->emitOpError()
           << "expects add, min or max, but found " << stringifyCombiner(kind);
  Type element = view.getElementType();
  if (failed(checkElement(element, OpError::at(op))))
    return failure();
  if (!element.isF32() && (!element.isInteger() || element.isInteger(1)))
    return op->emitOpError()
           << "expects integers or f32, but found " << element;
  return verifyAccess(op, view, view.getAccess() == ndopt::Access::Atomic,
                      "atomically update");
}

static LogicalResult verifySizes(SizedOpInterface op) {
  OpError error = OpError::at(op);
  StaticEvaluator evaluator(error);
  op.computeSizes(evaluator);
  return evaluator.getStatus();
}

/// For an op whose operands are what is written, and where.
static LogicalResult verifyTransfer(Operation *op) {
  auto from = cast<ShapedType>(op->getOperand(0).getType());
  auto to = cast<ShapedType>(op->getOperand(1).getType());
  if (failed(checkArray(from, OpError::at(op))))
    return failure();
  if (from.getRank() != to.getRank() ||
      from.getElementType() != to.getElementType())
    return op->emitOpError()
           << "expects equal ranks and element types, but found " << from
           << " and " << to;
  return verifySizes(cast<SizedOpInterface>(op));
}

static Sizes computeTransferSizes(Operation *op, Evaluator &evaluator) {
  Sizes from = evaluator.getSizes(op->getOperand(0));
  return requireEqualSizes(evaluator, from,
                           evaluator.getSizes(op->getOperand(1)));
}

LogicalResult LoadOp::inferReturnTypes(MLIRContext *context,
                                       std::optional<Location> location,
                                       Adaptor op,
                                       SmallVectorImpl<Type> &types) {
  auto view = dyn_cast<ViewType>(op.getView().getType());
  if (!view)
    return OpError{context, location, getOperationName()}()
           << "expects a view, but found " << op.getView().getType();
  types.push_back(getSnapshotType(view));
  return success();
}

LogicalResult LoadOp::verify() {
  return verifyLoad(*this, getView().getType());
}

Sizes LoadOp::computeSizes(Evaluator &evaluator) {
  return evaluator.getSizes(getView());
}

LogicalResult StoreOp::verify() {
  return success(succeeded(verifyStore(*this, getView().getType())) &&
                 succeeded(verifyTransfer(*this)));
}

Sizes StoreOp::computeSizes(Evaluator &evaluator) {
  return computeTransferSizes(*this, evaluator);
}

LogicalResult AtomicOp::verify() {
  return success(
      succeeded(verifyUpdate(*this, getKind(), getView().getType())) &&
      succeeded(verifyTransfer(*this)));
}

Sizes AtomicOp::computeSizes(Evaluator &evaluator) {
  return computeTransferSizes(*this, evaluator);
}

LogicalResult CopyOp::verify() {
  return success(succeeded(verifyLoad(*this, getFrom().getType())) &&
                 succeeded(verifyStore(*this, getTo().getType())) &&
                 succeeded(verifyTransfer(*this)));
}

Sizes CopyOp::computeSizes(Evaluator &evaluator) {
  return computeTransferSizes(*this, evaluator);
}

LogicalResult AllocOp::verify() {
  ViewType type = getType();
  if (!type.isRowMajor())
    return emitOpError() << "expects a row-major view, but found " << type;
  if (!llvm::is_contained({AddressSpace::Global, AddressSpace::GlobalDevice,
                           AddressSpace::GlobalHost},
                          type.getSpace()))
    return emitOpError() << "expects address space global, global_device or "
                            "global_host, but found "
                         << StringRef(name(type.getSpace()));
  return success(succeeded(checkIntegers(getDynamic(), getIntegers(),
                                         OpError::at(*this), type.getRank())) &&
                 succeeded(verifySizes(*this)));
}

Sizes AllocOp::computeSizes(Evaluator &evaluator) {
  Sizes sizes = requireValidSizes(
      evaluator, evaluateIntegers(evaluator, getDynamic(), getIntegers()));
  Sizes typed = getStaticSizes(getType());
  for (auto [size, known] : llvm::zip(sizes, typed))
    if (!known.getConstant())
      known = size;
  return requireEqualSizes(evaluator, sizes, typed);
}

/// Once a program is cut into stages, allocations pass from one to the next,
/// and through loops and branches.
static bool mayBeAllocation(Value view) {
  if (auto strided = view.getDefiningOp<StridedOp>())
    view = strided.getBase();
  Operation *op = view.getDefiningOp();
  return isa_and_present<AllocOp, BufferOp, StridedOp, RegionBranchOpInterface>(
      op ? op : view.getParentBlock()->getParentOp());
}

LogicalResult DeallocOp::verify() {
  if (!mayBeAllocation(getView()))
    return emitOpError() << "expects the result of nd.alloc";
  Operation *self = *this;
  llvm::SetVector<Value> views;
  views.insert(getView());
  for (size_t k = 0; k < views.size(); ++k) {
    for (Operation *user : views[k].getUsers()) {
      for (Value result : user->getResults())
        if (isa<ViewType>(result.getType()))
          views.insert(result);
      Operation *peer = self->getBlock()->findAncestorOpInBlock(*user);
      if (!peer || !self->isBeforeInBlock(peer) || isMemoryEffectFree(user))
        continue;
      InFlightDiagnostic error =
          emitOpError("frees memory that is used afterwards");
      error.attachNote(user->getLoc()) << "used here";
      return error;
    }
  }
  return success();
}

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/MemoryOps.cpp.inc"

template <>
void NDDialect::addFamily<MemoryOps>() {
  addOperations<
#define GET_OP_LIST
#include "nd/Dialect/ND/IR/MemoryOps.cpp.inc"
      >();
}
