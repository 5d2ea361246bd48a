#include "Route.h"

#include "Tuning.h"

namespace ndopt::python::deferral {

/// Fills in the ranges and the axes; `offset` is that of a whole element.
static bool findRanges(const Array &whole, const Array &view, int64_t offset,
                       Route &route) {
  const Array::Sizes &pitches = whole.strides();
  for (int64_t pitch : pitches) {
    route.ranges.push_back({offset / pitch});
    offset %= pitch;
  }
  for (size_t k = 0; k < view.rank(); ++k) {
    int64_t size = view.sizes()[k];
    int64_t stride = view.strides()[k];
    if (size == 1) {
      route.axes.push_back(Route::kNew);
      continue;
    }
    size_t axis = 0;
    while (axis < whole.rank() &&
           (whole.sizes()[axis] == 1 || pitches[axis] > std::abs(stride)))
      ++axis;
    if (axis == whole.rank() || stride % pitches[axis] != 0 ||
        route.ranges[axis].step != 0)
      return false;
    int64_t step = stride / pitches[axis];
    int64_t first = route.ranges[axis].before;
    int64_t last = first + step * (size - 1);
    route.ranges[axis] = {min(first, last),
                          whole.sizes()[axis] - 1 - max(first, last), step};
    route.axes.push_back(static_cast<int64_t>(axis));
  }
  return std::ranges::all_of(route.ranges, [](const Route::Range &range) {
    return min(range.before, range.after) >= 0 &&
           std::max({range.before, range.after, std::abs(range.step) - 1}) <=
               kWidestMargin;
  });
}

std::optional<Route> Route::find(const Array &whole, const Array &view) {
  if (whole.count() == 0)
    return std::nullopt;
  Route route;
  int64_t within = view.layout().offset % info(whole.type()).bytes;
  if (view.type() != whole.type()) {
    if (view.type() != whole.real().type() ||
        within % info(view.type()).bytes != 0)
      return std::nullopt;
    route.part = within == 0 ? Part::Real : Part::Imaginary;
  } else if (within != 0) {
    return std::nullopt;
  }
  if (findRanges(whole, view, view.layout().offset - within, route))
    return route;

  if (route.part != Part::Whole || !view.isRowMajor() ||
      view.count() != whole.count())
    return std::nullopt;
  route = {.isReshape = true};
  for (int64_t size : view.sizes())
    route.axes.push_back(size == 1 ? kNew : 0);
  return route;
}

void Route::appendKey(std::vector<int64_t> &key) const {
  key.insert(key.end(), {static_cast<int64_t>(part), isReshape ? 1 : 0,
                         std::ssize(ranges), std::ssize(axes)});
  for (auto [before, after, step] : ranges)
    key.insert(key.end(), {before, after, step});
  key.insert(key.end(), axes.begin(), axes.end());
}

nb::tuple Route::describe() const {
  constexpr std::array kParts{"whole", "real", "imag"};
  nb::list listedRanges;
  for (auto [before, after, step] : ranges)
    listedRanges.append(nb::make_tuple(before, after, step));
  nb::list listedAxes;
  for (int64_t axis : axes)
    listedAxes.append(axis == kNew ? nb::none() : nb::cast(axis));
  return nb::make_tuple(kParts[static_cast<size_t>(part)], isReshape,
                        listedRanges, listedAxes);
}

} // namespace ndopt::python::deferral
