// The runtime on devices unlike the one at hand.

#include "../../Loader/Loader.h"
#include "TestModule.h"

#include <numeric>

namespace ndopt::test {
namespace {

constexpr int64_t kMebibyte = int64_t{1} << 20;

class Pose : public testing::Test {
protected:
  static Device open(const char *pose) {
    setenv("ND_POSE", pose, 1);
    return Device::open();
  }
  static Array allocate(const Device &on, int64_t mebibytes) {
    return Array::allocate(on, ElementType::UInt8, {mebibytes * kMebibyte});
  }
  static bool computes(const Device &on) {
    return elements(increment().load(on).call({iota({3})})[0]) == Ints{1, 2, 3};
  }

  void TearDown() override { unsetenv("ND_POSE"); }
};

TEST_F(Pose, AModuleThatReliesOnFusionIsRefusedWhereFmaIsSplit) {
  Device split = open("split-fma");
  EXPECT_FALSE(split.target().has(Feature::FusedMultiplyAdd));
  Plan plan = increment();
  plan.module.kernels[0]->features = {"fusedMultiplyAdd"};
  EXPECT_ERROR(Runtime, "needs the feature fusedMultiplyAdd", plan.load(split));
}

TEST_F(Pose, ADriverIsProbedOnceAndListedAsItIsOpened) {
  setenv("ND_POSE", "scattered-lanes,tied-halves", 1);
  int before = pipelinesCreated();
  DeviceInfo listed = listDevices().at(0);
  int probed = pipelinesCreated();
  EXPECT_GT(probed, before);
  Device opened = Device::open();
  EXPECT_EQ(pipelinesCreated(), probed);
  EXPECT_EQ(listed.target, opened.target());
  EXPECT_EQ(listed.subgroupSize, opened.info().subgroupSize);
  EXPECT_EQ(opened.statistics().dispatches, 0);
}

TEST_F(Pose, ShufflesAreUsedOnlyWhereSizeAndOrderAreKnown) {
  EXPECT_GT(open("").info().subgroupSize, 1);
  EXPECT_GT(open("varying-subgroups").info().subgroupSize, 1);
  for (const char *pose : {"loose-subgroups", "scattered-lanes"}) {
    Device device = open(pose);
    EXPECT_EQ(device.info().subgroupSize, 1) << pose;
    EXPECT_TRUE(device.target().has(Feature::SubgroupShuffle)) << pose;
  }
}

TEST_F(Pose, TheDesktopKeepsItsQueue) {
  EXPECT_TRUE(computes(open("compute-queue")));
}

TEST_F(Pose, APortabilityDriverIsFound) {
  EXPECT_TRUE(computes(open("portability")));
}

TEST_F(Pose, BothHeapsOfAnApuAreFilled) {
  Device apu = open("two-heaps");
  EXPECT_EQ(apu.info().memoryBytes, 384 * kMebibyte);
  std::array held{allocate(apu, 100), allocate(apu, 100), allocate(apu, 100)};
  EXPECT_EQ(mebibytesInHeap(0), 200);
  EXPECT_EQ(mebibytesInHeap(1), 100);
  EXPECT_TRUE(computes(apu));
  EXPECT_ERROR(Memory, "its largest heap is 268435456", allocate(apu, 300));
}

TEST_F(Pose, AnIdleApuIsWrittenInPlace) {
  Device apu = open("two-heaps");
  Array x = iota({2, 3}).transpose({1, 0}).toDevice(apu);
  apu.synchronize();
  EXPECT_EQ(apu.statistics().submissions, 0);
  EXPECT_EQ(elements(x), (Ints{0, 3, 1, 4, 2, 5}));
}

TEST_F(Pose, AnUploadNeverOvertakesWorkOnItsMemory) {
  Device apu = open("two-heaps");
  Function function = increment().load(apu);
  Array backwards = iota({3}).slice(0, {{}, {}, -1});
  stall(true);
  Array kept = iota({3}).toDevice(apu);
  std::optional<Array> dropped = iota({3}).toDevice(apu);
  int64_t address = dropped->address();
  std::array results{function.call({kept})[0], function.call({*dropped})[0]};
  backwards.copyTo(kept);
  dropped.reset();
  Array heir = backwards.toDevice(apu);
  stall(false);
  EXPECT_EQ(heir.address(), address);
  for (const Array &result : results)
    EXPECT_EQ(elements(result), (Ints{1, 2, 3}));
  for (const Array &written : {kept, heir})
    EXPECT_EQ(elements(written), (Ints{2, 1, 0}));
}

/// Adds 1 in place `times` times, claiming so much work for each.
Function heavyIncrement(const Device &on, int times, int64_t work) {
  Plan plan;
  Plan::Line x = plan.view(Access::ReadWrite);
  for (int i = 0; i < times; ++i) {
    uint32_t estimate = plan.number(work);
    plan.add(x, x, 1);
    plan.module.functions[0]->steps.back()->work = estimate;
  }
  return plan.load(on);
}

TEST_F(Pose, LongWorkIsSpreadOverSubmissions) {
  constexpr int64_t kShare = int64_t{1} << 37;
  struct Case {
    int size;
    int times;
    int64_t work;
    int64_t submissions;
  };
  Device device = open("small-limits");
  for (auto [size, times, work, submissions] :
       {Case{1000, 4, kShare / 4, 1}, Case{1000, 6, kShare / 2, 3},
        Case{1000, 2, 7 * kShare, 14}, Case{5000, 1, 2 * kShare, 3},
        Case{3, 1, INT64_MAX, 3}}) {
    Array x = iota({size}).toDevice(device);
    Function function = heavyIncrement(device, times, work);
    device.synchronize();
    int64_t before = device.statistics().submissions;
    function.call({x});
    device.synchronize();
    EXPECT_EQ(device.statistics().submissions - before, submissions) << work;
    Ints expected(size);
    std::iota(expected.begin(), expected.end(), times);
    EXPECT_EQ(elements(x), expected) << work;
  }
}

TEST_F(Pose, AFunctionLoadsWithoutTheFeaturesOfAnother) {
  Plan plan = increment();
  Plan wide = increment();
  wide.module.kernels[0]->features = {"shaderFloat64"};
  wide.module.functions[0]->name = "wide";
  for (auto &step : wide.module.functions[0]->steps)
    if (step->opcode == schema::Opcode::Dispatch)
      step->index = 1;
  plan.module.kernels.push_back(std::move(wide.module.kernels[0]));
  plan.module.functions.push_back(std::move(wide.module.functions[0]));
  Module module(open("no-f64"), std::move(plan.module));
  EXPECT_EQ(elements(module.function("f").call({iota({2})})[0]), (Ints{1, 2}));
  EXPECT_ERROR(Runtime, "needs the feature shaderFloat64",
               module.function("wide"));
}

TEST_F(Pose, LimitsOnSizeAreNamed) {
  Device small = open("small-limits");
  EXPECT_ERROR(Memory, "maxBufferSize is 134217728", allocate(small, 129));
  EXPECT_ERROR(Memory, "maxMemoryAllocationSize is 67108864",
               allocate(small, 65));
  EXPECT_EQ(allocate(small, 63).count(), 63 * kMebibyte);
}

TEST_F(Pose, ADriverMayAllocatePastItsStatedSize) {
  EXPECT_EQ(allocate(open("small-limits,generous"), 100).count(),
            100 * kMebibyte);
}

TEST_F(Pose, TheLimitOnAllocationsIsNamed) {
  Device small = open("small-limits");
  std::vector<Array> held;
  EXPECT_ERROR(Memory, "maxMemoryAllocationCount is 16",
               while (true) held.push_back(allocate(small, 1)));
  EXPECT_EQ(held.size(), 16U * 4);
  held.clear();
  EXPECT_TRUE(computes(small));
}

} // namespace
} // namespace ndopt::test
