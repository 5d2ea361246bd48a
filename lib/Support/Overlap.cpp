// Two elements share a byte when the distance between their addresses, a linear
// function of their indices, falls in a small interval. Deciding that is
// NP-hard in general, but for nested strides a search has almost no choices.

#include "nd/Support/Overlap.h"

#include "nd/Support/ArraySize.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

namespace ndopt {
namespace {

/// Beyond any memory, yet small enough that sums of a few never overflow.
constexpr int64_t kFarthest = int64_t{1} << 58;
constexpr int kSearchSteps = 1 << 14;

/// The bytes that an array spans, relative to its address.
struct Reach {
  int64_t begin;
  int64_t end;
};

bool isEmpty(const Footprint &array) {
  return array.elementBytes <= 0 ||
         std::ranges::any_of(array.sizes,
                             [](int64_t size) { return size <= 0; });
}

/// Nothing for an array too large to reason about.
std::optional<Reach> reachOf(const Footprint &array) {
  if (array.sizes.size() > kMaxArrayRank || array.elementBytes > kFarthest)
    return std::nullopt;
  Reach reach{0, array.elementBytes};
  for (size_t axis = 0; axis < array.sizes.size(); ++axis) {
    int64_t length = 0;
    if (__builtin_mul_overflow(array.sizes[axis] - 1, array.strides[axis],
                               &length) ||
        length < -kFarthest || length > kFarthest)
      return std::nullopt;
    (length < 0 ? reach.begin : reach.end) += length;
    if (reach.end - reach.begin > kFarthest)
      return std::nullopt;
  }
  return reach;
}

/// `low <= sum(step * x) <= high`, where each integer `x` has its own range.
class Inequality {
public:
  Inequality(int64_t low, int64_t high) : low(low), high(high) {}

  void add(int64_t step, int64_t first, int64_t last) {
    int64_t least = step * (step < 0 ? last : first);
    low -= least;
    high -= least;
    if (step != 0 && first < last)
      terms[count++] = {std::abs(step), last - first};
  }

  /// True, too, once the search has taken too long.
  bool mayHold() {
    std::sort(terms.begin(), terms.begin() + count,
              [](const Term &a, const Term &b) { return a.step < b.step; });
    size_t kept = 0;
    for (size_t next = 0; next < count; ++next) {
      // A term that fills the gaps between another's steps absorbs it.
      Term term = terms[next];
      Term *finer =
          std::find_if(terms.data(), terms.data() + kept, [&](const Term &t) {
            return term.step % t.step == 0 && term.step / t.step <= t.most + 1;
          });
      if (finer == terms.data() + kept)
        terms[kept++] = term;
      else
        finer->most += term.step / finer->step * term.most;
    }
    int64_t total = 0;
    int64_t divisor = 0;
    for (Term &term : std::span(terms).first(kept)) {
      term.finerTotal = total;
      term.divisor = divisor = std::gcd(divisor, term.step);
      total += term.step * term.most;
    }
    // Interleaved rows: the coarse terms only reach multiples of their common
    // divisor, and the fine ones cannot bridge the gap.
    divisor = 0;
    for (size_t term = kept; term-- > 0;) {
      divisor = std::gcd(divisor, terms[term].step);
      if (high / divisor * divisor < low - terms[term].finerTotal)
        return false;
    }
    return search(kept, low, high);
  }

private:
  /// `step * x` for `0 <= x <= most`.
  struct Term {
    int64_t step;
    int64_t most;
    /// The largest sum of the terms before it.
    int64_t finerTotal;
    /// Divides its step and those before it.
    int64_t divisor;
  };

  bool search(size_t remaining, int64_t from, int64_t to) {
    if (to < 0)
      return false;
    if (from <= 0)
      return true;
    if (remaining == 0)
      return false;
    const Term &term = terms[remaining - 1];
    if (to / term.divisor * term.divisor < from)
      return false;
    int64_t needed = std::max<int64_t>(from - term.finerTotal, 0);
    int64_t last = std::min(to / term.step, term.most);
    for (int64_t x = (needed + term.step - 1) / term.step; x <= last; ++x)
      if (++steps > kSearchSteps ||
          search(remaining - 1, from - x * term.step, to - x * term.step))
        return true;
    return false;
  }

  std::array<Term, size_t{2} * kMaxArrayRank> terms;
  size_t count = 0;
  int64_t low;
  int64_t high;
  int steps = 0;
};

/// Holds when an offset into `a`, less one into `b`, makes elements meet.
Inequality meeting(const Footprint &a, const Footprint &b, int64_t distance) {
  return {distance - a.elementBytes + 1, distance + b.elementBytes - 1};
}

bool stepAlike(const Footprint &a, const Footprint &b) {
  if (!std::ranges::equal(a.sizes, b.sizes))
    return false;
  for (size_t axis = 0; axis < a.sizes.size(); ++axis)
    if (a.sizes[axis] > 1 && a.strides[axis] != b.strides[axis])
      return false;
  return true;
}

/// For arrays that step alike, `b` lying `distance` bytes after `a`.
bool mayMeetAtUnequalIndices(const Footprint &a, const Footprint &b,
                             int64_t distance) {
  // Try each axis as the first on which the indices differ.
  for (size_t axis = 0; axis < a.sizes.size(); ++axis) {
    if (a.sizes[axis] == 1)
      continue;
    for (int64_t sign : {1, -1}) {
      Inequality meet = meeting(a, b, distance);
      meet.add(sign * a.strides[axis], 1, a.sizes[axis] - 1);
      for (size_t later = axis + 1; later < a.sizes.size(); ++later)
        meet.add(a.strides[later], 1 - a.sizes[later], a.sizes[later] - 1);
      if (meet.mayHold())
        return true;
    }
  }
  return false;
}

} // namespace

Overlap overlap(const Footprint &a, const Footprint &b) {
  if (isEmpty(a) || isEmpty(b))
    return Overlap::None;
  std::optional<Reach> first = reachOf(a);
  std::optional<Reach> second = reachOf(b);
  if (!first || !second)
    return Overlap::Possible;
  auto distance =
      static_cast<int64_t>(static_cast<uint64_t>(b.address) - a.address);
  if (distance >= first->end - second->begin ||
      distance <= first->begin - second->end)
    return Overlap::None;

  Inequality meet = meeting(a, b, distance);
  for (size_t axis = 0; axis < a.sizes.size(); ++axis)
    meet.add(a.strides[axis], 0, a.sizes[axis] - 1);
  for (size_t axis = 0; axis < b.sizes.size(); ++axis)
    meet.add(b.strides[axis], 1 - b.sizes[axis], 0);
  if (!meet.mayHold())
    return Overlap::None;
  return stepAlike(a, b) && !mayMeetAtUnequalIndices(a, b, distance)
             ? Overlap::SameIndex
             : Overlap::Possible;
}

bool overlapsItself(const Footprint &array) {
  return !isEmpty(array) &&
         (!reachOf(array) || mayMeetAtUnequalIndices(array, array, 0));
}

} // namespace ndopt
