#ifndef ND_SUPPORT_NEST_H
#define ND_SUPPORT_NEST_H

#include <cstdint>
#include <span>

namespace ndopt {

/// Simplifies, in place, a loop nest that visits several arrays in step, when
/// the order of the visits is free.
///
/// `nest` holds `rank` sizes, then each array's offset and `rank` strides. For
/// each axis, the first array whose stride is not zero leads: the axis is
/// reversed if that stride is negative. Axes are then ordered **fastest
/// first**, as decided by the first array that moves along both of two axes
/// (and otherwise later axes first), and neighbours that every array steps
/// through evenly are merged. Axes left over at the end have size 1 and stride
/// 0. An empty nest becomes one axis of size 0.
void coalesce(std::span<int64_t> nest, size_t rank);

} // namespace ndopt

#endif // ND_SUPPORT_NEST_H
