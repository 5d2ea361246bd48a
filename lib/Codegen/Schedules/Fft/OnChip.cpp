#include "OnChip.h"

#include "Codegen/Access/Columns.h"
#include "FftTuning.h"
#include "Signals.h"
#include "Tables.h"

#include <deque>

using namespace mlir;
using namespace mlir::nd;

namespace {

/// How a length is transformed, and the tables for that.
struct Method {
  static std::optional<Method> choose(DftOp op, const FftLimits &limits);

  /// Whether a real signal is taken in pairs.
  bool isPaired;
  /// The length of the complex transform.
  int64_t points;
  /// Whether that is a convolution, with `stages` of another length.
  bool isChirped;
  Stages stages;
  /// A bound on `points` that all lengths with these stages share.
  int64_t mostPoints = 0;

  Tables tables;
  int64_t twiddles = 0, reversedTwiddles = 0;
  int64_t chirp = 0, chirpSpectrum = 0, halfTurns = 0;
};

class OnChip final : public KernelWriter {
public:
  OnChip(Launch &launch, const Nest &nest, int64_t held, const HostInt &tables);
  void emit(KernelBuilder &builder) override;

private:
  /// A thread's share of a row.
  struct Post {
    Seat seat;
    Signals::Row row;
    /// Whether the thread has a row and is not left over.
    DeviceInt isDue;
  };
  struct Thread {
    const Butterflies &math;
    Stockham &stockham;
    Post reader, writer;
  };

  void takeCopies(KernelBuilder &builder);
  /// The radix that decides the slots of the op's operand, or of its result.
  int64_t getOuterRadix(DftOp op, bool ofResult) const;
  Slots getSlots(Thread &thread, const Post &post, int64_t radix) const;
  Slots mirror(const Slots &slots, bool wraps) const;
  Points multiply(const Butterflies &math, Points values, const Slots &slots,
                  int64_t table) const;
  Points transform(Thread &thread, const Post &post, DftOp op, Points values);
  void emitWhole(Thread &thread);
  void emitFromPairs(Thread &thread);
  void emitToPairs(Thread &thread);

  const Signature &signature;
  SmallVector<DftOp, 2> ops;
  FftLimits limits;
  Method method;
  Signals signals;
  int64_t signalsInTile;
  /// The length is a parameter if chirped, so that drivers see the same code
  /// for many.
  DeviceInt tables, points;
  /// Those two again, for each run through the stages. A driver that knew them
  /// to be equal would keep all that it read in one run for the next, in
  /// registers that other workgroups need.
  std::deque<std::pair<DeviceInt, DeviceInt>> copies;
  DeviceInt readsByColumns, writesByColumns;
};

} // namespace

static std::optional<Stages> chooseConvolution(int64_t points,
                                               const FftLimits &limits) {
  SmallVector<Stages> usable;
  for (int64_t length : listConvolutionLengths(points))
    if (std::optional<Stages> stages = chooseStages(length, limits))
      usable.push_back(*stages);
  if (usable.empty())
    return std::nullopt;
  const Stages &cheapest = *llvm::min_element(
      usable, [](const Stages &a, const Stages &b) { return a.cost < b.cost; });
  if (cheapest.team <= tuning::kFftPassThreads)
    return cheapest;
  // A team so large runs alone, and its time follows its trades.
  return *llvm::find_if(usable, [&](const Stages &stages) {
    return stages.radices.size() <= cheapest.radices.size();
  });
}

std::optional<Method> Method::choose(DftOp op, const FftLimits &limits) {
  auto length = static_cast<int64_t>(op.getLength());
  bool isPaired = op.getReal() && length % 2 == 0;
  int64_t points = isPaired ? length / 2 : length;
  std::optional<Stages> best = chooseStages(points, limits);
  bool isChirped = !best;
  if (isChirped)
    best = chooseConvolution(points, limits);
  if (!best)
    return std::nullopt;

  Method method{isPaired, points, isChirped, *best};
  method.mostPoints = isChirped ? best->countPoints() / 2 + 1 : points;
  Tables &tables = method.tables;
  method.twiddles = tables.addTwiddles(*best);
  method.reversedTwiddles = best->reversed().radices == best->radices
                                ? method.twiddles
                                : tables.addTwiddles(best->reversed());
  if (isChirped) {
    method.chirpSpectrum = tables.addChirpSpectrum(points, best->countPoints());
    method.chirp = tables.addChirp(points, method.mostPoints);
  }
  if (isPaired)
    method.halfTurns = tables.addHalfTurns(points, method.mostPoints + 1);
  return method;
}

OnChip::OnChip(Launch &launch, const Nest &nest, int64_t held,
               const HostInt &hostTables)
    : signature(launch.signature), ops(findDfts(signature)),
      limits(ops.front(), held),
      method(Method::choose(ops.front(), limits).value()),
      signals(launch, nest, method.isPaired),
      signalsInTile(
          countSignalsInTile(method.stages, limits, tuning::kFftThreads)) {
  constexpr int64_t kThreadsTogether = 32;
  workgroupSize = static_cast<int>(std::min<int64_t>(
      llvm::alignTo(signalsInTile * method.stages.team, kThreadsTogether),
      limits.threads));
  int64_t transforms = std::ssize(ops) * (method.isChirped ? 2 : 1);
  for (int64_t k = 0; k < transforms; ++k) {
    DeviceInt address = launch.parameter("tables_address", hostTables);
    copies.emplace_back(address, method.isChirped
                                     ? launch.parameter("points", method.points)
                                     : method.points);
  }
  if (signalsInTile > 1) {
    readsByColumns = launch.specialization(
        "reads_by_columns", liesByColumns(signature, nest, false));
    writesByColumns = launch.specialization(
        "writes_by_columns", liesByColumns(signature, nest, true));
  }
  launch.setWork(signals.hostCount *
                 (static_cast<int64_t>(method.stages.cost) * transforms *
                      tuning::getFftSlowdown(limits.words) +
                  ops.front().getRowLength() * signature.costOfPoint()));
  launch.dispatch(ceilDiv(signals.hostCount, signalsInTile));
}

void OnChip::takeCopies(KernelBuilder &builder) {
  tables = copies.front().first;
  points = builder.narrow(copies.front().second);
  copies.pop_front();
}

int64_t OnChip::getOuterRadix(DftOp op, bool ofResult) const {
  return method.isChirped || op.getInverse() == ofResult
             ? method.stages.radices.front()
             : method.stages.radices.back();
}

Slots OnChip::getSlots(Thread &thread, const Post &post, int64_t radix) const {
  Slots slots =
      thread.stockham.getSlots(post.seat, method.stages.countPoints(), radix);
  for (Slot &slot : slots)
    slot = slot.within(points, method.mostPoints);
  return slots;
}

/// The slots as far from the end as these are from the start. If it `wraps`,
/// the end itself is position 0.
Slots OnChip::mirror(const Slots &slots, bool wraps) const {
  Slots mirrored;
  for (const Slot &slot : slots) {
    Slot other{points - slot.position(), 0, slot.exists, 0, method.mostPoints};
    if (wraps && slot.least == 0) {
      other.base = select(slot.position() == 0, 0, other.base);
    } else if (!method.isChirped) {
      // Slots that shared a base still do, and it is not negative.
      other.base = (slot.greatest - slot.offset) - slot.base;
      other.offset = method.points - slot.greatest;
    }
    mirrored.push_back(other);
  }
  return mirrored;
}

/// By the entries of a table.
Points OnChip::multiply(const Butterflies &math, Points values,
                        const Slots &slots, int64_t table) const {
  for (auto [value, slot] : llvm::zip(values, slots))
    if (!slot.exists.is(0))
      value = math.multiply(value,
                            math.read(tables, slot.base, table + slot.offset));
  return values;
}

/// From the slots of `post` to those of the writer.
Points OnChip::transform(Thread &thread, const Post &post, DftOp op,
                         Points values) {
  const Butterflies &math = thread.math;
  const Seat &after = thread.writer.seat;
  auto swapIf = [&](bool holds) {
    for (Words &value : values)
      value = math.swapIf(holds, value);
  };
  auto run = [&](bool isReversed, const Seat &before) {
    int64_t table = isReversed ? method.reversedTwiddles : method.twiddles;
    values = thread.stockham.transform(
        isReversed ? method.stages.reversed() : method.stages,
        tables + table * math.bytes(), values, before, after);
  };
  swapIf(op.getInverse());
  if (method.isChirped) {
    ArrayRef<int64_t> radices = method.stages.radices;
    Slots slots = getSlots(thread, post, radices.front());
    values = multiply(math, values, slots, method.chirp);
    for (auto [value, slot] : llvm::zip(values, slots))
      value = selectWords(slot.exists, value, math.zero());
    run(false, post.seat);
    values = multiply(math, values,
                      thread.stockham.getSlots(
                          after, method.stages.countPoints(), radices.back()),
                      method.chirpSpectrum);
    takeCopies(math.builder);
    swapIf(true);
    run(true, after);
    swapIf(true);
    values =
        multiply(math, values, getSlots(thread, thread.writer, radices.front()),
                 method.chirp);
  } else {
    run(op.getInverse(), post.seat);
  }
  swapIf(op.getInverse());
  return values;
}

void OnChip::emitWhole(Thread &thread) {
  const Post &writer = thread.writer;
  Spectra spectra;
  // Decides the slots of all the spectra.
  int64_t radix = 0;
  auto move = [&](const Points &values, int64_t from, int64_t to) {
    if (from == to)
      return values;
    return thread.stockham.move(values, method.mostPoints, writer.seat,
                                getSlots(thread, writer, from),
                                getSlots(thread, writer, to));
  };
  for (auto [number, op] : llvm::enumerate(ops)) {
    if (number > 0)
      takeCopies(thread.math.builder);
    const Post &post = number == 0 ? thread.reader : writer;
    int64_t first = getOuterRadix(op, false);
    bool isChained = !findDftsBehind(op.getElement()).empty();
    int64_t given = isChained ? radix : first;
    Points values = signals.computeWhole(
        thread.math, post.row, getSlots(thread, post, given), op, points,
        isChained ? spectra : Spectra());
    values = transform(thread, post, op, move(values, given, first));

    SmallVector<Value> later(signature.body.getTerminator()->getOperands());
    for (DftOp other : ArrayRef(ops).drop_front(number + 1))
      later.push_back(other.getElement());
    SmallVector<DftOp, 2> needed = findDftsBehind(later);
    spectra.remove_if([&](const auto &entry) {
      return !llvm::is_contained(needed, entry.first.getDefiningOp());
    });
    int64_t last = getOuterRadix(op, true);
    radix = spectra.empty() ? last : radix;
    spectra[op] = move(values, last, radix);
  }
  signals.storeWhole(thread.math, writer.row, getSlots(thread, writer, radix),
                     writer.isDue, ops.back(), points, method.mostPoints,
                     spectra);
}

/// Element k of the spectrum comes from elements k and `points` - k of that of
/// the pairs.
void OnChip::emitFromPairs(Thread &thread) {
  const Butterflies &math = thread.math;
  KernelBuilder &builder = math.builder;
  const Post &reader = thread.reader;
  const Post &writer = thread.writer;
  DftOp op = ops.front();
  Points pairs = transform(
      thread, reader, op,
      signals.compute(builder, reader.row,
                      getSlots(thread, reader, getOuterRadix(op, false)),
                      op.getElement(), {}, 2));
  Slots slots = getSlots(thread, writer, getOuterRadix(op, true));
  Points mirrored = thread.stockham.move(pairs, method.mostPoints, writer.seat,
                                         slots, mirror(slots, true));
  auto store = [&](const Slots &places, const DeviceInt &isDue) {
    Spectra spectra;
    for (auto [slot, own, other] : llvm::zip(places, pairs, mirrored))
      spectra[op].push_back(
          slot.exists.is(0)
              ? own
              : math.untangle(own, math.conjugate(other),
                              math.read(tables, slot.base,
                                        method.halfTurns + slot.offset),
                              0.5));
    signals.store(builder, writer.row, places, isDue, spectra);
  };
  store(slots, writer.isDue);
  // The last element comes from element 0, which is the first thread's first.
  builder.when(writer.isDue & (writer.seat.member == 0),
               [&] { store({Slot{points, 0, 1, 0, method.mostPoints}}, 1); });
}

void OnChip::emitToPairs(Thread &thread) {
  const Butterflies &math = thread.math;
  KernelBuilder &builder = math.builder;
  const Post &reader = thread.reader;
  const Post &writer = thread.writer;
  DftOp op = ops.front();
  Slots slots = getSlots(thread, reader, getOuterRadix(op, false));
  Points values = signals.compute(builder, reader.row, slots, op.getElement());
  Points mirrored = signals.compute(builder, reader.row, mirror(slots, false),
                                    op.getElement());
  for (auto [slot, own, other] : llvm::zip(slots, values, mirrored)) {
    if (slot.exists.is(0))
      continue;
    if (slot.least == 0)
      for (Words *end : {&own, &other})
        *end = selectWords(slot.position() == 0,
                           math.fromReal(math.realPart(*end)), *end);
    Words turn = math.read(tables, slot.base, method.halfTurns + slot.offset);
    own = math.untangle(own, math.conjugate(other), math.conjugate(turn), 1);
  }
  Spectra spectra;
  spectra[op] = transform(thread, reader, op, values);
  signals.store(builder, writer.row,
                getSlots(thread, writer, getOuterRadix(op, true)), writer.isDue,
                spectra, 2);
}

void OnChip::emit(KernelBuilder &builder) {
  Butterflies math(builder, getPartType(ops.front()));
  // Few workgroups of several transforms run at once in any case, so each
  // spends local memory and registers on waiting less.
  bool isLavish =
      ops.size() > 1 && !method.isChirped &&
      method.stages.countHeld() * limits.words <= tuning::kComfortableWords;
  Board board(builder, signalsInTile * method.stages.countPoints(), limits,
              tuning::kFftLocalWords * (isLavish ? 2 : 1));
  Stockham stockham(math, board, method.stages.team, signalsInTile);
  stockham.readsAhead = isLavish;
  takeCopies(builder);
  DeviceInt firstRow = builder.workgroup() * signalsInTile;
  builder.when(firstRow < signals.count, [&] {
    signals.start(builder);
    auto findPost = [&](const DeviceInt &byColumns) {
      Seat seat = stockham.findSeat(workgroupSize, byColumns);
      if (signalsInTile == 1)
        return Post{seat, signals.find(builder, firstRow), seat.isActive};
      DeviceInt row = firstRow + seat.signal;
      return Post{seat, signals.find(builder, min(row, signals.count - 1)),
                  seat.isActive & (row < signals.count)};
    };
    Thread thread{math, stockham, findPost(readsByColumns),
                  findPost(writesByColumns)};
    if (!method.isPaired)
      emitWhole(thread);
    else if (ops.front().getInverse())
      emitToPairs(thread);
    else
      emitFromPairs(thread);
  });
}

bool nd::isFftKernel(const Signature &signature, int64_t held) {
  return !findDfts(signature).empty() && held >= tuning::kMostEmulatedPoints &&
         held <= tuning::kMostHeldPoints;
}

FftFit nd::findFit(DftOp op, int64_t held) {
  FftLimits limits(op, held);
  std::optional<Method> method = Method::choose(op, limits);
  if (!method)
    return FftFit::None;
  // A convolution would take four passes or more.
  return method->isChirped || countSignalsInTile(method->stages, limits,
                                                 tuning::kFftThreads) *
                                      limits.words * 4 >=
                                  tuning::kSectorBytes
             ? FftFit::Any
             : FftFit::ByRows;
}

SmallVector<FftSchedule, 2> FftSchedule::propose(const KernelSite &site) {
  SmallVector<DftOp, 2> ops = findDfts(site.signature);
  if (ops.empty())
    return {};
  FftSchedule schedule;
  schedule.held = chooseHeldPoints(ops.front());
  return {schedule};
}

bool FftSchedule::accepts(const Signature &signature) const {
  return isFftKernel(signature, held) &&
         findFit(findDfts(signature).front(), held) != FftFit::None;
}

HostInt FftSchedule::suits(ImplicitLocOpBuilder &builder,
                           const Signature &signature, const ndopt::Target &,
                           const Nest &nest) {
  DftOp op = findDfts(signature).front();
  checkRowLength(builder, op, nest);
  tables = Method::choose(op, FftLimits(op, held))
               .value()
               .tables.emit(builder, getPartType(op));
  return 1;
}

std::unique_ptr<KernelWriter> FftSchedule::lower(Launch &launch,
                                                 const Nest &nest) const {
  return std::make_unique<OnChip>(launch, nest, held, tables);
}
