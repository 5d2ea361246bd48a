// Host and device integers do not mix, and constants serve as either.

#include "Codegen/Builder/KernelBuilder.h"
#include "Codegen/Builder/Launch.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace mlir::nd;

namespace {

/// How many of these ways to combine an `A` and a `B` compile.
template <class A, class B>
constexpr int kWaysToCombine =
    requires(A a, B b) { a + b; } + requires(A a, B b) { a & b; } +
    requires(A a, B b) { a == b; } + requires(A a, B b) { a < b; } +
    requires(A a, B b) { min(a, b); } + requires(A a, B b) { ceilDiv(a, b); } +
    requires(A a, B b) { select(a, b, b); } + std::is_constructible_v<A, B>;
constexpr int kAllWays = 8;

static_assert(kWaysToCombine<HostInt, HostInt> == kAllWays);
static_assert(kWaysToCombine<DeviceInt, DeviceInt> == kAllWays);
static_assert(kWaysToCombine<HostInt, int> == kAllWays);
static_assert(kWaysToCombine<DeviceInt, int> == kAllWays);
static_assert(kWaysToCombine<HostInt, DeviceInt> == 0);
static_assert(kWaysToCombine<DeviceInt, HostInt> == 0);
// Nor is there a way round through the untyped integer.
static_assert(kWaysToCombine<DeviceInt, IntExpr> == 0);
static_assert(kWaysToCombine<IntExpr, HostInt> == 0);

template <class Builder, class Int>
concept Emits = requires(Builder &builder, Int value) { value.get(builder); };
static_assert(Emits<ImplicitLocOpBuilder, HostInt>);
static_assert(Emits<KernelBuilder, DeviceInt>);
static_assert(!Emits<KernelBuilder, HostInt>);
static_assert(!Emits<ImplicitLocOpBuilder, DeviceInt>);

template <class Int>
concept IsPassed = requires(Launch &launch, Int value) {
  { launch.parameter("value", value) } -> std::same_as<DeviceInt>;
};
static_assert(IsPassed<HostInt> && IsPassed<int> && !IsPassed<DeviceInt>);

template <class Int>
class Integers : public testing::Test {};
using BothSides = testing::Types<HostInt, DeviceInt>;
TYPED_TEST_SUITE(Integers, BothSides);

TYPED_TEST(Integers, ConstantsFold) {
  TypeParam seven = 7;
  EXPECT_EQ(ceilDiv(seven * 3, 4).getConstant(), 6);
  EXPECT_EQ(select(seven > 8, 1, magnitude(2 - seven)).getConstant(), 5);
}

TYPED_TEST(Integers, UnknownsSpreadUnlessAConstantDecides) {
  TypeParam unknown = TypeParam::unknown();
  EXPECT_EQ((unknown + 1).getConstant(), std::nullopt);
  EXPECT_EQ((unknown * 0).getConstant(), 0);
}

} // namespace
