// Checks, in NumPy's words, what Support/Layout.h assumes.

#include "nd/Runtime/Array.h"

#include <algorithm>

namespace ndopt {
namespace {

size_t checkedAxis(int64_t axis, size_t rank) {
  auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count)
    fail(ErrorKind::Index, "axis ", axis,
         " is out of bounds for array of dimension ", rank);
  return axis < 0 ? axis + count : axis;
}

Array part(const Array &array, int64_t which) {
  ElementType type = array.type() == ElementType::Complex64
                         ? ElementType::Float32
                         : ElementType::Float64;
  Layout<int64_t> layout = array.layout();
  layout.offset += which * info(type).bytes;
  return array.strided(type, std::move(layout));
}

} // namespace

Array Array::slice(int64_t axis, const Slice<int64_t> &range) const {
  if (range.step == 0)
    fail(ErrorKind::Value, "slice step cannot be zero");
  size_t position = checkedAxis(axis, rank());
  // Any longer step picks the same element, and its stride could overflow.
  int64_t longest = max(sizes()[position], 1);
  return with(ndopt::slice<int64_t>(
      byteLayout, position,
      {range.start, range.stop, std::clamp(range.step, -longest, longest)}));
}

Array Array::index(int64_t axis, int64_t position) const {
  size_t dropped = checkedAxis(axis, rank());
  int64_t size = sizes()[dropped];
  if (position < -size || position >= size)
    fail(ErrorKind::Index, "index ", position, " is out of bounds for axis ",
         dropped, " with size ", size);
  return with(ndopt::index(byteLayout, dropped, position));
}

Array Array::expandDims(int64_t axis) const {
  return strided(elementType,
                 insertAxis(byteLayout, checkedAxis(axis, rank() + 1)));
}

Array Array::transpose(const Sizes &axes) const {
  if (axes.size() != rank())
    fail(ErrorKind::Value, "axes ", formatTuple(axes),
         " don't match array of dimension ", rank());
  Sizes order;
  for (int64_t axis : axes) {
    auto position = static_cast<int64_t>(checkedAxis(axis, rank()));
    if (std::ranges::find(order, position) != order.end())
      fail(ErrorKind::Value, "repeated axis in transpose: ", formatTuple(axes));
    order.push_back(position);
  }
  return with(ndopt::transpose(byteLayout, order));
}

Array Array::broadcast(const Sizes &target) const {
  checkedBytes(elementType, target);
  if (target.size() < rank() ||
      !std::equal(
          sizes().rbegin(), sizes().rend(), target.rbegin(),
          [](int64_t from, int64_t to) { return from == 1 || from == to; }))
    fail(ErrorKind::Value, "cannot broadcast shape ", formatTuple(sizes()),
         " to ", formatTuple(target));
  return {shared, elementType, ndopt::broadcast(byteLayout, target), false};
}

std::optional<Array> Array::tryReshape(Sizes target) const {
  Sizes asked = target;
  auto unknown = std::ranges::find(target, -1);
  if (unknown != target.end())
    *unknown = 1;
  if (std::ranges::find(target, -1) != target.end())
    fail(ErrorKind::Value, "can only specify one unknown dimension");
  int64_t known = checkedBytes(elementType, target) / info(elementType).bytes;
  if (unknown == target.end() ? known != count()
                              : known == 0 || count() % known != 0)
    fail(ErrorKind::Value, "cannot reshape array of size ", count(),
         " into shape ", formatTuple(asked));
  if (unknown != target.end())
    *unknown = count() / known;

  if (isRowMajor()) {
    Layout<int64_t> layout = rowMajor<int64_t>(target, info(elementType).bytes);
    layout.offset = byteLayout.offset;
    return with(std::move(layout));
  }
  Reshaped<int64_t> result = ndopt::reshape(byteLayout, target);
  if (result.isView == 0)
    return std::nullopt;
  return with(std::move(result.layout));
}

Array Array::reshape(const Sizes &target) const {
  std::optional<Array> view = tryReshape(target);
  if (!view)
    fail(ErrorKind::Value, "cannot reshape shape ", formatTuple(sizes()),
         " with strides ", formatTuple(strides()), " into ",
         formatTuple(target), " without a copy");
  return *std::move(view);
}

Array Array::diagonal(int64_t rows, int64_t columns, int64_t offset) const {
  if (rank() < 2)
    fail(ErrorKind::Value, "diag requires an array of at least two dimensions");
  size_t first = checkedAxis(rows, rank());
  size_t second = checkedAxis(columns, rank());
  if (first == second)
    fail(ErrorKind::Value, "axis1 and axis2 cannot be the same");
  return with(ndopt::diagonal(byteLayout, first, second, offset));
}

Array Array::window(int64_t axis, int64_t length) const {
  size_t position = checkedAxis(axis, rank());
  if (length < 0 || length > sizes()[position])
    fail(ErrorKind::Value, "a window of ", length, " does not fit axis ",
         position, " with size ", sizes()[position]);
  return strided(elementType, ndopt::window(byteLayout, position, length))
      .immutable();
}

Array Array::real() const {
  return info(elementType).kind == ElementKind::Complex ? part(*this, 0)
                                                        : *this;
}

Array Array::imag() const {
  if (info(elementType).kind != ElementKind::Complex)
    fail(ErrorKind::Type, "an array of ", info(elementType).numpyName,
         " has no imaginary part to view");
  return part(*this, 1);
}

Array Array::bitcast(ElementType type) const {
  int64_t from = info(elementType).bytes;
  int64_t to = info(type).bytes;
  Layout<int64_t> layout = byteLayout;
  if (from != to) {
    if (rank() == 0)
      fail(ErrorKind::Value, "changing the dtype of a 0d array is only "
                             "supported if the itemsize is unchanged");
    if (sizes().back() != 1 && count() != 0 && strides().back() != from)
      fail(ErrorKind::Value, "to change to a dtype of a different size, the "
                             "last axis must be contiguous");
    int64_t rowBytes = sizes().back() * from;
    if (rowBytes % to != 0)
      fail(ErrorKind::Value, "the last axis holds ", rowBytes,
           " bytes, which is not a multiple of the ", to, " of ",
           info(type).numpyName);
    layout.sizes.back() = rowBytes / to;
    layout.strides.back() = to;
  }
  return {shared, type, std::move(layout), writable};
}

} // namespace ndopt
