#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_MEMORY_DONATIONS_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_MEMORY_DONATIONS_H

#include "Dialect/ND/Transforms/Groups/Group.h"

namespace mlir::nd {

/// For each `nd.temporary` of a stage's result that can take the memory of a
/// donated argument, that argument. The result then overwrites it element by
/// element, in the last group that reads it.
DenseMap<Value, Value> findDonors(Block &block, ArrayRef<Group> groups,
                                  IntegerAnalysis &integers);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_MEMORY_DONATIONS_H
