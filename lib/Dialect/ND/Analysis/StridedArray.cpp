#include "StridedArray.h"

#include "nd/Dialect/ND/IR/ControlOps.h"
#include "nd/Dialect/ND/IR/GroupOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Support/Overlap.h"

namespace mlir::nd {

StridedArray StridedArray::whole(Value base, Shape sizes) {
  Type element = cast<ViewType>(base.getType()).getElementType();
  Affine at = getRowMajor(sizes, elementInfo(element).bytes);
  return {base, element, std::move(sizes), std::move(at)};
}

bool StridedArray::isRowMajor() const {
  return at.strides == getRowMajor(sizes, elementInfo(element).bytes).strides;
}

bool StridedArray::tryReshape(const Shape &newSizes) {
  std::optional<Affine> newAt =
      isRowMajor() ? getRowMajor(newSizes, elementInfo(element).bytes)
                   : Regrouping(sizes, newSizes).apply(at);
  if (!newAt)
    return false;
  sizes = newSizes;
  at.strides = std::move(newAt->strides);
  return true;
}

Value StridedArray::getAliasKey() const {
  if (CallStageOp::isMarked(base, CallStageOp::kDistinctAttrName))
    return base;
  auto buffer = base.getDefiningOp<BufferOp>();
  return isa<BlockArgument>(buffer ? buffer.getTensor() : base) ? Value()
                                                                : base;
}

bool StridedArray::isOverwritable() const {
  return !base.getDefiningOp<TemporaryOp>();
}

namespace {
/// The numbers behind an `ndopt::Footprint`.
struct StaticArray {
  static std::optional<StaticArray> get(const StridedArray &array, Sym offset) {
    bool isStatic = true;
    auto known = [&](Sym x) {
      isStatic &= x.getConstant().has_value();
      return x.getConstant().value_or(0);
    };
    StaticArray result{known(offset), elementInfo(array.element).bytes,
                       llvm::map_to_vector(array.sizes, known),
                       llvm::map_to_vector(array.at.strides, known)};
    return isStatic ? std::optional(result) : std::nullopt;
  }

  ndopt::Footprint getFootprint() const {
    return {offset, elementBytes, sizes, strides};
  }

  int64_t offset;
  int64_t elementBytes;
  SmallVector<int64_t> sizes;
  SmallVector<int64_t> strides;
};
} // namespace

Sharing getSharing(const StridedArray &a, const StridedArray &b) {
  if (a.getAliasKey() != b.getAliasKey() || llvm::is_contained(a.sizes, 0) ||
      llvm::is_contained(b.sizes, 0))
    return Sharing::None;
  if (a.base != b.base)
    return Sharing::Unknown;
  if (a == b)
    return Sharing::SameIndex;
  std::optional<StaticArray> first = StaticArray::get(a, 0);
  std::optional<StaticArray> second =
      first ? StaticArray::get(b, b.at.offset - a.at.offset) : std::nullopt;
  if (!first || !second)
    return Sharing::Unknown;
  ndopt::Overlap found =
      ndopt::overlap(first->getFootprint(), second->getFootprint());
  if (found == ndopt::Overlap::Possible)
    return Sharing::Conflict;
  return found == ndopt::Overlap::None ? Sharing::None : Sharing::SameIndex;
}

std::optional<bool> overlapsItself(const StridedArray &array) {
  if (std::optional<StaticArray> known = StaticArray::get(array, 0))
    return ndopt::overlapsItself(known->getFootprint());
  return std::nullopt;
}

} // namespace mlir::nd
