#include "nd/Support/Box.h"

#include <gtest/gtest.h>
#include <numeric>
#include <random>

using namespace ndopt;

namespace {

constexpr int64_t kThreads = 128;
constexpr int64_t kLocalBytes = 8192;
constexpr int64_t kMostTrips = 16;
constexpr int64_t kMostRounds = 5;

struct Decoder {
  void host(int64_t &field) { field = *next++; }
  void constant(int64_t &field) { field = *next++; }
  void wide(int64_t &field) { field = *next++; }
  void halves(int64_t &low, int64_t &high) {
    low = static_cast<int32_t>(*next);
    high = *next++ >> 32;
  }

  const int64_t *next;
};

Box<int64_t> choose(const BoxShape &shape,
                    const std::vector<int64_t> &operands) {
  std::vector<int64_t> results(shape.results(), -1);
  chooseBox(shape, operands, results);
  Box<int64_t> box;
  box.visit(shape, Decoder{results.data()});
  return box;
}

/// A row-major destination, and sources in other orders, with gaps.
std::vector<int64_t> drawProblem(const BoxShape &shape, std::mt19937 &random) {
  std::vector<int64_t> sizes(shape.rank);
  for (int64_t &size : sizes)
    size = 2 + random() % (1 << (1 + random() % (24 / shape.rank)));
  std::vector<int64_t> operands = {kThreads, kLocalBytes, 48,
                                   96,       kMostTrips,  kMostRounds};
  operands.insert(operands.end(), sizes.begin(), sizes.end());
  std::vector<size_t> order(shape.rank);
  std::iota(order.begin(), order.end(), 0);
  for (size_t array = 0; array <= shape.sources; ++array) {
    int64_t bytes = 1 << random() % 5;
    int64_t first = 1 << 30 | random() % 64;
    operands.insert(operands.end(), {bytes * first, bytes});
    std::vector<int64_t> strides(shape.rank);
    for (size_t k : order) {
      strides[k] = array > 0 && random() % 4 == 0 ? -bytes : bytes;
      bytes *= sizes[k] + random() % 3;
    }
    operands.insert(operands.end(), strides.begin(), strides.end());
    std::ranges::shuffle(order, random);
  }
  return operands;
}

TEST(Box, StaysWithinItsSettings) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    SCOPED_TRACE(trial);
    BoxShape shape{2 + random() % 5, 1 + random() % BoxShape::kMaxSources};
    Box<int64_t> box = choose(shape, drawProblem(shape, random));
    ASSERT_EQ(box.exists, 1);
    EXPECT_LE(box.runs * box.threadsPerRun.value, kThreads);
    const auto &loop = box.axes[box.loopAxis];
    EXPECT_LE(loop.extent, kMostTrips * loop.covered.value);
    int64_t firstFreeWord = 0;
    for (const auto &image : std::span(box.images).first(shape.sources)) {
      EXPECT_LE(image.rounds, kMostRounds);
      EXPECT_LE(image.vectors, image.rounds * kThreads);
      EXPECT_GE(image.base, firstFreeWord);
      int64_t end = 3 + image.runBytes;
      for (const auto &rows : std::span(image.rows).first(image.rowAxes))
        end += (rows.count.value - 1) * rows.pitch;
      firstFreeWord = image.base + (end + 3) / 4;
    }
    EXPECT_LE(4 * firstFreeWord, kLocalBytes);
  }
}

TEST(Box, IsAbsentForAbsurdOperands) {
  std::mt19937 random(2);
  BoxShape shape{3, 2};
  std::vector<int64_t> sound = drawProblem(shape, random);
  for (size_t k = 0; k < sound.size(); ++k) {
    for (int64_t value : {INT64_MIN, INT64_MAX}) {
      std::vector<int64_t> operands = sound;
      operands[k] = value;
      EXPECT_EQ(choose(shape, operands).exists, 0) << k;
    }
  }
}

} // namespace
