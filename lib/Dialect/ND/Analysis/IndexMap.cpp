#include "IndexMap.h"

#include "nd/Support/Layout.h"

namespace mlir::nd {

Sym product(ArrayRef<Sym> values) { return ndopt::product(values.vec()); }

Affine getRowMajor(ArrayRef<Sym> sizes, Sym unit) {
  Affine affine{0, Shape(ArrayRef(ndopt::rowMajor(sizes.vec(), unit).strides))};
  clearUnitStrides(affine, sizes);
  return affine;
}

void clearUnitStrides(Affine &affine, ArrayRef<Sym> sizes) {
  for (auto [stride, size] : llvm::zip(affine.strides, sizes))
    if (size == 1)
      stride = 0;
}

IndexMap getIdentity(ArrayRef<Sym> sizes) {
  IndexMap map(sizes.size(), Affine{0, Shape(sizes.size())});
  for (auto [axis, size] : llvm::enumerate(sizes))
    map[axis].strides[axis] = size != 1;
  return map;
}

Affine compose(const Affine &outer, ArrayRef<Affine> inner, size_t rank) {
  Affine result{outer.offset, Shape(rank)};
  for (auto [weight, position] : llvm::zip(outer.strides, inner)) {
    if (weight == 0)
      continue;
    result.offset = result.offset + weight * position.offset;
    for (auto [sum, stride] : llvm::zip(result.strides, position.strides))
      sum = sum + weight * stride;
  }
  return result;
}

IndexMap compose(ArrayRef<Affine> outer, ArrayRef<Affine> inner, size_t rank) {
  IndexMap result;
  for (const Affine &position : outer)
    result.push_back(compose(position, inner, rank));
  return result;
}

Sym getBroadcastStride(Symbols &symbols, Sym from, Sym to) {
  // Where equal sizes are 1, the only index is 0 and any stride will do.
  if (from == to)
    return from != 1;
  return symbols.apply(Symbols::Operator::NotEqual, from, 1);
}

static SmallVector<size_t> getLongAxes(ArrayRef<Sym> sizes) {
  SmallVector<size_t> axes;
  for (auto [axis, size] : llvm::enumerate(sizes))
    if (size != 1)
      axes.push_back(axis);
  return axes;
}

Seams getSeams(const Affine &affine, ArrayRef<Sym> sizes) {
  Seams seams = 0;
  SmallVector<size_t> axes = getLongAxes(sizes);
  for (size_t k = 1; k < axes.size(); ++k)
    if (affine.strides[axes[k - 1]] == affine.strides[axes[k]] * sizes[axes[k]])
      seams |= Seams{1} << axes[k - 1];
  return seams;
}

Regrouping::Regrouping(ArrayRef<Sym> from, ArrayRef<Sym> to)
    : from(from), to(to) {
  SmallVector<size_t> oldAxes = getLongAxes(from);
  SmallVector<size_t> newAxes = getLongAxes(to);
  ArrayRef<size_t> oldRest = oldAxes;
  ArrayRef<size_t> newRest = newAxes;
  auto peel = [&](bool front) {
    auto nth = [&](ArrayRef<size_t> axes, size_t n) {
      return axes[front ? n - 1 : axes.size() - n];
    };
    auto take = [&](ArrayRef<size_t> &axes, size_t n) {
      SmallVector<size_t, 4> taken(front ? axes.take_front(n)
                                         : axes.take_back(n));
      axes = front ? axes.drop_front(n) : axes.drop_back(n);
      return taken;
    };
    Sym oldCount = 1;
    for (size_t i = 1; i <= oldRest.size(); ++i) {
      oldCount = oldCount * from[nth(oldRest, i)];
      Sym newCount = 1;
      for (size_t j = 1; j <= newRest.size(); ++j) {
        newCount = newCount * to[nth(newRest, j)];
        if (oldCount == newCount) {
          groups.push_back({take(oldRest, i), take(newRest, j), true});
          return true;
        }
      }
    }
    return false;
  };
  while (peel(true) || peel(false)) {
  }
  if (!oldRest.empty() || !newRest.empty())
    groups.push_back({SmallVector<size_t, 4>(oldRest),
                      SmallVector<size_t, 4>(newRest), false});
}

Seams Regrouping::getNeededSeams() const {
  Seams seams = 0;
  for (const Group &group : groups)
    for (size_t k = 1; k < group.from.size() && !group.to.empty(); ++k)
      seams |= Seams{1} << group.from[k - 1];
  return seams;
}

IndexMap Regrouping::getMap() const {
  IndexMap map(from.size(), Affine{0, Shape(to.size())});
  for (const Group &group : groups) {
    if (group.from.empty())
      continue;
    Sym pitch = 1;
    for (size_t axis : llvm::reverse(group.to)) {
      map[group.from.back()].strides[axis] = pitch;
      pitch = pitch * to[axis];
    }
  }
  return map;
}

std::optional<Affine> Regrouping::apply(const Affine &affine) const {
  if ((getNeededSeams() & ~getSeams(affine, from)) != 0)
    return std::nullopt;
  return compose(affine, getMap(), to.size());
}

} // namespace mlir::nd
