// The runtime on devices unlike the one at hand.

#include "../../Loader/Loader.h"
#include "TestModule.h"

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
