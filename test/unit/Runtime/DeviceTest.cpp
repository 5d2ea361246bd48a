#include "TestModule.h"

#include <thread>

#include <sys/wait.h>
#include <unistd.h>

namespace ndopt::test {
namespace {

constexpr int64_t kMebibyte = int64_t{1} << 20;

TEST(Device, IsChosenByIndex) {
  EXPECT_EQ(Device::open({.index = 0}).info().name, listDevices().at(0).name);
  EXPECT_ERROR(Value, "no device '99'; the devices are 0: ",
               Device::open({.index = 99}));
}

TEST(Device, StartsWorkUnasked) {
  Array x = iota({2}).toDevice(device());
  Function function = increment().load();
  for (int pause : {0, 20}) {
    device().synchronize();
    std::this_thread::sleep_for(std::chrono::milliseconds(pause));
    int64_t before = device().statistics().submissions;
    function.call({x});
    for (int turn = 0;
         turn < 10000 && device().statistics().submissions == before; ++turn)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    EXPECT_GT(device().statistics().submissions, before);
  }
}

TEST(Device, LoopsRunInFlatMemory) {
  Function function = increment().load();
  Array x = function.call({iota({2})})[0];
  int64_t reserved = device().statistics().bytesReserved;
  for (int i = 0; i < 3000; ++i)
    x = function.call({x})[0];
  EXPECT_EQ(device().statistics().bytesReserved, reserved);
  EXPECT_EQ(elements(x), (Ints{3001, 3002}));
}

TEST(Device, SurvivesRunningOutOfMemory) {
  Device small = Device::open({.memoryLimit = 100 * kMebibyte});
  auto allocate = [&](int64_t mebibytes) {
    return Array::allocate(small, ElementType::UInt8, {mebibytes * kMebibyte});
  };
  {
    Array held = allocate(60);
    EXPECT_ERROR(Memory, "out of device memory", allocate(60));
  }
  EXPECT_EQ(allocate(90).count(), 90 * kMebibyte);
  EXPECT_EQ(elements(iota({2}).toDevice(small)), (Ints{0, 1}));
  small.trim();
  EXPECT_EQ(small.statistics().bytesReserved, 0);
  EXPECT_ERROR(
      Memory, "out of device memory",
      Array::allocate(device(), ElementType::UInt8, {int64_t{1} << 48}));
}

TEST(Device, WaitsCanBeAbandoned) {
  Array y = increment().load().call({iota({2})})[0];
  setWaitHook([](const std::function<void()> &) {
    fail(ErrorKind::Runtime, "interrupted");
  });
  EXPECT_ERROR(Runtime, "interrupted", y.toDevice(device()),
               device().synchronize());
  setWaitHook(nullptr);
  EXPECT_EQ(elements(y), (Ints{1, 2}));
}

TEST(Device, AnElementWaitsOnlyForItsOwnWrites) {
  Array x = iota({8}).toDevice(device(), AddressSpace::GlobalHost);
  Array source = iota({4}).toDevice(device());
  source.copyTo(x.slice(0, {2, 6}));
  device().synchronize();
  source.copyTo(x.slice(0, {4, 8}));
  setWaitHook([](const std::function<void()> &) {
    fail(ErrorKind::Runtime, "waited");
  });
  EXPECT_NO_THROW(EXPECT_EQ(x.at({3}).as<int32_t>(), 1));
  setWaitHook(nullptr);
  EXPECT_EQ(x.at({4}).as<int32_t>(), 0);
  EXPECT_EQ(x.at({7}).as<int32_t>(), 3);
}

TEST(Device, RefusesUseAfterFork) {
  std::optional<Array> x = iota({2}).toDevice(device());
  pid_t child = fork();
  if (child == 0) {
    bool refused =
        failsWith(ErrorKind::Runtime, "after fork", [&] { x->toHost(); }) &&
        failsWith(ErrorKind::Runtime, "after fork", [] { Device::open(); });
    x.reset();
    _exit(refused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Device, TimesWork) {
  Array from = iota({1000}).toDevice(device());
  Array to = from.toDevice(device());
  Timing timing = device().time([&] { from.copyTo(to); });
  EXPECT_GT(timing.seconds, 0);
  EXPECT_EQ(timing.bytesMoved, 8000);
}

} // namespace
} // namespace ndopt::test
