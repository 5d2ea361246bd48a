#include "Launch.h"

using namespace mlir;
using namespace mlir::nd;

Nest Nest::unknown(const Signature &signature) {
  PerOperand unknowns(signature.operands.size(), IntExpr::unknown());
  Nest nest{unknowns, unknowns};
  nest.kept.assign(signature.keptRank, {IntExpr::unknown(), unknowns, false});
  nest.reduced.assign(signature.reducedRank,
                      {IntExpr::unknown(), unknowns, true});
  return nest;
}

Axis Launch::strides(const Axis &axis, int64_t depth) {
  Axis passed{IntExpr::unknown(), {}, axis.isReduced};
  for (auto [operand, stride] : llvm::zip(signature.operands, axis.strides)) {
    bool moves = axis.isReduced ? operand.isFull() : operand.isArray();
    passed.strides.push_back(moves ? parameter(stride, depth) : 0);
  }
  return passed;
}

SmallVector<Axis> Launch::strides(ArrayRef<Axis> axes) {
  SmallVector<Axis> passed;
  for (auto [depth, axis] : llvm::enumerate(axes))
    passed.push_back(strides(axis, static_cast<int64_t>(depth)));
  return passed;
}

PerOperand Launch::addresses(const Nest &nest) {
  PerOperand passed;
  for (auto [operand, address] : llvm::zip(signature.operands, nest.addresses))
    passed.push_back(operand.isArray() ? parameter(address) : 0);
  return passed;
}

IntExpr nd::countElements(ArrayRef<Axis> axes) {
  IntExpr count = 1;
  for (const Axis &axis : axes)
    count = count * axis.size;
  return count;
}

IntExpr nd::powerOfTwoCeiling(const IntExpr &value, int64_t limit) {
  IntExpr result = 1;
  for (int64_t power = 1; power < limit; power *= 2)
    result = select(value > power, power * 2, result);
  return result;
}
