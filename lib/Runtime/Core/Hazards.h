#ifndef ND_LIB_RUNTIME_CORE_HAZARDS_H
#define ND_LIB_RUNTIME_CORE_HAZARDS_H

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace ndopt::detail {

/// The device addresses that a command may read or write. Atomic updates count
/// as writes, since those of different kinds do not commute.
struct Touch {
  int64_t begin;
  int64_t end;
  bool writes;
};

/// What has been touched since the last barrier.
class Hazards {
public:
  /// Adds a command; returns whether a barrier must precede it.
  bool add(std::span<const Touch> command) {
    bool barrier = std::ranges::any_of(command, [&](const Touch &touch) {
      return written.meets(touch) || (touch.writes && read.meets(touch));
    });
    if (barrier || read.ranges.size() + written.ranges.size() > kMaxRanges) {
      barrier = true;
      clear();
    }
    for (const Touch &touch : command)
      (touch.writes ? written : read).insert(touch);
    return barrier;
  }

  void clear() {
    read.ranges.clear();
    written.ranges.clear();
  }

  /// Bytes read plus bytes written, each counted once.
  int64_t bytes() const {
    int64_t total = 0;
    for (const RangeSet *set : {&read, &written})
      for (const Touch &range : set->ranges)
        total += range.end - range.begin;
    return total;
  }

private:
  /// Past this, one needless barrier is cheaper than remembering.
  static constexpr size_t kMaxRanges = 1024;

  struct RangeSet {
    bool meets(const Touch &touch) const {
      auto next =
          std::ranges::upper_bound(ranges, touch.begin, {}, &Touch::end);
      return next != ranges.end() && next->begin < touch.end;
    }

    void insert(Touch touch) {
      auto first =
          std::ranges::lower_bound(ranges, touch.begin, {}, &Touch::end);
      auto last = first;
      for (; last != ranges.end() && last->begin <= touch.end; ++last) {
        touch.begin = std::min(touch.begin, last->begin);
        touch.end = std::max(touch.end, last->end);
      }
      ranges.insert(ranges.erase(first, last), touch);
    }

    /// Sorted and disjoint.
    std::vector<Touch> ranges;
  };

  RangeSet read;
  RangeSet written;
};

} // namespace ndopt::detail

#endif // ND_LIB_RUNTIME_CORE_HAZARDS_H
