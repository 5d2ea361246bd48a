#ifndef ND_LIB_DIALECT_ND_ANALYSIS_STRIDEDARRAY_H
#define ND_LIB_DIALECT_ND_ANALYSIS_STRIDEDARRAY_H

#include "IndexMap.h"

namespace mlir::nd {

/// An array in memory, in symbols: what an `nd.strided` describes.
struct StridedArray {
  /// An argument, or the result of `nd.buffer`, `nd.alloc` or `nd.temporary`.
  Value base;
  Type element;
  Shape sizes;
  /// In bytes.
  Affine at;

  /// Row-major, from the start of `base`.
  static StridedArray whole(Value base, Shape sizes);

  /// Whether both have the same element at each index.
  bool operator==(const StridedArray &) const = default;
  bool isRowMajor() const;
  /// False, with no change, unless strides are known to express the new shape.
  bool tryReshape(const Shape &newSizes);

  /// Arrays that may overlap have the same key. It is null for all arguments
  /// but those that are marked as distinct.
  Value getAliasKey() const;
  bool isInArgument() const {
    return isa<BlockArgument>(base) || !getAliasKey();
  }
  /// Whether an element may change once it is written.
  bool isOverwritable() const;
};

enum class Sharing : uint8_t { None, SameIndex, Unknown, Conflict };

/// How two arrays overlap, as far as can be told before launch.
Sharing getSharing(const StridedArray &a, const StridedArray &b);
/// Null if that depends on the launch.
std::optional<bool> overlapsItself(const StridedArray &array);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_ANALYSIS_STRIDEDARRAY_H
