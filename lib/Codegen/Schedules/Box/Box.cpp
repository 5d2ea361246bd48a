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
    field.onHost = next();
    field.slot = launch.parameter("box_geometry", field.onHost, 1);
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
    /// Its index in the box along the axis that repeats.
    DeviceInt along = 0;
  };

  /// What a thread does in each of its workgroup's boxes.
  struct Share {
    SmallVector<Lane> lanes;
    /// Of its first word in the first box.
    DeviceInt address;
    /// Indices of the loop's axis that a trip covers, and their bytes.
    BoxDivisor step;
    DeviceInt tripBytes;
  };

  /// A workgroup takes boxes that are evenly spaced along one axis of the grid,
  /// and aligned alike, so that its threads find their places only once.
  struct Repeats {
    DeviceInt gridAxis;
    /// In boxes.
    DeviceInt spacing, count;
    /// The spacing in bytes, in the destination and then in each source.
    SmallVector<DeviceInt> shifts;
  };

  void planRepeats(Launch &launch, MutableArrayRef<HostInt> counts);
  DeviceInt isRepeated(int64_t axis) const {
    return (box.usedAxes.slot > axis) &
           (box.axes[axis].gridAxis.slot == repeats.gridAxis);
  }
  DeviceInt follow(KernelBuilder &builder, const BoxGeometry::Walk &walk) const;
  SmallVector<Lane> locateLanes(KernelBuilder &builder,
                                ArrayRef<BoxDivisor> covered,
                                const DeviceInt &runStart,
                                const DeviceInt &first,
                                const DeviceInt &runLength) const;
  void store(KernelBuilder &builder, ArrayRef<Known> values,
             ArrayRef<Lane> lanes, const DeviceInt &done,
             const DeviceInt &address) const;
  Share findShare(KernelBuilder &builder) const;
  void compute(KernelBuilder &builder, Share share, const DeviceInt &turn);
  void takeBoxes(KernelBuilder &builder);

  const Signature &signature;
  const Operand &output;
  int width;
  SmallVector<unsigned> sources;
  BoxShape shape;
  ScalarBody body;
  BoxGeometry box;
  Grid grid;
  DeviceInt workgroups;
  Repeats repeats;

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
      std::min<int64_t>(tuning::kMostBoxTrips, signature.mostEvaluations() / 4 /
                                                   tuning::kMostBoxRepeats),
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
  auto counts = llvm::map_to_vector(ArrayRef(box.counts).take_front(shape.rank),
                                    [](const BoxField &f) { return f.onHost; });
  planRepeats(launch, counts);
  grid = Grid(launch, counts, {});
  workgroups = launch.parameter("workgroups", grid.hostCount);
  launch.dispatch(grid.hostCount);
}

/// Leaves in `counts` the first boxes of the workgroups.
void Box::planRepeats(Launch &launch, MutableArrayRef<HostInt> counts) {
  SmallVector<const BoxGeometry::Walk *> walks{&box.destination};
  for (const BoxGeometry::Image &image :
       ArrayRef(box.images).take_front(shape.sources))
    walks.push_back(&image.walk);
  HostInt boxes = 1;
  for (const HostInt &count : counts)
    boxes = boxes * count;
  HostInt wanted = min(max(boxes / tuning::kFewestRepeatingWorkgroups, 1),
                       tuning::kMostBoxRepeats);

  HostInt axis = 0, count = 0, spacing = 1, most = 0;
  SmallVector<HostInt> steps(walks.size(), 0);
  for (int64_t k = 0; k < std::ssize(counts); ++k) {
    HostInt bits = BoxShape::kVectorBytes;
    for (const BoxGeometry::Walk *walk : walks)
      bits = bits | walk->steps[k].onHost;
    HostInt period = BoxShape::kVectorBytes / lowestBit(bits);
    HostInt apart =
        max(min(ceilDiv(counts[k], wanted * period) * period, counts[k]), 1);
    // Of equals the slowest wins, so that neighbours still run side by side.
    HostInt wins = counts[k] / apart >= most;
    most = max(most, counts[k] / apart);
    axis = select(wins, k, axis);
    count = select(wins, counts[k], count);
    spacing = select(wins, apart, spacing);
    for (auto [step, walk] : llvm::zip(steps, walks))
      step = select(wins, walk->steps[k].onHost, step);
  }
  for (int64_t k = 0; k < std::ssize(counts); ++k)
    counts[k] = select(axis == k, spacing, counts[k]);
  repeats = {launch.parameter("repeated_axis", axis),
             launch.parameter("repeat_spacing", spacing),
             launch.parameter("repeated_count", count)};
  for (const HostInt &step : steps)
    repeats.shifts.push_back(launch.parameter("repeat_shift", step * spacing));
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
      lane.along =
          select(isRepeated(static_cast<int64_t>(k)), coordinate, lane.along);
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

Box::Share Box::findShare(KernelBuilder &builder) const {
  SmallVector<BoxDivisor> covered;
  Words strides, steps, reciprocals;
  for (const BoxGeometry::Axis &axis :
       ArrayRef(box.axes).take_front(shape.axes())) {
    covered.emplace_back(builder, axis.covered);
    steps.push_back(covered.back().value);
    reciprocals.push_back(covered.back().reciprocal);
    strides.push_back(axis.destinationStride(builder));
  }
  BoxDivisor step = covered.front();
  step.value = pick(box.loopAxis.slot, steps);
  step.reciprocal = pick(box.loopAxis.slot, reciprocals);

  // Elements of a word or more need no alignment, so each is a run of its own.
  DeviceInt thread = builder.thread();
  BoxDivisor perRun(builder, box.threadsPerRun);
  DeviceInt run = width == 1 ? thread : perRun.quotient(builder, thread);
  DeviceInt word = width == 1 ? 0 : thread - run * perRun.value;
  DeviceInt runLength = width == 1 ? 1 : box.runLength(builder);
  DeviceInt runStart = run * runLength;
  DeviceInt address =
      follow(builder, box.destination) +
      dot(delinearize(builder, runStart, covered, box.usedAxes.slot), strides);
  DeviceInt head = width == 1 ? 0 : builder.narrow(address) & 3;
  SmallVector<Lane> lanes =
      locateLanes(builder, covered, runStart,
                  word * width - head / output.bytes(), runLength);
  for (Lane &lane : lanes)
    lane.room = select(thread < box.runs(builder) * perRun.value, lane.room, 0);
  return {lanes, address - head + word * 4, step,
          step.value * pick(box.loopAxis.slot, strides)};
}

/// Of the workgroup's box number `turn`.
void Box::compute(KernelBuilder &builder, Share share, const DeviceInt &turn) {
  // The last box along the axis that repeats may be cut short.
  DeviceInt place = pick(repeats.gridAxis, corner) + repeats.spacing * turn;
  DeviceInt end = 1;
  DeviceInt cutsLoop = 0;
  for (int64_t k = 0; k < static_cast<int64_t>(shape.axes()); ++k) {
    DeviceInt extent = box.axes[k].extent(builder);
    end = select(
        isRepeated(k),
        builder.narrow(min(box.axes[k].size(builder) - place * extent, extent)),
        end);
    cutsLoop = cutsLoop | (isRepeated(k) & (box.loopAxis.slot == k));
  }
  DeviceInt most = 0;
  for (Lane &lane : share.lanes) {
    lane.room = select(cutsLoop, min(lane.room, end - lane.along),
                       select(lane.along < end, lane.room, 0));
    most = max(most, lane.room);
  }

  Words tripWords;
  for (const BoxGeometry::Image &image :
       ArrayRef(box.images).take_front(shape.sources))
    tripWords.push_back(builder.narrow(image.tripWords(builder)));
  Known uniforms = body.uniforms(builder);
  DeviceInt address = share.address + repeats.shifts[0] * turn;
  DeviceInt trips = share.step.quotient(builder, most + share.step.value - 1);
  builder.loop(trips, Unroll::No, [&](DeviceInt trip) {
    SmallVector<Known> values(width, uniforms);
    for (auto [lane, known] : llvm::zip(share.lanes, values)) {
      for (auto [number, words, byte] :
           llvm::zip(sources, tripWords, lane.bytes)) {
        const Operand &operand = signature.operands[number];
        known[operand.value] = builder.getElement(
            local, (byte >> 2) + trip * words, byte & 3, operand.bytes());
      }
      body.evaluate(builder, known, output.value);
    }
    store(builder, values, share.lanes, trip * share.step.value,
          address + builder.widen(trip) * share.tripBytes);
  });
}

/// Each box is requested while the one before is computed.
void Box::takeBoxes(KernelBuilder &builder) {
  int unit = 4;
  for (unsigned source : sources)
    unit = std::min(unit, signature.operands[source].bytes());
  std::vector<ImageCopy> copies;
  DeviceInt anyCut = 0;
  for (const BoxGeometry::Image &image :
       ArrayRef(box.images).take_front(shape.sources)) {
    origins.push_back(follow(builder, image.walk));
    copies.emplace_back(builder, image, shape.axes(), origins.back(), local,
                        workgroupSize);
    anyCut = anyCut | copies.back().request(0);
  }
  Share share = findShare(builder);
  ArrayRef<DeviceInt> shifts = ArrayRef(repeats.shifts).drop_front();
  builder.repeat({0, anyCut}, [&](const Words &carried) {
    const DeviceInt &turn = carried[0];
    // The first time, this keeps the driver from waiting for each load in turn.
    builder.barrier();
    for (const ImageCopy &copy : copies)
      copy.stage();
    builder.when(carried[1], [&] {
      for (auto [copy, shift] : llvm::zip(copies, shifts))
        copy.finish(shift * turn, unit);
    });
    DeviceInt next = turn + 1;
    DeviceInt goesOn =
        pick(repeats.gridAxis, corner) + repeats.spacing * next < repeats.count;
    Words cuts = builder.computeIf(goesOn, {0}, [&] {
      DeviceInt any = 0;
      for (auto [copy, shift] : llvm::zip(copies, shifts))
        any = any | copy.request(shift * next);
      return Words{any};
    });
    builder.barrier();
    compute(builder, share, turn);
    return KernelBuilder::Turn{goesOn, {next, cuts[0]}};
  });
}

void Box::emit(KernelBuilder &builder) {
  local = builder.allocate(tuning::kBoxBytes / 4, ndopt::AddressSpace::Local);
  DeviceInt number = builder.workgroup();
  builder.when(number < workgroups, [&] {
    corner = grid.coordinates(builder, number);
    takeBoxes(builder);
  });
}

SmallVector<BoxSchedule, 2> BoxSchedule::propose(const KernelSite &) {
  return {BoxSchedule()};
}

std::unique_ptr<KernelWriter> BoxSchedule::lower(Launch &launch,
                                                 const Nest &nest) const {
  return std::make_unique<Box>(launch, nest, geometry);
}
