#include "Columns.h"

#include "Codegen/Tuning.h"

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

HostInt nd::gathersByColumns(const Signature &signature, const Nest &nest) {
  SmallVector<unsigned> sources = signature.find(&Operand::isReference);
  HostInt result = 0;
  for (unsigned number : llvm::reverse(sources)) {
    HostInt across = magnitude(nest.kept.front().strides[number]);
    HostInt along = magnitude(nest.reduced.front().strides[number]);
    result = select(across > 0, across < tuning::kSectorBytes,
                    select(along > 0, along >= tuning::kSectorBytes, result));
  }
  return result;
}

HostInt nd::liesByColumns(const Signature &signature, const Nest &nest,
                          bool ofOutputs) {
  SmallVector<unsigned> arrays = signature.find([&](const Operand &o) {
    return o.role != Role::Ramp && o.isFull() && o.isOutput == ofOutputs;
  });
  HostInt otherwise = ofOutputs ? 0 : gathersByColumns(signature, nest);
  return liesByColumns(nest, arrays, otherwise) & (nest.kept.front().size > 1);
}
