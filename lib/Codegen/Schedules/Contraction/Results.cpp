#include "Results.h"

#include "Codegen/Tuning.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

/// Workgroups that gather one tile, a vector to a thread.
template <class Int>
static Int countGatherers(const Tiling<Int> &tiling, const Grain &grain) {
  return ceilDiv(tiling.copies * tiling.extent(grain, kLeft) *
                     tiling.extent(grain, kRight),
                 Int(int64_t{grain.storedWidth} * grain.threads));
}

Results::Results(Launch &launch, const Geometry &geometry, ScalarBody &body)
    : geometry(geometry), signature(launch.signature), body(body),
      width(geometry.grain.storedWidth),
      sums(geometry.parts.sums.members, width),
      outputs(signature.find(&Operand::isOutput)) {
  inputs = llvm::filter_to_vector(
      body.missingInputs(Known(), signature.valuesOf(outputs)),
      [&](unsigned number) { return signature.operands[number].isArray(); });
  for (unsigned number : llvm::concat<unsigned>(inputs, outputs))
    layouts[number] = LaneLayout(launch, geometry.loops, number, width, kRight,
                                 /*alongDepth=*/0);

  HostInt hostIsSliced = geometry.hostSlices > 1;
  isSliced = launch.specialization("is_sliced", hostIsSliced) != 0;
  slices = launch.parameter("slices", geometry.hostSlices, /*depth=*/1);
  partials = launch.parameter(
      "partials_address",
      launch.scratch(select(hostIsSliced, geometry.hostSlices, 0) *
                     geometry.batch.hostCount *
                     geometry.sides[kLeft].hostCount *
                     geometry.sides[kRight].hostCount *
                     static_cast<int64_t>(4 * sums.single().words())),
      /*depth=*/1);
  hostGatheringGroups = select(hostIsSliced, geometry.hostGroups, 0) *
                        countGatherers(geometry.choice.host, geometry.grain);
}

void Results::whenInside(KernelBuilder &builder, const Index &index,
                         Visitor visit) const {
  FlatAxes::Place matrix =
      geometry.batch.locate(builder, geometry.addresses, index.matrix);
  FlatAxes::Place row =
      geometry.sides[kLeft].locate(builder, matrix.addresses, index.row);
  FlatAxes::Place vector = geometry.sides[kRight].locate(builder, row.addresses,
                                                         index.column, width);
  builder.when(matrix.exists & row.exists & vector.exists,
               [&] { visit(vector); });
}

DeviceInt Results::getPartialAddress(KernelBuilder &builder,
                                     const DeviceInt &slice,
                                     const Index &index) const {
  DeviceInt matrix = builder.widen(slice) * geometry.batch.count + index.matrix;
  DeviceInt row = matrix * geometry.sides[kLeft].count + index.row;
  return partials + (row * geometry.sides[kRight].count + index.column) *
                        static_cast<int64_t>(4 * sums.single().words());
}

void Results::finish(KernelBuilder &builder, const FlatAxes::Place &place,
                     const Words &states, const Known &uniforms) const {
  auto getSpan = [&](unsigned number, const DeviceInt &lanes) {
    return LaneLayout::Span{place.addresses[number],
                            geometry.sides[kRight].axes.front().strides[number],
                            lanes};
  };
  DeviceInt isWhole = place.lanes == width;
  SmallVector<Known> lanes(width, uniforms);
  for (unsigned number : inputs) {
    const LaneLayout &layout = layouts.at(number);
    Words packed = builder.choose(
        isWhole, [&] { return layout.read(builder, getSpan(number, width)); },
        [&] { return layout.read(builder, getSpan(number, place.lanes)); });
    layout.deliver(builder, getSpan(number, place.lanes), packed, lanes);
  }
  sums.finish(builder, states, lanes);
  for (Known &lane : lanes)
    body.evaluate(builder, lane, signature.valuesOf(outputs));
  for (unsigned number : outputs) {
    const LaneLayout &layout = layouts.at(number);
    const Operand &output = signature.operands[number];
    Words packed = pack(collect(output.value, lanes), output.bytes());
    builder.either(
        isWhole, [&] { layout.write(builder, getSpan(number, width), packed); },
        [&] { layout.write(builder, getSpan(number, place.lanes), packed); });
  }
}

static constexpr int kVectorWords = tuning::kAccessBytes / 4;

void Results::store(KernelBuilder &builder, const Assignment &assignment,
                    const Multiplier &multiplier, const Known &uniforms,
                    Value local) const {
  const Tiling<DeviceInt> &tiling = geometry.tiling;
  int threads = geometry.grain.threads;
  auto sumWords = static_cast<int64_t>(sums.single().words());
  int height = geometry.grain.spilledHeight;
  int partsInBlock = geometry.grain.block[kLeft] / height;
  DeviceInt parts = tiling.blocks[kLeft] * partsInBlock;
  DeviceInt rows = tiling.spilledRows(geometry.grain);
  DeviceInt inRow = geometry.extent(kRight) / width;
  DeviceInt vectors = tiling.copies * rows * inRow;

  auto storeVector = [&](const DeviceInt &part, const DeviceInt &number) {
    DeviceInt line = number / inRow;
    DeviceInt column = number % inRow * width;
    DeviceInt worker = line % rows / height;
    DeviceInt row = (part / partsInBlock * tiling.workers[kLeft] + worker) *
                        geometry.grain.block[kLeft] +
                    part % partsInBlock * height + line % height;
    Index index{assignment.matrix + select(tiling.copies == 1, 0, line / rows),
                assignment.tiles[kLeft] * geometry.extent(kLeft) + row,
                assignment.tiles[kRight] * geometry.extent(kRight) + column};
    whenInside(builder, index, [&](const FlatAxes::Place &place) {
      DeviceInt first = line * tiling.spilledPitch(geometry.grain, sumWords) +
                        number % inRow * (width * sumWords / kVectorWords);
      Words states;
      while (states.size() < sums.words())
        states.append(builder.getVector(local, first + std::ssize(states) /
                                                           kVectorWords));
      // Products of narrow integers were summed as whole words.
      if (int bytes = elementInfo(sums.members.front().type).bytes;
          geometry.parts.isProduct && bytes < 4)
        for (DeviceInt &state : states)
          state = state & ((1 << (8 * bytes)) - 1);
      auto publish = [&] {
        DeviceInt address = getPartialAddress(builder, assignment.slice, index);
        for (int64_t k = 0; k < std::ssize(states); k += kVectorWords)
          builder.write(ArrayRef(states).slice(k, kVectorWords),
                        address + 4 * k, tuning::kAccessBytes,
                        tuning::kAccessBytes);
      };
      builder.either(isSliced, publish,
                     [&] { finish(builder, place, states, uniforms); });
    });
  };
  builder.loop(parts, Unroll::No, [&](DeviceInt part) {
    builder.barrier();
    builder.loop(parts, Unroll::Yes, [&](DeviceInt known) {
      builder.when(known == part,
                   [&] { multiplier.spill(builder, known, local); });
    });
    builder.barrier();
    builder.loop(ceilDiv(vectors, threads), Unroll::No, [&](DeviceInt round) {
      DeviceInt number = round * threads + builder.thread();
      builder.when(number < vectors, [&] { storeVector(part, number); });
    });
  });
}

void Results::gather(KernelBuilder &builder, const Known &uniforms) const {
  DeviceInt gatherers = countGatherers(geometry.tiling, geometry.grain);
  DeviceInt group = builder.narrow(builder.workgroup());
  geometry.assign(
      builder, group / gatherers, [&](const Assignment &assignment) {
        DeviceInt number =
            group % gatherers * geometry.grain.threads + builder.thread();
        DeviceInt inRow = geometry.extent(kRight) / width;
        DeviceInt line = number / inRow;
        DeviceInt copy = line / geometry.extent(kLeft);
        Index index{assignment.matrix + copy,
                    assignment.tiles[kLeft] * geometry.extent(kLeft) +
                        line % geometry.extent(kLeft),
                    assignment.tiles[kRight] * geometry.extent(kRight) +
                        number % inRow * width};
        auto add = [&](const DeviceInt &slice, const Words &total) {
          DeviceInt address = getPartialAddress(builder, slice, index);
          Words states;
          while (states.size() < total.size())
            states.append(builder.read(address + 4 * std::ssize(states),
                                       tuning::kAccessBytes,
                                       tuning::kAccessBytes));
          return sums.merge(builder, total, states);
        };
        // The runtime's surplus workgroups would seem to be later slices.
        builder.when(
            (assignment.slice == 0) & (copy < geometry.tiling.copies), [&] {
              whenInside(builder, index, [&](const FlatAxes::Place &place) {
                finish(builder, place,
                       builder.loop(builder.narrow(slices),
                                    sums.identity(builder), Unroll::No, add),
                       uniforms);
              });
            });
      });
}
