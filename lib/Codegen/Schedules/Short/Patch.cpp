#include "Patch.h"

#include "ShortTuning.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

PatchNest::PatchNest(const Signature &signature, const Nest &nest)
    : signature(signature),
      width(std::min(signature.vectorWidth(signature.find(&Operand::isArray)),
                     tuning::kMostShortLanes)) {
  auto get = [&](ArrayRef<HostAxis> all, size_t k) {
    return k < all.size()
               ? all[k]
               : HostAxis{1, PerOperand<HostInt>(nest.addresses.size(), 0),
                          all.front().isReduced};
  };
  HostInt hasChannels =
      nest.kept.size() > 1 ? nest.kept[0].size <= tuning::kMostChannels : 0;
  axes[kChannels] =
      selectAxis(hasChannels, nest.kept[0], get(nest.kept, SIZE_MAX));
  axes[kLanes] = selectAxis(hasChannels, get(nest.kept, 1), nest.kept[0]);
  for (size_t k = 1; k < nest.kept.size(); ++k)
    outer.push_back(
        selectAxis(hasChannels, get(nest.kept, k + 1), nest.kept[k]));

  const HostAxis &first = nest.reduced.front();
  HostInt hasTerms = 0;
  for (unsigned number : signature.find(&Operand::isSource)) {
    const HostInt &stride = first.strides[number];
    hasTerms =
        hasTerms |
        ((stride == axes[kChannels].size * signature.operands[number].bytes()) &
         (axes[kLanes].strides[number] == stride * first.size));
  }
  axes[kTerms] = selectAxis(hasTerms, first, get(nest.reduced, SIZE_MAX));
  axes[kLines] = selectAxis(hasTerms, get(nest.reduced, 1), first);
}

HostInt PatchNest::isDense(unsigned number) const {
  const Operand &operand = signature.operands[number];
  HostInt dense = 1;
  HostInt step = operand.bytes();
  for (PatchAxis which : {kChannels, kTerms, kLanes}) {
    if (which == kTerms && operand.perRow)
      continue;
    const HostAxis &axis = axes[which];
    dense = dense & ((axis.size == 1) | (axis.strides[number] == step));
    step = step * axis.size;
  }
  return dense;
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
  return select(isDense(number) & (axes[kLines].size > 1) &
                    (slide * lane == line) & (slide > 0) & (slide <= width),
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

Patch::Patch(Launch &launch, const Nest &nest, const PatchNest &patchNest,
             unsigned number, const Index &fullExtents)
    : operand(launch.signature.operands[number]), width(patchNest.width),
      vectorBytes(width * operand.bytes()), extents(fullExtents) {
  if (operand.perRow)
    extents[kTerms] = extents[kLines] = 1;
  HostInt hostSlide = patchNest.getSlide(number);
  if (operand.isSource() && !operand.perRow) {
    slide = launch.specialization({"slide", number}, hostSlide);
    overhang = slide * (extents[kLines] - 1);
    extents[kLanes] = ceilDiv(overhang + width, width) * width;
    extents[kLines] = select(slide > 0, 1, extents[kLines]);
  }
  // The driver reads once what it knows to be repeated.
  HostInt hostMoves = 0;
  for (int64_t bit = 0; const HostAxis &axis : patchNest.axes)
    hostMoves = hostMoves | select(axis.strides[number] != 0, 1 << bit++, 0);
  DeviceInt moves = launch.specialization({"moves", number}, hostMoves);
  for (int64_t bit = 0;
       auto [stride, axis] : llvm::zip(strides, patchNest.axes))
    stride =
        select(moves & (1 << bit++),
               launch.parameter({"stride", number}, axis.strides[number]), 0);
  if (!operand.isMemory() || vectorBytes < 4)
    return;
  HostInt bits =
      nest.addresses[number] |
      select(hostSlide > 0, 0, patchNest.axes[kLines].strides[number]) |
      std::min(vectorBytes, tuning::kAccessBytes);
  for (const HostAxis &axis : patchNest.outer)
    bits = bits | axis.strides[number];
  HostInt lowest = bits & (0 - bits);
  alignment = launch.specialization(
      {"alignment", number},
      select(patchNest.isDense(number) & (lowest >= 4), lowest, 0));
}

void Patch::enter(KernelBuilder &builder, const DeviceInt &address,
                  const DeviceInt &firstLane, const DeviceInt &count) {
  start = address + firstLane * strides[kLanes];
  lanes = count + overhang;
  if (!operand.isMemory())
    return;
  takesVectors = (alignment != 0) & (lanes >= extents[kLanes]);
  vectors =
      Batch(builder, tuning::kMostShortElements / width, (vectorBytes + 3) / 4);
  elements =
      Batch(builder, tuning::kMostShortElements, wordCount(operand.element));
}

DeviceInt Patch::getAddress(KernelBuilder &builder, Index index) const {
  index[kLanes] = min(index[kLanes], lanes - 1);
  DeviceInt address = start;
  for (auto [position, stride] : llvm::zip(index, strides))
    address = address + builder.widen(position) * stride;
  return address;
}

DeviceInt Patch::getNumber(Index index) const {
  index[kLanes] = index[kLanes] + slide * index[kLines];
  index[kLines] = select(slide > 0, 0, index[kLines]);
  DeviceInt number = 0;
  for (auto [position, extent] : llvm::reverse(llvm::zip_equal(index, extents)))
    number = extent.is(1) ? number : number * extent + position;
  return number;
}

void Patch::forEachElement(
    KernelBuilder &builder,
    function_ref<void(const DeviceInt &, const Index &)> visit) const {
  DeviceInt count =
      extents[kChannels] * extents[kTerms] * extents[kLanes] * extents[kLines];
  builder.loop(count, Unroll::Yes, [&](DeviceInt number) {
    Index index;
    for (DeviceInt rest = number;
         auto [position, extent] : llvm::zip(index, extents))
      position = std::exchange(rest, rest / extent) % extent;
    visit(number, index);
  });
}

void Patch::forEachVector(
    KernelBuilder &builder,
    function_ref<void(const DeviceInt &, const DeviceInt &, int)> visit) const {
  DeviceInt inLine = countVectorsInLine();
  for (int known = 4; known <= std::min(vectorBytes, tuning::kAccessBytes);
       known *= 2)
    builder.when(alignment == known, [&] {
      builder.loop(
          inLine * extents[kLines], Unroll::Yes, [&](DeviceInt number) {
            visit(number,
                  start + builder.widen(number / inLine) * strides[kLines] +
                      number % inLine * vectorBytes,
                  known);
          });
    });
}

void Patch::request(KernelBuilder &builder) const {
  auto readVector = [&](const DeviceInt &number, const DeviceInt &address,
                        int known) {
    vectors.set(builder, number, builder.read(address, vectorBytes, known));
  };
  auto readElement = [&](const DeviceInt &number, const Index &index) {
    elements.set(
        builder, number,
        builder.readElement(getAddress(builder, index), operand.element));
  };
  builder.either(
      takesVectors, [&] { forEachVector(builder, readVector); },
      [&] { forEachElement(builder, readElement); });
}

void Patch::receive(KernelBuilder &builder) const {
  auto unpackVector = [&](const DeviceInt &number) {
    builder.set(elements.memory,
                number * (int64_t{width} * wordCount(operand.element)),
                unpack(vectors.get(builder, number), operand.bytes(), width));
  };
  builder.when(takesVectors, [&] {
    builder.loop(countVectorsInLine() * extents[kLines], Unroll::Yes,
                 unpackVector);
  });
}

void Patch::store(KernelBuilder &builder) const {
  auto writeVector = [&](const DeviceInt &number, const DeviceInt &address,
                         int known) {
    int64_t words = int64_t{width} * wordCount(operand.element);
    builder.write(pack(builder.get(elements.memory, number * words, words),
                       operand.bytes()),
                  address, vectorBytes, known);
  };
  auto writeElement = [&](const DeviceInt &number, const Index &index) {
    builder.when(index[kLanes] < lanes, [&] {
      builder.writeElement(elements.get(builder, number),
                           getAddress(builder, index), operand.element);
    });
  };
  builder.either(
      takesVectors, [&] { forEachVector(builder, writeVector); },
      [&] { forEachElement(builder, writeElement); });
}

Words Patch::get(KernelBuilder &builder, const Index &index) const {
  return operand.isMemory() ? elements.get(builder, getNumber(index))
                            : builder.split(getAddress(builder, index));
}

void Patch::set(KernelBuilder &builder, const Index &index,
                const Words &words) const {
  elements.set(builder, getNumber(index), words);
}
