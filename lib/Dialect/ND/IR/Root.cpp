#include "nd/Dialect/ND/IR/Root.h"

#include "nd/Dialect/ND/IR/KernelOps.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace mlir::nd;

#include "nd/Dialect/ND/IR/Root.cpp.inc"

Value RowBuilder::combine(Combiner kind, Value value) {
  bool locates = kind == Combiner::ArgMin || kind == Combiner::ArgMax;
  return CombineOp::create(*this, kind, value,
                           locates ? getPosition() : Value());
}

Value RowBuilder::prefix(Combiner kind, Value value) {
  return PrefixOp::create(*this, value.getType(), kind, value);
}

AffineMap nd::moveToRow(Value source, ArrayRef<int64_t> row) {
  auto rank =
      static_cast<unsigned>(cast<ShapedType>(source.getType()).getRank());
  unsigned nextKept = 0;
  unsigned nextInRow = rank - row.size();
  SmallVector<unsigned> loops;
  for (int64_t axis = 0; axis < rank; ++axis)
    loops.push_back(llvm::is_contained(row, axis) ? nextInRow++ : nextKept++);
  return AffineMap::getMultiDimMapWithTargets(rank, loops, source.getContext());
}

LogicalResult nd::verifyRoot(RootOpInterface root) {
  SmallVector<AffineMap> maps = root.getIndexingMaps();
  size_t operands = root->getNumOperands();
  if (operands == 0 || maps.size() != operands + root->getNumResults())
    return root.emitOpError()
           << "expects an operand, and an indexing map for each operand and "
              "result, but has "
           << maps.size() << " maps";
  unsigned rank = maps[0].getNumDims();
  if (root.getRowRank() > rank)
    return root.emitOpError() << "expects a row of at most its " << rank
                              << " loops, but found " << root.getRowRank();
  unsigned keptRank = rank - root.getRowRank();
  llvm::SmallBitVector isSized(rank);
  for (auto [k, map] : llvm::enumerate(maps)) {
    Type type = k < operands ? root->getOperand(k).getType()
                             : root->getResult(k - operands).getType();
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || !toElementType(tensor.getElementType()))
      return root.emitOpError()
             << "expects ranked tensors of element types, but found " << type;
    if (map.getNumDims() != rank || !map.isProjectedPermutation() ||
        map.getNumResults() != tensor.getRank())
      return root.emitOpError()
             << "expects indexing map " << k << " to pick one of its " << rank
             << " loops for each axis of " << type << ", but found "
             << AffineMapAttr::get(map);
    llvm::SmallBitVector taken = getUnusedDimsBitVector(map).flip();
    if (k < operands)
      isSized |= taken;
    else if (int omitted = taken.find_first_unset();
             omitted != -1 && (taken.count() != keptRank ||
                               std::cmp_not_equal(omitted, keptRank)))
      return root.emitOpError()
             << "expects result " << k - operands
             << " to take every loop, or all but the row's, but found "
             << AffineMapAttr::get(map);
  }
  if (!isSized.all())
    return root.emitOpError() << "expects an operand to give the size of loop "
                              << isSized.find_first_unset();
  return success();
}
