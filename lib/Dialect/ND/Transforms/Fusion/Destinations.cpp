// The memory that a block has, and what the block leaves in it: stores and
// results, which is where requests begin.

#include "ViewSinker.h"
#include "nd/Dialect/ND/IR/ConstantData.h"
#include "nd/Dialect/ND/IR/GroupOps.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/Opaque.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/IR/ScatterOps.h"

namespace mlir::nd {

static ElementsAttr widen(ElementsAttr constant, Type element) {
  ShapedType type = constant.getShapedType();
  if (type.getElementType() == element)
    return constant;
  std::vector<char> bytes(getDeviceSize(type));
  readDeviceBytes(constant, bytes);
  return getFromDeviceBytes(type.clone(element), bytes);
}

static Value createBuffer(OpBuilder &builder, Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  return BufferOp::create(builder, tensor.getLoc(),
                          ViewType::get(builder.getContext(), type.getShape(),
                                        type.getElementType(), {},
                                        ndopt::Access::Read),
                          tensor);
}

/// Whether the op writes its first operand to its second.
static bool isWrite(Operation *op) {
  return isa<StoreOp, AtomicOp, CopyOp, ScatterOp, CompressOp>(op);
}

/// What `nd.result` takes to give `tensor`.
static ViewType getResultMemory(Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  return ViewType::get(type.getContext(), type.getShape(),
                       type.getElementType());
}

/// The view that stands for an argument, a constant or an allocation.
Value ViewSinker::getBase(Value original) {
  OpBuilder &builder = rebuilder.declarations;
  auto constant = original.getDefiningOp<ConstantOp>();
  Value &base = constant ? constants[constant.getValue()] : bases[original];
  if (base)
    return base;
  if (constant) {
    ElementsAttr value = widen(constant.getValue(), getDeviceElement(original));
    return base = createBuffer(builder,
                               ConstantOp::create(builder, constant.getLoc(),
                                                  value.getType(), value));
  }
  auto view = dyn_cast<ViewType>(original.getType());
  if (isa<BlockArgument>(original))
    return base = view ? original : createBuffer(builder, original);
  Value result = returned.lookup(original);
  ViewType type =
      result ? getResultMemory(result)
             : ViewType::get(view.getContext(), getDynamicShape(view.getRank()),
                             getDeviceElement(original), {},
                             ndopt::Access::ReadWrite, view.getSpace());
  return base = createAlloc(
             builder, original.getLoc(), type,
             rebuilder.getIndices(shapes.getShape(result ? result : original)));
}

Transfer ViewSinker::getTransfer(Value array) {
  const Placement &placement = *shapes.getPlacement(array);
  return {{getBase(placement.base), getDeviceElement(array),
           shapes.getShape(array), placement.at},
          getTime(placement.load)};
}

Transfer ViewSinker::addTemporary(Value value, Shape sizes, StringRef reason) {
  OpBuilder &builder = rebuilder.declarations;
  ViewType type = reason.empty() ? getResultMemory(value)
                                 : ViewType::get(value.getContext(),
                                                 getDynamicShape(sizes.size()),
                                                 getDeviceElement(value));
  Value memory = TemporaryOp::create(
      builder, value.getLoc(), type, rebuilder.getIndices(sizes),
      reason.empty() ? nullptr : builder.getStringAttr(reason));
  return {StridedArray::whole(memory, std::move(sizes)),
          getTime(value.getDefiningOp())};
}

/// Those that are loaded whole after their last store need no copy.
void ViewSinker::findReturnedAllocations() {
  DenseMap<Value, int64_t> lastWrites;
  for (Operation *op : program)
    if (isWrite(op) || op->hasTrait<OpaqueTrait>())
      for (Value operand : op->getOperands())
        if (isa<ViewType>(operand.getType()) && mayWrite(op, operand))
          lastWrites[shapes.getPlacement(operand)->base] = getTime(op);

  for (Value value : block.getTerminator()->getOperands()) {
    const Placement *placement = shapes.getPlacement(value);
    auto alloc = placement ? placement->base.getDefiningOp<AllocOp>() : nullptr;
    Shape sizes = shapes.getShape(value);
    if (alloc &&
        alloc.getType().getSpace() != ndopt::AddressSpace::GlobalHost &&
        lastWrites.lookup(alloc) < getTime(placement->load) &&
        getDeviceElement(value) == getDeviceElement(alloc) &&
        placement->at == getRowMajor(sizes, getElementBytes(value)) &&
        product(sizes) == product(shapes.getShape(alloc)))
      returned.try_emplace(alloc, value);
  }
}

Value ViewSinker::addResult(Value value) {
  if (const Placement *placement = shapes.getPlacement(value);
      placement && returned.lookup(placement->base) == value &&
      handedOver.insert(placement->base).second)
    return getBase(placement->base);
  Transfer to = addTemporary(value, shapes.getShape(value), {});
  ++to.time;
  store(value.getLoc(), value, to);
  return to.base;
}

LogicalResult ViewSinker::checkDestination(Operation *op, const Transfer &to) {
  constexpr StringLiteral kMessage = "cannot write a view that overlaps itself";
  if (std::optional<bool> overlaps = overlapsItself(to))
    return *overlaps ? op->emitOpError(kMessage) : success();
  ImplicitLocOpBuilder &builder = rebuilder.work;
  builder.setLoc(op->getLoc());
  Value overlaps = OverlapsItselfOp::create(builder, builder.getI1Type(),
                                            rebuilder.getView(to));
  CheckOp::create(
      builder, (IntExpr(builder, overlaps) == 0).getCondition(builder),
      builder.getStringAttr(op->getName().getStringRef() + ": " + kMessage),
      ValueRange());
  return success();
}

/// Does nothing for an op that touches no memory, or only loads.
LogicalResult ViewSinker::addWrite(Operation *op) {
  if (op->hasTrait<OpaqueTrait>())
    drafts.emplace_back(Group::around(op, getTime(op), [&](Value view) {
      return StridedArray(getTransfer(view));
    }));
  if (!isWrite(op))
    return success();
  Value source = op->getOperand(0);
  Value view = op->getOperand(1);
  Transfer to = getTransfer(view);
  to.time = getTime(op);
  if (auto atomic = dyn_cast<AtomicOp>(op)) {
    Use use = addGroup(op->getLoc(), to.sizes);
    use.draft->atomic = atomic.getKind();
    addOutput(use, request(source, use), to);
    return success();
  }
  if (shapes.getPlacement(view)->mayOverlapItself &&
      failed(checkDestination(op, to)))
    return failure();
  if (isa<StoreOp>(op)) {
    store(op->getLoc(), source, to);
    return success();
  }
  if (!isa<CopyOp>(op)) {
    addScatter(op, std::move(to));
    return success();
  }
  Transfer from = getTransfer(source);
  from.time = to.time - 1;
  Use use = addGroup(op->getLoc(), to.sizes);
  addOutput(use, use.scope->read(op->getLoc(), from, use.map), to);
  return success();
}

} // namespace mlir::nd
