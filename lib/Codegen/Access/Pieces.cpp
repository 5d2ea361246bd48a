#include "Pieces.h"

#include "Codegen/Tuning.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

namespace {
enum Kind : uint8_t { kScattered, kRepeated, kDense, kPacked };
} // namespace

HostInt Pieces::countLanes(const Signature &signature, const Layout &layout,
                           unsigned number) {
  int bytes = signature.operands[number].bytes();
  HostInt bits = addStrideBits(layout.addresses[number], layout.outer, number);
  HostInt alignment = lowestBit(bits | tuning::kAccessBytes);
  HostInt lanes = layout.axis.size | kMostLanes |
                  select(alignment == tuning::kAccessBytes, kMostBytes / bytes,
                         max(alignment / bytes, 1));
  return select(layout.axis.strides[number] == bytes, lowestBit(lanes), 1);
}

Pieces::Pieces(Launch &launch, const Layout &layout, unsigned number,
               const HostInt &hostWidth, const DeviceInt &width,
               const DeviceInt &passed)
    : operand(launch.signature.operands[number]), number(number), width(width) {
  const HostInt &hostStride = layout.axis.strides[number];
  HostInt packs = operand.isMemory()
                      ? (hostWidth > 1) & (countLanes(launch.signature, layout,
                                                      number) >= hostWidth)
                      : 0;
  DeviceInt kind = launch.specialization(
      {"access", number},
      select(packs, kPacked,
             select(hostStride == operand.unit(), kDense,
                    select(hostStride == 0, kRepeated, kScattered))));
  isPacked = operand.isMemory() ? kind == kPacked : 0;
  stride = select(kind >= kDense, operand.unit(),
                  select(kind == kRepeated, 0, passed));
}

void Pieces::allocate(KernelBuilder &builder, int64_t count) {
  slots = builder.allocate(count * kMostLanes * countWords(),
                           ndopt::AddressSpace::Private);
}

void Pieces::forEachWidth(KernelBuilder &builder,
                          function_ref<void(int)> access) const {
  for (int lanes = 2; lanes <= kMostLanes; lanes *= 2)
    if (lanes * operand.bytes() <= kMostBytes)
      builder.when(width == lanes, [&] { access(lanes); });
}

void Pieces::request(KernelBuilder &builder, const DeviceInt &slot,
                     const DeviceInt &address) const {
  DeviceInt first = slot * (kMostLanes * countWords());
  if (!operand.isMemory())
    return builder.set(slots, first, builder.split(address));
  auto readPacked = [&](int lanes) {
    int bytes = lanes * operand.bytes();
    builder.set(
        slots, first,
        builder.read(address, bytes, std::min(bytes, tuning::kAccessBytes)));
  };
  auto readLane = [&](const DeviceInt &lane) {
    builder.set(slots, first + lane * countWords(),
                builder.readElement(address + builder.widen(lane) * stride,
                                    operand.element));
  };
  builder.either(
      isPacked, [&] { forEachWidth(builder, readPacked); },
      [&] { builder.loop(width, Unroll::Yes, readLane); });
}

Words Pieces::get(KernelBuilder &builder, const DeviceInt &slot,
                  const DeviceInt &lane) const {
  DeviceInt first = slot * (kMostLanes * countWords());
  if (!operand.isMemory())
    return builder.split(builder.join(builder.get(slots, first, 2)) +
                         builder.widen(lane) * stride);
  DeviceInt byte =
      select(isPacked, lane * operand.bytes(), lane * (4 * countWords()));
  return builder.getElement(slots, first + byte / 4, byte % 4, operand.bytes());
}

void Pieces::set(KernelBuilder &builder, const DeviceInt &lane,
                 const Words &words) const {
  builder.set(slots, lane * countWords(), words);
}

void Pieces::store(KernelBuilder &builder, const DeviceInt &address) const {
  auto writePacked = [&](int lanes) {
    int bytes = lanes * operand.bytes();
    builder.write(
        pack(builder.get(slots, 0, lanes * countWords()), operand.bytes()),
        address, bytes, std::min(bytes, tuning::kAccessBytes));
  };
  auto writeLane = [&](const DeviceInt &lane) {
    builder.writeElement(builder.get(slots, lane * countWords(), countWords()),
                         address + builder.widen(lane) * stride,
                         operand.element);
  };
  builder.either(
      isPacked, [&] { forEachWidth(builder, writePacked); },
      [&] { builder.loop(width, Unroll::Yes, writeLane); });
}
