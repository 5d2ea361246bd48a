// Work must act as if it ran in order. These bite under test/Loader, and on a
// real GPU.

#include "TestModule.h"

#include <random>

namespace ndopt::test {
namespace {

/// `to = from + 1` by way of a temporary, so the two may overlap.
Plan incrementInto(bool indirect) {
  Plan plan;
  *plan.module.kernels[0] = addKernel(indirect);
  Plan::Line from = plan.view(Access::Read);
  Plan::Line to = plan.view(Access::Write);
  Plan::Line between = plan.allocate(from.size);
  plan.add(from, between, 1);
  plan.add(between, to, 0);
  plan.step(schema::Opcode::Free, {between.address});
  return plan;
}

/// Random calls, copies and reads among the slices of one array, beside the
/// same on the host.
void checkRandomWork(const Function &function, const Device &on, int seed,
                     int steps) {
  std::mt19937 random(seed);
  auto pick = [&](int64_t count) {
    return static_cast<int64_t>(random() % count);
  };
  constexpr int64_t kSize = 64;
  Array expected = iota({kSize});
  Array actual = expected.toDevice(
      on, seed % 2 == 0 ? AddressSpace::Global : AddressSpace::GlobalHost);
  for (int i = 0; i < steps; ++i) {
    int64_t length = 1 + pick(8);
    auto anySlice = [&] {
      int64_t step = std::array{1, 1, -1, 2}[pick(4)];
      int64_t start = 9 + pick(kSize - 25);
      return Slice<int64_t>{start, start + length * step, step};
    };
    Slice<int64_t> from = anySlice();
    Slice<int64_t> to = anySlice();
    Ints values = elements(expected.slice(0, from));
    Array moved = Array::wrap(values.data(), ElementType::Int32, {length});
    switch (pick(8)) {
    case 0:
      ASSERT_EQ(elements(actual.slice(0, from)), values) << seed << ", " << i;
      continue;
    case 1:
      moved.copyTo(actual.slice(0, to));
      break;
    case 2:
    case 3:
      actual.slice(0, from).copyTo(actual.slice(0, to));
      break;
    default:
      function.call({actual.slice(0, from), actual.slice(0, to)});
      for (int32_t &value : values)
        ++value;
    }
    moved.copyTo(expected.slice(0, to));
  }
  EXPECT_EQ(elements(actual), elements(expected)) << seed;
}

TEST(Order, HoldsWithinABatch) {
  for (int seed = 0; seed < 4; ++seed) {
    Function function = incrementInto(seed >= 2).load();
    // Timing keeps the submitting thread from cutting batches short.
    device().time([&] { checkRandomWork(function, device(), seed, 300); });
  }
}

TEST(Order, HoldsAmongThreadsThatShareEverything) {
  Device shared = Device::open({.memoryLimit = int64_t{100} << 20});
  Function function = incrementInto(true).load(shared);
  inThreads(4, [&](int thread) {
    for (int round = 0; round < 5; ++round) {
      checkRandomWork(function, shared, thread * 5 + round, 60);
      // Blocks come and go under the others, and memory may run short.
      Array large = iota({400'000}).toDevice(shared);
      EXPECT_EQ(large.at({-1}).as<int32_t>(), 399'999);
      shared.trim();
      EXPECT_GT(shared.statistics().dispatches, 0);
    }
  });
  shared.trim();
  EXPECT_EQ(shared.statistics().bytesReserved, 0);
}

TEST(Order, ThreadsMayRaceToUseAModuleFirst) {
  Plan plan;
  plan.module.constants.emplace_back(new schema::ConstantT)->bytes = {7, 0, 0,
                                                                      0};
  *plan.module.kernels[0] = {.name = "raced for"};
  Plan::Line result = plan.allocate(plan.number(2));
  plan.add({plan.step(schema::Opcode::ConstantAddress, {}), result.size,
            plan.number(0)},
           result, 1);
  plan.result(result);
  Function function = Module(device(), std::move(plan.module), [](uint32_t) {
                        return addKernel();
                      }).function();
  inThreads(
      4, [&](int) { EXPECT_EQ(elements(function.call({})[0]), (Ints{8, 8})); });
}

} // namespace
} // namespace ndopt::test
