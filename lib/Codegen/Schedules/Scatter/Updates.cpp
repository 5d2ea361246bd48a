#include "Updates.h"

#include "ScatterTuning.h"

using namespace mlir;
using namespace mlir::nd;
using Unroll = KernelBuilder::Unroll;

HostInt Updates::getSize(const Signature &signature, const Nest &nest) {
  auto size = cast<BlockArgument>(findAim(signature.body).getSize());
  return nest.addresses[size.getArgNumber()];
}

Updates::Updates(Launch &launch, const Nest &nest)
    : aim(findAim(launch.signature.body)), width(tuning::kMostScatteredLanes),
      hostCount(countElements(nest.kept)),
      hostSize(getSize(launch.signature, nest)),
      size(launch.parameter("destination_size", hostSize)),
      signature(launch.signature), body(launch, nest),
      addresses(launch.addresses(nest)) {
  for (unsigned number : signature.find(&Operand::isSource))
    width = std::min(width, 2 * tuning::kAccessBytes /
                                signature.operands[number].bytes());
  Run::Layout layout{.width = width,
                     .operands = signature.find([](const Operand &operand) {
                       return operand.isArray() && !operand.isOutput;
                     }),
                     .axis = nest.kept.front(),
                     .addresses = nest.addresses,
                     .outer = {nest.kept.begin() + 1, nest.kept.end()}};
  DeviceAxis passed = launch.strides(layout.axis);
  passed.size = length = launch.parameter("row_length", layout.axis.size);
  run = Run(launch, layout, passed);
  grid = Grid(launch, ceilDiv(layout.axis.size, width), layout.outer);
  hostVectors = grid.hostCount;
  vectors = launch.parameter("vectors", hostVectors);
  outer = launch.strides(layout.outer);
}

Chunk Updates::locate(KernelBuilder &builder, const DeviceInt &vector) const {
  SmallVector<DeviceInt> at = grid.coordinates(builder, vector);
  return {advance(addresses, outer, ArrayRef(at).drop_front()),
          at.front() * width};
}

SmallVector<Update> Updates::describe(KernelBuilder &builder,
                                      const Chunk &chunk,
                                      ArrayRef<Known> lanes) const {
  AimOp op = aim;
  DeviceInt active = builder.narrow(min(length - chunk.start, width));
  // The output's strides number the indices.
  DeviceInt first = chunk.rows.back() - addresses.back() + chunk.start;
  SmallVector<Update> updates;
  for (int lane = 0; lane < width; ++lane) {
    const Known &known = lanes[lane];
    Words offset = op.getOffset() ? known.lookup(op.getOffset()) : Words();
    updates.push_back(
        {.isWanted =
             (active > lane) & (known.at(op.getCondition()).front() != 0),
         .value = known.lookup(op.getValue()),
         .offset = offset.empty() ? 0 : builder.join(offset[0], offset[1]),
         .number = first + lane});
  }
  return updates;
}

Words Updates::visit(KernelBuilder &builder, const DeviceInt &first, int steps,
                     int pitch, Detail detail, const Words &start,
                     Visitor visitor) {
  SmallVector<Value> wanted{aim.getCondition()};
  if (detail == Detail::All) {
    wanted.push_back(aim.getValue());
    if (aim.getOffset())
      wanted.push_back(aim.getOffset());
  }
  Known uniforms = body.uniforms(builder);
  auto sources = llvm::filter_to_vector(
      body.missingInputs(uniforms, wanted),
      [&](unsigned number) { return signature.operands[number].isMemory(); });
  auto vectorAt = [&](const DeviceInt &step) { return first + step * pitch; };
  auto request = [&](const DeviceInt &step) {
    return run.request(builder, locate(builder, vectorAt(step)), sources);
  };
  std::optional<Batch> requests;
  if (steps > 1 && !sources.empty()) {
    requests.emplace(builder, steps, run.requestedWords(sources));
    builder.loop(steps, Unroll::Yes, [&](DeviceInt step) {
      requests->request(builder, step, vectorAt(step) < vectors,
                        [&] { return request(step); });
    });
  }
  return builder.loop(
      steps, start, Unroll::Yes, [&](DeviceInt step, const Words &state) {
        return builder.computeIf(vectorAt(step) < vectors, state, [&] {
          Chunk chunk = locate(builder, vectorAt(step));
          SmallVector<Known> lanes(width, uniforms);
          run.deliver(builder, sources,
                      requests ? requests->get(builder, step) : request(step),
                      lanes);
          run.evaluate(builder, chunk, body, wanted, lanes);
          return visitor(step, describe(builder, chunk, lanes), state);
        });
      });
}
