#include "Arrangement.h"

#include "Codegen/Tuning.h"

using namespace mlir;
using namespace mlir::nd;

static HostInt isFaster(const HostInt &stride, const HostInt &other) {
  return (stride != 0) & (magnitude(stride) < magnitude(other));
}

HostInt Arrangement::prefersSecond(unsigned operand) const {
  return isFaster(axes[1].strides[operand], axes[0].strides[operand]);
}

HostInt Arrangement::preferredAxis() const {
  HostInt preferred = 0;
  SmallVector<unsigned> sources = signature.find(&Operand::isSource);
  for (unsigned source : llvm::reverse(sources)) {
    HostInt least = axes.front().strides[source];
    for (int64_t k = 1; k < std::ssize(axes); ++k) {
      HostInt wins = isFaster(axes[k].strides[source], least);
      preferred = select(wins, k, preferred);
      least = select(wins, axes[k].strides[source], least);
    }
  }
  return preferred;
}

/// Whether the body computes where it fetches, and does not only guard a read.
static bool isIndexed(const Operand &operand) {
  return llvm::any_of(operand.value.getUsers(), [](Operation *user) {
    auto fetch = dyn_cast<FetchOp>(user);
    return fetch && !fetch.getOffset().getDefiningOp<ImmediateOp>();
  });
}

HostInt Arrangement::preferredByFetches() const {
  HostInt preferred = 0;
  for (auto [number, operand] : llvm::enumerate(signature.operands)) {
    if (!operand.isReference())
      continue;
    HostInt first = magnitude(axes.front().strides[number]);
    HostInt isFar =
        (isIndexed(operand) ? first == 0 : 0) | (first >= tuning::kSectorBytes);
    for (int64_t k = 1; k < std::ssize(axes); ++k)
      preferred = select(
          isFar & (magnitude(axes[k].strides[number]) == operand.bytes()), k,
          preferred);
  }
  return preferred;
}

HostInt Arrangement::hasShortDenseRows() const {
  unsigned lead = signature.body.getNumArguments();
  return (axes[0].size <= tuning::kLongestFoldedRow) &
         (axes[1].strides[lead] == axes[0].size * axes[0].strides[lead]);
}

Run::Fold Arrangement::fold(const HostInt &condition) {
  HostInt length = axes[0].size;
  HostInt both = length * axes[1].size;
  Run::Fold fold{
      condition & (length > 0) & (both > length) & (both <= INT32_MAX), length};
  for (auto [stride, next] : llvm::zip(axes[0].strides, axes[1].strides)) {
    fold.jumps.push_back(select(fold.isUsed, next - length * stride, 0));
    next = select(fold.isUsed, 0, next);
  }
  axes[0].size = select(fold.isUsed, both, length);
  axes[1].size = select(fold.isUsed, 1, axes[1].size);
  return fold;
}

void Arrangement::bringForward(const HostInt &axis) {
  for (int64_t k = 2; k < std::ssize(axes); ++k) {
    HostInt swaps = axis == k;
    auto exchange = [&](HostInt &a, HostInt &b) {
      std::tie(a, b) = std::pair(select(swaps, b, a), select(swaps, a, b));
    };
    exchange(axes[1].size, axes[k].size);
    for (auto [a, b] : llvm::zip(axes[1].strides, axes[k].strides))
      exchange(a, b);
  }
}
