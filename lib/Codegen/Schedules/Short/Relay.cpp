#include "Relay.h"

#include "ShortTuning.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

static constexpr int kThreads = tuning::kShortThreads;

unsigned Relay::findOutput(const Signature &signature) {
  std::optional<unsigned> lead = signature.lead();
  return lead && signature.operands[*lead].isOutput
             ? *lead
             : signature.operands.size() - 1;
}

HostInt Relay::pays(const PatchNest &patchNest) {
  using namespace tuning;
  unsigned number = findOutput(patchNest.signature);
  const Operand &operand = patchNest.signature.operands[number];
  const PatchNest::Layout &layout = patchNest.layouts[number];
  HostInt piece = patchNest.getPieceBytes(number);
  HostInt runBytes = layout.side * patchNest.width * operand.bytes();
  HostInt written = patchNest.countElements(number) * operand.bytes();
  // A pool's results are too few to matter.
  HostInt isMuch = operand.perRow ? (patchNest.axes[kTerms].size == 1) |
                                        (patchNest.axes[kLines].size == 1)
                                  : 1;
  return layout.isDense[kLanes] & isMuch &
         (runBytes > piece * kMostDirectStores) &
         (runBytes > min(piece, 4) * kMostDirectWords) &
         (written <= min(piece, 4) * kMostRelayedWords);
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
  builder.when(patch.isWhole == 0, [&] { patch.store(builder); });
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
  builder.barrier();
  Patch::Index pieces = patch.runs;
  pieces[kLanes] = inRun;
  forEachIndex(builder, pieces, storePiece);
}
