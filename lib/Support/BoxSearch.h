#ifndef ND_LIB_SUPPORT_BOXSEARCH_H
#define ND_LIB_SUPPORT_BOXSEARCH_H

#include "nd/Support/Box.h"
#include "nd/Support/Rounding.h"

namespace ndopt::box {

using PerAxis = std::array<int64_t, BoxShape::kMaxRank>;

struct Array {
  int64_t bytes = 0;
  PerAxis strides{};

  bool operator==(const Array &) const = default;
  /// Its axes, fastest first.
  std::array<size_t, BoxShape::kMaxRank> order() const;
};

/// All that the choice of a box depends on. Axes past the rank have size 1.
struct Problem {
  int64_t threads = 0;
  int64_t localBytes = 0;
  int64_t sourceRunWorth = 0;
  int64_t destinationRunWorth = 0;
  int64_t mostTrips = 0;
  int64_t mostRounds = 0;
  PerAxis sizes{};
  Array destination;
  bool startsOnWord = false;
  size_t imageCount = 0;
  std::array<Array, BoxShape::kMaxSources> images{};

  bool operator==(const Problem &) const = default;
  std::span<const Array> usedImages() const {
    return std::span(images).first(imageCount);
  }
  int64_t lanes() const { return std::max<int64_t>(4 / destination.bytes, 1); }
};

struct ImageLayout {
  int64_t runs = 1;
  int64_t runBytes = 0;
  /// Magnitudes of the strides in local memory.
  PerAxis pitches{};
  /// Which axes step from run to run.
  std::array<bool, BoxShape::kMaxRank> isRow{};
  /// Of its lowest byte.
  int64_t base = 0;
};

struct ThreadLayout {
  size_t loopAxis = 0;
  /// Indices of that axis in one trip.
  int64_t covered = 0;
  int64_t runs = 0;
  int64_t runLength = 0;
  int64_t threadsPerRun = 0;
};

struct Layout {
  PerAxis extents{};

  ThreadLayout threads;
  std::array<ImageLayout, BoxShape::kMaxSources> images{};
  /// Roughly the bytes moved for each element.
  double cost = 0;

  bool hasAxis(size_t k) const { return k == 0 || extents[k] > 1; }
};

/// The cheapest box that growing one axis at a time, and then trading one
/// against another, finds.
std::optional<Layout> search(const Problem &problem);

} // namespace ndopt::box

#endif // ND_LIB_SUPPORT_BOXSEARCH_H
