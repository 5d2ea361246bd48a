#include "Columns.h"

using namespace mlir;
using namespace mlir::nd;

HostInt nd::isFaster(const HostAxis &axis, const HostAxis &other,
                     ArrayRef<unsigned> arrays, const HostInt &otherwise) {
  HostInt result = otherwise;
  for (unsigned number : llvm::reverse(arrays)) {
    HostInt across = magnitude(axis.strides[number]);
    HostInt along = magnitude(other.strides[number]);
    result = select((across > 0) & (along > 0), across < along, result);
  }
  return result;
}

HostInt nd::liesByColumns(const Signature &signature, const Nest &nest,
                          bool ofOutputs) {
  SmallVector<unsigned> arrays = signature.find([&](const Operand &o) {
    return o.role != Role::Ramp && o.isFull() && o.isOutput == ofOutputs;
  });
  HostInt byColumns = liesByColumns(nest, arrays, 0);
  return byColumns & (nest.kept.front().size > 1);
}
