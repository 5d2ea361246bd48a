#include "AlignGroups.h"

#include "nd/Dialect/ND/IR/FftOps.h"

namespace mlir::nd {

/// For each axis of `guest`, an axis of `host` of the same size and role, along
/// which the two operands, if given, have the same stride.
static std::optional<SmallVector<size_t>>
matchAxes(const Group &guest, const Group &host, const StridedArray *ofGuest,
          const StridedArray *ofHost) {
  auto strideOf = [](const StridedArray *array, size_t axis) {
    return array && axis < array->sizes.size() ? array->at.strides[axis] : 0;
  };
  SmallVector<size_t> axes;
  for (auto [axis, size] : llvm::enumerate(guest.sizes)) {
    auto candidates = llvm::seq(guest.sizes.size());
    auto found = llvm::find_if(candidates, [&](size_t other) {
      return host.sizes[other] == size && !llvm::is_contained(axes, other) &&
             strideOf(ofGuest, axis) == strideOf(ofHost, other) &&
             (guest.reduced == 0 ||
              (axis < guest.getKeptRank()) == (other < host.getKeptRank()));
    });
    if (found == candidates.end())
      return std::nullopt;
    axes.push_back(*found);
  }
  return axes;
}

/// Whether one kernel can do all that two groups do along their rows.
static bool agreeOnRow(const Group &a, const Group &b) {
  if (!a.ownsRow || !b.ownsRow)
    return !a.ownsRow && !b.ownsRow;
  SmallVector<Operation *> owners;
  for (const Group *group : {&a, &b})
    for (Operation *op : group->getLiveOps())
      if (op->hasTrait<OwnsRowTrait>())
        owners.push_back(op);
  // Longer rows go through memory anyway, so a larger kernel gains nothing.
  constexpr uint64_t kLongestSharedRow = 16384;
  return !owners.empty() && canShareRow(owners) &&
         cast<DftOp>(owners.front()).getLength() <= kLongestSharedRow;
}

std::optional<SmallVector<size_t>> align(const Group &guest,
                                         const Group &host) {
  bool isFull = guest.sizes.size() == host.sizes.size();
  bool isPerRow = guest.sizes.size() == host.getKeptRank();
  bool fits = isFull || isPerRow;
  if (guest.reduced != 0)
    fits = isFull && guest.reduced == host.reduced && agreeOnRow(guest, host);
  else if (host.ownsRow)
    fits = host.samplesRow ? isPerRow : isFull;
  if (!fits)
    return std::nullopt;
  auto getArrays = [](const Group &group) {
    SmallVector<StridedArray, 4> arrays;
    for (const GroupOutput &output : group.outputs)
      arrays.push_back(output.array);
    for (const GroupInput &input : group.inputs)
      if (input.kind == GroupInput::Kind::Element)
        arrays.push_back(input.footprint);
    return arrays;
  };
  SmallVector<StridedArray, 4> hosted = getArrays(host);
  SmallVector<StridedArray, 4> guests = getArrays(guest);
  // What one writes must line up; what both read only gains by it.
  for (bool isWritten : {true, false})
    for (auto [i, a] : llvm::enumerate(guests))
      for (auto [j, b] : llvm::enumerate(hosted))
        if (a.base == b.base && a.at.offset == b.at.offset &&
            isWritten == (i < guest.outputs.size() || j < host.outputs.size()))
          if (auto axes = matchAxes(guest, host, &a, &b))
            return axes;
  if (guest.sizes == host.sizes && guest.reduced == host.reduced)
    return llvm::to_vector(llvm::seq(guest.sizes.size()));
  return std::nullopt;
}

Group relocate(Group guest, const Group &host, ArrayRef<size_t> axes) {
  auto move = [&](Affine &affine, size_t rank) {
    Shape strides(rank);
    for (auto [stride, axis] : llvm::zip(affine.strides, axes))
      strides[axis] = stride;
    affine.strides = std::move(strides);
  };
  for (GroupInput &input : guest.inputs)
    for (Affine &position : input.map)
      move(position, host.sizes.size());
  for (GroupOutput &output : guest.outputs) {
    size_t rank = output.array.sizes.size();
    move(output.array.at, rank);
    output.array.sizes = Shape(ArrayRef(host.sizes).take_front(rank));
  }
  guest.sizes = host.sizes;
  guest.reduced = host.reduced;
  guest.ownsRow = host.ownsRow;
  guest.samplesRow = host.samplesRow;
  for (GroupInput &input : guest.inputs)
    guest.setFootprint(input);
  return guest;
}

bool isNarrowPart(const Transfer &part) {
  constexpr int64_t kSectorBytes = 32;
  if (part.whole == 0)
    return false;
  Sym run = elementInfo(part.element).bytes;
  for (auto [size, stride] :
       llvm::reverse(llvm::zip(part.sizes, part.at.strides))) {
    if (size != 1 && stride != run)
      return run.getConstant().value_or(kSectorBytes + 1) <= kSectorBytes;
    run = run * size;
  }
  return false;
}

} // namespace mlir::nd
