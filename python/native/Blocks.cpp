// The loops and branches of a `Builder`.

#include "Builder.h"
#include "Draft.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

using namespace mlir;

namespace ndopt::python {

static SmallVector<mlir::Value> lookUp(Draft &draft,
                                       const Builder::Values &values) {
  return llvm::map_to_vector(
      values, [&](Builder::Value value) { return draft.values.at(value); });
}

/// `values` have the sizes of `likes`.
static Builder::Values rememberLike(Draft &draft, ValueRange values,
                                    ValueRange likes) {
  Builder::Values numbers;
  for (auto [value, like] : llvm::zip(values, likes)) {
    draft.sizeSources.addLike(value, like);
    numbers.push_back(remember(draft, value));
  }
  return numbers;
}

std::pair<Builder::Block, Builder::Values>
Builder::createBlock(const Values &likes) {
  Location loc = draft->builder.getLoc();
  if (!draft->spareBlocks) {
    draft->context->loadDialect<scf::SCFDialect>();
    auto atStart = OpBuilder::atBlockBegin(&draft->function.front());
    draft->spareBlocks =
        &scf::ExecuteRegionOp::create(atStart, loc, TypeRange()).getRegion();
  }
  mlir::Block &block = draft->spareBlocks->emplaceBlock();
  draft->blocks.push_back(&block);
  SmallVector<mlir::Value> models = lookUp(*draft, likes);
  for (mlir::Value model : models)
    block.addArgument(model.getType(), loc);
  return {draft->blocks.size() - 1,
          rememberLike(*draft, block.getArguments(), models)};
}

void Builder::appendTo(std::optional<Block> block) {
  draft->builder.setInsertionPointToEnd(block ? draft->blocks.at(*block)
                                              : &draft->function.front());
}

static ImplicitLocOpBuilder take(Draft &draft, Builder::Block number,
                                 Region &region) {
  mlir::Block *block = draft.blocks.at(number);
  region.getBlocks().clear();
  region.getBlocks().splice(region.end(), draft.spareBlocks->getBlocks(),
                            block);
  return ImplicitLocOpBuilder::atBlockEnd(draft.builder.getLoc(), block);
}

/// Types may differ in which sizes are static.
static void yield(ImplicitLocOpBuilder builder, SmallVector<mlir::Value> values,
                  TypeRange types) {
  for (auto [value, type] : llvm::zip(values, types))
    if (value.getType() != type)
      value = nd::ViewCastOp::create(builder, type, value);
  scf::YieldOp::create(builder, values);
}

Builder::Values Builder::createFor(Value lower, Value upper,
                                   const Values &initial, Block body,
                                   const Values &next) {
  SmallVector<mlir::Value> bounds =
      lookUp(*draft, {lower, upper, createIndex(1)});
  auto loop = scf::ForOp::create(draft->builder, bounds[0], bounds[1],
                                 bounds[2], lookUp(*draft, initial));
  yield(take(*draft, body, loop.getRegion()), lookUp(*draft, next),
        loop.getResultTypes());
  return rememberLike(*draft, loop.getResults(), loop.getInitArgs());
}

Builder::Values Builder::createWhile(const Values &initial, Block test,
                                     Value condition, Block body,
                                     const Values &next) {
  SmallVector<mlir::Value> values = lookUp(*draft, initial);
  auto loop = scf::WhileOp::create(draft->builder,
                                   TypeRange(ValueRange(values)), values);
  ImplicitLocOpBuilder builder = take(*draft, test, loop.getBefore());
  scf::ConditionOp::create(builder, draft->values.at(condition),
                           loop.getBeforeArguments());
  yield(take(*draft, body, loop.getAfter()), lookUp(*draft, next),
        loop.getResultTypes());
  return rememberLike(*draft, loop.getResults(), values);
}

static Type generalize(Type first, Type second) {
  auto tensor = dyn_cast<RankedTensorType>(first);
  if (!tensor)
    return first;
  SmallVector<int64_t> sizes(tensor.getShape());
  for (auto [size, other] :
       llvm::zip(sizes, cast<ShapedType>(second).getShape()))
    size = size == other ? size : ShapedType::kDynamic;
  return tensor.clone(sizes);
}

Builder::Values Builder::createIf(Value condition, Block first,
                                  const Values &fromFirst, Block second,
                                  const Values &fromSecond) {
  SmallVector<mlir::Value> a = lookUp(*draft, fromFirst);
  SmallVector<mlir::Value> b = lookUp(*draft, fromSecond);
  SmallVector<Type> types;
  for (auto [x, y] : llvm::zip(a, b))
    types.push_back(generalize(x.getType(), y.getType()));
  auto branch =
      scf::IfOp::create(draft->builder, types, draft->values.at(condition),
                        /*addThenBlock=*/false, /*addElseBlock=*/false);
  yield(take(*draft, first, branch.getThenRegion()), a, types);
  yield(take(*draft, second, branch.getElseRegion()), b, types);
  for (auto [result, like] : llvm::zip(branch.getResults(), b))
    draft->sizeSources.addLike(result, like);
  return rememberLike(*draft, branch.getResults(), a);
}

static bool isVisible(mlir::Value value, Operation *user) {
  return value.getParentBlock()->findAncestorOpInBlock(*user) != nullptr;
}

/// Python keeps the values that it has emitted for an array, such as its sizes
/// and views, in whichever block it first needed them. A load that is reached
/// this way serves only for its sizes.
static void recomputeOperands(Operation *user) {
  IRMapping copies;
  OpBuilder builder(user);
  auto findMissing = [&](Operation *op) -> mlir::Value {
    for (mlir::Value operand : op->getOperands())
      if (!isVisible(copies.lookupOrDefault(operand), user))
        return operand;
    return {};
  };
  for (SmallVector<Operation *> pending{user}; !pending.empty();) {
    mlir::Value missing = findMissing(pending.back());
    if (!missing) {
      Operation *op = pending.pop_back_val();
      if (op == user)
        break;
      builder.clone(*op, copies);
      continue;
    }
    Operation *source = missing.getDefiningOp();
    if (!source || source->getNumRegions() != 0 ||
        !(isMemoryEffectFree(source) || isa<nd::LoadOp>(source)))
      fail(ErrorKind::Type, "a value that was computed in a loop or a branch "
                            "is used outside it; return it instead");
    pending.push_back(source);
  }
  for (OpOperand &operand : user->getOpOperands())
    operand.set(copies.lookupOrDefault(operand.get()));
}

void closeBlocks(Draft &draft) {
  if (!draft.spareBlocks)
    return;
  Operation *holder = draft.spareBlocks->getParentOp();
  draft.function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op == holder)
      return WalkResult::skip();
    recomputeOperands(op);
    return WalkResult::advance();
  });
  holder->erase();
  draft.spareBlocks = nullptr;
}

} // namespace ndopt::python
