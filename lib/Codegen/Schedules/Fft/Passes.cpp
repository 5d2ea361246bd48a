#include "Passes.h"

#include "Codegen/Access/Columns.h"
#include "FftTuning.h"
#include "OnChip.h"
#include "Signals.h"
#include "Tables.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

/// How a length is split, and the tables for that.
struct Method {
  Method(DftOp op, const FftLimits &limits);

  /// That of the op, and that of each transform, which differ if it is chirped.
  int64_t length, points;
  bool isChirped;
  SmallVector<Stages> passes;
  Tables tables;
  /// For each pass.
  SmallVector<int64_t> twiddles;
};

/// What a series of passes transforms.
enum class Subject : uint8_t {
  /// The op's operand, into its result.
  Operand,
  /// The three of Bluestein's method.
  Chirp,
  ChirpedOperand,
  Product
};

/// One dispatch.
struct Step {
  DftOp op;
  Subject subject;
  size_t pass;
  /// The scratch memory that it reads and writes, unless it is at that end of
  /// the series.
  size_t from, to;
};

class Passes final : public KernelWriter {
public:
  Passes(Launch &launch, const Nest &nest, int64_t held, const HostInt &tables);
  void emit(KernelBuilder &builder) override;

private:
  /// A thread's share of one butterfly.
  struct Post {
    Seat seat;
    /// An `i64` and an `i32`.
    DeviceInt row, butterfly;
    DeviceInt isDue;
  };

  void addSeries(DftOp op, Subject subject);
  bool isLast(const Step &step) const {
    return step.pass + 1 == method.passes.size();
  }
  int64_t countSignals(size_t pass) const;
  /// Whether neighbouring teams take neighbouring rows, rather than
  /// butterflies.
  template <class Int>
  Int goesAcross(const Step &step, const Int &reads, const Int &writes) const;

  DeviceInt locate(const Butterflies &math, const DeviceInt &memory,
                   const Step &step, const Post &post, const Slot &slot) const;
  Points load(const Butterflies &math, const DeviceInt &memory,
              const Step &step, const Post &post, const Slots &slots) const;
  void save(const Butterflies &math, const DeviceInt &memory, const Step &step,
            const Post &post, const Slots &slots, const Points &points) const;
  Spectra loadSpectra(const Butterflies &math, const Step &step,
                      const Post &post, const Slots &slots,
                      ArrayRef<Value> wanted) const;
  Words computeChirp(const Butterflies &math, const DeviceInt &position) const;
  Points begin(const Butterflies &math, const Step &step, const Post &post,
               Slots slots);
  void finish(const Butterflies &math, const Step &step, const Post &post,
              Slots slots, Points points);
  void emitStep(const Butterflies &math, Board board, const Step &step);

  const Signature &signature;
  SmallVector<DftOp, 2> ops;
  FftLimits limits;
  Method method;
  Signals signals;
  SmallVector<Step> steps;
  size_t nextScratch = 0;

  DeviceInt tables, chirpSpectrum;
  std::array<DeviceInt, 2> scratch;
  /// The results of all ops but the last.
  DenseMap<Operation *, DeviceInt> results;
  // Specialization constants. Scratch memory lies as the outputs do.
  DeviceInt readsByColumns, writesByColumns, phase;
};

} // namespace

Method::Method(DftOp op, const FftLimits &limits)
    : length(static_cast<int64_t>(op.getLength())), points(length),
      passes(choosePasses(length, limits)) {
  isChirped = passes.empty();
  if (isChirped)
    for (int64_t padded : listConvolutionLengths(length))
      if (SmallVector<Stages> found = choosePasses(padded, limits);
          passes.empty() || (!found.empty() && found.size() < passes.size()))
        std::tie(passes, points) = std::pair(found, padded);
  for (const Stages &stages : passes)
    twiddles.push_back(tables.addTwiddles(stages));
}

/// Whether enough rows lie side by side to fill a tile's runs.
static HostInt hasColumns(const Signature &signature, const Nest &nest,
                          bool ofOutputs) {
  constexpr int64_t kFewestColumns = 8;
  return liesByColumns(signature, nest, ofOutputs) &
         (nest.kept.front().size >= kFewestColumns);
}

void Passes::addSeries(DftOp op, Subject subject) {
  for (size_t pass = 0; pass < method.passes.size(); ++pass) {
    steps.push_back({op, subject, pass, 1 - nextScratch, nextScratch});
    if (!isLast(steps.back()) || subject == Subject::ChirpedOperand)
      nextScratch = 1 - nextScratch;
    else
      nextScratch = 0;
  }
}

int64_t Passes::countSignals(size_t pass) const {
  int64_t signals = std::max(
      countSignalsInTile(method.passes[pass], limits, tuning::kFftPassThreads),
      tuning::kFftRunBytes / (limits.words * 4));
  // Runs then begin and end with sectors.
  return static_cast<int64_t>(llvm::bit_floor(static_cast<uint64_t>(signals)));
}

template <class Int>
Int Passes::goesAcross(const Step &step, const Int &reads,
                       const Int &writes) const {
  if (step.subject == Subject::Chirp)
    return 0;
  return step.pass == 0 && step.subject != Subject::Product ? reads : writes;
}

Passes::Passes(Launch &launch, const Nest &nest, int64_t held,
               const HostInt &hostTables)
    : signature(launch.signature), ops(findDfts(signature)),
      limits(ops.front(), held), method(ops.front(), limits),
      signals(launch, nest, false),
      tables(launch.parameter("tables_address", hostTables)) {
  if (method.isChirped)
    addSeries(ops.front(), Subject::Chirp);
  for (DftOp op : ops) {
    addSeries(op,
              method.isChirped ? Subject::ChirpedOperand : Subject::Operand);
    if (method.isChirped)
      addSeries(op, Subject::Product);
  }
  for (auto [pass, stages] : llvm::enumerate(method.passes))
    workgroupSize = std::max(
        workgroupSize, static_cast<int>(countSignals(pass) * stages.team));

  HostInt rows = signals.hostCount;
  auto allocate = [&](const HostInt &count) {
    return launch.parameter(
        "scratch_address",
        launch.scratch(count * (method.points * limits.words * 4)));
  };
  scratch[0] = allocate(rows);
  if (method.isChirped || method.passes.size() > 2)
    scratch[1] = allocate(rows);
  if (method.isChirped)
    chirpSpectrum = allocate(1);
  for (DftOp op : ArrayRef(ops).drop_back())
    results[op] = allocate(rows);

  HostInt reads = hasColumns(signature, nest, false);
  HostInt writes = hasColumns(signature, nest, true);
  readsByColumns = launch.specialization("reads_by_columns", reads);
  writesByColumns = launch.specialization("writes_by_columns", writes);
  phase = launch.phase();
  for (auto [number, step] : llvm::enumerate(steps)) {
    const Stages &stages = method.passes[step.pass];
    int64_t butterflies = method.points / stages.countPoints();
    int64_t tile = countSignals(step.pass);
    HostInt count = step.subject == Subject::Chirp ? min(rows, 1) : rows;
    launch.setWork(count * butterflies *
                   (2 * static_cast<int64_t>(stages.cost) *
                        tuning::getFftSlowdown(limits.words) +
                    stages.countPoints() * signature.costOfPoint()));
    launch.dispatch(select(goesAcross(step, reads, writes),
                           ceilDiv(count, tile) * butterflies,
                           count * llvm::divideCeilSigned(butterflies, tile)),
                    static_cast<int64_t>(number));
  }
}

DeviceInt Passes::locate(const Butterflies &math, const DeviceInt &memory,
                         const Step &step, const Post &post,
                         const Slot &slot) const {
  DeviceInt byColumns = step.subject == Subject::Chirp ? 0 : writesByColumns;
  KernelBuilder &builder = math.builder;
  DeviceInt pitch =
      builder.widen(select(byColumns, signals.count, 1)) * math.bytes();
  DeviceInt start =
      select(byColumns, post.row, post.row * method.points) * math.bytes();
  return memory + start + builder.widen(slot.base) * pitch +
         pitch * slot.offset;
}

Points Passes::load(const Butterflies &math, const DeviceInt &memory,
                    const Step &step, const Post &post,
                    const Slots &slots) const {
  return llvm::map_to_vector<16>(slots, [&](const Slot &slot) {
    return math.read(locate(math, memory, step, post, slot), 0);
  });
}

void Passes::save(const Butterflies &math, const DeviceInt &memory,
                  const Step &step, const Post &post, const Slots &slots,
                  const Points &points) const {
  KernelBuilder &builder = math.builder;
  builder.when(post.isDue, [&] {
    for (auto [slot, point] : llvm::zip(slots, points))
      builder.when(slot.exists, [&] {
        builder.write(point, locate(math, memory, step, post, slot),
                      math.bytes(), math.bytes());
      });
  });
}

/// Those of earlier ops that `wanted` come from.
Spectra Passes::loadSpectra(const Butterflies &math, const Step &step,
                            const Post &post, const Slots &slots,
                            ArrayRef<Value> wanted) const {
  Spectra spectra;
  for (DftOp op : findDftsBehind(wanted))
    if (op != step.op)
      spectra[op] = load(math, results.at(op), step, post, slots);
  return spectra;
}

/// exp(-pi i `position`^2 / length). The angle is reduced exactly.
Words Passes::computeChirp(const Butterflies &math,
                           const DeviceInt &position) const {
  KernelBuilder &builder = math.builder;
  auto define = [&](ArrayRef<DeviceInt> arguments) {
    DeviceInt wide = builder.widen(arguments[0]);
    return math.computeRoot(builder.narrow(wide * wide % (2 * method.length)),
                            2 * method.length);
  };
  return builder.call("fft_chirp", builder.i32(position), define);
}

/// The points that the first pass of a series transforms.
Points Passes::begin(const Butterflies &math, const Step &step,
                     const Post &post, Slots slots) {
  auto mirror = [&](const Slot &slot) {
    return method.points - slot.position();
  };
  if (step.subject == Subject::Chirp)
    return llvm::map_to_vector<16>(slots, [&](const Slot &slot) {
      DeviceInt distance = min(slot.position(), mirror(slot));
      return selectWords(distance < method.length,
                         math.conjugate(computeChirp(math, distance)),
                         math.zero());
    });
  if (step.subject == Subject::Product) {
    Points points = load(math, scratch[step.from], step, post, slots);
    for (auto [slot, point] : llvm::zip(slots, points)) {
      // The chirp's spectrum is even, but for its errors, which this averages.
      Words factor =
          math.addScaled(math.read(chirpSpectrum, slot.base, slot.offset),
                         math.read(chirpSpectrum, select(slot.position() == 0,
                                                         0, mirror(slot))),
                         0.5 / static_cast<double>(method.points));
      point = math.swapIf(true, math.multiply(point, factor));
    }
    return points;
  }

  DftOp op = step.op;
  for (Slot &slot : slots)
    slot = slot.within(method.length, method.length);
  Points points = signals.computeWhole(
      math, signals.find(math.builder, post.row), slots, op, method.length,
      loadSpectra(math, step, post, slots, op.getElement()));
  for (auto [slot, point] : llvm::zip(slots, points)) {
    point = math.swapIf(op.getInverse(), point);
    if (method.isChirped && !slot.exists.is(0))
      point =
          selectWords(slot.exists,
                      math.multiply(point, computeChirp(math, slot.position())),
                      math.zero());
  }
  return points;
}

/// Takes the points that the last pass of a series gives.
void Passes::finish(const Butterflies &math, const Step &step, const Post &post,
                    Slots slots, Points points) {
  if (step.subject == Subject::Chirp)
    return save(math, chirpSpectrum, step, post, slots, points);
  if (step.subject == Subject::ChirpedOperand)
    return save(math, scratch[step.to], step, post, slots, points);

  DftOp op = step.op;
  for (auto [slot, point] : llvm::zip(slots, points)) {
    slot = slot.within(method.length, method.length);
    if (method.isChirped && !slot.exists.is(0))
      point = math.multiply(math.swapIf(true, point),
                            computeChirp(math, slot.position()));
    point = math.swapIf(op.getInverse(), point);
  }
  if (op != ops.back())
    return save(math, results.at(op), step, post, slots, points);
  Spectra spectra =
      loadSpectra(math, step, post, slots,
                  signature.valuesOf(signature.find(&Operand::isOutput)));
  spectra[op] = points;
  signals.storeWhole(math, signals.find(math.builder, post.row), slots,
                     post.isDue, op, method.length, method.length, spectra);
}

/// Where slots of a butterfly lie in the row, if its first point is at `first`,
/// which is at most `mostFirst`, and the others follow `pitch` apart.
static Slots spread(Slots slots, const DeviceInt &first, int64_t mostFirst,
                    int64_t pitch) {
  for (Slot &slot : slots)
    slot = {first + slot.base * pitch, slot.offset * pitch, slot.exists,
            slot.least * pitch, slot.greatest * pitch + mostFirst};
  return slots;
}

void Passes::emitStep(const Butterflies &math, Board board, const Step &step) {
  KernelBuilder &builder = math.builder;
  const Stages &stages = method.passes[step.pass];
  int64_t radix = stages.countPoints();
  int64_t butterflies = method.points / radix;
  int64_t span = 1;
  for (const Stages &earlier : ArrayRef(method.passes).take_front(step.pass))
    span *= earlier.countPoints();
  int64_t tile = countSignals(step.pass);
  Stockham stockham(math, board, stages.team, tile);

  // A tile takes neighbours along the fast one of rows and butterflies.
  DeviceInt across = goesAcross(step, readsByColumns, writesByColumns);
  DeviceInt rows =
      step.subject == Subject::Chirp ? 1 : builder.narrow(signals.count);
  DeviceInt fastSize = builder.narrow(select(across, rows, butterflies));
  DeviceInt tiles = (fastSize + (tile - 1)) / tile;
  DeviceInt workgroup = builder.narrow(builder.workgroup());
  DeviceInt slow = workgroup / tiles;
  auto findPost = [&](const DeviceInt &byColumns) {
    Seat seat = stockham.findSeat(workgroupSize, byColumns);
    DeviceInt fast = (workgroup - slow * tiles) * tile + seat.signal;
    DeviceInt nearest = min(fast, fastSize - 1);
    return Post{seat, builder.widen(select(across, nearest, slow)),
                select(across, slow, nearest),
                seat.isActive & (fast < fastSize)};
  };
  builder.when(slow < builder.narrow(select(across, butterflies, rows)), [&] {
    Post reader = findPost(1);
    Slots own = stockham.getSlots(reader.seat, radix, stages.radices.front());
    Slots slots = spread(own, reader.butterfly, butterflies - 1, butterflies);
    Points points = step.pass == 0
                        ? begin(math, step, reader, slots)
                        : load(math, scratch[step.from], step, reader, slots);
    if (step.pass > 0)
      for (auto [slot, point] : llvm::zip(own, points))
        point = math.multiply(
            point, math.computeRoot(slot.position() * (reader.butterfly % span),
                                    span * radix));

    // In the first pass, the points of each butterfly become neighbours.
    DeviceInt byColumns = step.subject == Subject::Chirp ? 0 : writesByColumns;
    Post writer = findPost(step.pass == 0 ? byColumns : 1);
    points = stockham.transform(
        stages, tables + method.twiddles[step.pass] * math.bytes(), points,
        reader.seat, writer.seat);
    DeviceInt first =
        writer.butterfly / span * (span * radix) + writer.butterfly % span;
    slots = spread(stockham.getSlots(writer.seat, radix, stages.radices.back()),
                   first, method.points - span * radix + span - 1, span);
    if (isLast(step))
      finish(math, step, writer, slots, points);
    else
      save(math, scratch[step.to], step, writer, slots, points);
  });
}

void Passes::emit(KernelBuilder &builder) {
  Butterflies math(builder, getPartType(ops.front()));
  int64_t points = 0;
  for (auto [pass, stages] : llvm::enumerate(method.passes))
    points = std::max(points, countSignals(pass) * stages.countPoints());
  Board board(builder, points, limits, tuning::kFftLocalWords);
  signals.start(builder);
  for (auto [number, step] : llvm::enumerate(steps))
    builder.when(phase == static_cast<int64_t>(number),
                 [&] { emitStep(math, board, step); });
}

SmallVector<FftPassesSchedule, 2>
FftPassesSchedule::propose(const KernelSite &site) {
  SmallVector<DftOp, 2> ops = findDfts(site.signature);
  if (ops.empty())
    return {};
  FftPassesSchedule schedule;
  schedule.held = chooseHeldPoints(ops.front());
  FftFit fit = findFit(ops.front(), schedule.held);
  // Each further op would take two more passes.
  if (fit == FftFit::Any || (fit == FftFit::ByRows && ops.size() > 1))
    return {};
  return {schedule};
}

bool FftPassesSchedule::accepts(const Signature &signature) const {
  return isFftKernel(signature, held);
}

HostInt FftPassesSchedule::suits(ImplicitLocOpBuilder &builder,
                                 const Signature &signature,
                                 const ndopt::Target &, const Nest &nest) {
  DftOp op = findDfts(signature).front();
  checkRowLength(builder, op, nest);
  tables =
      Method(op, FftLimits(op, held)).tables.emit(builder, getPartType(op));
  if (findFit(op, held) == FftFit::None)
    return 1;
  return hasColumns(signature, nest, false) | hasColumns(signature, nest, true);
}

std::unique_ptr<KernelWriter> FftPassesSchedule::lower(Launch &launch,
                                                       const Nest &nest) const {
  return std::make_unique<Passes>(launch, nest, held, tables);
}
