// Every view op maps indices affinely, so a chain of them is one matrix.

#ifndef ND_LIB_DIALECT_ND_ANALYSIS_INDEXMAP_H
#define ND_LIB_DIALECT_ND_ANALYSIS_INDEXMAP_H

#include "Symbols.h"

namespace mlir::nd {

using Shape = SmallVector<Sym, 4>;

/// `offset + sum(i[k] * strides[k])`: an address, or a position along an axis.
/// So that equal ones compare equal, an axis of size 1 has stride 0.
struct Affine {
  Sym offset;
  Shape strides;

  bool operator==(const Affine &) const = default;
};

/// A position along each axis of an array, given an index of something else.
using IndexMap = SmallVector<Affine, 2>;

Sym product(ArrayRef<Sym> values);
Affine getRowMajor(ArrayRef<Sym> sizes, Sym unit);
void clearUnitStrides(Affine &affine, ArrayRef<Sym> sizes);
IndexMap getIdentity(ArrayRef<Sym> sizes);

/// `outer` after `inner`, which takes `rank` indices.
Affine compose(const Affine &outer, ArrayRef<Affine> inner, size_t rank);
IndexMap compose(ArrayRef<Affine> outer, ArrayRef<Affine> inner, size_t rank);

/// The stride of an axis of size `from` that is broadcast to size `to`.
Sym getBroadcastStride(Symbols &symbols, Sym from, Sym to);

/// Bit `k` says that axis `k` and the next axis of a size other than 1 can be
/// walked as one, by running off the end of the latter.
using Seams = uint64_t;
inline constexpr Seams kAllSeams = ~Seams{0};
Seams getSeams(const Affine &affine, ArrayRef<Sym> sizes);

/// A reshape, as runs of axes that hold the same elements before and after.
class Regrouping {
public:
  /// Axes of size 1 belong to no group.
  struct Group {
    SmallVector<size_t, 4> from;
    SmallVector<size_t, 4> to;
    /// If not, the counts are equal unless another group is empty.
    bool countsAreEqual;
  };

  Regrouping(ArrayRef<Sym> from, ArrayRef<Sym> to);

  ArrayRef<Group> getGroups() const { return groups; }
  /// Those that the source must have for `getMap` to hold.
  Seams getNeededSeams() const;
  IndexMap getMap() const;
  /// Null unless strides are known to express the new shape.
  std::optional<Affine> apply(const Affine &affine) const;

private:
  Shape from;
  Shape to;
  SmallVector<Group> groups;
};

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_ANALYSIS_INDEXMAP_H
