#include "Geometry.h"

#include "nd/Support/Nest.h"

#include <algorithm>
#include <future>

namespace ndopt::detail {
namespace {

/// One core cannot keep up with a bus, so each takes at least this much.
constexpr int64_t kBytesPerThread = int64_t{2} << 20;
constexpr int64_t kMaxThreads = 8;
/// Keeps the lines of a transposed source in cache from one row to the next.
constexpr int64_t kTileWidth = 64;

struct Axis {
  int64_t size;
  int64_t from;
  int64_t to;
};

template <int64_t Bytes>
void copyPlane(const std::byte *source, std::byte *destination, Axis inner,
               Axis outer) {
  if (inner.from == Bytes && inner.to == Bytes) {
    for (int64_t row = 0; row < outer.size; ++row)
      std::memcpy(destination + row * outer.to, source + row * outer.from,
                  inner.size * Bytes);
    return;
  }
  int64_t width =
      std::abs(outer.from) < std::abs(inner.from) ? kTileWidth : inner.size;
  for (int64_t first = 0; first < inner.size; first += width)
    for (int64_t row = 0; row < outer.size; ++row)
      for (int64_t i = first, last = min(first + width, inner.size); i < last;
           ++i)
        std::memcpy(destination + row * outer.to + i * inner.to,
                    source + row * outer.from + i * inner.from, Bytes);
}

/// `axes` are at least two, fastest first.
void copyNest(const std::byte *source, std::byte *destination,
              std::span<const Axis> axes, int64_t elementBytes) {
  if (axes.size() == 2) {
    constexpr std::array kByWidth{copyPlane<1>, copyPlane<2>, copyPlane<4>,
                                  copyPlane<8>, copyPlane<16>};
    kByWidth[std::countr_zero(static_cast<uint64_t>(elementBytes))](
        source, destination, axes[0], axes[1]);
    return;
  }
  Axis outer = axes.back();
  for (int64_t i = 0; i < outer.size; ++i)
    copyNest(source + i * outer.from, destination + i * outer.to,
             axes.first(axes.size() - 1), elementBytes);
}

} // namespace

void copyOnHost(const std::byte *source, const Layout<int64_t> &from,
                std::byte *destination, const Layout<int64_t> &to,
                int64_t elementBytes) {
  size_t rank = to.rank();
  std::vector<int64_t> nest = to.sizes;
  for (const Layout<int64_t> *layout : {&to, &from}) {
    nest.push_back(layout->offset);
    nest.insert(nest.end(), layout->strides.begin(), layout->strides.end());
  }
  coalesce(nest, rank);
  const int64_t *written = &nest[rank];
  const int64_t *read = &nest[2 * rank + 1];
  destination += written[0];
  source += read[0];
  std::vector<Axis> axes;
  for (size_t axis = 0; axis < rank && nest[axis] != 1; ++axis)
    axes.push_back({nest[axis], read[1 + axis], written[1 + axis]});
  axes.resize(std::max<size_t>(axes.size(), 2), {1, 0, 0});

  size_t longest =
      std::ranges::max_element(axes, {}, &Axis::size) - axes.begin();
  Axis shared = axes[longest];
  static const int64_t cores = std::thread::hardware_concurrency();
  int64_t threads =
      max(std::min({product(to.sizes) * elementBytes / kBytesPerThread,
                    cores / 2, kMaxThreads, shared.size}),
          1);
  auto copyShare = [&](int64_t thread) {
    int64_t first = shared.size * thread / threads;
    std::vector<Axis> share = axes;
    share[longest].size = shared.size * (thread + 1) / threads - first;
    copyNest(source + first * shared.from, destination + first * shared.to,
             share, elementBytes);
  };
  std::vector<std::future<void>> helpers;
  for (int64_t thread = 1; thread < threads; ++thread)
    helpers.push_back(std::async(copyShare, thread));
  copyShare(0);
  for (std::future<void> &helper : helpers)
    helper.get();
}

} // namespace ndopt::detail
