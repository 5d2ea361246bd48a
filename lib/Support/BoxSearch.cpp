#include "BoxSearch.h"

#include <bit>
#include <cstdlib>
#include <numeric>

namespace ndopt::box {
namespace {

constexpr size_t kRank = BoxShape::kMaxRank;
/// A gap this short is fetched anyway, with the bytes around it.
constexpr int64_t kSectorBytes = 32;
constexpr int64_t kFarthestByte = BoxShape::kFarthestByte;
/// The vector that holds an image's lowest byte may begin this far before it.
constexpr int64_t kFirstBase = BoxShape::kVectorBytes;
/// With fewer boxes along an axis, a ragged last one wastes more than odd
/// extents do.
constexpr int64_t kFewestUnbalanced = 16;

/// An axis gives way to another by up to this factor at a time.
constexpr int64_t kMostTraded = 4;

using Order = std::array<size_t, kRank>;

/// How an array's part of a box lies in memory.
struct Runs {
  int64_t bytes;
  int64_t count = 1;
  /// How many of its axes, fastest first, lie within one run.
  size_t axes = 0;

  int64_t cost(int64_t startWorth) const {
    return count * (bytes + startWorth);
  }
};

std::optional<Runs> findRuns(const Array &array, const Order &order,
                             const PerAxis &extents) {
  Runs runs{array.bytes};
  int64_t reach = 0;
  for (size_t k : order) {
    int64_t stride = std::abs(array.strides[k]);
    int64_t steps = stride == 0 ? 0 : extents[k] - 1;
    if (stride > kFarthestByte ? steps > 0
                               : (reach += steps * stride) > kFarthestByte)
      return std::nullopt;
    if (runs.count == 1 &&
        (steps == 0 || stride <= runs.bytes + kSectorBytes)) {
      runs.bytes += steps * stride;
      ++runs.axes;
    } else {
      runs.count *= steps + 1;
    }
  }
  return runs;
}

/// Returns the bytes that the image takes.
int64_t layImage(const Array &array, const Order &order, const Runs &runs,
                 const PerAxis &extents, int64_t lanes, ImageLayout &image) {
  int64_t bytes = image.runBytes = array.bytes;
  bool isRow = false;
  for (size_t place = 0; place < kRank; ++place) {
    size_t k = order[place];
    int64_t stride = std::abs(array.strides[k]);
    int64_t steps = extents[k] - 1;
    if (stride == 0 || steps == 0)
      continue;
    // Threads side by side step along the first axis.
    bool sharesBanks = k == 0 && stride >= 16 && stride * lanes % 32 == 0;
    isRow = image.isRow[k] = isRow || place >= runs.axes || sharesBanks;
    int64_t pitch = stride;
    if (isRow) {
      image.runs = std::min(image.runs * (steps + 1), kFarthestByte);
      // No two runs share a word, and an odd number of words spreads banks.
      pitch = bytes + 3 + ((stride - bytes - 3) & 3);
      pitch += pitch % 8 == 0 ? 4 : 0;
    }
    image.pitches[k] = pitch;
    bytes = std::min(bytes + steps * pitch, kFarthestByte);
    if (!isRow)
      image.runBytes = bytes;
  }
  return bytes;
}

struct Loop : ThreadLayout {
  int64_t cost = 0;
  /// How far past the box an idle lane may point in the last trip.
  int64_t overshoot = 0;
};

std::optional<Loop> layLoop(const Problem &problem, const PerAxis &extents,
                            size_t axis) {
  const Array &destination = problem.destination;
  int64_t lanes = problem.lanes();
  int64_t inner = 1;
  int64_t runs = 1;
  bool joins = true;
  bool isInRun = false;
  int64_t starts = problem.startsOnWord ? 0 : 1;
  for (size_t k = 0; k < kRank; ++k) {
    int64_t stride = destination.strides[k];
    joins = joins && stride == inner * destination.bytes;
    starts |= joins ? (extents[k] < problem.sizes[k] ? extents[k] * stride : 0)
                    : stride;
    if (k == axis)
      isInRun = joins;
    else
      (joins ? inner : runs) *= extents[k];
    joins = joins && k != axis && extents[k] == problem.sizes[k];
  }
  int64_t head = starts % 4 == 0 ? 0 : lanes - 1;

  // A trip must leave every element in its place in a word.
  int64_t strides = destination.strides[axis] | 4;
  for (const Array &image : problem.usedImages())
    strides |= image.strides[axis];
  int64_t granule = 4 >> std::countr_zero(static_cast<uint64_t>(strides));
  int64_t covered =
      isInRun ? (problem.threads / runs * lanes - head) / inner
              : problem.threads / (divideUp(inner + head, lanes) * runs);
  covered =
      covered >= extents[axis] ? extents[axis] : covered / granule * granule;
  if (covered <= 0)
    return std::nullopt;
  int64_t trips = divideUp(extents[axis], covered);
  if (trips > problem.mostTrips)
    return std::nullopt;

  Loop loop{{.loopAxis = axis,
             .covered = covered,
             .runs = isInRun ? runs : runs * covered,
             .runLength = isInRun ? inner * covered : inner}};
  loop.threadsPerRun = divideUp(loop.runLength + head, lanes);
  loop.cost =
      trips * (loop.runs * problem.destinationRunWorth / 2 + problem.threads);
  if (isInRun)
    loop.overshoot =
        std::min(trips * covered - extents[axis], divideUp(lanes - 1, inner));
  return loop;
}

class Search {
public:
  explicit Search(const Problem &problem)
      : problem(problem), destinationOrder(problem.destination.order()) {
    std::ranges::transform(problem.usedImages(), orders.begin(), &Array::order);
  }

  std::optional<Layout> lay(const PerAxis &extents) const {
    Layout layout{extents};
    std::optional<Loop> loop;
    double elements = 1;
    size_t axes = 0;
    for (size_t k = 0; k < kRank; ++k) {
      if (!layout.hasAxis(k))
        continue;
      ++axes;
      elements *= static_cast<double>(problem.sizes[k]) /
                  static_cast<double>(divideUp(problem.sizes[k], extents[k]));
      std::optional<Loop> other = layLoop(problem, extents, k);
      if (other && (!loop || other->cost < loop->cost))
        loop = other;
    }
    std::optional<Runs> runs =
        findRuns(problem.destination, destinationOrder, extents);
    if (!loop || !runs || axes > BoxShape::kMaxAxes)
      return std::nullopt;
    layout.threads = *loop;

    // Each thread's start costs about as much as moving a vector.
    int64_t cost = 16 * problem.threads + loop->cost +
                   runs->cost(problem.destinationRunWorth);
    int64_t used = kFirstBase;
    for (size_t number = 0; number < problem.imageCount; ++number) {
      const Array &array = problem.images[number];
      ImageLayout &image = layout.images[number];
      runs = findRuns(array, orders[number], extents);
      if (!runs)
        return std::nullopt;
      cost += runs->cost(problem.sourceRunWorth);
      int64_t bytes = layImage(array, orders[number], *runs, extents,
                               problem.lanes(), image);
      if (image.runs * ((image.runBytes + 30) / 16) >
          problem.threads * problem.mostRounds)
        return std::nullopt;
      int64_t spare =
          roundUp(loop->overshoot * image.pitches[loop->loopAxis], 4);
      image.base = used + (array.strides[loop->loopAxis] < 0 ? spare : 0);
      // The lowest byte may be the last of its word.
      used += spare + roundUp(3 + bytes, 4);
    }
    if (used > problem.localBytes)
      return std::nullopt;
    layout.cost = static_cast<double>(cost) / elements;
    return layout;
  }

private:
  const Problem &problem;
  Order destinationOrder;
  std::array<Order, BoxShape::kMaxSources> orders{};
};

/// The next extent of 1, 2, 3, 4, 6, 8, 12..., evened out over `size`.
int64_t grow(int64_t extent, int64_t size) {
  for (int64_t rung = 2;;
       rung +=
       static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(rung)) / 2)) {
    int64_t count = divideUp(size, rung);
    int64_t next = count < kFewestUnbalanced ? divideUp(size, count) : rung;
    if (next > extent || next == size)
      return next;
  }
}

int64_t shrink(int64_t extent, int64_t size) {
  int64_t smaller = 1;
  for (int64_t next = 1; next < extent; next = grow(next, size))
    smaller = next;
  return smaller;
}

} // namespace

Order Array::order() const {
  Order axes;
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(
      axes, {}, [&](size_t k) { return std::pair(std::abs(strides[k]), k); });
  return axes;
}

std::optional<Layout> search(const Problem &problem) {
  // Another schedule does better than a box that cannot reach a sector's worth
  // of the destination.
  int64_t wanted =
      std::min(problem.sizes[0], kSectorBytes / problem.destination.bytes);
  for (const Array &image : problem.usedImages())
    if ((wanted - 1) * std::abs(image.strides[0]) > kFarthestByte)
      return std::nullopt;

  Search search(problem);
  PerAxis ones;
  ones.fill(1);
  auto consider = [&](std::optional<Layout> &best, const PerAxis &extents) {
    std::optional<Layout> other = search.lay(extents);
    if (other && (!best || other->cost < best->cost))
      best = other;
    return other.has_value();
  };
  auto grown = [&](PerAxis extents, size_t k) {
    extents[k] = grow(extents[k], problem.sizes[k]);
    return extents;
  };

  std::optional<Layout> best;
  for (std::optional<Layout> current = search.lay(ones); current;) {
    PerAxis from = current->extents;
    consider(best, from);
    current.reset();
    for (size_t k = 0; k < kRank; ++k)
      if (from[k] < problem.sizes[k])
        consider(current, grown(from, k));
  }

  for (PerAxis from = ones; best && best->extents != from;) {
    from = best->extents;
    for (size_t giver = 0; giver < kRank; ++giver) {
      for (PerAxis rest = from;
           rest[giver] > 1 && rest[giver] * kMostTraded > from[giver];) {
        rest[giver] = shrink(rest[giver], problem.sizes[giver]);
        for (size_t k = 0; k < kRank; ++k)
          for (PerAxis next = rest; k != giver && next[k] < problem.sizes[k];)
            if (next = grown(next, k); !consider(best, next))
              break;
      }
    }
  }
  return best;
}

} // namespace ndopt::box
