#include "TestModule.h"

#include <thread>

namespace ndopt::test {
namespace {

using schema::Opcode;

/// `to = from + 10`.
Function addInto(Access access, int64_t stride = kDynamic,
                 AddressSpace space = AddressSpace::Global) {
  Plan plan;
  Plan::Line from = plan.view(Access::Read);
  plan.add(from, plan.view(access, stride, space), 10);
  return plan.load();
}

int64_t growth(int64_t Statistics::*field,
               const std::function<void()> &action) {
  device().synchronize();
  int64_t before = device().statistics().*field;
  action();
  return device().statistics().*field - before;
}

TEST(Call, CoversGridsOfAnySize) {
  Function function = increment().load();
  for (int64_t size : {0, 1, 65535, 65536, 140001})
    EXPECT_TRUE(elements(function.call({iota({size})})[0]) ==
                elements(iota({size + 1}).slice(0, {1})));
}

TEST(Call, SpillsParametersToABuffer) {
  Plan plan = increment();
  *plan.module.kernels[0] = addKernel(true);
  Function function = plan.load();
  Array x = iota({3});
  for (int i = 0; i < 5; ++i)
    x = function.call({x})[0];
  EXPECT_EQ(elements(x), (Ints{5, 6, 7}));
}

TEST(Call, AccessModesDriveTransfers) {
  Array from = iota({3}).toDevice(device());
  for (Access access : {Access::Write, Access::DiscardWrite}) {
    Array to = iota({7});
    Function function = addInto(access);
    EXPECT_EQ(growth(&Statistics::bytesUploaded,
                     [&] { function.call({from, to.slice(0, {5, 0, -2})}); }) ==
                  0,
              access == Access::DiscardWrite);
    EXPECT_EQ(elements(to), (Ints{0, 12, 2, 11, 4, 10, 6}));
  }
  EXPECT_EQ(growth(&Statistics::bytesDownloaded,
                   [] { increment().load().call({iota({3})}); }),
            0);
}

TEST(Call, HostArraysTakeTheStridesOfTheType) {
  for (int64_t stride : {1, 3, -2}) {
    Array to = iota({6});
    addInto(Access::Write, stride).call({iota({3}), to.slice(0, {{}, {}, 2})});
    EXPECT_EQ(elements(to), (Ints{10, 1, 11, 3, 12, 5}));
  }
}

TEST(Call, AliasedHostArraysStayAliased) {
  Plan plan;
  Plan::Line a = plan.view(Access::ReadWrite);
  Plan::Line b = plan.view(Access::ReadWrite);
  plan.add(a, a, 10);
  plan.add(b, b, 100);
  Ints values(4);
  plan.load().call({Array::wrap(values.data(), ElementType::Int32, {3}),
                    Array::wrap(&values[3], ElementType::Int32, {2}, {-4})});
  EXPECT_EQ(values, (Ints{10, 10, 110, 100}));
}

TEST(Call, HostVisibleMemoryIsUsedInPlace) {
  Function function = addInto(Access::Write, 1, AddressSpace::GlobalHost);
  Array from = iota({2}).toDevice(device());
  Array to = Array::allocate(device(), ElementType::Int32, {2},
                             AddressSpace::GlobalHost);
  function.call({from, to});
  EXPECT_EQ(reinterpret_cast<const int32_t *>(to.data())[1], 11);
  EXPECT_ERROR(Value, "must be in global_host memory",
               function.call({from, from}));
}

TEST(Call, BarriersStandOnlyBetweenConflicts) {
  Function function = addInto(Access::Write);
  Array rows = iota({4, 2}).toDevice(device());
  auto barriers = [&](std::initializer_list<std::pair<int, int>> moves) {
    return growth(&Statistics::barriers, [&] {
      for (auto [from, to] : moves)
        function.call({rows.index(0, from), rows.index(0, to)});
    });
  };
  EXPECT_EQ(barriers({{0, 1}, {0, 2}, {0, 3}}), 0);
  EXPECT_EQ(barriers({{0, 1}, {1, 2}}), 1);
  EXPECT_EQ(barriers({{0, 1}, {2, 0}}), 1);
  EXPECT_EQ(barriers({{0, 1}, {2, 1}}), 1);
}

TEST(Call, TemporariesAreReusedAndCounted) {
  Plan plan;
  Plan::Line line = plan.view(Access::Read);
  for (int i = 0; i < 6; ++i) {
    Plan::Line next = plan.allocate(line.size);
    plan.add(line, next, 1);
    if (i > 0)
      plan.step(Opcode::Free, {line.address});
    line = next;
  }
  plan.result(line);
  Device fresh = Device::open();
  EXPECT_EQ(plan.load(fresh).call({iota({1024})})[0].at({1}).as<int32_t>(), 7);
  EXPECT_EQ(fresh.statistics().temporaryBytes, 2 * 4096);
  EXPECT_EQ(fresh.statistics().peakBytesInUse, 3 * 4096);
  EXPECT_EQ(fresh.statistics().bytesInUse, 0);
}

TEST(Call, AFailedCheckRunsNothing) {
  Plan plan;
  Plan::Line a = plan.view(Access::ReadWrite);
  plan.add(a, a, 1);
  plan.step(Opcode::Check,
            {plan.step(Opcode::Less, {a.size, plan.number(2)}), a.size,
             plan.number(2)},
            plan.message("{}.mlir:1:2: {} is not below {}"));
  Array array = iota({3}).toDevice(device());
  EXPECT_ERROR(Value, "{}.mlir:1:2: 3 is not below 2",
               plan.load().call({array}));
  EXPECT_EQ(elements(array), (Ints{0, 1, 2}));
}

TEST(Call, ArithmeticIsChecked) {
  auto run = [](Opcode opcode, int64_t a, int64_t b) {
    Plan plan;
    plan.step(opcode, {plan.number(a), plan.number(b)});
    plan.load().call({});
  };
  EXPECT_ERROR(Value, "overflows", run(Opcode::Mul, INT64_MAX, 2));
  EXPECT_ERROR(Value, "overflows", run(Opcode::Div, INT64_MIN, -1));
  EXPECT_ERROR(Value, "by zero", run(Opcode::Rem, 1, 0));
}

TEST(Call, AFaultFailsTheWaitOnce) {
  Plan plan;
  Plan::Line flag = plan.view(Access::Read);
  uint32_t word =
      plan.step(Opcode::FaultAddress, {}, plan.message("out of bounds"));
  plan.add(flag, {word, flag.size, flag.stride}, 0);
  Function function = plan.load();
  function.call({iota({1})});
  device().synchronize();
  function.call({iota({2}).slice(0, {1})});
  EXPECT_ERROR(Index, "out of bounds", device().synchronize());
  device().synchronize();
}

TEST(Call, ConstantsAreUploadedOnce) {
  Plan plan;
  plan.module.constants.emplace_back(new schema::ConstantT)->bytes = {7, 0, 0,
                                                                      0};
  Plan::Line result = plan.allocate(plan.number(2));
  plan.add(
      {plan.step(Opcode::ConstantAddress, {}), result.size, plan.number(0)},
      result, 1);
  plan.result(result);
  Function function = plan.load();
  EXPECT_EQ(growth(&Statistics::bytesUploaded, [&] { function.call({}); }), 4);
  EXPECT_EQ(
      growth(&Statistics::bytesUploaded,
             [&] { EXPECT_EQ(elements(function.call({})[0]), (Ints{8, 8})); }),
      0);
}

TEST(Call, DeferredKernelsAreSharedByName) {
  int requests = 0;
  auto run = [&] {
    Plan plan = increment();
    *plan.module.kernels[0] = {.name = "deferred"};
    Module module(device(), std::move(plan.module), [&](uint32_t) {
      ++requests;
      return addKernel();
    });
    EXPECT_EQ(elements(module.function().call({iota({2})})[0]), (Ints{1, 2}));
  };
  EXPECT_EQ(growth(&Statistics::pipelinesCreated, run), 1);
  EXPECT_EQ(growth(&Statistics::pipelinesCreated, run), 0);
  EXPECT_EQ(requests, 1);
}

TEST(Call, TheFirstAllocatesWhileItsKernelCompiles) {
  constexpr int64_t kBytes = int64_t{80} << 20;
  Plan plan;
  *plan.module.kernels[0] = {.name = "slow"};
  Plan::Line x = plan.view(Access::Read);
  Plan::Line y = plan.allocate(plan.number(kBytes / 4));
  plan.add(x, {y.address, x.size, y.stride}, 1);
  plan.result(y);
  Device fresh = Device::open();
  Module module(fresh, std::move(plan.module), [&](uint32_t) {
    while (fresh.statistics().bytesReserved < kBytes)
      std::this_thread::yield();
    return addKernel();
  });
  EXPECT_EQ(elements(module.function().call({iota({2})})[0].slice(0, {0, 2})),
            (Ints{1, 2}));
  EXPECT_LT(fresh.statistics().bytesReserved, 2 * kBytes);
}

TEST(Call, UnsuitableKernelsAreRefusedByName) {
  Plan plan = increment();
  plan.module.kernels[0]->workgroup_bytes = 1 << 30;
  EXPECT_ERROR(Runtime, "needs a maxWorkgroupBytes", plan.load());
  plan.module.kernels[0]->features.emplace_back("shaderTelepathy");
  EXPECT_ERROR(Runtime, "needs the feature shaderTelepathy", plan.load());
}

TEST(Call, TheFirstFormThatSuitsTheDeviceRuns) {
  Plan plan = increment();
  schema::KernelT &kernel = *plan.module.kernels[0];
  schema::KernelT suitable = kernel;
  kernel.spirv = {0};
  kernel.features.emplace_back("shaderTelepathy");
  schema::KernelT lucky = suitable;
  lucky.features.emplace_back("shaderLuck");
  addFallback(kernel, lucky);
  Plan unlucky = increment();
  *unlucky.module.kernels[0] = kernel;
  EXPECT_ERROR(Runtime, "needs the feature shaderLuck", unlucky.load());

  addFallback(kernel, suitable);
  addFallback(kernel, {.spirv = {0}});
  EXPECT_EQ(elements(plan.load().call({iota({2})})[0]), (Ints{1, 2}));
}

TEST(Call, BadArgumentsAreRefused) {
  Function function = addInto(Access::Write, 1);
  Array a = iota({4}).toDevice(device());
  EXPECT_ERROR(Type, "takes 2 arguments, but 1", function.call({a}));
  EXPECT_ERROR(Type, "must be an array", function.call({a, Scalar()}));
  EXPECT_ERROR(Type, "but is float32",
               function.call({a, a.bitcast(ElementType::Float32)}));
  EXPECT_ERROR(Value, "must have shape (?,), but has (2, 2)",
               function.call({a, a.reshape({2, 2})}));
  EXPECT_ERROR(Value, "read-only", function.call({a, a.immutable()}));
  EXPECT_ERROR(Value, "element strides (1,)",
               function.call({a, a.slice(0, {{}, {}, -1})}));
  EXPECT_ERROR(Value, "aligned",
               function.call({a, a.strided(a.type(), {1, {2}, {4}})}));
  EXPECT_ERROR(Value, "another device",
               function.call({a, a.toDevice(Device::open())}));
}

} // namespace
} // namespace ndopt::test
