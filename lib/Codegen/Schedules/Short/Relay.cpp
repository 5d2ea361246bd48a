#include "Relay.h"

#include "ShortTuning.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

static constexpr int kThreads = tuning::kShortThreads;

Relay::Relay(Launch &launch, const PatchNest &patchNest, unsigned number,
             const Patch &patch)
    : patch(patch) {
  int bytes = patch.operand.bytes();
  HostInt piece = patchNest.getPieceBytes(number);
  HostInt runBytes = patchNest.layouts[number].side * patchNest.width * bytes;
  HostInt written = patchNest.countElements(number) * bytes;
  // A pool's results are too few to matter.
  HostInt isMuch = 1;
  if (patch.operand.perRow)
    isMuch =
        (patchNest.axes[kTerms].size == 1) | (patchNest.axes[kLines].size == 1);
  isUsed = launch.specialization(
               "relays",
               (piece > 0) & (runBytes > piece * tuning::kMostDirectStores) &
                   (written <= min(piece, 4) * tuning::kMostRelayedWords) &
                   isMuch) != 0;
}

DeviceInt Relay::countWords(const DeviceInt &elements) const {
  return elements * patch.operand.bytes() / min(max(patch.pieceBytes, 1), 4);
}

void Relay::enter(KernelBuilder &builder) {
  words = builder.allocate(int64_t{kThreads} * (tuning::kMostRelayedWords | 1),
                           ndopt::AddressSpace::Local);
  starts = builder.allocate(int64_t{2} * kThreads, ndopt::AddressSpace::Local);
}

void Relay::hand(KernelBuilder &builder) const {
  builder.when(isUsed, [&] {
    builder.set(starts, builder.thread(),
                builder.split(select(patch.isWhole, patch.start, 0)), kThreads);
    DeviceInt first = builder.thread() * getPitch();
    builder.loop(
        countWords(patch.countElements()), Unroll::Yes, [&](DeviceInt number) {
          builder.set(
              words, first + number,
              builder.choose(
                  patch.pieceBytes < 4,
                  [&] { return builder.get(patch.elements.memory, number, 1); },
                  [&] { return Words{patch.getPackedWord(builder, number)}; }));
        });
  });
  builder.when((isUsed & patch.isWhole) == 0, [&] { patch.store(builder); });
}

void Relay::store(KernelBuilder &builder, const DeviceInt &threads) const {
  DeviceInt inRun = patch.countPiecesInRun();
  auto storePiece = [&](Patch::Index index) {
    DeviceInt turn = std::exchange(index[kLanes], 0);
    DeviceInt number = turn * kThreads + builder.thread();
    DeviceInt owner = number / inRun;
    DeviceInt piece = number % inRun;
    DeviceInt start = builder.join(builder.get(starts, owner, 2, kThreads));
    DeviceInt address =
        start + patch.getOffset(builder, index) + piece * patch.pieceBytes;
    DeviceInt first = owner * getPitch() + countWords(patch.getNumber(index)) +
                      piece * ceilDiv(patch.pieceBytes, 4);
    for (int bytes = 1; bytes <= tuning::kAccessBytes; bytes *= 2)
      if (bytes >= 4 || bytes == patch.operand.bytes())
        builder.when(patch.pieceBytes == bytes, [&] {
          Words moved = builder.get(words, first, (bytes + 3) / 4);
          builder.when((owner < threads) & (start != 0),
                       [&] { builder.write(moved, address, bytes, bytes); });
        });
  };
  builder.when(isUsed, [&] {
    builder.barrier();
    Patch::Index pieces = patch.runs;
    pieces[kLanes] = inRun;
    forEachIndex(builder, pieces, storePiece);
  });
}
