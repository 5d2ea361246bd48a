#ifndef ND_LIB_RUNTIME_CORE_GEOMETRY_H
#define ND_LIB_RUNTIME_CORE_GEOMETRY_H

#include "nd/Runtime/Array.h"
#include "nd/Support/Overlap.h"

/// Facts about layouts in bytes that arrays, copies and calls share.
namespace ndopt::detail {

inline int64_t elementBytes(const Array &array) {
  return info(array.type()).bytes;
}

inline Span<int64_t> spanOf(const Array &array) {
  return span(array.layout(), elementBytes(array));
}

inline Footprint footprintOf(const Array &array) {
  return {array.address(), elementBytes(array), array.sizes(), array.strides()};
}

/// Whether moving a whole span costs little more than picking out its elements.
inline bool isDenseEnough(int64_t spanBytes, int64_t payloadBytes) {
  return spanBytes <= 4 * payloadBytes + 4096;
}

/// Copies between host layouts of equal sizes, which share no bytes.
void copyOnHost(const std::byte *source, const Layout<int64_t> &from,
                std::byte *destination, const Layout<int64_t> &to,
                int64_t elementBytes);

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_CORE_GEOMETRY_H
