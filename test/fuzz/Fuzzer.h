// What each fuzzer defines, for libFuzzer or for Driver.cpp to call.

#ifndef ND_TEST_FUZZ_FUZZER_H
#define ND_TEST_FUZZ_FUZZER_H

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <random>

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" {
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity,
                               unsigned seed);
/// The engine's own mutation of bytes.
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
}
// NOLINTEND(readability-identifier-naming)

namespace ndopt::fuzz {

inline void require(bool holds, const char *promise) {
  if (holds)
    return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

class Random {
public:
  explicit Random(unsigned seed) : engine(seed) {}

  size_t below(size_t count) { return engine() % count; }
  bool oneIn(size_t count) { return below(count) == 0; }

  /// `range` must not be empty.
  template <class Range>
  auto &pick(Range &range) {
    return *std::next(std::begin(range), below(std::size(range)));
  }

  /// Small, or else at the edge of a type or of a limit.
  int64_t integer() {
    constexpr std::array kBits = {6, 8, 16, 24, 31, 32, 40, 47, 48, 56, 62, 63};
    if (!oneIn(3))
      return static_cast<int64_t>(below(12)) - 3;
    uint64_t edge = (uint64_t{1} << pick(kBits)) + below(3) - 1;
    return static_cast<int64_t>(oneIn(4) ? -edge : edge);
  }

private:
  std::mt19937 engine;
};

} // namespace ndopt::fuzz

#endif // ND_TEST_FUZZ_FUZZER_H
