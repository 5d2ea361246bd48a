// The rules for an array that is indexed by tensors, to read it or to write it.

#ifndef ND_LIB_DIALECT_ND_IR_INDEXING_H
#define ND_LIB_DIALECT_ND_IR_INDEXING_H

#include "nd/Dialect/ND/IR/Interfaces.h"

namespace mlir::nd {

/// `indices[k]` gives positions along `axes[k]` of `array`.
struct Indexing {
  LogicalResult checkForm(EmitError error) const;
  /// Those of the indices. `ofEmptyAxis`, if any, is the complaint about a
  /// number of elements and an indexed axis that has none.
  Sizes computeSizes(Evaluator &evaluator, const char *ofEmptyAxis) const;

  Value array;
  ValueRange indices;
  ArrayRef<int64_t> axes;
};

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_IR_INDEXING_H
