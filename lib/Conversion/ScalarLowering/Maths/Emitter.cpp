#include "Scalar.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "nd/Dialect/ND/IR/NDDialect.h"

namespace mlir::nd::scalar {

Attribute Scalar::constant() const {
  auto op = value.getDefiningOp<arith::ConstantOp>();
  return op ? op.getValue() : Attribute();
}

Scalar Scalar::like(Operand operand) const {
  return operand.scalar.value ? operand.scalar
                              : emitter->constant(type(), operand);
}

Emitter::Emitter(MLIRContext *context, Operation *symbolTable,
                 ndopt::Target target)
    : builder(context), loc(builder.getUnknownLoc()), target(target),
      symbolTable(symbolTable) {}

void Emitter::moveTo(Operation *op) {
  builder.setInsertionPoint(op);
  loc = op->getLoc();
}

SmallVector<Value, 4> Emitter::values(ArrayRef<Scalar> scalars) {
  return llvm::map_to_vector<4>(scalars, [](Scalar x) { return x.value; });
}

Scalars Emitter::wrap(ValueRange range) {
  return llvm::map_to_vector<4>(range, [&](Value x) { return wrap(x); });
}

Scalar Emitter::constant(TypedAttr value) {
  Block *block = builder.getInsertionBlock();
  while (isa<scf::IfOp, scf::WhileOp>(block->getParentOp()))
    block = block->getParentOp()->getBlock();
  Value &known = constants[{block, value}];
  if (!known) {
    OpBuilder start = OpBuilder::atBlockBegin(block);
    known = arith::ConstantOp::create(start, loc, value);
  }
  return wrap(known);
}

Scalar Emitter::constant(Type type, Operand number) {
  if (isa<FloatType>(type))
    return constant(FloatAttr::get(type, number.real));
  return constant(IntegerAttr::get(
      type, APInt(64, number.integer).trunc(type.getIntOrFloatBitWidth())));
}

/// Other folders of `math` use the host's approximations, and `arith.remf`'s
/// has not always been `fmod`.
static bool foldsExactly(Operation *op) {
  return isa<math::AbsFOp, math::FloorOp, math::CeilOp>(op) ||
         (isa_and_present<arith::ArithDialect>(op->getDialect()) &&
          !isa<arith::RemFOp>(op));
}

std::optional<Scalar> Emitter::evaluate(Operation *op) {
  if (!foldsExactly(op))
    return std::nullopt;
  SmallVector<Attribute, 3> operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(wrap(operand).constant()))
      return std::nullopt;
  SmallVector<OpFoldResult, 1> results;
  if (failed(op->fold(operands, results)) || results.size() != 1)
    return std::nullopt;
  if (auto value = dyn_cast<Value>(results.front()))
    return wrap(value);
  auto value = cast<Attribute>(results.front());
  if (!isa<IntegerAttr, FloatAttr>(value))
    return std::nullopt;
  return constant(cast<TypedAttr>(value));
}

Scalar Emitter::fold(Operation *op) {
  std::optional<Scalar> result = evaluate(op);
  if (!result)
    return wrap(op->getResult(0));
  op->erase();
  return *result;
}

Scalars Emitter::branch(Scalar condition, function_ref<Scalars()> whenTrue,
                        function_ref<Scalars()> whenFalse) {
  if (auto known = dyn_cast_if_present<BoolAttr>(condition.constant()))
    return known.getValue() ? whenTrue() : whenFalse();
  // The result types are known only once an arm is built, so the arms are built
  // in an op without results and then moved.
  auto draft = scf::IfOp::create(builder, loc, TypeRange(), condition.value,
                                 /*addThenBlock=*/true, /*addElseBlock=*/true);
  builder.setInsertionPointToStart(draft.thenBlock());
  scf::YieldOp::create(builder, loc, values(whenTrue()));
  builder.setInsertionPointToStart(draft.elseBlock());
  scf::YieldOp::create(builder, loc, values(whenFalse()));
  builder.setInsertionPointAfter(draft);
  auto op = scf::IfOp::create(builder, loc, draft.thenYield().getOperandTypes(),
                              condition.value, false, false);
  op.getThenRegion().takeBody(draft.getThenRegion());
  op.getElseRegion().takeBody(draft.getElseRegion());
  draft.erase();
  return wrap(op.getResults());
}

Scalars Emitter::loop(ArrayRef<Scalar> initial,
                      function_ref<Scalar(ArrayRef<Scalar>)> continues,
                      Body step) {
  SmallVector<Value, 4> inputs = values(initial);
  auto op = scf::WhileOp::create(builder, loc, ValueRange(inputs).getTypes(),
                                 inputs, nullptr, nullptr);
  builder.setInsertionPointToStart(op.getBeforeBody());
  scf::ConditionOp::create(builder, loc,
                           continues(wrap(op.getBeforeArguments())).value,
                           op.getBeforeArguments());
  builder.setInsertionPointToStart(op.getAfterBody());
  scf::YieldOp::create(builder, loc,
                       values(step(wrap(op.getAfterArguments()))));
  builder.setInsertionPointAfter(op);
  return wrap(op.getResults());
}

Scalars Emitter::call(StringRef name, ArrayRef<Scalar> arguments, Body body) {
  if (!symbolTable)
    return body(arguments);
  SmallVector<Value, 4> inputs = values(arguments);
  std::string symbol =
      ("nd_" + name + (arguments.front().isFloat() ? "_f" : "_i") +
       Twine(arguments.front().width()))
          .str();
  Operation *&known = functions[symbol];
  if (!known) {
    OpBuilder::InsertionGuard guard(builder);
    TypeRange types = ValueRange(inputs).getTypes();
    auto function =
        func::FuncOp::create(loc, symbol, builder.getFunctionType(types, {}));
    function.setPrivate();
    symbols.getSymbolTable(symbolTable).insert(function);
    builder.setInsertionPointToStart(function.addEntryBlock());
    auto exit = func::ReturnOp::create(
        builder, loc, values(body(wrap(function.getArguments()))));
    function.setType(builder.getFunctionType(types, exit.getOperandTypes()));
    known = function;
  }
  return wrap(
      func::CallOp::create(builder, loc, cast<func::FuncOp>(known), inputs)
          .getResults());
}

Scalars Emitter::specialize(StringRef name, ArrayRef<Scalar> arguments,
                            Body body) {
  if (llvm::any_of(arguments, [](Scalar x) { return bool(x.constant()); }))
    return body(arguments);
  return call(name, arguments, body);
}

void rewriteScalars(Operation *root,
                    function_ref<Scalars(Emitter &, Operation *)> rule) {
  SmallVector<Operation *> ops;
  DominanceInfo dominance;
  // Elsewhere an op may be its own operand.
  auto isOrdered = [&](Block *block) {
    return dominance.hasSSADominance(block) &&
           dominance.isReachableFromEntry(block);
  };
  root->walk([&](Operation *op) {
    if (op != root && op->getNumResults() > 0 && op->getNumRegions() == 0 &&
        isOrdered(op->getBlock()))
      ops.push_back(op);
  });
  std::map<Operation *, Emitter> emitters;
  for (Operation *op : ops) {
    Operation *table = op->getParentWithTrait<OpTrait::SymbolTable>();
    if (table && !root->isAncestor(table))
      table = nullptr;
    auto found = emitters.find(table);
    if (found == emitters.end())
      found =
          emitters.try_emplace(table, op->getContext(), table, lookupTarget(op))
              .first;
    found->second.moveTo(op);
    Scalars results = rule(found->second, op);
    if (results.empty())
      continue;
    for (auto [old, result] : llvm::zip_equal(op->getResults(), results))
      old.replaceAllUsesWith(result.value);
    op->erase();
  }
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && op->getNumResults() > 0 && isOpTriviallyDead(op))
      op->erase();
  });
}

} // namespace mlir::nd::scalar
