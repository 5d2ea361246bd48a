// Holds the stride arithmetic against enumeration of every element.

#include "nd/Support/Layout.h"
#include "nd/Support/Nest.h"
#include "nd/Support/Overlap.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

using namespace ndopt;

namespace {

using Ints = std::vector<int64_t>;
using Strided = Layout<int64_t>;

/// In row-major order.
Ints offsets(const Strided &layout) {
  Ints all{layout.offset};
  for (size_t axis = 0; axis < layout.rank(); ++axis) {
    Ints longer;
    for (int64_t offset : all)
      for (int64_t i = 0; i < layout.sizes[axis]; ++i)
        longer.push_back(offset + i * layout.strides[axis]);
    all = longer;
  }
  return all;
}

Footprint footprint(const Strided &layout, int64_t bytes) {
  return {layout.offset, bytes, layout.sizes, layout.strides};
}

class Strides : public testing::Test {
protected:
  int64_t pick(int64_t low, int64_t high) {
    return std::uniform_int_distribution<int64_t>(low, high)(random);
  }

  Ints anySizes() {
    Ints sizes(pick(0, 3));
    for (int64_t &size : sizes)
      size = pick(0, 15) == 0 ? 0 : pick(1, 4);
    return sizes;
  }

  Strided anyLayout(const Ints &sizes) {
    Strided layout = rowMajor(sizes, pick(1, 4));
    layout.offset = pick(0, 30);
    for (int64_t &stride : layout.strides)
      stride = pick(0, 1) == 0 ? stride : pick(-20, 20);
    return layout;
  }

private:
  std::mt19937 random{1};
};

TEST_F(Strides, SlicesFollowPython) {
  Strided line = rowMajor<int64_t>({12});
  EXPECT_EQ(offsets(slice(line, 0, {10, 1, -4})), (Ints{10, 6, 2}));
  EXPECT_EQ(offsets(slice(line, 0, {-3, 99, 1})), (Ints{9, 10, 11}));
  EXPECT_EQ(offsets(slice(line, 0, {2, -99, -1})), (Ints{2, 1, 0}));
  EXPECT_EQ(offsets(slice(line, 0, {{}, {}, -5})), (Ints{11, 6, 1}));
  EXPECT_EQ(offsets(slice(line, 0, {5, 2, 1})), Ints{});
  EXPECT_EQ(offsets(slice(line, 0, {INT64_MIN, INT64_MAX, INT64_MAX})),
            Ints{0});
  EXPECT_EQ(offsets(slice(line, 0, {{}, {}, INT64_MIN})), Ints{11});
}

TEST_F(Strides, SpanIsTight) {
  for (int trial = 0; trial < 1000; ++trial) {
    Strided layout = anyLayout(anySizes());
    Ints all = offsets(layout);
    auto [begin, end] = span(layout, int64_t{3});
    if (all.empty()) {
      ASSERT_EQ(begin, end);
    } else {
      ASSERT_EQ(begin, std::ranges::min(all));
      ASSERT_EQ(end, std::ranges::max(all) + 3);
    }
  }
}

TEST_F(Strides, DiagonalsVisitEqualIndices) {
  Strided matrix = rowMajor<int64_t>({3, 5});
  for (int64_t shift = -5; shift <= 7; ++shift) {
    Ints expected;
    for (int64_t row = 0; row < 3; ++row)
      if (row + shift >= 0 && row + shift < 5)
        expected.push_back(row * 6 + shift);
    EXPECT_EQ(offsets(diagonal(matrix, 0, 1, shift)), expected);
    EXPECT_EQ(offsets(diagonal(matrix, 1, 0, -shift)), expected);
  }
}

TEST_F(Strides, ReshapeIsAViewExactlyWhenStridesCanExpressIt) {
  for (int trial = 0; trial < 3000; ++trial) {
    Strided layout = anyLayout(anySizes());
    Ints all = offsets(layout);
    if (all.empty())
      continue;
    Ints sizes{std::ssize(all)};
    for (int split = 0; split < 3; ++split)
      if (int64_t factor = pick(1, 4); sizes[0] % factor == 0) {
        sizes[0] /= factor;
        sizes.push_back(factor);
      }
    Strided only = rowMajor(sizes);
    only.offset = all[0];
    for (int64_t &stride : only.strides)
      stride = all[stride % std::ssize(all)] - all[0];
    Reshaped<int64_t> result = reshape(layout, sizes);
    ASSERT_EQ(result.isView != 0, offsets(only) == all) << trial;
    if (result.isView != 0)
      ASSERT_EQ(offsets(result.layout), all) << trial;
  }
}

TEST_F(Strides, CoalescingKeepsElementsPaired) {
  auto pairs = [](const Strided &a, const Strided &b) {
    Ints codes = offsets(a);
    Ints second = offsets(b);
    for (size_t i = 0; i < codes.size(); ++i)
      codes[i] = codes[i] * 10000 + second[i];
    std::ranges::sort(codes);
    return codes;
  };
  for (int trial = 0; trial < 3000; ++trial) {
    Ints nest = anySizes();
    int64_t rank = std::ssize(nest);
    std::array before{anyLayout(nest), anyLayout(nest)};
    for (const Strided &layout : before) {
      nest.push_back(layout.offset);
      nest.insert(nest.end(), layout.strides.begin(), layout.strides.end());
    }
    coalesce(nest, rank);
    auto after = [&](int64_t array) {
      auto start = nest.begin() + rank + array * (rank + 1);
      return Strided{*start,
                     {nest.begin(), nest.begin() + rank},
                     {start + 1, start + 1 + rank}};
    };
    ASSERT_EQ(pairs(after(0), after(1)), pairs(before[0], before[1])) << trial;
    for (int64_t stride : after(0).strides)
      ASSERT_GE(stride, 0);
  }
}

TEST_F(Strides, CoalescingOrdersAndMerges) {
  auto coalesced = [](Ints nest, size_t rank) {
    coalesce(nest, rank);
    return nest;
  };
  EXPECT_EQ(coalesced({3, 1, 4, 11, -4, 7, -1}, 3),
            (Ints{12, 1, 1, 0, 1, 0, 0}));
  EXPECT_EQ(coalesced({3, 4, 0, 1, 3, 0, 4, 1}, 2),
            (Ints{3, 4, 0, 1, 3, 0, 4, 1}));
  EXPECT_EQ(coalesced({3, 4, 0, 0, 1, 0, 1, 3}, 2),
            (Ints{3, 4, 0, 0, 1, 0, 1, 3}));
  EXPECT_EQ(coalesced({3, 4, 0, 1, 0, 0, 0, 1}, 2),
            (Ints{4, 3, 0, 0, 1, 0, 1, 0}));
  EXPECT_EQ(coalesced({3, 0, 5, 1, 3}, 2), (Ints{0, 1, 5, 0, 0}));
}

TEST_F(Strides, OverlapMatchesEnumeration) {
  for (int trial = 0; trial < 10000; ++trial) {
    Strided a = anyLayout(anySizes());
    bool alike = pick(0, 1) == 0;
    Strided b = alike ? Strided{a.offset + pick(-2, 2), a.sizes, a.strides}
                      : anyLayout(anySizes());
    int64_t aBytes = pick(1, 4);
    int64_t bBytes = pick(1, 4);
    Ints first = offsets(a);
    Ints second = offsets(b);
    bool equal = false;
    bool unequal = false;
    bool itself = false;
    for (size_t i = 0; i < first.size(); ++i) {
      for (size_t j = 0; j < second.size(); ++j)
        if (first[i] < second[j] + bBytes && second[j] < first[i] + aBytes)
          (i == j && a.sizes == b.sizes ? equal : unequal) = true;
      for (size_t j = 0; j < i; ++j)
        itself |= std::abs(first[i] - first[j]) < aBytes;
    }
    Overlap found = overlap(footprint(a, aBytes), footprint(b, bBytes));
    ASSERT_EQ(found == Overlap::None, !equal && !unequal) << trial;
    if (unequal || (equal && alike))
      ASSERT_EQ(found, unequal ? Overlap::Possible : Overlap::SameIndex)
          << trial;
    ASSERT_EQ(overlapsItself(footprint(a, aBytes)), itself) << trial;
  }
}

TEST_F(Strides, OverlapIsExactForLargeArrays) {
  Strided a = rowMajor<int64_t>({100003, 100002}, 8);
  auto between = [](const Strided &x, const Strided &y, int64_t bytes = 8) {
    return overlap(footprint(x, bytes), footprint(y, bytes));
  };
  for (size_t axis : {0, 1}) {
    EXPECT_EQ(between(slice(a, axis, {0, {}, 2}), slice(a, axis, {1, {}, 2})),
              Overlap::None);
    EXPECT_EQ(between(slice(a, axis, {0, {}, 6}), slice(a, axis, {1, {}, 4})),
              Overlap::None);
    EXPECT_EQ(between(slice(a, axis, {0, 777}), slice(a, axis, {777})),
              Overlap::None);
    EXPECT_EQ(between(slice(a, axis, {1}), slice(a, axis, {0, -1})),
              Overlap::Possible);
  }
  EXPECT_EQ(between(a, {4, a.sizes, a.strides}, 4), Overlap::None);
  EXPECT_EQ(between(a, a), Overlap::SameIndex);
  EXPECT_FALSE(overlapsItself(footprint(a, 8)));
  EXPECT_TRUE(overlapsItself(footprint(window<int64_t>(a, 1, 2), 8)));
  EXPECT_EQ(between(a, {0, {INT64_MAX}, {INT64_MIN}}), Overlap::Possible);
}

} // namespace
