#include "PatchNest.h"

#include "ShortTuning.h"

using namespace mlir;
using namespace mlir::nd;

static bool hasAddresses(const Operand &operand) {
  return operand.isArray() && operand.role != Role::Ramp;
}

PatchNest::PatchNest(const Signature &signature, const Nest &nest)
    : signature(signature), nest(nest), layouts(signature.operands.size()),
      mostElements(
          std::min<int64_t>(tuning::kMostShortElements,
                            tuning::kMostShortCost / signature.costOfPoint())) {
  pickAxes();
  for (unsigned number : signature.find(&Operand::isArray)) {
    const Operand &operand = signature.operands[number];
    Layout &layout = layouts[number];
    layout.side = 1;
    for (PatchAxis axis : kPatchAxes) {
      layout.isDense[axis] =
          axes[axis].strides[number] == layout.side * operand.unit();
      if (axis < kLanes)
        layout.side =
            layout.side * select(layout.isDense[axis], axes[axis].size, 1);
    }
  }
  chooseWidth();
}

void PatchNest::pickAxes() {
  auto get = [&](ArrayRef<HostAxis> all, size_t k) {
    return k < all.size()
               ? all[k]
               : HostAxis{1, PerOperand<HostInt>(nest.addresses.size(), 0),
                          all.front().isReduced};
  };
  HostInt hasChannels = nest.kept.size() > 1
                            ? nest.kept[0].size <= tuning::kMostPooledChannels
                            : 0;
  axes[kChannels] =
      selectAxis(hasChannels, nest.kept[0], get(nest.kept, SIZE_MAX));
  axes[kLanes] = selectAxis(hasChannels, get(nest.kept, 1), nest.kept[0]);
  for (size_t k = 1; k < nest.kept.size(); ++k)
    outer.push_back(
        selectAxis(hasChannels, get(nest.kept, k + 1), nest.kept[k]));

  const HostAxis &first = nest.reduced.front();
  HostInt hasTerms = 0;
  for (auto [number, operand] : llvm::enumerate(signature.operands)) {
    if (!hasAddresses(operand) || operand.perRow)
      continue;
    HostInt step = select(axes[kChannels].strides[number] == operand.bytes(),
                          axes[kChannels].size, 1) *
                   operand.bytes();
    hasTerms = hasTerms | ((first.strides[number] == step) &
                           (axes[kLanes].strides[number] == step * first.size));
  }
  axes[kTerms] = selectAxis(hasTerms, first, get(nest.reduced, SIZE_MAX));
  axes[kLines] = selectAxis(hasTerms, get(nest.reduced, 1), first);
}

void PatchNest::chooseWidth() {
  using namespace tuning;
  // Pools of several arrays take fewer lanes, so that all fit in registers.
  HostInt words = 0;
  for (auto [number, operand] : llvm::enumerate(signature.operands))
    if (operand.isSource() && operand.isFull())
      words = words + select(axes[kLanes].strides[number] != 0,
                             wordCount(operand.element), 0);
  HostInt most =
      min(kMostShortWords / max(select(axes[kTerms].size > 1, words, 1), 1),
          mostElements) /
      max(axes[kChannels].size * nd::countElements(nest.reduced), 1);
  for (unsigned number : signature.find(hasAddresses)) {
    const Operand &operand = signature.operands[number];
    const Layout &layout = layouts[number];
    HostInt longest =
        operand.isMemory() ? kLongestShortRun : kLongestFetchedRun;
    if (operand.isSource() && operand.bytes() < 4) {
      HostInt bits = addStrideBits(
          nest.addresses[number] | axes[kLines].strides[number], outer, number);
      longest = select(bits & 3, kLongestUnalignedRun, longest);
    }
    const HostInt &apart = axes[kLanes].strides[number];
    most = min(most, longest / max(select(apart <= kLongestShortRun, apart,
                                          layout.side * operand.bytes()),
                                   1));
  }
  // So that results can be relayed.
  const Operand &result = signature.operands.back();
  HostInt results = axes[kChannels].size *
                    (result.perRow ? 1 : nd::countElements(nest.reduced));
  most = min(most, 4 * kMostRelayedWords / result.bytes() / max(results, 1));
  const HostInt &lanes = axes[kLanes].size;
  most = select(lanes < kFewestRaggedLanes, min(most, lowestBit(lanes)), most);
  int vector =
      std::min(signature.vectorWidth(signature.find(&Operand::isArray)),
               kMostShortLanes);
  for (int power = 2; power <= vector; power *= 2)
    width = select(most >= power, power, width);
}

HostInt PatchNest::getSlide(unsigned number) const {
  const Operand &operand = signature.operands[number];
  // Idle lanes would not repeat a real one, and so might report a fault.
  if (!operand.isSource() || operand.perRow ||
      !signature.body.getOps<FaultOp>().empty())
    return 0;
  HostInt lane = max(axes[kLanes].strides[number], 1);
  const HostInt &line = axes[kLines].strides[number];
  HostInt slide = line / lane;
  return select(layouts[number].isDense[kLanes] & (slide * lane == line) &
                    (slide > 0) & (slide <= width),
                slide, 0);
}

HostInt PatchNest::countElements(unsigned number) const {
  auto along = [&](PatchAxis axis, const HostInt &size) {
    return select(axes[axis].strides[number] != 0, size, 1);
  };
  HostInt slide = getSlide(number);
  HostInt lines = along(kLines, axes[kLines].size);
  return along(kChannels, axes[kChannels].size) *
         along(kTerms, axes[kTerms].size) *
         select(slide > 0, width + slide * lines, along(kLanes, width) * lines);
}

HostInt PatchNest::getPieceBytes(unsigned number) const {
  const Layout &layout = layouts[number];
  int bytes = signature.operands[number].bytes();
  HostInt bits = nest.addresses[number] |
                 select(layout.isDense[kLanes], layout.side * width * bytes,
                        layout.side * bytes | axes[kLanes].strides[number]) |
                 tuning::kAccessBytes |
                 select(getSlide(number) > 0, 0, axes[kLines].strides[number]);
  for (PatchAxis axis : {kChannels, kTerms})
    bits = bits | select(layout.isDense[axis], 0, axes[axis].strides[number]);
  bits = addStrideBits(bits, outer, number);
  HostInt piece = lowestBit(bits);
  return select(layout.isDense[kLanes] | (layout.side > 1),
                select(piece >= 4, piece, bytes < 4 ? bytes : 0), 0);
}
