#include "nd/Support/Nest.h"

#include <algorithm>

namespace ndopt {
namespace {

/// Unsigned, so that the strides of absurd nests wrap harmlessly.
uint64_t magnitude(int64_t stride) {
  return stride < 0 ? -static_cast<uint64_t>(stride) : stride;
}

class Nest {
public:
  Nest(std::span<int64_t> values, size_t rank)
      : values(values.data()), rank(rank),
        arrays((values.size() - rank) / (rank + 1)) {}

  int64_t &size(size_t axis) { return values[axis]; }
  int64_t &offset(size_t array) { return values[rank + array * (rank + 1)]; }
  int64_t &stride(size_t array, size_t axis) {
    return (&offset(array))[1 + axis];
  }

  void clear(size_t axis) {
    size(axis) = 1;
    for (size_t array = 0; array < arrays; ++array)
      stride(array, axis) = 0;
  }

  void swap(size_t a, size_t b) {
    std::swap(size(a), size(b));
    for (size_t array = 0; array < arrays; ++array)
      std::swap(stride(array, a), stride(array, b));
  }

  void makeForward(size_t axis) {
    size_t leader = 0;
    while (leader < arrays && stride(leader, axis) == 0)
      ++leader;
    if (leader == arrays || stride(leader, axis) > 0)
      return;
    for (size_t array = 0; array < arrays; ++array) {
      uint64_t step = stride(array, axis);
      offset(array) =
          static_cast<int64_t>(offset(array) + step * (size(axis) - 1));
      stride(array, axis) = static_cast<int64_t>(-step);
    }
  }

  /// Negative if axis `a` is the faster, positive if `b`, 0 if no array tells.
  int compare(size_t a, size_t b) {
    for (size_t array = 0; array < arrays; ++array) {
      uint64_t first = magnitude(stride(array, a));
      uint64_t second = magnitude(stride(array, b));
      if (first != 0 && second != 0 && first != second)
        return first < second ? -1 : 1;
    }
    return 0;
  }

  /// Moves `axis` before the slower axes that precede it. The order is only
  /// partial, so this looks past axes that it cannot be compared with.
  void insert(size_t axis) {
    size_t place = axis;
    for (size_t other = axis; other-- > 0;) {
      int order = compare(axis, other);
      if (order > 0)
        break;
      if (order < 0)
        place = other;
    }
    for (; axis > place; --axis)
      swap(axis, axis - 1);
  }

  bool tryMerge(size_t inner, size_t outer) {
    int64_t product = 0;
    for (size_t array = 0; array < arrays; ++array)
      if (__builtin_mul_overflow(stride(array, inner), size(inner), &product) ||
          product != stride(array, outer))
        return false;
    if (__builtin_mul_overflow(size(inner), size(outer), &product))
      return false;
    size(inner) = product;
    clear(outer);
    return true;
  }

private:
  int64_t *values;
  size_t rank;
  size_t arrays;
};

} // namespace

void coalesce(std::span<int64_t> values, size_t rank) {
  Nest nest(values, rank);
  if (std::ranges::any_of(values.first(rank),
                          [](int64_t size) { return size <= 0; })) {
    for (size_t axis = 0; axis < rank; ++axis)
      nest.clear(axis);
    nest.size(0) = 0;
    return;
  }

  for (size_t axis = 0; axis < rank / 2; ++axis)
    nest.swap(axis, rank - 1 - axis);
  size_t used = 0;
  for (size_t axis = 0; axis < rank; ++axis) {
    if (nest.size(axis) == 1) {
      nest.clear(axis);
      continue;
    }
    nest.makeForward(axis);
    nest.swap(used, axis);
    nest.insert(used++);
  }

  size_t last = 0;
  for (size_t axis = 1; axis < used; ++axis)
    if (!nest.tryMerge(last, axis))
      nest.swap(++last, axis);
}

} // namespace ndopt
