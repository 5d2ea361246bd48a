#include "Lifter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "nd/Dialect/ND/IR/ControlOps.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

using namespace mlir;
using namespace mlir::nd;

Type nd::getLiftedType(Type type) {
  return type.isIndex() ? IntegerType::get(type.getContext(), 64) : type;
}

bool nd::hasLiftedType(Type type) {
  return getDeviceType(getLiftedType(type)) != nullptr;
}

bool nd::isInProgram(Operation *op) {
  Operation *parent = op->getParentOp();
  while (
      isa_and_present<scf::ForOp, scf::IfOp, scf::IndexSwitchOp, scf::WhileOp>(
          parent))
    parent = parent->getParentOp();
  return isa_and_present<func::FuncOp>(parent) &&
         !parent->getParentOfType<gpu::GPUModuleOp>();
}

/// An `scf.if` on elements. Both of its sides are computed.
static bool isChoice(Operation *op) {
  return isa_and_present<scf::IfOp>(op) && !isInProgram(op);
}

/// An integer that the plan has, and that no scalar op computes.
static bool isFromPlan(Value scalar) {
  Operation *op = scalar.getDefiningOp();
  return isa_and_present<ReadBackOp, scf::ForOp, scf::IfOp, scf::WhileOp>(op) &&
         isInProgram(op) && scalar.getType().isIntOrIndex();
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
  if (isChoice(op)) {
    auto choice = cast<scf::IfOp>(op);
    unsigned k = cast<OpResult>(scalar).getResultNumber();
    return {choice.getCondition(), choice.thenYield().getOperand(k),
            choice.elseYield().getOperand(k)};
  }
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
  if (isChoice(op))
    return llvm::all_of(op->getResultTypes(), hasLiftedType);
  if (op->getNumResults() != 1)
    return false;
  Value result = op->getResult(0);
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return getArray(extract.getTensor()) != nullptr;
  if (getScalarConstant(result))
    return hasLiftedType(result.getType());
  return isa<linalg::IndexOp, DimOp, ImmediateOp>(op) || canTranslate(op);
}

static bool isWithin(Value value, Operation *user) {
  return user->isAncestor(value.getParentRegion()->getParentOp());
}

static bool canLiftOne(Value scalar, Operation *user) {
  if (isa<ShapedType>(scalar.getType()))
    return getArray(scalar) && !isWithin(scalar, user);
  Operation *op = scalar.getDefiningOp();
  if (!op && isWithin(scalar, user))
    return scalar.getParentRegion()->getParentOp() == user;
  if (!op || isFromPlan(scalar))
    return hasLiftedType(scalar.getType());
  if (isa<tensor::ExtractOp, DimOp>(op) && isWithin(op->getOperand(0), user))
    return false;
  if (isa<linalg::IndexOp>(op))
    return op->getParentOfType<linalg::LinalgOp>() == user;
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

bool nd::canLiftBody(Operation *user) {
  Block &body = user->getRegion(0).front();
  SmallVector<Value> needed(body.back().getOperands());
  for (Operation &op : body) {
    if (auto assertion = dyn_cast<cf::AssertOp>(op))
      needed.push_back(assertion.getArg());
    else if (!isMemoryEffectFree(&op))
      return false;
  }
  return canLift(needed, user);
}

Value Lifter::guard(Value tensor) {
  for (auto assertion : user->getRegion(0).getOps<cf::AssertOp>())
    tensor =
        builder.guard(tensor, lift(assertion.getArg()), assertion.getMsgAttr());
  return tensor;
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
  if (auto index = dyn_cast_if_present<linalg::IndexOp>(op)) {
    auto loop = static_cast<int64_t>(index.getDim());
    return loops.contains(loop) ? loops[loop] : builder.iota(sizes, loop);
  }
  SmallVector<Value> inputs = llvm::map_to_vector(
      getInputs(scalar), [&](Value input) { return lifted.lookup(input); });
  if (isChoice(op))
    return builder.apply("where", inputs);
  if (auto extract = dyn_cast_if_present<tensor::ExtractOp>(op)) {
    if (inputs.empty())
      return builder.broadcast(extract.getTensor(), sizes);
    return isChoice(op->getParentOp())
               ? gatherSafely(extract.getTensor(), inputs)
               : builder.gather(extract.getTensor(), inputs);
  }
  if (op && canTranslate(op)) {
    Location outer = builder.getLoc();
    builder.setLoc(op->getLoc());
    Value result = translate(builder, op, inputs);
    builder.setLoc(outer);
    return result;
  }
  return liftLeaf(isWithin(scalar, user) ? builder.clone(*op)->getResult(0)
                                         : scalar);
}

Value Lifter::liftLeaf(Value scalar) {
  Type type = scalar.getType();
  bool isCondition = type.isInteger(1) && !scalar.getDefiningOp<ImmediateOp>();
  if (!type.isIndex() && !isCondition)
    return builder.fill(scalar, sizes);
  scalar = arith::IndexCastOp::create(builder, builder.getI64Type(),
                                      builder.integer(scalar).get(builder));
  return builder.cast(builder.fill(scalar, sizes), getLiftedType(type));
}

/// On the side of a choice that is not taken, indices may be anything, and the
/// tensor empty.
Value Lifter::gatherSafely(Value tensor, MutableArrayRef<Value> indices) {
  Sizes missing;
  for (const IntExpr &size : builder.sizes(tensor))
    missing.push_back(max(1 - size, 0));
  if (!llvm::all_of(missing, [](const IntExpr &count) { return count.is(0); }))
    tensor = builder.pad(tensor, builder.zero(getElementTypeOrSelf(tensor)),
                         Sizes(missing.size(), 0), missing);
  for (auto [index, size] : llvm::zip(indices, builder.sizes(tensor))) {
    Value last = liftLeaf((size - 1).get(builder));
    index = builder.apply("clip", {index, builder.constant(0, index), last});
  }
  return builder.gather(tensor, indices);
}
