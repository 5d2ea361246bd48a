#include "Signals.h"

#include "Codegen/Tuning.h"
#include "nd/Dialect/ND/IR/PlanOps.h"

using namespace mlir;
using namespace mlir::nd;

SmallVector<DftOp, 2> nd::findDfts(const Signature &signature) {
  return llvm::to_vector<2>(signature.body.getOps<DftOp>());
}

/// The ops that `values` come from, as far back as an `nd.dft`.
static SetVector<Operation *> findOpsBehind(ArrayRef<Value> values) {
  SetVector<Operation *> ops;
  for (SmallVector<Value> pending(values); !pending.empty();)
    if (Operation *op = pending.pop_back_val().getDefiningOp();
        op && ops.insert(op) && !isa<DftOp>(op))
      llvm::append_range(pending, op->getOperands());
  return ops;
}

SmallVector<DftOp, 2> nd::findDftsBehind(ArrayRef<Value> values) {
  SmallVector<DftOp, 2> found;
  for (Operation *op : findOpsBehind(values))
    if (auto dft = dyn_cast<DftOp>(op))
      found.push_back(dft);
  return found;
}

void nd::checkRowLength(ImplicitLocOpBuilder &builder, DftOp op,
                        const Nest &nest) {
  const HostInt &found = nest.reduced.front().size;
  HostInt expected = op.getRowLength();
  if (HostInt holds = found == expected; !holds.is(1))
    CheckOp::create(builder, holds.getCondition(builder),
                    "nd.dft: expects a row of {} elements, but found {}",
                    {expected.get(builder), found.get(builder)});
}

/// Whether it always reads the very element at its place.
static bool isPlainRead(FetchOp fetch) {
  auto holds = [](Value value, bool isZero) {
    auto immediate = value.getDefiningOp<ImmediateOp>();
    return immediate &&
           (*immediate.getValue().value_begin<APInt>()).isZero() == isZero;
  };
  return holds(fetch.getOffset(), true) && holds(fetch.getCondition(), false);
}

Signals::Signals(Launch &launch, const Nest &nest, bool movesPairs)
    : hostCount(countElements(nest.kept)),
      count(launch.parameter("signals", hostCount)),
      signature(launch.signature), body(launch, nest),
      addresses(launch.addresses(nest)), grid(launch, {}, nest.kept),
      keptAxes(launch.strides(nest.kept)),
      rowAxis(launch.strides(nest.reduced.front())),
      widestAccesses(signature.operands.size(), 0) {
  for (unsigned number : signature.find(&Operand::isFull)) {
    const Operand &operand = signature.operands[number];
    const HostInt &stride = nest.reduced.front().strides[number];
    HostInt isDense = stride == operand.unit();
    rowAxis.strides[number] =
        select(launch.specialization({"is_dense", number}, isDense),
               operand.unit(), rowAxis.strides[number]);
    if (operand.role == Role::Ramp)
      continue;
    HostInt bits = addStrideBits(nest.addresses[number], nest.kept, number);
    int bytes = operand.bytes();
    HostInt widest = select(((bits | stride) & (bytes - 1)) == 0, bytes, 0);
    if (movesPairs)
      widest =
          select(isDense & ((bits & (2 * bytes - 1)) == 0), 2 * bytes, widest);
    widestAccesses[number] =
        launch.specialization({"widest_access", number}, widest);
  }
}

void Signals::start(KernelBuilder &builder) {
  uniforms = body.uniforms(builder);
}

Signals::Row Signals::find(KernelBuilder &builder,
                           const DeviceInt &number) const {
  return advance(addresses, keptAxes, grid.coordinates(builder, number));
}

DeviceInt Signals::locate(KernelBuilder &builder, const Row &row,
                          unsigned operand, const Slot &slot, int width) const {
  DeviceInt step = rowAxis.strides[operand] * width;
  return row[operand] + builder.widen(slot.base) * step + step * slot.offset;
}

Words Signals::access(KernelBuilder &builder, unsigned operand,
                      const DeviceInt &address, int width, const Words &words) {
  Type element = signature.operands[operand].element;
  const ndopt::ElementInfo &info = elementInfo(element);
  int bytes = width * info.bytes;
  bool mayBeWide = info.bytes >= 4 && bytes > info.alignment() &&
                   bytes <= tuning::kAccessBytes;
  auto define = [&](ArrayRef<DeviceInt> arguments) {
    DeviceInt first = arguments[0];
    ArrayRef<DeviceInt> given = arguments.drop_front(3);
    auto atOnce = [&] {
      if (given.empty())
        return builder.read(first, bytes, bytes);
      builder.write(given, first, bytes, bytes);
      return Words();
    };
    auto oneByOne = [&] {
      Words found;
      size_t size = wordCount(element);
      for (int64_t lane = 0; lane < width; ++lane) {
        DeviceInt place = first + arguments[1] * lane;
        if (given.empty())
          found.append(builder.readElement(place, element));
        else
          builder.writeElement(given.slice(lane * size, size), place, element);
      }
      return found;
    };
    return builder.choose(mayBeWide ? arguments[2] >= bytes : 0, atOnce,
                          oneByOne);
  };
  SmallVector<Value> arguments{builder.i64(address),
                               builder.i64(rowAxis.strides[operand]),
                               builder.i32(widestAccesses[operand])};
  arguments.append(builder.i32(words));
  return builder.call(Twine(words.empty() ? "read_" : "write_") + Twine(width) +
                          "_" + StringRef(info.numpyName),
                      arguments, define);
}

SmallVector<Known> Signals::evaluate(KernelBuilder &builder, const Row &row,
                                     const Slots &slots, ArrayRef<Value> wanted,
                                     const Spectra &spectra, int width) {
  SmallVector<unsigned> inputs = body.missingInputs(uniforms, wanted);
  SmallVector<FetchOp> plainReads;
  for (Operation *op : findOpsBehind(wanted))
    if (auto fetch = dyn_cast<FetchOp>(op); fetch && isPlainRead(fetch))
      plainReads.push_back(fetch);

  SmallVector<Known> all(slots.size() * width, uniforms);
  for (auto [k, slot] : llvm::enumerate(slots)) {
    if (slot.exists.is(0))
      continue;
    auto lanes = MutableArrayRef(all).slice(k * width, width);
    for (const auto &[value, points] : spectra)
      distribute(points[k], value, lanes);
    for (unsigned number : inputs) {
      const Operand &operand = signature.operands[number];
      DeviceInt address = locate(builder, row, number, slot, width);
      if (operand.isMemory()) {
        distribute(access(builder, number, address, width), operand.value,
                   lanes);
        continue;
      }
      for (int lane = 0; lane < width; ++lane)
        lanes[lane][operand.value] =
            builder.split(address + rowAxis.strides[number] * lane);
      for (FetchOp fetch : plainReads)
        if (fetch.getPlace() == operand.value)
          distribute(access(builder, number, address, width), fetch, lanes);
    }
  }
  for (auto [k, known] : llvm::enumerate(all))
    if (!slots[k / width].exists.is(0))
      body.evaluate(builder, known, wanted);
  return all;
}

Points Signals::compute(KernelBuilder &builder, const Row &row,
                        const Slots &slots, Value value, const Spectra &spectra,
                        int width) {
  SmallVector<Known> all = evaluate(builder, row, slots, value, spectra, width);
  Points points;
  for (auto [k, slot] : llvm::enumerate(slots))
    points.push_back(slot.exists.is(0) ? Words(wordsIn(value) * width, 0)
                                       : collect(value, ArrayRef(all).slice(
                                                            k * width, width)));
  return points;
}

void Signals::store(KernelBuilder &builder, const Row &row, const Slots &slots,
                    const DeviceInt &isDue, const Spectra &spectra, int width) {
  SmallVector<unsigned> outputs = signature.find(&Operand::isOutput);
  builder.when(isDue, [&] {
    SmallVector<Known> all = evaluate(
        builder, row, slots, signature.valuesOf(outputs), spectra, width);
    for (auto [k, slot] : llvm::enumerate(slots))
      builder.when(slot.exists, [&] {
        for (unsigned number : outputs)
          access(builder, number, locate(builder, row, number, slot, width),
                 width,
                 collect(signature.operands[number].value,
                         ArrayRef(all).slice(k * width, width)));
      });
  });
}

/// Clears the imaginary parts that the spectrum of a real signal lacks.
static void clearEnds(const Butterflies &math, const Slots &slots, DftOp op,
                      const DeviceInt &length, Points &points) {
  for (auto [slot, point] : llvm::zip(slots, points)) {
    DeviceInt isReal = slot.least == 0 ? slot.position() == 0 : 0;
    if (op.getLength() % 2 == 0)
      isReal = isReal | (slot.position() == length / 2);
    point = selectWords(isReal, math.fromReal(math.realPart(point)), point);
  }
}

Points Signals::computeWhole(const Butterflies &math, const Row &row,
                             const Slots &slots, DftOp op,
                             const DeviceInt &length, const Spectra &spectra) {
  if (!op.getReal() || !op.getInverse()) {
    Points points = compute(math.builder, row, slots, op.getElement(), spectra);
    if (op.getReal())
      for (Words &point : points)
        point = math.fromReal(point);
    return points;
  }
  Slots held = slots;
  for (Slot &slot : held)
    slot = {min(slot.position(), length - slot.position()), 0, slot.exists, 0,
            slot.greatest};
  Points points = compute(math.builder, row, held, op.getElement());
  for (auto [slot, point] : llvm::zip(slots, points))
    if (!slot.exists.is(0))
      point = selectWords(slot.position() > length / 2, math.conjugate(point),
                          point);
  clearEnds(math, slots, op, length, points);
  return points;
}

void Signals::storeWhole(const Butterflies &math, const Row &row, Slots slots,
                         const DeviceInt &isDue, DftOp op,
                         const DeviceInt &length, int64_t mostLength,
                         Spectra spectra) {
  if (op.getReal() && op.getInverse()) {
    for (Words &point : spectra[op])
      point = math.realPart(point);
  } else if (op.getReal()) {
    for (Slot &slot : slots)
      slot = slot.within(length / 2 + 1, mostLength / 2 + 1);
    clearEnds(math, slots, op, length, spectra[op]);
  }
  store(math.builder, row, slots, isDue, spectra);
}
