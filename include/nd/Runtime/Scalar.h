#ifndef ND_RUNTIME_SCALAR_H
#define ND_RUNTIME_SCALAR_H

#include "nd/Support/ElementType.h"

#include <cstring>

namespace ndopt {

/// One element, as its bits.
struct Scalar {
  ElementType type = ElementType::Int64;
  /// Zero-extended, least significant first.
  std::array<uint64_t, 2> bits{};

  static Scalar load(ElementType type, const void *element) {
    Scalar scalar{type};
    std::memcpy(scalar.bits.data(), element, info(type).bytes);
    return scalar;
  }

  /// `T` must be represented as `type` is.
  template <class T>
  T as() const {
    static_assert(sizeof(T) <= sizeof(bits));
    T value;
    std::memcpy(static_cast<void *>(&value), bits.data(), sizeof(T));
    return value;
  }
};

} // namespace ndopt

#endif // ND_RUNTIME_SCALAR_H
