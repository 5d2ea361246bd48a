// Writes out what a `StagePlan` has decided.

#include "CarryMemory.h"
#include "Dialect/ND/Transforms/Prepare/Supported.h"
#include "StagePlan.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "nd/Dialect/ND/IR/ControlOps.h"
#include "nd/Dialect/ND/IR/Headroom.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"
#include "nd/Dialect/ND/Transforms/Passes.h"

namespace mlir::nd {

#define GEN_PASS_DEF_NDOUTLINESTAGES
#include "nd/Dialect/ND/Transforms/Passes.h.inc"

namespace {

class Outliner {
public:
  Outliner(func::FuncOp function, SymbolTable &symbols,
           const SetVector<Value> &owned, ShapeAnalysis &shapes)
      : function(function), symbols(symbols), owned(owned), shapes(shapes),
        recomputation(function, owned, shapes), plan(function, recomputation) {}

  LogicalResult run(bool remarks);

private:
  Value getMemory(Value value) const {
    return memories.lookup_or(value, value);
  }
  LogicalResult outline(Stage &stage);
  func::FuncOp createFunction(const Stage &stage, ValueRange operands);
  void fillFunction(const Stage &stage, func::FuncOp callee);
  void cloneOps(const Stage &stage, ImplicitLocOpBuilder &builder,
                IRMapping &mapping);
  void passOperands(const Stage &stage, ValueRange returned);
  void freeMemory();
  void eraseOriginals(ArrayRef<Operation *> originals);

  func::FuncOp function;
  SymbolTable &symbols;
  const SetVector<Value> &owned;
  ShapeAnalysis &shapes;
  Recomputation recomputation;
  StagePlan plan;
  /// The view that holds each export.
  DenseMap<Value, Value> memories;
  size_t functionCount = 0;
  Headroom headroom;
};

} // namespace

func::FuncOp Outliner::createFunction(const Stage &stage, ValueRange operands) {
  OpBuilder builder(function.getContext());
  auto callee = func::FuncOp::create(
      builder, stage.begin->getLoc(),
      (function.getName() + "_stage" + Twine(functionCount++)).str(),
      builder.getFunctionType(operands.getTypes(), {}));
  callee.setPrivate();
  symbols.insert(callee);
  callee.addEntryBlock();
  for (auto [argument, operand] : llvm::zip(callee.getArguments(), operands))
    argument.setLoc(operand.getLoc());
  SmallVector<DictionaryAttr> marks(stage.inputs.size());
  for (Value value : stage.imports) {
    NamedAttrList list;
    if (isa<TensorType>(value.getType()) || recomputation.isDistinct(value)) {
      list.set(CallStageOp::kDistinctAttrName, builder.getUnitAttr());
      if (LastUse last = plan.lastUses.lookup(value);
          last.stage == &stage && last.kind == LastUse::Kind::InStage)
        list.set(CallStageOp::kDonatedAttrName, builder.getUnitAttr());
    }
    marks.push_back(list.getDictionary(builder.getContext()));
  }
  callee.setAllArgAttrs(marks);
  return callee;
}

/// Also says which sizes of the stage's arguments are constants, or equal to
/// other integers that it has.
void Outliner::cloneOps(const Stage &stage, ImplicitLocOpBuilder &builder,
                        IRMapping &mapping) {
  std::map<Sym, Value> sizes;
  auto assume = [&](Value integer, Sym known) {
    if (std::optional<int64_t> constant = known.getConstant())
      AssumeEqualOp::create(builder, integer, IntExpr(*constant).get(builder));
    else if (auto [first, isNew] = sizes.try_emplace(known, integer); !isNew)
      AssumeEqualOp::create(builder, integer, first->second);
  };
  for (Value value : llvm::concat<const Value>(stage.inputs, stage.imports)) {
    Value inner = mapping.lookup(value);
    if (value.getType().isIndex())
      assume(inner, shapes.getSym(value));
    for (auto [axis, known] : llvm::enumerate(shapes.getShape(value)))
      if (cast<ShapedType>(value.getType()).isDynamicDim(axis))
        assume(DimOp::create(builder, inner, axis), known);
  }

  SmallVector<Operation *> ops(stage.ops.getArrayRef());
  llvm::sort(ops, [&](Operation *a, Operation *b) {
    return recomputation.getPosition(a) < recomputation.getPosition(b);
  });
  for (Operation *op : ops) {
    Operation *copy = builder.clone(*op, mapping);
    if (!StagePlan::isOnHost(op) || !op->getResult(0).getType().isIndex())
      continue;
    if (Sym known = shapes.getSym(Value(op->getResult(0)));
        sizes.contains(known))
      assume(copy->getResult(0), known);
  }
}

void Outliner::fillFunction(const Stage &stage, func::FuncOp callee) {
  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(callee.getLoc(), &callee.front());
  IRMapping mapping;
  mapping.map(stage.inputs, callee.getArguments());
  for (auto [value, memory] :
       llvm::zip(stage.imports,
                 callee.getArguments().take_back(stage.imports.size())))
    mapping.map(value, isa<TensorType>(value.getType())
                           ? LoadOp::create(builder, value.getLoc(), memory)
                           : Value(memory));

  cloneOps(stage, builder, mapping);

  SmallVector<Value> results;
  for (Value value : stage.exports) {
    Value result = mapping.lookup(value);
    // Fusion hands over an allocation that is loaded last, without a copy.
    if (auto alloc = result.getDefiningOp<AllocOp>())
      result = LoadOp::create(builder, alloc.getLoc(), alloc);
    results.push_back(result);
  }
  for (OpOperand *operand : stage.returns)
    results.push_back(mapping.lookup(operand->get()));
  func::ReturnOp::create(builder, stage.end->getLoc(), results);
  callee.setFunctionType(
      builder.getFunctionType(callee.getArgumentTypes(), ValueRange(results)));
}

void Outliner::passOperands(const Stage &stage, ValueRange returned) {
  ImplicitLocOpBuilder builder(stage.end->getLoc(), stage.end);
  auto pass = [&](OpOperand *operand, Value memory) {
    if (isa<func::ReturnOp>(stage.end))
      memory = ResultOp::create(builder, operand->get().getType(), memory);
    operand->set(memory);
  };
  for (auto [operand, value] : stage.passed)
    pass(operand, getMemory(value));
  for (auto [operand, tensor] : llvm::zip(stage.returns, returned))
    pass(operand,
         BufferOp::create(builder, getMemoryType(tensor.getType()), tensor));
  for (OpOperand &operand : stage.end->getOpOperands())
    operand.set(getMemory(operand.get()));
  if (isa<ReadBackOp>(stage.end) && !stage.returns.empty()) {
    builder.setInsertionPointAfter(stage.end);
    DeallocOp::create(builder, stage.end->getOperand(0));
  }
}

LogicalResult Outliner::outline(Stage &stage) {
  if (failed(headroom.check(stage.end->getLoc(), stage.ops.size())))
    return failure();
  SmallVector<Value> operands(stage.inputs.getArrayRef());
  for (Value value : stage.imports)
    operands.push_back(getMemory(value));
  func::FuncOp callee = createFunction(stage, operands);
  fillFunction(stage, callee);

  ImplicitLocOpBuilder builder(stage.end->getLoc(), stage.end);
  auto call = CallStageOp::create(builder, callee.getResultTypes(),
                                  callee.getName(), operands);
  // The stage's checks guard the arithmetic that remains.
  for (Operation *op : stage.hostOps)
    if (!isa<DimOp>(op))
      op->moveBefore(stage.end);
  for (auto [value, tensor] : llvm::zip(stage.exports, call.getResults())) {
    Type type = value.getType();
    memories[value] = BufferOp::create(
        builder, value.getLoc(),
        isa<ViewType>(type) ? type : getMemoryType(type), tensor);
  }
  passOperands(stage, call.getResults().drop_front(stage.exports.size()));
  return success();
}

/// An allocation that a loop or a branch carries as a view may have other names
/// by then, and lives until the function ends.
void Outliner::freeMemory() {
  OpBuilder builder(function.getContext());
  for (auto [value, last] : plan.lastUses) {
    if (last.kind == LastUse::Kind::GivenAway ||
        (isa<ViewType>(value.getType()) && !recomputation.isDistinct(value)))
      continue;
    builder.setInsertionPoint(last.stage->end);
    if (last.kind == LastUse::Kind::InEnd)
      builder.setInsertionPointAfter(last.stage->end);
    DeallocOp::create(builder, value.getLoc(), getMemory(value));
  }
  for (Value memory : owned) {
    if (plan.lastUses.contains(memory))
      continue;
    builder.setInsertionPointAfterValue(memory);
    DeallocOp::create(builder, memory.getLoc(), memory);
  }
}

void Outliner::eraseOriginals(ArrayRef<Operation *> originals) {
  for (Operation *op : llvm::reverse(originals))
    if (op->use_empty() && !endsStageOrBlock(op))
      op->erase();
}

LogicalResult Outliner::run(bool remarks) {
  for (const Stage &stage : plan.stages) {
    for (Value value : stage.exports) {
      auto view = dyn_cast<ViewType>(value.getType());
      if (view && (!allowsLoad(view.getAccess()) ||
                   !toElementType(view.getElementType())))
        return value.getDefiningOp()->emitOpError()
               << "is used across a loop, a branch or a read-back, so "
                  "nd.load must be able to read it, but it is "
               << view;
      if (remarks && !view &&
          plan.lastUses.lookup(value).kind != LastUse::Kind::GivenAway)
        emitRemark(value.getLoc(), "needs a temporary: it is used in or after "
                                   "a loop, a branch or a read-back");
    }
  }
  std::vector<Operation *> originals = listProgramOps(function.front());
  for (Stage &stage : plan.stages)
    if (failed(outline(stage)))
      return failure();
  freeMemory();
  eraseOriginals(originals);
  return success();
}

static LogicalResult outlineStages(func::FuncOp function, SymbolTable &symbols,
                                   bool remarks) {
  SetVector<Value> owned;
  ShapeAnalysis shapes(function);
  if (failed(verifySupported(function, /*hasStages=*/true)) ||
      failed(carryMemory(function, owned)) || failed(shapes.propagate()))
    return failure();
  updateInPlace(owned, shapes);
  return Outliner(function, symbols, owned, shapes).run(remarks);
}

namespace {
struct OutlineStages : impl::NDOutlineStagesBase<OutlineStages> {
  using Base::Base;

  void runOnOperation() override {
    auto functions = llvm::filter_to_vector(
        getOperation().getOps<func::FuncOp>(), [](func::FuncOp function) {
          return llvm::any_of(llvm::make_pointer_range(function.getOps()),
                              endsStage) &&
                 isArrayProgram(function);
        });
    if (functions.empty())
      return markAllAnalysesPreserved();
    SymbolTable symbols(getOperation());
    for (func::FuncOp function : functions)
      if (failed(outlineStages(function, symbols, remarks)))
        return signalPassFailure();
  }
};
} // namespace

} // namespace mlir::nd
