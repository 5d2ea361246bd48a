#include "TestModule.h"

#include <random>

namespace ndopt::test {
namespace {

/// Independent of the copying code under test.
Ints enumerate(const Array &host) {
  if (host.rank() == 0)
    return {Scalar::load(host.type(), host.data()).as<int32_t>()};
  Ints all;
  for (int64_t i = 0; i < host.sizes()[0]; ++i)
    std::ranges::copy(enumerate(host.index(0, i)), std::back_inserter(all));
  return all;
}

TEST(Array, ViewsMatchNumPy) {
  Array a = iota({3, 4});
  EXPECT_EQ(elements(a.slice(1, {{}, {}, -2}).index(0, -1)), (Ints{11, 9}));
  EXPECT_EQ(elements(a.diagonal(0, 1, 1)), (Ints{1, 6, 11}));
  EXPECT_EQ(elements(a.index(0, 0).window(0, 3)), (Ints{0, 1, 2, 1, 2, 3}));
  EXPECT_EQ(elements(a.index(1, 1).expandDims(-1).broadcast({3, 2})),
            (Ints{1, 1, 5, 5, 9, 9}));
  EXPECT_EQ(
      elements(
          a.bitcast(ElementType::Complex64).imag().bitcast(ElementType::Int32)),
      (Ints{1, 3, 5, 7, 9, 11}));
  EXPECT_EQ(a.transpose({1, 0}).reshape({2, 2, -1}).strides(),
            (Array::Sizes{8, 4, 16}));
  EXPECT_FALSE(a.transpose({1, 0}).tryReshape({-1}));
}

TEST(Array, BadViewsAreRefused) {
  Array a = iota({3, 4});
  EXPECT_ERROR(Index, "index -4 is out of bounds for axis 0 with size 3",
               a.index(0, -4));
  EXPECT_ERROR(Index, "axis 2 is out of bounds", a.slice(2, {}));
  EXPECT_ERROR(Value, "step cannot be zero", a.slice(0, {0, 1, 0}));
  EXPECT_ERROR(Value, "repeated axis", a.transpose({1, -1}));
  EXPECT_ERROR(Value, "cannot broadcast", a.broadcast({3, 8}));
  EXPECT_ERROR(Value, "size 12 into shape (5, -1)", a.reshape({5, -1}));
  EXPECT_ERROR(Value, "must be contiguous",
               a.transpose({1, 0}).bitcast(ElementType::Int8));
  EXPECT_ERROR(Value, "leaves its buffer", a.strided(a.type(), {4, {12}, {4}}));
  EXPECT_ERROR(Value, "leaves its buffer", a.strided(a.type(), {0, {2}, {-4}}));
  EXPECT_ERROR(Value, "beyond any memory",
               a.strided(a.type(), {0, {5}, {INT64_MAX}}));
  EXPECT_ERROR(Value, "too big", Array::allocate(a.type(), {INT64_MAX, 2}));
  EXPECT_ERROR(Value, "read-only", a.copyTo(a.immutable()));
  EXPECT_ERROR(Value, "overlaps itself",
               a.copyTo(a.strided(a.type(), {0, {3, 4}, {4, 4}})));
}

TEST(Array, CopiesBetweenAnyStrides) {
  std::mt19937 random(1);
  auto pick = [&](int64_t count) {
    return static_cast<int64_t>(random() % count);
  };
  Array::Sizes whole{9, 9, 400};
  auto anyLayout = [&](const Array::Sizes &sizes) {
    Array::Sizes axes{0, 1, 2};
    std::ranges::shuffle(axes, random);
    Array view = Array::allocate(ElementType::Int32, whole).transpose(axes);
    for (int64_t axis = 0; axis < 3; ++axis)
      view = view.slice(axis, {{}, {}, std::array{1, 1, -1, 2}[pick(4)]})
                 .slice(axis, {0, sizes[axis]});
    return view.layout();
  };
  Device other = Device::open();
  auto anywhere = [&](const Array &host) {
    int64_t place = pick(5);
    return place == 0 ? host.toHost()
                      : host.toDevice(place == 1 ? other : device(),
                                      place == 2 ? AddressSpace::GlobalHost
                                                 : AddressSpace::Global);
  };
  Array start = iota(whole);
  for (int trial = 0; trial < 100; ++trial) {
    Array::Sizes sizes{1 + pick(5), pick(6), 1 + pick(5)};
    Layout<int64_t> from = anyLayout(sizes);
    Layout<int64_t> to = anyLayout(sizes);
    Array source = anywhere(start);
    Array target = pick(4) == 0 ? source : anywhere(start);
    source.strided(start.type(), from).copyTo(target.strided(start.type(), to));

    Ints expected = elements(start);
    Ints moved = enumerate(start.strided(start.type(), from));
    for (size_t i = 0;
         int32_t position : enumerate(start.strided(start.type(), to)))
      expected[position] = moved[i++];
    ASSERT_TRUE(elements(target) == expected) << trial;
  }
}

TEST(Array, LargeTransfersAreStagedInPieces) {
  Array host = iota({5, 3'000'001}).slice(0, {{}, {}, -1});
  Array there = host.toDevice(device());
  EXPECT_EQ(std::memcmp(there.toHost().data(), host.toHost().data(),
                        host.count() * 4),
            0);
  EXPECT_EQ(elements(there.index(1, -1)), enumerate(host.index(1, -1)));
  EXPECT_EQ(there.at({-1, 17}).as<int32_t>(), 17);
}

TEST(Array, WrapsUnalignedMemoryAndReleasesItsOwner) {
  auto bytes = std::make_shared<std::array<uint8_t, 11>>(
      std::array<uint8_t, 11>{9, 1, 0, 0, 0, 9, 2, 0, 0, 0, 9});
  {
    Array array =
        Array::wrap(&(*bytes)[6], ElementType::Int32, {2}, {-5}, bytes);
    EXPECT_EQ(elements(increment().load().call({array})[0]), (Ints{3, 2}));
    EXPECT_EQ(bytes.use_count(), 2);
  }
  EXPECT_EQ(bytes.use_count(), 1);
}

} // namespace
} // namespace ndopt::test
