#include "BoxSearch.h"

#include <bit>
#include <cstdlib>
#include <deque>
#include <numeric>
#include <tuple>

namespace ndopt {
namespace {

using box::PerAxis;
using Geometry = Box<int64_t>;

constexpr size_t kRank = BoxShape::kMaxRank;
constexpr int64_t kVectorBytes = BoxShape::kVectorBytes;
/// No real array comes near this, and nothing below it overflows.
constexpr int64_t kAbsurd = int64_t{1} << 56;
/// A search takes longer than a launch, and loops repeat their shapes.
constexpr size_t kRememberedSearches = 16;

struct View : box::Array {
  int64_t address = 0;
  /// Of the bytes that its elements span.
  int64_t begin = 0;
  int64_t end = 0;
};

std::optional<View> readView(std::span<const int64_t> operands,
                             const PerAxis &sizes) {
  View view{{.bytes = operands[1]}, operands[0]};
  if (view.address <= -16 * kAbsurd || view.address >= 16 * kAbsurd ||
      view.bytes <= 0 || view.bytes > kVectorBytes ||
      !std::has_single_bit(static_cast<uint64_t>(view.bytes)))
    return std::nullopt;
  view.begin = view.address;
  view.end = view.address + view.bytes;
  for (size_t k = 0; k + 2 < operands.size(); ++k) {
    int64_t stride = view.strides[k] = operands[k + 2];
    int64_t most = kAbsurd / sizes[k];
    if (stride < -most || stride > most)
      return std::nullopt;
    (stride < 0 ? view.begin : view.end) += stride * (sizes[k] - 1);
  }
  return view;
}

const std::optional<box::Layout> &remember(const box::Problem &problem) {
  thread_local std::deque<std::pair<box::Problem, std::optional<box::Layout>>>
      recent;
  for (const auto &[known, layout] : recent)
    if (known == problem)
      return layout;
  if (recent.size() == kRememberedSearches)
    recent.pop_back();
  return recent.emplace_front(problem, box::search(problem)).second;
}

Geometry::Divisor divisor(int64_t value) {
  return {value, (int64_t{1} << 31) / value + 1};
}

class Planner {
public:
  explicit Planner(const BoxShape &shape) : shape(shape) {}

  /// Whether the operands describe something that a box can cover.
  bool read(std::span<const int64_t> operands);
  Geometry describe(const box::Layout &layout) const;

  box::Problem problem;

private:
  std::array<size_t, kRank> orderGrid(const PerAxis &counts) const;
  void describeImage(size_t number, const box::Layout &layout,
                     Geometry::Image &image) const;

  BoxShape shape;
  int64_t destination = 0;
  std::array<View, BoxShape::kMaxSources> sources;
};

bool Planner::read(std::span<const int64_t> operands) {
  // Larger settings would break the reciprocals.
  constexpr std::array<int64_t, BoxShape::kSettings> kLargest = {
      1024, 65536, 65536, 65536, 1024, 16};
  for (size_t k = 0; k < kLargest.size(); ++k)
    if (operands[k] <= 0 || operands[k] > kLargest[k])
      return false;
  problem = {operands[0], operands[1], operands[2],
             operands[3], operands[4], operands[5]};
  operands = operands.subspan(BoxShape::kSettings);
  problem.sizes.fill(1);
  std::ranges::copy(operands.first(shape.rank), problem.sizes.begin());
  for (int64_t size : problem.sizes)
    if (size <= 0 || size > kAbsurd)
      return false;

  auto array = [&](size_t number) {
    return readView(operands.subspan(shape.rank + number * (shape.rank + 2),
                                     shape.rank + 2),
                    problem.sizes);
  };
  std::optional<View> view = array(0);
  if (!view || view->strides[0] != view->bytes || view->begin != view->address)
    return false;
  problem.destination = *view;
  destination = view->address;
  problem.startsOnWord = destination % 4 == 0;
  problem.imageCount = shape.sources;
  for (size_t k = 0; k < shape.sources; ++k) {
    if (view = array(k + 1); !view)
      return false;
    problem.images[k] = sources[k] = *view;
  }
  return true;
}

/// Boxes that split an array's runs should follow one another closely, so that
/// the cache joins them.
std::array<size_t, kRank> Planner::orderGrid(const PerAxis &counts) const {
  PerAxis urgency;
  urgency.fill(kRank);
  auto consider = [&](const box::Array &array) {
    int64_t place = 0;
    for (size_t k : array.order())
      if (counts[k] > 1 && array.strides[k] != 0)
        urgency[k] = std::min(urgency[k], place++);
  };
  consider(problem.destination);
  std::ranges::for_each(problem.usedImages(), consider);
  std::array<size_t, kRank> order;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t k) {
    return std::tuple(urgency[k], counts[k] == 1, counts[k], k);
  });
  return order;
}

void Planner::describeImage(size_t number, const box::Layout &layout,
                            Geometry::Image &image) const {
  const View &array = sources[number];
  const box::ImageLayout &local = layout.images[number];
  image.begin = array.begin;
  image.end = array.end;
  image.base = local.base / 4;
  image.runBytes = local.runBytes;
  image.walk.origin = array.address;

  int64_t moves = kVectorBytes;
  for (size_t k : array.order()) {
    int64_t stride = array.strides[k];
    int64_t count = layout.extents[k];
    if (stride < 0) {
      image.walk.origin += stride * (count - 1);
      image.corner += local.pitches[k] * (count - 1);
    }
    if (layout.extents[k] < problem.sizes[k])
      moves |= stride * layout.extents[k];
    if (!local.isRow[k])
      continue;
    image.rows[image.rowAxes++] = {divisor(count), std::abs(stride),
                                   local.pitches[k]};
    moves |= stride;
  }
  int64_t alignment = moves & -moves;
  int64_t latestStart =
      (image.walk.origin & (alignment - 1)) + kVectorBytes - alignment;
  image.vectorsPerRun =
      divisor(divideUp(latestStart + local.runBytes, kVectorBytes));
  image.vectors = local.runs * image.vectorsPerRun.value;
  image.rounds = divideUp(image.vectors, problem.threads);
}

Geometry Planner::describe(const box::Layout &layout) const {
  const box::ThreadLayout &threads = layout.threads;
  Geometry result{.exists = 1,
                  .destination = {destination},
                  .runs = threads.runs,
                  .runLength = threads.runLength,
                  .threadsPerRun = divisor(threads.threadsPerRun)};
  for (size_t number = 0; number < problem.imageCount; ++number)
    describeImage(number, layout, result.images[number]);

  PerAxis counts;
  std::ranges::transform(problem.sizes, layout.extents, counts.begin(),
                         divideUp);
  std::array<size_t, kRank> grid = orderGrid(counts);
  for (size_t place = 0; place < kRank; ++place) {
    size_t k = grid[place];
    result.counts[place] = counts[k];
    result.destination.steps[place] =
        problem.destination.strides[k] * layout.extents[k];
    for (size_t number = 0; number < problem.imageCount; ++number)
      result.images[number].walk.steps[place] =
          problem.images[number].strides[k] * layout.extents[k];
  }

  for (size_t k = 0; k < kRank; ++k) {
    if (!layout.hasAxis(k))
      continue;
    int64_t place = result.usedAxes++;
    int64_t extent = layout.extents[k];
    bool loops = k == threads.loopAxis;
    result.axes[place] = {divisor(loops ? threads.covered : extent), extent,
                          problem.destination.strides[k], problem.sizes[k],
                          std::ranges::find(grid, k) - grid.begin()};
    if (loops)
      result.loopAxis = place;
    for (size_t number = 0; number < problem.imageCount; ++number) {
      Geometry::Image &image = result.images[number];
      int64_t pitch = layout.images[number].pitches[k];
      image.strides[place] =
          problem.images[number].strides[k] < 0 ? -pitch : pitch;
      if (loops)
        image.tripWords = image.strides[place] * threads.covered / 4;
    }
  }
  return result;
}

/// Hands each result to a function.
template <class Function>
struct Encoder {
  void host(int64_t value) { take(value); }
  void constant(int64_t value) { take(value); }
  void wide(int64_t value) { take(value); }
  void halves(int64_t low, int64_t high) {
    take((low & UINT32_MAX) | high << 32);
  }

  Function take;
};
template <class Function>
Encoder(Function) -> Encoder<Function>;

} // namespace

std::optional<BoxShape> BoxShape::of(size_t rank, size_t operands) {
  size_t fixed = kSettings + rank + (rank + 2);
  if (rank < 1 || rank > kMaxRank || operands <= fixed ||
      (operands - fixed) % (rank + 2) != 0)
    return std::nullopt;
  size_t sources = (operands - fixed) / (rank + 2);
  if (sources > kMaxSources)
    return std::nullopt;
  return BoxShape{rank, sources};
}

size_t BoxShape::results() const {
  size_t count = 0;
  Geometry().visit(*this, Encoder{[&](int64_t) { ++count; }});
  return count;
}

void chooseBox(const BoxShape &shape, std::span<const int64_t> operands,
               std::span<int64_t> results) {
  std::ranges::fill(results, 0);
  Planner planner(shape);
  if (!planner.read(operands))
    return;
  if (const std::optional<box::Layout> &layout = remember(planner.problem))
    planner.describe(*layout).visit(
        shape, Encoder{[next = results.begin()](int64_t value) mutable {
          *next++ = value;
        }});
}

} // namespace ndopt
