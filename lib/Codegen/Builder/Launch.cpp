#include "Launch.h"

using namespace mlir;
using namespace mlir::nd;

Nest Nest::unknown(const Signature &signature) {
  PerOperand<HostInt> unknowns(signature.operands.size(), HostInt::unknown());
  Nest nest{unknowns, unknowns};
  nest.kept.assign(signature.keptRank, {HostInt::unknown(), unknowns, false});
  nest.reduced.assign(signature.reducedRank,
                      {HostInt::unknown(), unknowns, true});
  return nest;
}

DeviceAxis Launch::strides(const HostAxis &axis, int64_t depth) {
  DeviceAxis passed{DeviceInt::unknown(), {}, axis.isReduced};
  for (auto [operand, stride] : llvm::zip(signature.operands, axis.strides)) {
    bool moves = axis.isReduced ? operand.isFull() : operand.isArray();
    passed.strides.push_back(moves ? parameter(stride, depth) : 0);
  }
  return passed;
}

SmallVector<DeviceAxis> Launch::strides(ArrayRef<HostAxis> axes) {
  SmallVector<DeviceAxis> passed;
  for (auto [depth, axis] : llvm::enumerate(axes))
    passed.push_back(strides(axis, static_cast<int64_t>(depth)));
  return passed;
}

PerOperand<DeviceInt> Launch::addresses(const Nest &nest) {
  PerOperand<DeviceInt> passed;
  for (auto [operand, address] : llvm::zip(signature.operands, nest.addresses))
    passed.push_back(operand.isArray() ? parameter(address) : 0);
  return passed;
}

HostInt nd::countElements(ArrayRef<HostAxis> axes) {
  HostInt count = 1;
  for (const HostAxis &axis : axes)
    count = count * axis.size;
  return count;
}

HostInt nd::powerOfTwoCeiling(const HostInt &value, int64_t limit) {
  HostInt result = 1;
  for (int64_t power = 1; power < limit; power *= 2)
    result = select(value > power, power * 2, result);
  return result;
}
