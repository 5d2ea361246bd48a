#include "Grid.h"

using namespace mlir;
using namespace mlir::nd;

/// Tells the driver that an `i64` has only 32 bits.
static IntExpr low(KernelBuilder &device, const IntExpr &value) {
  return device.widen(device.narrow(value));
}

/// The low word of `dividend` times `reciprocal`, without the last 32 bits.
static IntExpr lowProduct(KernelBuilder &device, const IntExpr &dividend,
                          const IntExpr &reciprocal) {
  IntExpr small = low(device, dividend);
  return small * (reciprocal >> 32) + ((small * low(device, reciprocal)) >> 32);
}

IntExpr nd::quickQuotient(KernelBuilder &device, const IntExpr &dividend,
                          const IntExpr &reciprocal) {
  return low(device, lowProduct(device, dividend, reciprocal) >>
                         (kReciprocalBits - 32));
}

/// Exact for dividends below 2^60, where the guess is at most one too large.
static IntExpr wideQuotient(KernelBuilder &device, const IntExpr &dividend,
                            const IntExpr &divisor, const IntExpr &reciprocal) {
  IntExpr high = dividend >> 32;
  IntExpr middle =
      lowProduct(device, dividend, reciprocal) + high * low(device, reciprocal);
  IntExpr guess = ((high * (reciprocal >> 32)) << (64 - kReciprocalBits)) +
                  (middle >> (kReciprocalBits - 32));
  return select(guess * divisor > dividend, guess - 1, guess);
}

Grid::Grid(Launch &launch, ArrayRef<IntExpr> leading, ArrayRef<Axis> axes)
    : hostCount(1) {
  SmallVector<IntExpr> sizes(leading);
  for (const Axis &axis : axes)
    sizes.push_back(axis.size);
  IntExpr rank = 1;
  for (auto [k, size] : llvm::enumerate(sizes)) {
    hostCount = hostCount * size;
    if (k == 0)
      continue;
    rank = select(size > 1, static_cast<int64_t>(k) + 1, rank);
    IntExpr divisor = max(sizes[k - 1], 1);
    auto depth =
        static_cast<int64_t>(std::max(k, leading.size()) - leading.size());
    IntExpr value = launch.parameter(divisor, depth);
    divisors.push_back({value, launch.parameter(reciprocal(divisor), depth)});
  }
  if (divisors.empty())
    return;
  usedRank = launch.specialization(rank);
  isWide = launch.specialization((hostCount > INT32_MAX) & (rank > 1)) != 0;
}

SmallVector<IntExpr> Grid::coordinates(KernelBuilder &device,
                                       IntExpr index) const {
  SmallVector<IntExpr> result;
  for (auto [k, divisor] : llvm::enumerate(divisors)) {
    IntExpr quotient = select(
        isWide, wideQuotient(device, index, divisor.value, divisor.reciprocal),
        quickQuotient(device, index, divisor.reciprocal));
    IntExpr divides = usedRank > static_cast<int64_t>(k) + 1;
    IntExpr remainder = index - quotient * divisor.value;
    result.push_back(select(
        divides, select(isWide, remainder, low(device, remainder)), index));
    index = select(divides, quotient, 0);
  }
  result.push_back(index);
  return result;
}

PerOperand nd::advance(PerOperand addresses, ArrayRef<Axis> axes,
                       ArrayRef<IntExpr> coordinates) {
  for (auto [axis, coordinate] : llvm::zip(axes, coordinates))
    for (auto [address, stride] : llvm::zip(addresses, axis.strides))
      address = address + coordinate * stride;
  return addresses;
}
