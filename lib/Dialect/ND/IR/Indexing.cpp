#include "Indexing.h"

#include "OpSupport.h"

using namespace mlir;
using namespace mlir::nd;

LogicalResult Indexing::checkForm(EmitError error) const {
  if (indices.empty() || indices.size() != axes.size())
    return error() << "expects an axis for each of one or more index tensors, "
                      "but found "
                   << axes.size() << " for " << indices.size();
  for (Value index : indices) {
    if (failed(checkTensor(index.getType(), error)))
      return failure();
    Type element = getElementTypeOrSelf(index);
    if (!element.isInteger() || element.isInteger(1))
      return error() << "expects integer indices, but found " << element;
    if (getRank(index) != getRank(indices.front()))
      return error() << "expects index tensors of one rank, but found "
                     << indices.front().getType() << " and " << index.getType();
  }
  int64_t rank = getRank(array);
  if (failed(checkAxes(axes, rank, error)))
    return failure();
  for (int64_t axis = 0; axis < rank - getRank(indices.front()); ++axis)
    if (!llvm::is_contained(axes, axis))
      return error() << "expects source axis " << axis
                     << " to be indexed, since the result of rank "
                     << getRank(indices.front()) << " has no axis for it";
  return success();
}

Sizes Indexing::computeSizes(Evaluator &evaluator,
                             const char *ofEmptyAxis) const {
  Sizes sizes = evaluator.getSizes(indices.front());
  for (Value index : indices.drop_front())
    sizes = requireEqualSizes(evaluator, sizes, evaluator.getSizes(index));
  Sizes source = evaluator.getSizes(array);
  IntExpr count = ndopt::product(sizes);
  for (auto [k, size] : llvm::enumerate(source)) {
    auto axis = static_cast<int64_t>(k);
    if (llvm::is_contained(axes, axis)) {
      if (ofEmptyAxis)
        evaluator.require(
            {(size > 0) | (count == 0), ofEmptyAxis, {count, axis}});
      continue;
    }
    const IntExpr &wanted = sizes[k + sizes.size() - source.size()];
    evaluator.require({(size == 1) | (size == wanted),
                       "cannot broadcast axis {} of size {} to size {}",
                       {axis, size, wanted}});
  }
  return sizes;
}
