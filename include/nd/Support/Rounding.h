#ifndef ND_SUPPORT_ROUNDING_H
#define ND_SUPPORT_ROUNDING_H

#include <cstdint>

namespace ndopt {

/// Assumes `a >= 0` and `b > 0`.
inline int64_t divideUp(int64_t a, int64_t b) {
  return a / b + (a % b != 0 ? 1 : 0);
}

/// `unit` is a power of two.
inline int64_t roundUp(int64_t value, int64_t unit) {
  return (value + unit - 1) & -unit;
}

} // namespace ndopt

#endif // ND_SUPPORT_ROUNDING_H
