#include "../../Loader/Loader.h"
#include "TestModule.h"

#include <thread>

namespace ndopt::test {
namespace {

constexpr std::string_view kLost = "the device was lost, and its arrays";

/// Reaches every call that the runtime makes to the driver.
void exercise(const Device &device) {
  Plan plan = increment();
  *plan.module.kernels[0] = addKernel(true);
  Function function = plan.load(device);
  Array x = function.call({iota({3})})[0];
  // Later work sends the first read to the second queue.
  device.synchronize();
  Array y = x;
  device.time([&] { y = function.call({x})[0]; });
  EXPECT_EQ(elements(x), (Ints{1, 2, 3}));
  EXPECT_EQ(elements(y), (Ints{2, 3, 4}));
  iota({300'000}).toDevice(device);
  device.trim();
}

/// Gives whether there was a call to fail after `skip` others.
bool survives(const char *function, int skip, VkResult result) {
  SCOPED_TRACE(testing::Message() << function << ", call " << skip);
  int objects = liveObjects();
  std::optional<Device> opened;
  std::string message;
  failCall(function, skip, result);
  try {
    opened = Device::open();
    exercise(*opened);
  } catch (const Error &error) {
    message = error.what();
  }
  bool happened = endFailure();
  EXPECT_TRUE(happened || message.empty()) << message;

  if (message.starts_with(kLost)) {
    EXPECT_ERROR(Runtime, message, opened->synchronize());
    EXPECT_ERROR(Runtime, message, iota({1}).toDevice(*opened));
  } else if (!message.empty()) {
    EXPECT_TRUE(message.ends_with("out of memory")) << message;
    if (opened)
      exercise(*opened);
  }
  opened.reset();
  EXPECT_EQ(liveObjects(), objects);
  return happened;
}

class Fault : public testing::Test {
  // Keeps the driver loaded between devices.
  void SetUp() override { device(); }
};

TEST_F(Fault, AnyCallMayRunOutOfMemory) {
  for (const char *const *function = fallibleFunctions(); *function;
       ++function) {
    int calls = 0;
    while (survives(*function, calls, VK_ERROR_OUT_OF_HOST_MEMORY))
      ++calls;
    EXPECT_GT(calls, 0) << *function << " is never called";
  }
}

TEST_F(Fault, ALossFailsEveryLaterUse) {
  for (const char *function : {"vkQueueSubmit", "vkGetSemaphoreCounterValue"}) {
    Device lost = Device::open();
    Function add = increment().load(lost);
    Array x = add.call({iota({2})})[0];
    lost.synchronize();
    failCall(function, 0, VK_ERROR_DEVICE_LOST);
    EXPECT_ERROR(Runtime, "driver was reset", add.call({x})[0].toHost());
    EXPECT_TRUE(endFailure());
    EXPECT_ERROR(Runtime, kLost, add.call({x}));
    EXPECT_ERROR(Runtime, kLost, x.toHost());
    EXPECT_ERROR(Runtime, kLost, lost.trim());
  }
  exercise(Device::open());
}

TEST_F(Fault, ALossThatLooksLikeSuccessIsNoticed) {
  Device lost = Device::open();
  signalEverything(true);
  EXPECT_ERROR(Runtime, kLost, iota({2}).toDevice(lost).toHost());
  signalEverything(false);
}

TEST_F(Fault, ALossReachesEveryThread) {
  Device lost = Device::open();
  Function function = increment().load(lost);
  failCall("vkQueueSubmit", 20, VK_ERROR_DEVICE_LOST);
  inThreads(4, [&](int) {
    EXPECT_ERROR(Runtime, kLost,
                 while (true) function.call({iota({2})})[0].at({0}));
  });
  EXPECT_TRUE(endFailure());
}

TEST_F(Fault, AnInterruptedTransferHarmsNoOther) {
  static int waits;
  Device fresh = Device::open();
  Array host = iota({5'000'000});
  Array there = host.toDevice(fresh);
  bool finished = false;
  for (int allowed = 0; !finished; ++allowed) {
    waits = allowed;
    setWaitHook([](const std::function<void()> &block) {
      if (waits-- == 0)
        fail(ErrorKind::Runtime, "interrupted");
      block();
    });
    finished =
        !failsWith(ErrorKind::Runtime, "interrupted", [&] { there.toHost(); });
    setWaitHook(nullptr);
    // Takes the staging memory that the abandoned download may still write.
    Array other = host.slice(0, {{}, {}, -1}).toDevice(fresh);
    EXPECT_EQ(other.at({0}).as<int32_t>(), 4'999'999);
    EXPECT_EQ(other.at({-1}).as<int32_t>(), 0);
  }
}

TEST_F(Fault, WorkEndsBeforeEvenTheNewestExitHandler) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto leave = [] {
    Array to = iota({1}).toDevice(device(), AddressSpace::GlobalHost);
    Array from = iota({8}).slice(0, {7}).toDevice(device());
    static const std::byte *written = to.data();
    device().synchronize();
    int64_t before = device().statistics().submissions;
    from.copyTo(to);
    while (device().statistics().submissions == before)
      std::this_thread::yield();
    std::atexit([] { std::_Exit(static_cast<int>(*written)); });
    std::exit(0);
  };
  EXPECT_EXIT(leave(), testing::ExitedWithCode(7), "");
}

// The next two show that the other tests would notice a missing barrier.

TEST_F(Fault, ValidationFindsUnorderedCopies) {
  Device careless = Device::open();
  Array a = iota({2}).toDevice(careless);
  careless.synchronize();
  dropBarriers(true);
  testing::internal::CaptureStderr();
  EXPECT_ERROR(Runtime, "SYNC-HAZARD",
               careless.time([&] { a.toDevice(careless).copyTo(a); }));
  testing::internal::GetCapturedStderr();
  dropBarriers(false);
}

TEST_F(Fault, UnorderedDispatchesGiveWrongResults) {
  Device careless = Device::open();
  Plan plan;
  Plan::Line x = plan.view(Access::ReadWrite);
  Plan::Line y = plan.view(Access::ReadWrite);
  plan.add(x, x, 10);
  plan.add(x, y, 0);
  Function function = plan.load(careless);
  Array both = iota({2, 1}).toDevice(careless, AddressSpace::GlobalHost);
  dropBarriers(true);
  function.call({both.index(0, 0), both.index(0, 1)});
  careless.synchronize();
  dropBarriers(false);
  EXPECT_EQ(elements(both), (Ints{10, 0}));
}

} // namespace
} // namespace ndopt::test
