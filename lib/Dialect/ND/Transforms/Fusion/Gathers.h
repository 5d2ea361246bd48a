// How gathers walk memory. One that picks single elements along rows uses a few
// bytes of each sector at a time, and is quick only while a cache holds the
// row. So it should work through one row of one array before it starts on
// another.

#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_GATHERS_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_GATHERS_H

#include "Dialect/ND/Analysis/ShapeAnalysis.h"
#include "Dialect/ND/Transforms/Groups/Group.h"

namespace mlir::nd {

/// With fewer elements than this, many rows fit in a cache together.
inline constexpr int64_t kShortestLongGather = 8192;

/// Whether it may change along its last axis, which a broadcast would repeat.
bool variesAlongRows(Value tensor, ShapeAnalysis &shapes);

/// Whether `value` comes, through elementwise ops, from a gather that serves
/// nothing else, and that picks along rows in memory, from another for each
/// position along `axis`.
bool isGatheredInRows(Value value, size_t axis, ShapeAnalysis &shapes);

/// Whether it fetches at indices that change along its last axis.
bool gathersElements(const Group &group);
/// Whether, moreover, several rows share those indices.
bool gathersColumns(const Group &group);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_GATHERS_H
