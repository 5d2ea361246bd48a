#ifndef ND_PYTHON_DEFERRAL_ROUTE_H
#define ND_PYTHON_DEFERRAL_ROUTE_H

#include "Bindings.h"

#include "llvm/ADT/SmallVector.h"

namespace ndopt::python::deferral {

/// The view ops that lead from a row-major array to a view of it, in terms that
/// hold for any size. They apply in the order of the members.
///
/// For `x[1:-1, 2, None].T`, the ranges are {1, 1, 1} and {2, 0, 0}, and the
/// axes are {kNew, 0}.
struct Route {
  /// Along one axis: how many elements are left out before and after, and the
  /// step between the rest. A step of 0 picks the first and drops the axis.
  struct Range {
    int64_t before = 0;
    int64_t after = 0;
    int64_t step = 0;
  };
  enum class Part : uint8_t { Whole, Real, Imaginary };
  static constexpr int64_t kNew = -1;

  /// Gives nothing if these ops cannot take such a view.
  static std::optional<Route> find(const Array &whole, const Array &view);

  void appendKey(std::vector<int64_t> &key) const;
  /// The fields of the package's `Route`.
  nb::tuple describe() const;

  Part part = Part::Whole;
  /// If so, there are no ranges, and each of `axes` but a new one takes its
  /// size from an argument.
  bool isReshape = false;
  llvm::SmallVector<Range, 4> ranges;
  /// For each axis of the view, that of the array.
  llvm::SmallVector<int64_t, 4> axes;
};

} // namespace ndopt::python::deferral

#endif // ND_PYTHON_DEFERRAL_ROUTE_H
