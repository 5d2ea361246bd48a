#include "Lifter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

using namespace mlir;
using namespace mlir::nd;

Type nd::getLiftedType(Type type) {
  return type.isIndex() ? IntegerType::get(type.getContext(), 64) : type;
}

static Attribute getScalarConstant(Value scalar) {
  Attribute value;
  matchPattern(scalar, m_Constant(&value));
  return isa_and_present<IntegerAttr, FloatAttr, ArrayAttr>(value) ? value
                                                                   : nullptr;
}

/// The scalars that `scalar` is lifted from.
static SmallVector<Value> getInputs(Value scalar) {
  Operation *op = scalar.getDefiningOp();
  if (!op || isa<ShapedType>(scalar.getType()))
    return {};
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return extract.getIndices();
  return canTranslate(op) ? op->getOperands() : ValueRange();
}

/// Visits what `root` needs and then `root`, except for what is `done`, which
/// a visit must bring about. Not recursive, since chains can be long.
static void visitInputsFirst(Value root, function_ref<bool(Value)> done,
                             function_ref<void(Value)> visit) {
  SmallVector<Value> pending{root};
  while (!pending.empty()) {
    Value value = pending.back();
    size_t depth = pending.size();
    for (Value input : getInputs(value))
      if (!done(input))
        pending.push_back(input);
    if (pending.size() == depth && !done(pending.pop_back_val()))
      visit(value);
  }
}

bool nd::canLift(Operation *op) {
  if (op->getNumResults() != 1)
    return false;
  Value result = op->getResult(0);
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return getArray(extract.getTensor()) && toElementType(result.getType());
  if (getScalarConstant(result))
    return toElementType(getLiftedType(result.getType())).has_value();
  return isa<linalg::IndexOp, DimOp, ImmediateOp>(op) || canTranslate(op);
}

static bool isWithin(Value value, Operation *user) {
  return user->isAncestor(value.getParentRegion()->getParentOp());
}

static bool canLiftOne(Value scalar, Operation *user) {
  if (isa<ShapedType>(scalar.getType()))
    return getArray(scalar) && !isWithin(scalar, user);
  Operation *op = scalar.getDefiningOp();
  if (!op)
    return isWithin(scalar, user) ||
           toElementType(getLiftedType(scalar.getType()));
  if (isa<tensor::ExtractOp, DimOp>(op) && isWithin(op->getOperand(0), user))
    return false;
  if (isa<linalg::IndexOp>(op))
    return op->getParentOp() == user;
  return canLift(op) && (!isa<ImmediateOp>(op) || !isWithin(scalar, user));
}

bool nd::canLift(ValueRange scalars, Operation *user) {
  // Outside a function, values may be defined in a cycle.
  if (!user->getParentOfType<FunctionOpInterface>())
    return false;
  DenseSet<Value> seen;
  for (Value scalar : scalars)
    visitInputsFirst(
        scalar, [&](Value value) { return seen.contains(value); },
        [&](Value value) { seen.insert(value); });
  return llvm::all_of(seen,
                      [&](Value value) { return canLiftOne(value, user); });
}

Value Lifter::lift(Value scalar) {
  visitInputsFirst(
      scalar, [&](Value value) { return lifted.contains(value); },
      [&](Value value) {
        Value tensor = liftOne(value);
        lifted[value] = tensor;
      });
  return lifted.lookup(scalar);
}

Value Lifter::liftOne(Value scalar) {
  if (isa<ShapedType>(scalar.getType()))
    return scalar;
  Operation *op = scalar.getDefiningOp();
  if (!op && isWithin(scalar, user))
    return argument(cast<BlockArgument>(scalar));
  Type type = getLiftedType(scalar.getType());
  if (Attribute value = getScalarConstant(scalar)) {
    if (scalar.getType().isIndex())
      value = builder.getI64IntegerAttr(cast<IntegerAttr>(value).getInt());
    return builder.fill(builder.scalar(value, type), sizes);
  }
  if (auto index = dyn_cast_if_present<linalg::IndexOp>(op))
    return builder.iota(sizes, static_cast<int64_t>(index.getDim()));
  SmallVector<Value> inputs = llvm::map_to_vector(
      getInputs(scalar), [&](Value input) { return lifted.lookup(input); });
  if (auto extract = dyn_cast_if_present<tensor::ExtractOp>(op))
    return inputs.empty() ? builder.broadcast(extract.getTensor(), sizes)
                          : builder.gather(extract.getTensor(), inputs);
  if (op && canTranslate(op)) {
    Location outer = builder.getLoc();
    builder.setLoc(op->getLoc());
    Value result = translate(builder, op, inputs);
    builder.setLoc(outer);
    return result;
  }
  if (isWithin(scalar, user))
    scalar = builder.clone(*op)->getResult(0);
  if (scalar.getType().isIndex())
    scalar = arith::IndexCastOp::create(builder, type, scalar);
  return builder.fill(scalar, sizes);
}
