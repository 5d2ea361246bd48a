#include "Rebuilder.h"

#include "mlir/IR/BuiltinOps.h"
#include "nd/Dialect/ND/IR/GroupOps.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"

namespace mlir::nd {

static ImplicitLocOpBuilder atEndOf(Block &block) {
  return ImplicitLocOpBuilder::atBlockTerminator(block.getParentOp()->getLoc(),
                                                 &block);
}

static Operation *addMarker(ImplicitLocOpBuilder &builder) {
  return UnrealizedConversionCastOp::create(builder, TypeRange(), ValueRange());
}

Rebuilder::Rebuilder(Block &block, Symbols &symbols, Views views)
    : declarations(atEndOf(block)), work(atEndOf(block)), block(block),
      symbols(symbols), views(views), integersEnd(addMarker(work)),
      declarationsEnd(addMarker(work)) {
  symbols.getBuilder().setInsertionPoint(integersEnd);
  symbols.getBuilder().setLoc(work.getLoc());
  declarations.setInsertionPoint(declarationsEnd);
}

SmallVector<Value> Rebuilder::getIndices(ArrayRef<Sym> values, int64_t unit) {
  return llvm::map_to_vector(values, [&](Sym value) {
    return getIndex(symbols.apply(Symbols::Operator::Div, value, unit));
  });
}

Value Rebuilder::getRamp(ArrayRef<Sym> sizes, const Affine &position) {
  Value offset = getIndex(position.offset);
  SmallVector<Value> extents = getIndices(sizes);
  return RampOp::create(
      work,
      RankedTensorType::get(getDynamicShape(sizes.size()), work.getI64Type()),
      offset, extents, getIndices(position.strides));
}

ViewType Rebuilder::getViewType(const StridedArray &array,
                                std::optional<ndopt::Access> access) {
  auto base = cast<ViewType>(array.base.getType());
  SmallVector<int64_t> unknown = getDynamicShape(array.sizes.size());
  return ViewType::get(base.getContext(), unknown, array.element, unknown,
                       access.value_or(base.getAccess()), base.getSpace());
}

Value Rebuilder::getView(const StridedArray &array, ViewType type) {
  type = type ? type : getViewType(array);
  decltype(known)::key_type key{array.base.getAsOpaquePointer(),
                                type.getAsOpaquePointer(),
                                {array.at.offset}};
  std::get<2>(key).append(array.sizes);
  std::get<2>(key).append(array.at.strides);
  if (auto found = known.find(key); found != known.end())
    return found->second;

  ImplicitLocOpBuilder &builder = views == Views::Early ? declarations : work;
  Value offset = getIndex(array.at.offset);
  SmallVector<Value> sizes = getIndices(array.sizes);
  Value view = StridedOp::create(
      builder, work.getLoc(), type, array.base, offset, sizes,
      getIndices(array.at.strides, elementInfo(array.element).bytes));
  if (builder.getBlock() == &block)
    known.emplace(std::move(key), view);
  return view;
}

void Rebuilder::keep(Operation *op) { op->moveBefore(block.getTerminator()); }

void Rebuilder::finish() {
  SmallVector<Operation *> before;
  SmallVector<Operation *> results;
  for (Operation &op : llvm::make_range(
           block.begin(), std::next(declarationsEnd->getIterator()))) {
    (isa<ResultOp>(op) ? results : before).push_back(&op);
    // What is left of merged bodies may use one another's values.
    if (auto group = dyn_cast<GroupOp>(op))
      group.getRegion().dropAllReferences();
  }
  for (Operation *result : results)
    keep(result);
  for (Operation *op : llvm::reverse(before))
    if (op->use_empty() && !isa<CheckOp>(op))
      op->erase();
}

Value createAlloc(OpBuilder &builder, Location loc, ViewType type,
                  ValueRange sizes) {
  SmallVector<OpFoldResult> mixed;
  for (auto [size, known] : llvm::zip(sizes, type.getShape()))
    mixed.push_back(ShapedType::isDynamic(known) ? OpFoldResult(size)
                                                 : builder.getIndexAttr(known));
  return AllocOp::create(builder, loc, type, mixed);
}

} // namespace mlir::nd
