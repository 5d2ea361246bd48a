// Stride arithmetic, written once for every kind of integer: `int64_t` in the
// runtime and Python, and `mlir::nd::IntExpr` in the compiler, where a value
// may be known only at launch. That is why nothing here branches on an `Int`.
// Callers validate first; each function states what it assumes.

#ifndef ND_SUPPORT_LAYOUT_H
#define ND_SUPPORT_LAYOUT_H

#include "nd/Support/ArraySize.h"

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace ndopt {

/// Marks a size or stride that is not known yet; equals MLIR's own marker.
inline constexpr int64_t kDynamic = INT64_MIN;

constexpr int64_t select(bool condition, int64_t a, int64_t b) {
  return condition ? a : b;
}
constexpr int64_t min(int64_t a, int64_t b) { return a < b ? a : b; }
constexpr int64_t max(int64_t a, int64_t b) { return a < b ? b : a; }

/// Element `i` is at `offset + sum(i[k] * strides[k])`, in the caller's unit.
template <class Int>
struct Layout {
  Int offset = 0;
  std::vector<Int> sizes;
  std::vector<Int> strides;

  size_t rank() const { return sizes.size(); }
};

/// Python's `start:stop:step`.
template <class Int>
struct Slice {
  std::optional<Int> start;
  std::optional<Int> stop;
  Int step = 1;
};

/// The half-open range of offsets that a layout touches.
template <class Int>
struct Span {
  Int begin;
  Int end;
};

template <class Int>
Int product(const std::vector<Int> &values) {
  Int result = 1;
  for (const Int &value : values)
    result = result * value;
  return result;
}

template <class Int>
Layout<Int> rowMajor(const std::vector<Int> &sizes, Int unit = 1) {
  Layout<Int> layout{0, sizes, sizes};
  for (size_t axis = sizes.size(); axis-- > 0;) {
    layout.strides[axis] = unit;
    if (axis > 0)
      unit = unit * sizes[axis];
  }
  return layout;
}

/// Empty when the layout is.
template <class Int>
Span<Int> span(const Layout<Int> &layout, Int elementSize) {
  Span<Int> result{layout.offset, layout.offset + elementSize};
  Int empty = 0;
  for (size_t axis = 0; axis < layout.rank(); ++axis) {
    Int reach = max(layout.sizes[axis] - 1, 0) * layout.strides[axis];
    result.begin = result.begin + min(reach, 0);
    result.end = result.end + max(reach, 0);
    empty = empty | (layout.sizes[axis] == 0);
  }
  result.end = select(empty, result.begin, result.end);
  return result;
}

/// Assumes a step other than zero.
template <class Int>
Layout<Int> slice(Layout<Int> layout, size_t axis, const Slice<Int> &range) {
  Int size = layout.sizes[axis];
  Int backward = range.step < 0;
  Int lowest = select(backward, -1, 0);
  Int highest = size + lowest;
  auto clamp = [&](const Int &bound) {
    return select(bound < 0, max(min(bound, 0) + size, lowest),
                  min(bound, highest));
  };
  Int start =
      range.start ? clamp(*range.start) : select(backward, highest, lowest);
  Int stop =
      range.stop ? clamp(*range.stop) : select(backward, lowest, highest);
  // No array is this long, so a larger step selects the same single element.
  Int step = max(min(range.step, kMaxElements), -kMaxElements);
  Int pace = select(backward, 0 - step, step);
  Int distance = select(backward, start - stop, stop - start);
  bool whole = !range.start && !range.stop;
  layout.sizes[axis] = ((whole ? size : max(distance, 0)) + (pace - 1)) / pace;
  layout.offset = layout.offset + start * layout.strides[axis];
  // Such a step's stride is never used, and could overflow.
  layout.strides[axis] = layout.strides[axis] *
                         select((pace > INT32_MAX) & (pace >= size), 1, step);
  return layout;
}

/// Drops `axis`. Assumes `-size <= position < size`.
template <class Int>
Layout<Int> index(Layout<Int> layout, size_t axis, Int position) {
  position = position + select(position < 0, layout.sizes[axis], 0);
  layout.offset = layout.offset + position * layout.strides[axis];
  layout.sizes.erase(layout.sizes.begin() + axis);
  layout.strides.erase(layout.strides.begin() + axis);
  return layout;
}

/// Adds an axis along which every element is the same.
template <class Int>
Layout<Int> insertAxis(Layout<Int> layout, size_t axis, Int size = 1) {
  layout.sizes.insert(layout.sizes.begin() + axis, size);
  layout.strides.insert(layout.strides.begin() + axis, 0);
  return layout;
}

/// Result axis `k` is axis `axes[k]`.
template <class Int>
Layout<Int> transpose(const Layout<Int> &layout,
                      std::span<const int64_t> axes) {
  Layout<Int> result{layout.offset, {}, {}};
  for (int64_t axis : axes) {
    result.sizes.push_back(layout.sizes[axis]);
    result.strides.push_back(layout.strides[axis]);
  }
  return result;
}

/// NumPy's rule. Assumes that each size is 1 or equals its counterpart.
template <class Int>
Layout<Int> broadcast(Layout<Int> layout, const std::vector<Int> &sizes) {
  while (layout.rank() < sizes.size())
    layout = insertAxis(layout, 0);
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    layout.strides[axis] =
        select(layout.sizes[axis] == 1, 0, layout.strides[axis]);
  layout.sizes = sizes;
  return layout;
}

/// Replaces two distinct axes by a last one, which runs over `[i, i + shift]`.
template <class Int>
Layout<Int> diagonal(Layout<Int> layout, size_t rows, size_t columns,
                     Int shift) {
  Int firstRow = 0 - max(min(shift, 0), 0 - layout.sizes[rows]);
  Int firstColumn = min(max(shift, 0), layout.sizes[columns]);
  Int size =
      min(layout.sizes[rows] - firstRow, layout.sizes[columns] - firstColumn);
  Int stride = layout.strides[rows] + layout.strides[columns];
  bool rowsFirst = rows < columns;
  layout = index(layout, rowsFirst ? columns : rows,
                 rowsFirst ? firstColumn : firstRow);
  layout = index(layout, rowsFirst ? rows : columns,
                 rowsFirst ? firstRow : firstColumn);
  layout.sizes.push_back(size);
  layout.strides.push_back(stride);
  return layout;
}

/// Adds a last axis over each run of `length` along `axis`. Assumes
/// `0 <= length <= size`.
template <class Int>
Layout<Int> window(Layout<Int> layout, size_t axis, Int length) {
  layout.sizes[axis] = layout.sizes[axis] - length + 1;
  layout.sizes.push_back(length);
  layout.strides.push_back(Int(layout.strides[axis]));
  return layout;
}

template <class Int>
struct Reshaped {
  Layout<Int> layout;
  /// Whether strides can express the new shape; if not, `layout` is arbitrary.
  Int isView;
};

/// Keeps the row-major order of elements. Assumes equal element counts.
template <class Int>
Reshaped<Int> reshape(const Layout<Int> &layout,
                      const std::vector<Int> &sizes) {
  // An axis's pitch is how many elements one step along it passes.
  std::vector<Int> oldPitches = rowMajor(layout.sizes).strides;
  std::vector<Int> newPitches = rowMajor(sizes).strides;
  Reshaped<Int> result{
      {layout.offset, sizes, std::vector<Int>(sizes.size(), 0)}, 1};
  Int continuation = 0;
  for (size_t old = layout.rank(); old-- > 0;) {
    const Int &pitch = oldPitches[old];
    Int unit = layout.sizes[old] == 1;
    // Memory jumps between old axes only where a new axis starts too.
    Int seamless = unit | (pitch == 1) | (layout.strides[old] == continuation);
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      seamless = seamless | (newPitches[axis] == pitch);
      Int divides = newPitches[axis] % max(pitch, 1) == 0;
      Int restarts = (unit == 0) & (newPitches[axis] >= pitch) & divides;
      result.layout.strides[axis] = select(
          restarts, newPitches[axis] / max(pitch, 1) * layout.strides[old],
          result.layout.strides[axis]);
    }
    result.isView = result.isView & seamless;
    continuation =
        select(unit, continuation, layout.strides[old] * layout.sizes[old]);
  }
  result.isView = result.isView | (product(sizes) == 0);
  return result;
}

} // namespace ndopt

#endif // ND_SUPPORT_LAYOUT_H
