// Afterwards an element of a storage type is the low bits of an integer, so ops
// that only move elements need no more than new types.

#include "StorageCasts.h"
#include "Supported.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "nd/Dialect/ND/IR/ConstantData.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/Headroom.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/LaunchOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"
#include "nd/Dialect/ND/Transforms/Passes.h"

namespace mlir::nd {

#define GEN_PASS_DEF_NDLOWERSTORAGETYPES
#include "nd/Dialect/ND/Transforms/Passes.h.inc"

static Type lowerType(Type type) {
  if (!holdsStorage(type))
    return type;
  Type element = getDeviceType(getElementTypeOrSelf(type));
  if (auto view = dyn_cast<ViewType>(type))
    return ViewType::get(type.getContext(), view.getShape(), element,
                         view.getExplicitStrides(), view.getAccess(),
                         view.getSpace());
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(element) : element;
}

static bool touchesStorage(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), holdsStorage) ||
         llvm::any_of(op->getResultTypes(), holdsStorage);
}

/// The verifiers of nd's other ops let storage types into none that computes.
static LogicalResult verifyOnlyMoves(Operation *op) {
  if (isa<LaunchOp>(op))
    return op->emitOpError()
           << "cannot pass a storage type to a kernel; nd.bitcast it to 'ui8'";
  if (isa_and_present<NDDialect>(op->getDialect()) || endsStageOrBlock(op) ||
      (isa<arith::ConstantOp>(op) &&
       !isa<ShapedType>(op->getResult(0).getType())))
    return success();
  return op->emitOpError()
         << "cannot take or give a storage type in an array program; for "
            "upstream's dialects, run --convert-to-nd first";
}

/// `number` is an integer or a float.
static Value lowerScalar(ImplicitLocOpBuilder &builder, Attribute number,
                         Type type) {
  APInt bits = type.isInteger()
                   ? cast<IntegerAttr>(number).getValue()
                   : cast<FloatAttr>(number).getValue().bitcastToAPInt();
  Type device = getDeviceType(type);
  return ImmediateOp::create(
      builder, device,
      DenseElementsAttr::get(RankedTensorType::get({}, device),
                             bits.zext(device.getIntOrFloatBitWidth())));
}

static Value lowerConstant(ImplicitLocOpBuilder &builder,
                           ElementsAttr elements) {
  Type stored = elements.getElementType();
  auto type = cast<ShapedType>(lowerType(elements.getType()));
  if (stored.isInteger()) {
    Value wide = createElementwise(
        builder, builder.getLoc(), "cast",
        ConstantOp::create(builder, elements).getResult(), type);
    return expandStorageCast(builder, wide, type.getElementType(), stored);
  }
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(elements))
    return ConstantOp::create(
        builder, DenseResourceElementsAttr::get(type, resource.getRawHandle()));
  return ConstantOp::create(
      builder,
      getFromDeviceBytes(type, cast<DenseElementsAttr>(elements).getRawData()));
}

/// What replaces the one result of `op`, or null if the op can stay. Its
/// operands have been lowered; the first had elements of the type `from`.
static Value expand(Operation *op, Type from) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  if (auto constant = dyn_cast<ConstantOp>(op))
    return lowerConstant(builder, constant.getValue());
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return lowerScalar(builder, constant.getValue(), constant.getType());
  if (auto immediate = dyn_cast<ImmediateOp>(op))
    return lowerScalar(builder, immediate.getValue().getValues<Attribute>()[0],
                       immediate.getType());
  if (op->getName().getStringRef() != "nd.cast")
    return {};
  Type type = op->getResult(0).getType();
  Value result = expandStorageCast(builder, op->getOperand(0), from,
                                   getElementTypeOrSelf(type));
  type = lowerType(type);
  return result.getType() == type
             ? result
             : createElementwise(builder, op->getLoc(), "cast", result, type);
}

static void lowerArguments(Region &region) {
  for (BlockArgument argument : region.getArguments())
    argument.setType(lowerType(argument.getType()));
}

static void lowerSignature(func::FuncOp function) {
  auto original = [](Type type) {
    return TypeAttr::get(getElementTypeOrSelf(type));
  };
  for (auto [k, type] : llvm::enumerate(function.getArgumentTypes()))
    if (holdsStorage(type))
      function.setArgAttr(k, kStorageTypeAttrName, original(type));
  for (auto [k, type] : llvm::enumerate(function.getResultTypes()))
    if (holdsStorage(type))
      function.setResultAttr(k, kStorageTypeAttrName, original(type));
  lowerArguments(function.getBody());
  function.setType(FunctionType::get(
      function.getContext(), function.front().getArgumentTypes(),
      llvm::map_to_vector(function.getResultTypes(), lowerType)));
}

static LogicalResult lower(func::FuncOp function) {
  // Later passes refuse the forms that are passed over here.
  if (function.isExternal() || !function.getBody().hasOneBlock())
    return success();
  bool isNeeded = false;
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes())) {
    if (holdsStorage(type) && !toArrayElementType(getElementTypeOrSelf(type)))
      return success();
    isNeeded |= holdsStorage(type);
  }
  SmallVector<std::pair<Operation *, Type>> ops;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!touchesStorage(op))
      return;
    isNeeded |= needsStorageLowering(op);
    ops.emplace_back(op, op->getNumOperands() == 0
                             ? Type()
                             : getElementTypeOrSelf(op->getOperand(0)));
  });
  if (!isNeeded || !isArrayProgram(function))
    return success();
  for (Operation *op : llvm::make_first_range(ops))
    if (failed(verifyOnlyMoves(op)))
      return failure();

  lowerSignature(function);
  Headroom headroom;
  for (auto [op, from] : ops) {
    if (failed(headroom.check(op->getLoc())))
      return failure();
    if (Value replacement = expand(op, from)) {
      op->getResult(0).replaceAllUsesWith(replacement);
      op->erase();
      continue;
    }
    for (Value result : op->getResults())
      result.setType(lowerType(result.getType()));
    llvm::for_each(op->getRegions(), lowerArguments);
    if (auto bitcast = dyn_cast<BitcastOp>(op))
      bitcast.setElementType(lowerType(bitcast.getElementType()));
  }
  return success();
}

namespace {
struct LowerStorageTypes : impl::NDLowerStorageTypesBase<LowerStorageTypes> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (failed(lower(function)))
        return signalPassFailure();
  }
};
} // namespace

} // namespace mlir::nd
