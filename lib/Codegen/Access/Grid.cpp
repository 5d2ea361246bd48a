#include "Grid.h"

using namespace mlir;
using namespace mlir::nd;

/// Tells the driver that an `i64` has only 32 bits.
static DeviceInt low(KernelBuilder &builder, const DeviceInt &value) {
  return builder.widen(builder.narrow(value));
}

/// The low word of `dividend` times `reciprocal`, without the last 32 bits.
static DeviceInt lowProduct(KernelBuilder &builder, const DeviceInt &dividend,
                            const DeviceInt &reciprocal) {
  DeviceInt small = low(builder, dividend);
  return small * (reciprocal >> 32) +
         ((small * low(builder, reciprocal)) >> 32);
}

DeviceInt nd::quickQuotient(KernelBuilder &builder, const DeviceInt &dividend,
                            const DeviceInt &reciprocal) {
  return low(builder, lowProduct(builder, dividend, reciprocal) >>
                          (kReciprocalBits - 32));
}

/// Exact for dividends below 2^60, where the guess is at most one too large.
static DeviceInt wideQuotient(KernelBuilder &builder, const DeviceInt &dividend,
                              const DeviceInt &divisor,
                              const DeviceInt &reciprocal) {
  DeviceInt high = dividend >> 32;
  DeviceInt middle = lowProduct(builder, dividend, reciprocal) +
                     high * low(builder, reciprocal);
  DeviceInt guess = ((high * (reciprocal >> 32)) << (64 - kReciprocalBits)) +
                    (middle >> (kReciprocalBits - 32));
  return select(guess * divisor > dividend, guess - 1, guess);
}

Grid::Grid(Launch &launch, ArrayRef<HostInt> leading, ArrayRef<HostAxis> axes)
    : hostCount(1) {
  SmallVector<HostInt> sizes(leading);
  for (const HostAxis &axis : axes)
    sizes.push_back(axis.size);
  HostInt rank = 1;
  for (auto [k, size] : llvm::enumerate(sizes)) {
    hostCount = hostCount * size;
    if (k == 0)
      continue;
    rank = select(size > 1, static_cast<int64_t>(k) + 1, rank);
    HostInt divisor = max(sizes[k - 1], 1);
    auto depth =
        static_cast<int64_t>(std::max(k, leading.size()) - leading.size());
    DeviceInt value = launch.parameter("grid_size", divisor, depth);
    divisors.push_back({value, launch.parameter("grid_size_reciprocal",
                                                reciprocal(divisor), depth)});
  }
  if (divisors.empty())
    return;
  usedRank = launch.specialization("grid_rank", rank);
  isWide = launch.specialization("grid_is_wide",
                                 (hostCount > INT32_MAX) & (rank > 1)) != 0;
}

SmallVector<DeviceInt> Grid::coordinates(KernelBuilder &builder,
                                         DeviceInt index) const {
  SmallVector<DeviceInt> result;
  for (auto [k, divisor] : llvm::enumerate(divisors)) {
    DeviceInt quotient = select(
        isWide, wideQuotient(builder, index, divisor.value, divisor.reciprocal),
        quickQuotient(builder, index, divisor.reciprocal));
    DeviceInt divides = usedRank > static_cast<int64_t>(k) + 1;
    DeviceInt remainder = index - quotient * divisor.value;
    result.push_back(select(
        divides, select(isWide, remainder, low(builder, remainder)), index));
    index = select(divides, quotient, 0);
  }
  result.push_back(index);
  return result;
}

PerOperand<DeviceInt> nd::advance(PerOperand<DeviceInt> addresses,
                                  ArrayRef<DeviceAxis> axes,
                                  ArrayRef<DeviceInt> coordinates) {
  for (auto [axis, coordinate] : llvm::zip(axes, coordinates))
    for (auto [address, stride] : llvm::zip(addresses, axis.strides))
      address = address + coordinate * stride;
  return addresses;
}
