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

std::string SlotName::str() const {
  return operand ? "operand" + std::to_string(*operand) + "_" + what : what;
}

DeviceAxis Launch::strides(const HostAxis &axis, int64_t depth) {
  DeviceAxis passed{DeviceInt::unknown(), {}, axis.isReduced};
  for (auto [number, operand, stride] :
       llvm::enumerate(signature.operands, axis.strides)) {
    bool moves = axis.isReduced ? operand.isFull() : operand.isArray();
    passed.strides.push_back(
        moves
            ? parameter({axis.isReduced ? "reduced_stride" : "stride", number},
                        stride, depth)
            : 0);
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
  for (auto [number, operand, address] :
       llvm::enumerate(signature.operands, nest.addresses))
    passed.push_back(operand.isArray() ? parameter({"address", number}, address)
                                       : 0);
  return passed;
}

HostAxis nd::selectAxis(const HostInt &condition, HostAxis a,
                        const HostAxis &b) {
  a.size = select(condition, a.size, b.size);
  for (auto [stride, other] : llvm::zip(a.strides, b.strides))
    stride = select(condition, stride, other);
  return a;
}

HostInt nd::countElements(ArrayRef<HostAxis> axes) {
  HostInt count = 1;
  for (const HostAxis &axis : axes)
    count = count * axis.size;
  return count;
}

std::pair<HostInt, HostInt> nd::findReach(ArrayRef<HostAxis> axes,
                                          unsigned operand) {
  HostInt least = 0, most = 0;
  for (const HostAxis &axis : axes) {
    HostInt reach = (axis.size - 1) * axis.strides[operand];
    least = least + min(reach, 0);
    most = most + max(reach, 0);
  }
  return {least, most};
}

HostInt nd::addStrideBits(HostInt bits, ArrayRef<HostAxis> axes,
                          unsigned operand) {
  for (const HostAxis &axis : axes)
    bits = bits | axis.strides[operand];
  return bits;
}

HostInt nd::powerOfTwoCeiling(const HostInt &value, int64_t limit) {
  HostInt result = 1;
  for (int64_t power = 1; power < limit; power *= 2)
    result = select(value > power, power * 2, result);
  return result;
}
