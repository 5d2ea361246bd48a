// What each op that needs no memory becomes in the body of a group.

#include "CostRule.h"
#include "Gathers.h"
#include "ViewSinker.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "nd/Dialect/ND/IR/ConstantData.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

namespace mlir::nd {

Value ViewSinker::expand(Operation *op, const Use &use) {
  Location loc = op->getLoc();
  const Scope &scope = *use.scope;
  if (isElementwise(op)) {
    SmallVector<Value> operands;
    for (Value operand : op->getOperands())
      operands.push_back(request(operand, use));
    ImplicitLocOpBuilder builder = use.draft->getBuilder(loc);
    return cloneElementwise(builder, op, operands);
  }
  if (auto view = dyn_cast<ViewOpInterface>(op))
    return expandView(view, use);
  if (auto pad = dyn_cast<PadOp>(op))
    return expandPad(pad, use);
  if (auto join = dyn_cast<ConcatOp>(op)) {
    std::optional<Value> part = requestPart(join, use);
    return part ? *part : expandJoin(join, use);
  }
  if (auto gather = dyn_cast<GatherOp>(op))
    return expandGather(gather, use);
  if (auto fill = dyn_cast<FillOp>(op))
    return request(fill.getValue(), use.asScalar());
  if (auto iota = dyn_cast<IotaOp>(op))
    return scope.apply(loc, "cast",
                       scope.getPosition(loc, use.map[iota.getAxis()]),
                       iota.getElementType());
  if (auto constant = dyn_cast<ConstantOp>(op))
    return scope.getImmediate(loc, getSplatElement(constant.getValue()));
  return expandScalar(op, use);
}

Value ViewSinker::expandScalar(Operation *op, const Use &use) {
  Location loc = op->getLoc();
  const Scope &scope = *use.scope;
  Type type = op->getResult(0).getType();
  if (auto immediate = dyn_cast<ImmediateOp>(op))
    return scope.getImmediate(loc,
                              cast<DenseElementsAttr>(immediate.getValue()));
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return scope.getImmediate(
        loc, DenseElementsAttr::get(RankedTensorType::get({}, type),
                                    Attribute(constant.getValue())));
  Value integer =
      isa<arith::IndexCastOp>(op) ? op->getOperand(0) : op->getResult(0);
  return scope.apply(loc, "cast", scope.getInteger(loc, shapes.getSym(integer)),
                     type);
}

Value ViewSinker::expandView(ViewOpInterface view, const Use &use) {
  Value source = view.getSource();
  Value result = view->getResult(0);
  if (!view.isIndexMap()) {
    Value value = request(source, use);
    if (isa<BitcastOp>(view))
      return use.scope->apply(view.getLoc(), "reinterpret", value,
                              getDeviceElement(result));
    return use.scope->apply(
        view.getLoc(), isa<RealOp>(view) ? "real_part" : "imag_part", value);
  }
  Use inner = use.through(shapes.getIndexMap(view));
  Shape from = shapes.getShape(source);
  Shape to = shapes.getShape(result);
  if (isa<ReshapeOp>(view))
    inner.crossesSeams |= Regrouping(from, to).getNeededSeams() != 0;
  if (view->hasTrait<RepeatsTrait>() && product(from) != product(to)) {
    int evaluations = kRepeatedEvaluations;
    if (view->hasTrait<SlidesTrait>() && use.draft->reduced != 0)
      evaluations = kStagedEvaluations;
    inner.evaluations = std::max(use.evaluations, evaluations);
  }
  return request(source, std::move(inner));
}

Value ViewSinker::expandPad(PadOp op, const Use &use) {
  Location loc = op.getLoc();
  const Scope &scope = *use.scope;
  Use inner = use;
  Value inside;
  for (auto [position, size, low, high] :
       llvm::zip(inner.map, shapes.getShape(op.getSource()), op.getLow(),
                 op.getHigh())) {
    if (shapes.getSym(low) == 0 && shapes.getSym(high) == 0)
      continue;
    position.offset = position.offset - shapes.getSym(low);
    Value at = scope.getPosition(loc, position);
    inside = scope.both(loc, inside,
                        scope.isWithin(loc, at, scope.getInteger(loc, size)));
  }
  if (!inside)
    return request(op.getSource(), use);
  inner.scope = &scopes.emplace_back(scope.narrow(loc, inside));
  return scope.apply(loc, "where",
                     {inside, request(op.getSource(), std::move(inner)),
                      request(op.getValue(), use.asScalar())});
}

Value ViewSinker::expandGather(GatherOp op, const Use &use) {
  Use inner = followIndices(op, shapes.getShape(op.getSource()),
                            op.getIndices(), op.getAxes(), use,
                            /*reports=*/true);
  return inner.scope->tieToGuard(op.getLoc(), request(op.getSource(), inner));
}

Use ViewSinker::followIndices(Operation *op, const Shape &from,
                              ValueRange indices, ArrayRef<int64_t> axes,
                              const Use &use, bool reports) {
  Location loc = op->getLoc();
  const Scope &scope = *use.scope;
  Shape to = shapes.getShape(indices.front());
  size_t rank = scope.getRank() + axes.size();
  IndexMap map(from.size(), Affine{0, Shape(rank)});
  for (ptrdiff_t k = 1; k <= std::min(std::ssize(from), std::ssize(to)); ++k)
    if (!llvm::is_contained(axes, std::ssize(from) - k))
      map.end()[-k] =
          compose(Affine{0,
                         {getBroadcastStride(shapes.getSymbols(),
                                             from.end()[-k], to.end()[-k])}},
                  use.map.end()[-k], rank);

  SmallVector<Value> positions;
  Value inRange;
  for (auto [tensor, axis] : llvm::zip(indices, axes)) {
    Value size = scope.getInteger(loc, from[axis]);
    bool isUnsigned = getElementTypeOrSelf(tensor).isUnsignedInteger();
    Value index =
        scope.apply(loc, "cast", request(tensor, use),
                    IntegerType::get(loc.getContext(), 64,
                                     isUnsigned ? IntegerType::Unsigned
                                                : IntegerType::Signless));
    Value position = isUnsigned
                         ? scope.apply(loc, "cast", index,
                                       IntegerType::get(loc.getContext(), 64))
                         : scope.wrap(loc, index, size);
    Value isWithin = scope.isWithin(loc, position, size);
    if (auto message =
            op->getAttrOfType<StringAttr>(GatherOp::kMessageAttrName))
      scope.faultUnless(loc, isWithin, message, {});
    else if (reports)
      scope.faultUnless(loc, isWithin,
                        "index out of bounds: {} for an axis with size {}",
                        {index, size});
    inRange = scope.both(loc, inRange, isWithin);
    map[axis].strides[scope.getRank() + positions.size()] = 1;
    positions.push_back(position);
  }
  return {use.draft,
          &scopes.emplace_back(scope.narrow(loc, inRange, positions)),
          use.outermost,
          std::move(map),
          std::max(use.evaluations, kGatheredEvaluations),
          /*crossesSeams=*/false,
          use.isScattered || llvm::any_of(indices,
                                          [&](Value tensor) {
                                            return variesAlongRows(tensor,
                                                                   shapes);
                                          }),
          /*isGathered=*/true};
}

} // namespace mlir::nd
