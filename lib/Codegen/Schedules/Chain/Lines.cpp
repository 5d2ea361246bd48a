#include "Lines.h"

#include "ChainTuning.h"
#include "Codegen/Access/Grid.h"

namespace mlir::nd::chain {

Lines::Lines(Launch &launch, const Parts &parts, Value value, const Nest &nest,
             const HostAxis &across, const HostAxis &along)
    : parts(parts), value(value), bytes(elementInfo(parts.staged).bytes),
      width(tuning::kAccessBytes / bytes),
      inputs(parts.signature.findInputs(value)) {
  for (unsigned number : llvm::reverse(inputs))
    if (const Operand &operand = parts.signature.operands[number];
        operand.isMemory() && operand.bytes() <= bytes &&
        (parts.varies(number, kTerms) || parts.varies(number, kLanes)))
      lead = number;
  if (!lead)
    return;
  int size = parts.signature.operands[*lead].bytes();
  HostInt starts = addStrideBits(nest.addresses[*lead] | across.strides[*lead],
                                 nest.kept, *lead);
  isDense = launch.specialization(
                "is_dense", (along.strides[*lead] == size) &
                                (along.size % width == 0) &
                                ((starts & (size * width - 1)) == 0)) != 0;
}

Words Lines::readVector(KernelBuilder &builder, const Workgroup &group,
                        const PerOperand<DeviceInt> &addresses,
                        const DeviceAxis &along, const DeviceInt &count) const {
  auto compute = [&](int lane, Known known) {
    loadElements(builder, parts.signature,
                 advance(addresses, along, DeviceInt(lane)),
                 group.body.missingInputs(known, value), known);
    group.body.evaluate(builder, known, value);
    return known.at(value);
  };
  auto readWhole = [&] {
    const Operand &operand = parts.signature.operands[*lead];
    int length = operand.bytes() * width;
    Words packed = builder.read(addresses[*lead], length, length);
    if (operand.value == value)
      return packed;
    SmallVector<Known> lanes(width, group.uniforms);
    distribute(unpack(packed, operand.bytes(), width), operand.value, lanes);
    Words computed;
    for (int lane = 0; lane < width; ++lane)
      computed.append(compute(lane, lanes[lane]));
    return pack(computed, bytes);
  };
  auto readEach = [&] {
    Words computed;
    for (int lane = 0; lane < width; ++lane)
      computed.append(
          builder.computeIf(lane < count, Words(wordsIn(value), 0),
                            [&] { return compute(lane, group.uniforms); }));
    return pack(computed, bytes);
  };
  return builder.choose(isDense, readWhole, readEach);
}

Words Lines::request(KernelBuilder &builder, const Workgroup &group,
                     const Block &block, const DeviceAxis &across,
                     const DeviceAxis &along, const DeviceInt &firstLine,
                     const DeviceInt &firstElement) const {
  Words words;
  DeviceInt element = firstElement + builder.thread() % block.vectors * width;
  for (int round = 0; round < block.rounds(); ++round) {
    DeviceInt inBlock = builder.thread() / block.vectors +
                        round * (block.threads / block.vectors);
    // Summed in this order, and before the branch, most of it leaves the loops.
    PerOperand<DeviceInt> addresses =
        advance(advance(group.addresses, {across, along},
                        {builder.widen(inBlock), builder.widen(element)}),
                across, builder.widen(firstLine));
    DeviceInt line = firstLine + inBlock;
    DeviceInt exists = (line < across.size) & (element < along.size);
    if (block.lines * block.vectors < block.threads)
      exists = exists & (inBlock < block.lines);
    words.append(builder.computeIf(exists, Words(4, 0), [&] {
      return readVector(builder, group, addresses, along, along.size - element);
    }));
  }
  return words;
}

void Lines::store(KernelBuilder &builder, const Workgroup &group,
                  const Block &block, int base, ArrayRef<DeviceInt> words) {
  DeviceInt line = builder.thread() / block.vectors;
  DeviceInt first = line * block.pitch() + builder.thread() % block.vectors;
  builder.when(block.lines * block.vectors < block.threads ? line < block.lines
                                                           : 1,
               [&] {
                 for (int round = 0; round < block.rounds(); ++round) {
                   int skipped = round * (block.threads / block.vectors);
                   builder.setVector(group.local,
                                     first + (base + skipped * block.pitch()),
                                     words.slice(size_t{4} * round, 4));
                 }
               });
}

} // namespace mlir::nd::chain
