#include "Patch.h"

#include "ShortTuning.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

namespace {
/// How an operand steps along an axis; two bits for each.
enum Stepping : uint8_t { kStays, kDense, kStrided };
} // namespace

DeviceInt nd::countIndices(const Patch::Index &extents) {
  return extents[kChannels] * extents[kTerms] * extents[kLanes] *
         extents[kLines];
}

Patch::Index nd::toIndex(DeviceInt number, const Patch::Index &extents) {
  Patch::Index index;
  for (auto [position, extent] : llvm::zip(index, extents))
    position = std::exchange(number, number / extent) % extent;
  return index;
}

DeviceInt nd::toNumber(const Patch::Index &index, const Patch::Index &extents) {
  DeviceInt number = 0;
  for (PatchAxis axis : llvm::reverse(kPatchAxes))
    number = number * extents[axis] + index[axis];
  return number;
}

void nd::forEachIndex(KernelBuilder &builder, const Patch::Index &extents,
                      function_ref<void(const Patch::Index &)> visit) {
  builder.loop(countIndices(extents), Unroll::Yes,
               [&](DeviceInt number) { visit(toIndex(number, extents)); });
}

Patch::Patch(Launch &launch, const PatchNest &patchNest, unsigned number,
             const Index &fullExtents)
    : operand(launch.signature.operands[number]), extents(fullExtents) {
  HostInt hostSteppings = 0;
  for (PatchAxis axis : kPatchAxes)
    hostSteppings =
        hostSteppings |
        select(patchNest.layouts[number].isDense[axis], kDense << 2 * axis,
               select(patchNest.axes[axis].strides[number] != 0,
                      kStrided << 2 * axis, kStays));
  DeviceInt steppings =
      launch.specialization({"steppings", number}, hostSteppings);
  auto steps = [&](PatchAxis axis, Stepping how) {
    return (steppings & (3 << 2 * axis)) == how << 2 * axis;
  };

  DeviceInt side = 1;
  for (PatchAxis axis : kPatchAxes) {
    DeviceInt isDense = steps(axis, kDense);
    DeviceInt passed = launch.parameter({"stride", number},
                                        patchNest.axes[axis].strides[number]);
    strides[axis] = select(steps(axis, kStrided), passed,
                           select(isDense, side * operand.unit(), 0));
    extents[axis] = select(steps(axis, kStays), 1, extents[axis]);
    runs[axis] =
        axis == kLines ? extents[axis] : select(isDense, 1, extents[axis]);
    pitches[axis] = side;
    if (axis < kLanes)
      side = side * select(isDense, extents[axis], 1);
  }
  runs[kLanes] = 1;
  if (!operand.isMemory())
    return;

  DeviceInt slide = 0;
  if (operand.isSource() && !operand.perRow) {
    slide =
        launch.specialization({"slide", number}, patchNest.getSlide(number));
    overhang = slide * (extents[kLines] - 1);
    extents[kLanes] = extents[kLanes] + overhang;
    extents[kLines] = runs[kLines] = select(slide > 0, 1, extents[kLines]);
  }
  pieceBytes = launch.specialization({"piece_bytes", number},
                                     patchNest.getPieceBytes(number));
  DeviceInt inPiece = max(pieceBytes / operand.bytes(), 1);
  runLength = ceilDiv(side * extents[kLanes], inPiece) * inPiece;

  DeviceInt pitch = runLength;
  for (PatchAxis axis : {kChannels, kTerms, kLines}) {
    pitches[axis] = select(runs[axis] > 1, pitch, pitches[axis]);
    pitch = pitch * runs[axis];
  }
  for (PatchAxis axis : kPatchAxes)
    pitches[axis] = select(steps(axis, kStays), 0, pitches[axis]);
  pitches[kLines] = select(slide > 0, slide * side, pitches[kLines]);
}

void Patch::enter(KernelBuilder &builder, const DeviceInt &address,
                  const DeviceInt &firstLane, const DeviceInt &count) {
  start = address + firstLane * strides[kLanes];
  lanes = count + overhang;
  if (!operand.isMemory())
    return;
  isWhole = (extents[kLanes] == 1) | (lanes * pitches[kLanes] >= runLength);
  elements =
      Batch(builder, tuning::kMostShortElements, wordCount(operand.element));
  packed =
      operand.bytes() < 4 && operand.isSource()
          ? Batch(builder, tuning::kMostShortElements * operand.bytes() / 4, 1)
          : elements;
}

DeviceInt Patch::getOffset(KernelBuilder &builder, const Index &index) const {
  DeviceInt offset = 0;
  for (auto [position, stride] : llvm::zip(index, strides))
    offset = offset + builder.widen(position) * stride;
  return offset;
}

DeviceInt Patch::getAddress(KernelBuilder &builder, Index index) const {
  // The lane comes first, so that the driver adds only constants to it.
  DeviceInt lane = std::exchange(index[kLanes], 0);
  lane = select(lane == 0, 0, min(lane, lanes - 1));
  return start + builder.widen(lane) * strides[kLanes] +
         getOffset(builder, index);
}

DeviceInt Patch::getNumber(const Index &index) const {
  DeviceInt number = 0;
  for (auto [position, pitch] : llvm::zip(index, pitches))
    number = number + position * pitch;
  return number;
}

void Patch::forEachPiece(
    KernelBuilder &builder,
    function_ref<void(const DeviceInt &, const DeviceInt &, int)> visit) const {
  Index pieces = runs;
  pieces[kLanes] = countPiecesInRun();
  forEachIndex(builder, pieces, [&](Index index) {
    DeviceInt inRun = std::exchange(index[kLanes], 0) * pieceBytes;
    DeviceInt word = (getNumber(index) * operand.bytes() + inRun) / 4;
    // Where lanes lie apart, no piece leaves its lane.
    DeviceInt laneBytes = max(pitches[kLanes] * operand.bytes(), 1);
    DeviceInt gaps =
        builder.widen(select(extents[kLanes] > 1, inRun / laneBytes, 0)) *
        (strides[kLanes] - builder.widen(laneBytes));
    DeviceInt address = start + getOffset(builder, index) + inRun + gaps;
    for (int bytes = 4; bytes <= tuning::kAccessBytes; bytes *= 2)
      builder.when(pieceBytes == bytes, [&] { visit(word, address, bytes); });
  });
}

void Patch::request(KernelBuilder &builder) const {
  auto readPiece = [&](const DeviceInt &word, const DeviceInt &address,
                       int bytes) {
    builder.set(packed.memory, word, builder.read(address, bytes, bytes));
  };
  auto readElement = [&](const Index &index) {
    set(builder, index,
        builder.readElement(getAddress(builder, index), operand.element));
  };
  builder.either((pieceBytes >= 4) & isWhole,
                 [&] { forEachPiece(builder, readPiece); },
                 [&] { forEachIndex(builder, extents, readElement); });
}

void Patch::receive(KernelBuilder &builder) const {
  if (operand.bytes() >= 4)
    return;
  int inWord = 4 / operand.bytes();
  builder.when((pieceBytes >= 4) & isWhole, [&] {
    builder.loop(countElements() / inWord, Unroll::Yes, [&](DeviceInt word) {
      builder.set(elements.memory, word * inWord,
                  unpack(packed.get(builder, word), operand.bytes(), inWord));
    });
  });
}

DeviceInt Patch::getPackedWord(KernelBuilder &builder,
                               const DeviceInt &number) const {
  int inWord = std::max(4 / operand.bytes(), 1);
  return pack(builder.get(elements.memory, number * inWord, inWord),
              operand.bytes())
      .front();
}

void Patch::store(KernelBuilder &builder) const {
  auto writePiece = [&](const DeviceInt &word, const DeviceInt &address,
                        int bytes) {
    Words words;
    for (int k = 0; k < bytes / 4; ++k)
      words.push_back(getPackedWord(builder, word + k));
    builder.write(words, address, bytes, bytes);
  };
  auto writeElement = [&](const Index &index) {
    builder.when((index[kLanes] == 0) | (index[kLanes] < lanes), [&] {
      builder.writeElement(get(builder, index),
                           start + getOffset(builder, index), operand.element);
    });
  };
  builder.either((pieceBytes >= 4) & isWhole,
                 [&] { forEachPiece(builder, writePiece); },
                 [&] { forEachIndex(builder, extents, writeElement); });
}

Words Patch::get(KernelBuilder &builder, const Index &index) const {
  return operand.isMemory() ? elements.get(builder, getNumber(index))
                            : builder.split(getAddress(builder, index));
}

void Patch::set(KernelBuilder &builder, const Index &index,
                const Words &words) const {
  elements.set(builder, getNumber(index), words);
}
