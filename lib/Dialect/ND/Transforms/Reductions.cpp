// The kernels of `nd.reduce` and `nd.scan`.

#include "ViewSinker.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

namespace mlir::nd {

/// If a reshape cannot sink, but keeps reduced and kept axes apart, reduces its
/// source instead, into the same memory.
bool ViewSinker::reduceBeforeReshape(Value &source, Access &home,
                                     SmallVectorImpl<int64_t> &axes) {
  auto view = source.getDefiningOp<ReshapeOp>();
  if (!view || shapes.getPlacement(source) || seams.canSink(view))
    return false;
  Shape from = shapes.getShape(view.getSource());
  Regrouping regrouping(from, shapes.getShape(source));
  SmallVector<int64_t> innerAxes;
  for (const Regrouping::Group &group : regrouping.getGroups()) {
    size_t reduced = llvm::count_if(
        group.to, [&](size_t axis) { return llvm::is_contained(axes, axis); });
    if (reduced != 0 && reduced == group.to.size())
      llvm::append_range(innerAxes, group.from);
    else if (reduced != 0 || !group.countsAreEqual)
      return false;
  }
  llvm::sort(innerAxes);
  for (int64_t axis : llvm::reverse(innerAxes))
    from.erase(from.begin() + axis);
  std::optional<Access> reshaped = home.reshape(from);
  if (!reshaped)
    return false;
  source = view.getSource();
  home = *reshaped;
  axes.assign(innerAxes);
  return true;
}

/// `kept` maps indices of `home` to those of the result, if they differ.
void ViewSinker::addReduction(ReduceOp op, Access home,
                              std::optional<IndexMap> kept) {
  Location loc = op.getLoc();
  Value source = op.getSource();
  SmallVector<int64_t> axes(op.getAxes());
  llvm::sort(axes);
  while (!kept && reduceBeforeReshape(source, home, axes)) {
  }
  Shape from = shapes.getShape(source);
  Shape sizes = home.sizes;
  for (int64_t axis : axes)
    sizes.push_back(from[axis]);
  Use use = addKernel(loc, sizes, axes.size());
  size_t rank = use.scope->getRank();
  ArrayRef<Affine> row = ArrayRef(use.map).take_back(axes.size());
  IndexMap map(ArrayRef(use.map).drop_back(axes.size()));
  if (kept)
    map = compose(*kept, map, rank);
  for (auto [axis, position] : llvm::zip(axes, row))
    map.insert(map.begin() + axis, position);

  SmallVector<Node *, 2> operands = {request(source, use.at(map))};
  Combiner kind = op.getKind();
  if (kind == Combiner::ArgMin || kind == Combiner::ArgMax)
    operands.push_back(use.scope->getPosition(
        loc, compose(getRowMajor(ArrayRef(sizes).take_back(axes.size()), 1),
                     row, rank)));
  Node *combined = use.scope->create(
      loc, operands, [=](ImplicitLocOpBuilder &builder, ValueRange values) {
        return CombineOp::create(builder, kind, values[0],
                                 values.size() > 1 ? values[1] : Value());
      });
  addOutput(use, combined, home);
}

void ViewSinker::addScan(ScanOp op, const Access &home) {
  size_t axis = op.getAxis();
  Shape sizes = home.sizes;
  std::rotate(sizes.begin() + axis, sizes.begin() + axis + 1, sizes.end());
  Use use = addKernel(op.getLoc(), sizes, 1);
  use.draft->kernel.scans = true;
  std::rotate(use.map.begin() + axis, use.map.end() - 1, use.map.end());
  Combiner kind = op.getKind();
  Node *prefix = use.scope->create(
      op.getLoc(), request(op.getSource(), use),
      [=](ImplicitLocOpBuilder &builder, ValueRange values) {
        return PrefixOp::create(builder, values[0].getType(), kind, values[0]);
      });
  addOutput(use, prefix, home);
}

} // namespace mlir::nd
