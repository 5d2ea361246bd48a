#include "Columns.h"

using namespace mlir;
using namespace mlir::nd;

HostInt nd::liesByColumns(const Signature &signature, const Nest &nest,
                          bool ofOutputs) {
  SmallVector<unsigned> arrays = signature.find([&](const Operand &o) {
    return o.role != Role::Ramp && o.isFull() && o.isOutput == ofOutputs;
  });
  HostInt result = 0;
  for (unsigned number : llvm::reverse(arrays)) {
    HostInt across = magnitude(nest.kept.front().strides[number]);
    HostInt along = magnitude(nest.reduced.front().strides[number]);
    result = select((across > 0) & (along > 0), across < along, result);
  }
  return result & (nest.kept.front().size > 1);
}
