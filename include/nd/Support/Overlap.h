#ifndef ND_SUPPORT_OVERLAP_H
#define ND_SUPPORT_OVERLAP_H

#include <cstdint>
#include <span>

namespace ndopt {

/// The bytes of an array; strides count bytes too.
struct Footprint {
  int64_t address;
  int64_t elementBytes;
  std::span<const int64_t> sizes;
  std::span<const int64_t> strides;
};

/// Modules store these values.
enum class Overlap : uint8_t {
  /// No byte belongs to both.
  None,
  /// The shapes are equal, and elements share bytes only at equal indices.
  SameIndex,
  /// Neither could be shown.
  Possible,
};

/// Exact for ordinary layouts; gives up with `Possible` after bounded work.
Overlap overlap(const Footprint &a, const Footprint &b);

/// Whether two elements share a byte; true, too, if bounded work cannot tell.
bool overlapsItself(const Footprint &array);

} // namespace ndopt

#endif // ND_SUPPORT_OVERLAP_H
