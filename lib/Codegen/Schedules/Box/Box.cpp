#include "Box.h"

#include "BoxImage.h"
#include "BoxTuning.h"
#include "Codegen/Access/Grid.h"
#include "Codegen/Access/TileShape.h"
#include "Codegen/Builder/ScalarBody.h"
#include "nd/Dialect/ND/IR/PlanOps.h"

using namespace mlir;
using namespace mlir::nd;
using ndopt::BoxShape;
using Unroll = KernelBuilder::Unroll;

namespace {

/// Passes the results of `nd.box` to the kernel.
struct GeometryPasser {
  HostInt next() {
    return geometry.empty() ? HostInt::unknown() : geometry[taken++];
  }
  void host(BoxField &field) { field.onHost = next(); }
  void constant(BoxField &field) {
    field.slot = launch.specialization("box_geometry", next());
  }
  // The grid's parameters come first.
  void wide(BoxField &field) {
    field.slot = launch.parameter("box_geometry", next(), 1);
  }
  void halves(BoxField &low, BoxField &high) {
    wide(low);
    high = {.slot = low.slot, .half = 1};
    low.half = 0;
  }

  Launch &launch;
  ArrayRef<HostInt> geometry;
  size_t taken = 0;
};

DeviceInt pick(const DeviceInt &number, ArrayRef<DeviceInt> choices) {
  DeviceInt chosen = choices.front();
  for (int64_t k = 1; k < std::ssize(choices); ++k)
    chosen = select(number == k, choices[k], chosen);
  return chosen;
}

class Box final : public KernelWriter {
public:
  Box(Launch &launch, const Nest &nest, ArrayRef<HostInt> geometry);
  void emit(KernelBuilder &builder) override;

private:
  /// One element of a thread's word.
  struct Lane {
    /// Its indices along the loop's axis that lie inside the array, from its
    /// first on.
    DeviceInt room;
    /// Where each source's first element for it lies in local memory.
    Words bytes;
  };

  DeviceInt follow(KernelBuilder &builder, const BoxGeometry::Walk &walk) const;
  SmallVector<Lane> locateLanes(KernelBuilder &builder,
                                ArrayRef<BoxDivisor> covered,
                                const DeviceInt &runStart,
                                const DeviceInt &first,
                                const DeviceInt &runLength) const;
  void store(KernelBuilder &builder, ArrayRef<Known> values,
             ArrayRef<Lane> lanes, const DeviceInt &done,
             const DeviceInt &address) const;
  void compute(KernelBuilder &builder);

  const Signature &signature;
  const Operand &output;
  int width;
  SmallVector<unsigned> sources;
  BoxShape shape;
  ScalarBody body;
  BoxGeometry box;
  Grid grid;
  DeviceInt boxes;

  // Of the running workgroup.
  Value local;
  SmallVector<DeviceInt> corner;
  SmallVector<DeviceInt> origins;
};

} // namespace

bool BoxSchedule::accepts(const Signature &signature) const {
  size_t sources = signature.find(&Operand::isSource).size();
  // Idle lanes compute on whatever lies in local memory, so nothing may fault.
  return signature.reducedRank == 0 && signature.keptRank >= 2 &&
         static_cast<size_t>(signature.keptRank) <= BoxShape::kMaxRank &&
         !signature.atomic && signature.body.getOps<FaultOp>().empty() &&
         sources >= 1 && sources <= BoxShape::kMaxSources &&
         signature.find(&Operand::isOutput).size() == 1 &&
         signature.find(&Operand::isArray).size() == sources + 1;
}

/// Whether the source would be fetched a sector for every few elements, though
/// another axis than the first two of `axes` could use the rest.
static HostInt isUncoalesced(const Nest &nest, ArrayRef<HostAxis> axes,
                             unsigned source) {
  if (axes.size() == 2)
    return 0;
  auto isNear = [&](const HostAxis &axis) {
    return magnitude(axis.strides[source]) < tuning::kSectorBytes;
  };
  HostInt isServed = 0;
  for (const HostAxis &axis : ArrayRef(axes).take_front(2)) {
    HostInt run = magnitude(axis.strides[source]) * axis.size;
    isServed = isServed | (isNear(axis) & (axis.size > 1) &
                           ((run == 0) | (run >= tuning::kSectorBytes)));
  }
  HostInt couldBe = 0;
  for (const HostAxis &axis : llvm::drop_begin(nest.kept))
    couldBe = couldBe | (isNear(axis) & (axis.size > 1));
  return couldBe & (isServed == 0);
}

/// Whether tiles would waste memory traffic or threads on a large array.
static HostInt needsBox(const Signature &signature, const Nest &nest) {
  TileShape tile(signature, nest);
  ArrayRef<HostAxis> axes = tile.axes;
  HostInt wastesSectors = 0;
  for (unsigned source : signature.find(&Operand::isSource))
    wastesSectors = wastesSectors | isUncoalesced(nest, axes, source);

  // Leftovers cost by the lane, so wide elements suffer little from them.
  HostInt isRagged = 0;
  if (signature.operands.back().bytes() <= 4) {
    auto percentUsed = [](const HostInt &size, const HostInt &side) {
      HostInt bounded = min(max(size, 1), 100 * side);
      return 100 * bounded / (ceilDiv(bounded, side) * side);
    };
    auto [length, breadth] = tile.sides(tile.mayBeHalved());
    isRagged = percentUsed(axes[0].size, length) *
                   percentUsed(axes[1].size, max(breadth, 1)) <
               100 * tuning::kLeastTilePercent;
  }
  return (wastesSectors | (tile.isWorthwhile() & isRagged)) &
         (countElements(axes) >= tuning::kFewestBoxedElements);
}

HostInt BoxSchedule::suits(ImplicitLocOpBuilder &builder,
                           const Signature &signature,
                           const ndopt::Target &target, const Nest &nest) {
  HostInt wanted = needsBox(signature, nest);
  if (wanted.is(0))
    return 0;
  SmallVector<unsigned> arrays = signature.find(&Operand::isSource);
  size_t sources = arrays.size();
  arrays.insert(arrays.begin(), signature.operands.size() - 1);
  SmallVector<HostInt> operands = {
      select(wanted, tuning::workgroupSize(target), 0),
      tuning::kBoxBytes,
      tuning::kSourceRunWorth,
      tuning::kDestinationRunWorth,
      std::min<int64_t>(tuning::kMostBoxTrips, signature.mostEvaluations() / 4),
      tuning::kMostBoxRounds};
  for (const HostAxis &axis : nest.kept)
    operands.push_back(axis.size);
  for (unsigned number : arrays) {
    operands.append(
        {nest.addresses[number], signature.operands[number].bytes()});
    for (const HostAxis &axis : nest.kept)
      operands.push_back(axis.strides[number]);
  }

  BoxShape shape{nest.kept.size(), sources};
  auto op = BoxOp::create(
      builder, SmallVector<Type>(shape.results(), builder.getIndexType()),
      shape.rank, llvm::map_to_vector(operands, [&](const HostInt &operand) {
        return operand.get(builder);
      }));
  geometry = llvm::map_to_vector(
      op.getResults(), [&](Value value) { return HostInt(builder, value); });
  return geometry.front();
}

Box::Box(Launch &launch, const Nest &nest, ArrayRef<HostInt> geometry)
    : signature(launch.signature), output(signature.operands.back()),
      width(std::max(4 / output.bytes(), 1)),
      sources(signature.find(&Operand::isSource)),
      shape{nest.kept.size(), sources.size()}, body(launch, nest) {
  workgroupSize = tuning::workgroupSize(launch.target);
  box.visit(shape, GeometryPasser{launch, geometry});
  grid = Grid(launch,
              llvm::map_to_vector(ArrayRef(box.counts).take_front(shape.rank),
                                  [](const BoxField &f) { return f.onHost; }),
              {});
  boxes = launch.parameter("boxes", grid.hostCount);
  launch.dispatch(grid.hostCount);
}

DeviceInt Box::follow(KernelBuilder &builder,
                      const BoxGeometry::Walk &walk) const {
  DeviceInt address = walk.origin(builder);
  for (auto [coordinate, step] : llvm::zip(corner, walk.steps))
    address = address + coordinate * step(builder);
  return address;
}

SmallVector<Box::Lane> Box::locateLanes(KernelBuilder &builder,
                                        ArrayRef<BoxDivisor> covered,
                                        const DeviceInt &runStart,
                                        const DeviceInt &first,
                                        const DeviceInt &runLength) const {
  Words ends;
  for (const BoxGeometry::Axis &axis :
       ArrayRef(box.axes).take_front(shape.axes())) {
    DeviceInt extent = axis.extent(builder);
    ends.push_back(builder.narrow(
        min(axis.size(builder) - pick(axis.gridAxis.slot, corner) * extent,
            extent)));
  }
  SmallVector<Words> strides;
  Words starts;
  for (auto [image, origin] : llvm::zip(box.images, origins)) {
    starts.push_back(image.base(builder) * 4 + image.corner(builder) +
                     (builder.narrow(origin) & 3));
    strides.push_back(llvm::map_to_vector<4>(
        ArrayRef(image.strides).take_front(shape.axes()),
        [&](const BoxField &stride) { return stride(builder); }));
  }

  SmallVector<Lane> lanes(width);
  for (auto [number, lane] : llvm::enumerate(lanes)) {
    DeviceInt wanted = first + static_cast<int64_t>(number);
    DeviceInt position = min(max(wanted, 0), runLength - 1);
    Words at =
        delinearize(builder, runStart + position, covered, box.usedAxes.slot);
    DeviceInt isInside = position == wanted;
    Words rooms;
    for (auto [k, coordinate, end] : llvm::enumerate(at, ends)) {
      rooms.push_back(end - coordinate);
      isInside = isInside & ((box.usedAxes.slot <= static_cast<int64_t>(k)) |
                             (coordinate < end));
    }
    lane.room = select(isInside, pick(box.loopAxis.slot, rooms), 0);
    for (auto [start, steps] : llvm::zip(starts, strides))
      lane.bytes.push_back(start + dot(at, steps));
  }
  return lanes;
}

/// `done` indices of the loop's axis came before this trip.
void Box::store(KernelBuilder &builder, ArrayRef<Known> values,
                ArrayRef<Lane> lanes, const DeviceInt &done,
                const DeviceInt &address) const {
  Words words = collect(output.value, values);
  if (width == 1)
    return builder.writeElement(words, address, output.element);
  DeviceInt least = lanes.front().room;
  for (const Lane &lane : lanes)
    least = min(least, lane.room);
  builder.either(
      done < least,
      [&] { builder.write(pack(words, output.bytes()), address, 4, 4); },
      [&] {
        for (int64_t k = 0; k < width; ++k)
          builder.when(done < lanes[k].room, [&] {
            builder.writeElement(words[k], address + k * output.bytes(),
                                 output.element);
          });
      });
}

void Box::compute(KernelBuilder &builder) {
  SmallVector<BoxDivisor> covered;
  Words strides, steps, reciprocals, tripWords;
  for (const BoxGeometry::Axis &axis :
       ArrayRef(box.axes).take_front(shape.axes())) {
    covered.emplace_back(builder, axis.covered);
    steps.push_back(covered.back().value);
    reciprocals.push_back(covered.back().reciprocal);
    strides.push_back(axis.destinationStride(builder));
  }
  for (const BoxGeometry::Image &image :
       ArrayRef(box.images).take_front(shape.sources))
    tripWords.push_back(builder.narrow(image.tripWords(builder)));
  BoxDivisor step = covered.front();
  step.value = pick(box.loopAxis.slot, steps);
  step.reciprocal = pick(box.loopAxis.slot, reciprocals);

  // Elements of a word or more need no alignment, so each is a run of its own.
  DeviceInt thread = builder.thread();
  BoxDivisor perRun(builder, box.threadsPerRun);
  DeviceInt run = width == 1 ? thread : perRun.quotient(builder, thread);
  DeviceInt word = width == 1 ? 0 : thread - run * perRun.value;
  DeviceInt runLength = width == 1 ? 1 : box.runLength(builder);
  builder.when(thread < box.runs(builder) * perRun.value, [&] {
    DeviceInt runStart = run * runLength;
    DeviceInt address =
        follow(builder, box.destination) +
        dot(delinearize(builder, runStart, covered, box.usedAxes.slot),
            strides);
    DeviceInt head = width == 1 ? 0 : builder.narrow(address) & 3;
    SmallVector<Lane> lanes =
        locateLanes(builder, covered, runStart,
                    word * width - head / output.bytes(), runLength);
    address = address - head + word * 4;
    DeviceInt tripBytes = step.value * pick(box.loopAxis.slot, strides);
    DeviceInt most = 0;
    for (const Lane &lane : lanes)
      most = max(most, lane.room);

    Known uniforms = body.uniforms(builder);
    DeviceInt trips = step.quotient(builder, most + step.value - 1);
    builder.loop(trips, Unroll::No, [&](DeviceInt trip) {
      SmallVector<Known> values(width, uniforms);
      for (auto [lane, known] : llvm::zip(lanes, values)) {
        for (auto [number, words, byte] :
             llvm::zip(sources, tripWords, lane.bytes)) {
          const Operand &operand = signature.operands[number];
          known[operand.value] = builder.getElement(
              local, (byte >> 2) + trip * words, byte & 3, operand.bytes());
        }
        body.evaluate(builder, known, output.value);
      }
      store(builder, values, lanes, trip * step.value,
            address + builder.widen(trip) * tripBytes);
    });
  });
}

void Box::emit(KernelBuilder &builder) {
  local = builder.allocate(tuning::kBoxBytes / 4, ndopt::AddressSpace::Local);
  int unit = 4;
  for (unsigned source : sources)
    unit = std::min(unit, signature.operands[source].bytes());
  DeviceInt number = builder.workgroup();
  builder.when(number < boxes, [&] {
    corner = grid.coordinates(builder, number);
    std::vector<ImageCopy> copies;
    for (const BoxGeometry::Image &image :
         ArrayRef(box.images).take_front(shape.sources)) {
      origins.push_back(follow(builder, image.walk));
      copies.emplace_back(builder, image, shape.axes(), origins.back(), local,
                          workgroupSize);
      copies.back().request();
    }
    // Or the driver would save registers by waiting for each load in turn.
    builder.barrier();
    for (const ImageCopy &copy : copies)
      copy.stage();
    for (const ImageCopy &copy : copies)
      copy.finish(unit);
    builder.barrier();
    compute(builder);
  });
}

SmallVector<BoxSchedule, 2> BoxSchedule::propose(const KernelSite &) {
  return {BoxSchedule()};
}

std::unique_ptr<KernelWriter> BoxSchedule::lower(Launch &launch,
                                                 const Nest &nest) const {
  return std::make_unique<Box>(launch, nest, geometry);
}
