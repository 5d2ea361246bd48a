#include "Loops.h"

#include "ContractionTuning.h"

using namespace mlir;
using namespace mlir::nd;

/// Takes from `axes` the first `count` that are `wanted` and longer than 1.
static SmallVector<HostAxis> take(MutableArrayRef<HostAxis> axes,
                                  ArrayRef<HostInt> wanted, int64_t count) {
  SmallVector<HostAxis> taken;
  for (int64_t k = 0; k < count; ++k) {
    HostAxis found{1, PerOperand<HostInt>(axes.front().strides.size(), 0)};
    // The earlier ones are gone.
    for (auto [axis, isWanted] : llvm::drop_begin(llvm::zip(axes, wanted), k)) {
      HostInt takes = isWanted & (axis.size > 1) & (found.size == 1);
      found = selectAxis(takes, axis, found);
      axis.size = select(takes, 1, axis.size);
    }
    taken.push_back(found);
  }
  return taken;
}

Loops::Loops(const ContractionParts &parts, const Nest &nest)
    : addresses(nest.addresses), depth(nest.reduced) {
  SmallVector<HostAxis> kept = nest.kept;
  int64_t rank = std::ssize(kept);
  for (Side side : kSides) {
    SmallVector<HostInt> belongs(rank, 1);
    for (auto [axis, condition] : llvm::zip(kept, belongs))
      for (auto [number, stride] : llvm::enumerate(axis.strides))
        if (parts.ignores(number, side))
          condition = condition & (stride == 0);
    sides[side] =
        take(kept, belongs, std::min<int64_t>(rank - 1, tuning::kMostSideAxes));
  }
  batch = take(kept, SmallVector<HostInt>(rank, 1), rank - 2);

  HostInt isShort = depth.front().size < tuning::kShortestStagedAxis;
  for (HostAxis &axis : llvm::drop_begin(depth)) {
    HostInt swaps = isShort & (axis.size > depth.front().size);
    HostAxis first = selectAxis(swaps, axis, depth.front());
    axis = selectAxis(swaps, depth.front(), axis);
    depth.front() = first;
  }
}

HostInt Loops::readsAlongDepth(const Factor &factor, Side side) const {
  if (!factor.lead)
    return 1;
  HostInt along = magnitude(depth.front().strides[*factor.lead]);
  HostInt across = magnitude(sides[side].front().strides[*factor.lead]);
  return (along != 0) & (along <= across);
}

FlatAxes::FlatAxes(Launch &launch, ArrayRef<HostAxis> hostAxes,
                   const HostInt &granule, function_ref<bool(unsigned)> stays) {
  if (hostAxes.empty())
    return;
  for (auto [depth, axis] : llvm::enumerate(hostAxes)) {
    DeviceAxis &passed = axes.emplace_back();
    for (auto [number, stride] : llvm::enumerate(axis.strides))
      passed.strides.push_back(
          launch.signature.operands[number].isArray() && !stays(number)
              ? launch.parameter({"stride", number}, stride,
                                 static_cast<int64_t>(depth))
              : 0);
  }
  const HostInt &size = hostAxes.front().size;
  grid = Grid(launch, ceilDiv(size, granule) * granule, hostAxes.drop_front());
  hostCount = grid.hostCount;
  length = launch.parameter("side_length", size);
  count = launch.parameter("side_count", hostCount);
}

FlatAxes::Place FlatAxes::locate(KernelBuilder &builder,
                                 PerOperand<DeviceInt> addresses,
                                 const DeviceInt &index,
                                 const DeviceInt &width) const {
  if (axes.empty())
    return {addresses, 1, index == 0};
  DeviceInt last = builder.narrow(count) - 1;
  DeviceInt size = builder.narrow(length);
  SmallVector<DeviceInt> at =
      grid.coordinates(builder, builder.widen(min(index, last)));
  DeviceInt wanted = builder.narrow(at.front());
  DeviceInt first = min(wanted, size - 1) & (0 - width);
  at.front() = builder.widen(first);
  return {advance(std::move(addresses), axes, at), min(size - first, width),
          (index <= last) & (wanted < size)};
}

namespace {
enum LaneKind : uint8_t { kScattered, kRepeated, kDense, kInWords, kAligned };
} // namespace

LaneLayout::LaneLayout(Launch &launch, const Loops &loops, unsigned number,
                       int width, Side side, const HostInt &alongDepth)
    : signature(&launch.signature), operand(&signature->operands[number]),
      width(width) {
  const HostInt &own = loops.sides[side].front().strides[number];
  const HostInt &deep = loops.depth.front().strides[number];
  HostInt stride = select(alongDepth, deep, own);
  HostInt bits = loops.addresses[number] | select(alongDepth, own, deep);
  for (ArrayRef<HostAxis> axes :
       {ArrayRef(loops.sides[side]).drop_front(),
        ArrayRef(loops.sides[side == kLeft ? kRight : kLeft]),
        ArrayRef(loops.depth).drop_front(), ArrayRef(loops.batch)})
    bits = addStrideBits(bits, axes, number);
  HostInt isDense = stride == operand->unit();
  int alignment = std::min(width * operand->unit(), tuning::kAccessBytes);
  hostIsAligned =
      operand->isMemory() ? isDense & ((bits & (alignment - 1)) == 0) : 0;
  HostInt isInWords = operand->bytes() < 4 && width * operand->bytes() >= 4
                          ? (bits & 3) == 0
                          : 0;
  kind = launch.specialization(
      "access", select(hostIsAligned, kAligned,
                       select(isDense, select(isInWords, kInWords, kDense),
                              select(stride == 0, kRepeated, kScattered))));
}

int LaneLayout::words() const {
  return operand->isMemory() ? Vector{operand->element, width}.packedWords()
                             : 0;
}

Cursor LaneLayout::getCursor(KernelBuilder &builder, const Span &span) const {
  constexpr int kUnitStep = 1 + layout_class::kStepBias;
  return {.vector = {operand->element, width},
          .mayFault = !signature->body.getOps<FaultOp>().empty(),
          .lanes = {0, 0, span.lanes},
          .layoutClass = builder.narrow(
              select(kind == kAligned, kUnitStep | layout_class::kAligned, 0)),
          .address = span.address,
          .stride =
              builder.widen(select(kind >= kDense, operand->unit(),
                                   select(kind == kRepeated, 0, span.stride)))};
}

Words LaneLayout::read(KernelBuilder &builder, const Span &span) const {
  if (!operand->isMemory())
    return {};
  return builder.choose(
      operand->bytes() < 4 && span.lanes.is(width) ? kind == kInWords : 0,
      [&] { return builder.read(span.address, 4 * words(), 4); },
      [&] {
        Words packed = getCursor(builder, span).read(builder);
        packed.truncate(words());
        return packed;
      });
}

void LaneLayout::write(KernelBuilder &builder, const Span &span,
                       const Words &packed) const {
  getCursor(builder, span).write(builder, packed);
}

void LaneLayout::deliver(KernelBuilder &builder, const Span &span,
                         const Words &packed,
                         MutableArrayRef<Known> lanes) const {
  if (operand->isMemory())
    return distribute(unpack(packed, operand->bytes(), width), operand->value,
                      lanes);
  Cursor cursor = getCursor(builder, span);
  for (int lane = 0; lane < width; ++lane)
    lanes[lane][operand->value] =
        builder.split(cursor.nearestAddress(builder, lane));
}
