#include "Supported.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "nd/Dialect/ND/IR/ControlOps.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/GroupOps.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/NDDialect.h"
#include "nd/Dialect/ND/IR/Opaque.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/IR/RandomOps.h"
#include "nd/Dialect/ND/IR/Root.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

namespace mlir::nd {

using ndopt::AddressSpace;

bool isArrayProgram(func::FuncOp function) {
  return !function.isExternal() &&
         !function
              .walk([](Operation *op) {
                return isa<GroupOp, KernelOp, DispatchOp, CallLauncherOp,
                           CallStageOp, ResultOp, StridedOp>(op)
                           ? WalkResult::interrupt()
                           : WalkResult::advance();
              })
              .wasInterrupted();
}

bool endsStage(Operation *op) {
  return isa<scf::ForOp, scf::WhileOp, scf::IfOp, ReadBackOp>(op);
}

bool endsStageOrBlock(Operation *op) {
  return endsStage(op) || op->hasTrait<OpTrait::IsTerminator>();
}

static void appendProgramOps(Block &block, std::vector<Operation *> &ops) {
  for (Operation &op : block) {
    ops.push_back(&op);
    for (Region &region : op.getRegions())
      if (endsStage(&op) && !region.empty())
        appendProgramOps(region.front(), ops);
  }
}

std::vector<Operation *> listProgramOps(Block &block) {
  std::vector<Operation *> ops;
  appendProgramOps(block, ops);
  return ops;
}

bool holdsStorage(Type type) {
  return isStorageType(getElementTypeOrSelf(type));
}

bool needsStorageLowering(Operation *op) {
  bool takes = llvm::any_of(op->getOperandTypes(), holdsStorage);
  bool gives = llvm::any_of(op->getResultTypes(), holdsStorage);
  if (!takes && !gives)
    return false;
  Type type = takes ? op->getOperand(0).getType() : op->getResult(0).getType();
  if (!isa<TensorType>(type) || !getElementTypeOrSelf(type).isInteger())
    return true;
  if (auto view = dyn_cast<ViewOpInterface>(op))
    return !view.isIndexMap();
  return !isa<ConstantOp, DimOp>(op) &&
         (gives || op->getName().getStringRef() != "nd.cast");
}

static bool isLaunchInteger(Type type) {
  return type.isIndex() || type.isSignlessInteger(1);
}

/// Whether the host knows `value` at launch, unlike what only kernels compute.
static bool isKnownAtLaunch(Value value) {
  Operation *op = value.getDefiningOp();
  return isLaunchInteger(value.getType()) &&
         (!op || isa<DimOp, StrideOp, AddressOp>(op) || endsStage(op) ||
          isa<arith::ArithDialect>(op->getDialect()));
}

static bool isSupportedArithmetic(Operation *op) {
  using namespace arith;
  if (isa<arith::ConstantOp>(op)) {
    Type type = op->getResult(0).getType();
    return type.isIndex() || toElementType(type);
  }
  if (isa<IndexCastOp>(op)) {
    Value source = op->getOperand(0);
    return source.getType().isIndex()
               ? toElementType(op->getResult(0).getType()) &&
                     !op->getResult(0).getType().isInteger(1)
               : isa<BlockArgument>(source) && source.getType().isInteger();
  }
  return isa<AddIOp, SubIOp, MulIOp, DivSIOp, FloorDivSIOp, CeilDivSIOp,
             RemSIOp, MinSIOp, MaxSIOp, AndIOp, OrIOp, XOrIOp, ShLIOp, ShRSIOp,
             ShRUIOp, CmpIOp, SelectOp>(op) &&
         llvm::all_of(op->getOperands(), isKnownAtLaunch);
}

/// For the message about an op or a type that only the importer takes.
static constexpr StringRef kImportHint =
    "; for upstream's dialects, run --convert-to-nd first";

static StringRef hintFor(Operation *op) {
  return isa_and_present<NDDialect>(op->getDialect()) ? StringRef()
                                                      : kImportHint;
}

static bool isOnlyInKernels(AddressSpace space) {
  return space == AddressSpace::Local || space == AddressSpace::Private;
}

static LogicalResult verifySignature(func::FuncOp function) {
  for (BlockArgument argument : function.getArguments()) {
    Type type = argument.getType();
    auto error = [&] {
      return emitError(argument.getLoc())
             << "argument " << argument.getArgNumber() << " has type " << type;
    };
    auto tensor = dyn_cast<RankedTensorType>(type);
    auto view = dyn_cast<ViewType>(type);
    if (holdsStorage(type) && toArrayElementType(getElementTypeOrSelf(type)) &&
        (tensor || view || !isa<ShapedType>(type)))
      return error() << ", but expects nd-lower-storage-types to have run";
    if (!view && !type.isIndex() &&
        !toElementType(tensor ? tensor.getElementType() : type))
      return error() << ", but expects a ranked tensor, a view or a scalar of "
                        "an element type, or an index"
                     << (isa<BaseMemRefType>(type) ? kImportHint : StringRef());
    if (tensor && tensor.getEncoding())
      return error() << ", but expects no encoding";
    if (tensor && failed(verifyShape(tensor.getShape(),
                                     [&] { return error() << ", but "; })))
      return failure();
    if (view && view.getSpace() == AddressSpace::Generic)
      return error() << ", but generic must be resolved at compile time; name "
                        "the address space";
    if (view && isOnlyInKernels(view.getSpace()))
      return error() << ", but that address space exists only inside kernels";
  }
  for (auto [k, type] : llvm::enumerate(function.getResultTypes()))
    if (!isa<RankedTensorType>(type) ||
        !toElementType(getElementTypeOrSelf(type)))
      return emitError(function.getLoc())
             << "result " << k << " has type " << type
             << ", but expects a ranked tensor of an element type";
  return success();
}

/// A view may claim the space that its memory is in, or one that includes it.
/// Plain `global` memory may be claimed as either of its forms.
static LogicalResult verifySpace(Operation *op, AddressSpace claimed,
                                 AddressSpace actual) {
  auto isGlobal = [](AddressSpace space) {
    return space == AddressSpace::Global ||
           space == AddressSpace::GlobalDevice ||
           space == AddressSpace::GlobalHost;
  };
  if (claimed == actual || claimed == AddressSpace::Generic ||
      (isGlobal(claimed) && isGlobal(actual) &&
       (claimed == AddressSpace::Global || actual == AddressSpace::Global)))
    return success();
  return op->emitOpError() << "claims address space "
                           << StringRef(name(claimed))
                           << ", but the memory is in "
                           << StringRef(name(actual));
}

/// For an op that ends a stage, or a block of one that does.
static LogicalResult verifyControl(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op);
      loop &&
      (!loop.getInductionVar().getType().isIndex() || loop.getUnsignedCmp()))
    return op->emitOpError() << "expects signed bounds of type index";
  for (Value operand : op->getOperands()) {
    Type type = operand.getType();
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (isLaunchInteger(type)) {
      if (!isKnownAtLaunch(operand))
        return op->emitOpError() << "expects a condition that the host knows; "
                                    "take it from an nd.read_back";
    } else if (!isa<ViewType>(type) &&
               (!tensor || tensor.getEncoding() ||
                !toElementType(tensor.getElementType()))) {
      return op->emitOpError()
             << "can carry only ranked tensors of an element type, views, "
                "index and i1, but found "
             << type;
    }
  }
  return success();
}

static bool isFunctionArgument(Value value) {
  return isa<BlockArgument>(value) &&
         isa<func::FuncOp>(value.getParentBlock()->getParentOp());
}

bool isArrayOp(OperationName name) {
  return name.hasTrait<ElementwiseTrait>() ||
         ((name.hasInterface<SizedOpInterface>() ||
           name.hasInterface<RootOpInterface>()) &&
          !name.hasInterface<ViewOpInterface>());
}

LogicalResult verifyOpCount(Operation *function) {
  size_t count = 0;
  for (Region &region : function->getRegions())
    count += llvm::count_if(
        region.getOps(), [](Operation &op) { return isArrayOp(op.getName()); });
  return verifyOpCount(function->getLoc(), count);
}

LogicalResult verifyOpCount(Location function, size_t count) {
  if (count <= kMaxProgramOps)
    return success();
  return emitError(function)
         << "the function has " << count << " array ops, but the limit is "
         << kMaxProgramOps;
}

LogicalResult verifySupported(func::FuncOp function, bool hasStages) {
  if (failed(verifySignature(function)))
    return failure();
  if (!function.getBody().hasOneBlock())
    return function.emitOpError()
           << "expects one block, without branches" << kImportHint;
  if (failed(verifyOpCount(function)))
    return failure();

  DenseMap<Value, AddressSpace> actualSpaces;
  std::vector<Operation *> ops = listProgramOps(function.front());
  for (Operation &op : llvm::make_pointee_range(ops)) {
    if (isa<ConcatOp, func::ReturnOp>(op) &&
        op.getNumOperands() > kMaxProgramResults)
      return op.emitOpError() << "writes more than " << kMaxProgramResults
                              << " results or parts of one array";
    if (isa_and_present<arith::ArithDialect>(op.getDialect())) {
      if (!isSupportedArithmetic(&op))
        return op.emitOpError()
               << "is not supported here: between nd ops, arith may only make "
                  "scalar constants and compute signed index values"
               << kImportHint;
    } else if (endsStage(&op) || isa<scf::YieldOp, scf::ConditionOp>(op)) {
      if (!hasStages)
        return op.emitOpError() << "expects nd-outline-stages to have run";
      if (failed(verifyControl(&op)))
        return failure();
    } else if (isa<RandomOp, AdvanceOp>(op)) {
      return op.emitOpError() << "expects nd-expand-random to have run";
    } else if (auto check = dyn_cast<CheckOp>(op)) {
      if (!isKnownAtLaunch(check.getCondition()))
        return op.emitOpError() << "expects a condition known at launch";
    } else if (auto root = dyn_cast<RootOpInterface>(op)) {
      if (failed(verifyRoot(root)))
        return failure();
    } else if (op.hasTrait<OpaqueTrait>()) {
      for (auto [k, operand] : llvm::enumerate(op.getOperands()))
        if (Operation *source = operand.getDefiningOp();
            source && isElementwise(source))
          return op.emitOpError() << "expects operand " << k
                                  << " to be known at launch, but only a "
                                     "kernel could compute it";
    } else if (!isElementwise(&op) &&
               !isa<SizedOpInterface, DimOp, DeallocOp, ImmediateOp, AddressOp,
                    StrideOp, AssumeEqualOp, func::ReturnOp>(op)) {
      return op.emitOpError()
             << "is not supported in an array program" << hintFor(&op);
    }
    if (isa<AddressOp, StrideOp>(op) && !isFunctionArgument(op.getOperand(0)))
      return op.emitOpError() << "expects an argument of the function";
    if (needsStorageLowering(&op))
      return op.emitOpError() << "expects nd-lower-storage-types to have run";
    if (!isa<ViewOpInterface>(op))
      continue;
    if (auto source = dyn_cast<ViewType>(op.getOperand(0).getType())) {
      AddressSpace actual =
          actualSpaces.lookup_or(op.getOperand(0), source.getSpace());
      actualSpaces[op.getResult(0)] = actual;
      if (failed(verifySpace(
              &op, cast<ViewType>(op.getResult(0).getType()).getSpace(),
              actual)))
        return failure();
    }
  }
  return success();
}

} // namespace mlir::nd
