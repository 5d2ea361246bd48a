#include "Stockham.h"

#include "FftTuning.h"

using namespace mlir;
using namespace mlir::nd;

static constexpr int64_t kBanks = 32;

Slot Slot::within(const DeviceInt &count, int64_t most) const {
  if (least >= most || exists.is(0))
    return {0, 0, 0, least, greatest};
  if (count.getConstant() && greatest < most)
    return *this;
  return {min(position(), count - 1), 0, exists & (position() < count), least,
          most - 1};
}

Board::Board(KernelBuilder &builder, int64_t points, const FftLimits &limits,
             int64_t budget)
    : plane(std::min(points + points / 8, limits.localWords)),
      planes(limits.words) {
  while (planes > 1 && plane * planes > std::min(limits.localWords, budget))
    planes /= 2;
  memory = builder.allocate(plane * planes, ndopt::AddressSpace::Local);
}

int64_t nd::countSignalsInTile(const Stages &stages, const FftLimits &limits,
                               int64_t threads) {
  int64_t points = std::min(tuning::kFftTilePoints, limits.localWords * 7 / 8);
  int64_t signals = std::min(points / stages.countPoints(),
                             std::min(limits.threads, threads) / stages.team);
  return std::max<int64_t>(signals, 1);
}

Seat Stockham::findSeat(int64_t threads, const DeviceInt &byColumns) const {
  DeviceInt thread = builder.thread();
  DeviceInt isActive = 1;
  if (threads > team * signals) {
    isActive = thread < team * signals;
    thread = min(thread, team * signals - 1);
  }
  if (signals == 1)
    return {0, 0, thread, isActive};
  return {byColumns, select(byColumns, thread % signals, thread / team),
          select(byColumns, thread / signals, thread % team), isActive};
}

/// The butterflies of a thread, one in each round, as slots.
static Slots shareOut(const Seat &seat, int64_t team, int64_t butterflies) {
  Slots slots;
  for (int64_t first = 0; first < butterflies; first += team)
    slots.push_back(Slot{seat.member, first, 1, first, first + team - 1}.within(
        butterflies, butterflies));
  return slots;
}

Slots Stockham::getSlots(const Seat &seat, int64_t points,
                         int64_t radix) const {
  int64_t butterflies = points / radix;
  Slots slots;
  for (const Slot &first : shareOut(seat, team, butterflies))
    for (int64_t step = 0; step < points; step += butterflies)
      slots.push_back({first.base, first.offset + step, first.exists,
                       first.least + step, first.greatest + step});
  return slots;
}

Points Stockham::trade(const Points &points, ArrayRef<Cell> writes,
                       ArrayRef<Cell> reads) {
  Points received(reads.size());
  for (size_t word = 0; word < math.zero().size(); word += board.planes) {
    if (std::exchange(board.isInUse, true))
      builder.barrier();
    for (size_t k = 0; k < writes.size();) {
      DeviceInt exists = writes[k].exists;
      size_t first = k;
      while (k < writes.size() && writes[k].exists.isSameAs(exists))
        ++k;
      builder.when(exists, [&] {
        for (size_t j = first; j < k; ++j)
          builder.set(board.memory, writes[j].address,
                      ArrayRef(points[j]).slice(word, board.planes),
                      board.plane);
      });
    }
    builder.barrier();
    for (auto [point, cell] : llvm::zip(received, reads))
      point.append(cell.exists.is(0) ? Words(board.planes, 0)
                                     : builder.get(board.memory, cell.address,
                                                   board.planes, board.plane));
  }
  return received;
}

namespace {
/// Output j of butterfly b of signal c lies at c `signal` + j `output` + b.
struct Pitches {
  int64_t signal, output;
};

/// The passage from a stage of `radix` to the next. The radices before it
/// multiply to `span`.
struct Passage {
  /// The output, and the butterfly, that are the first point of butterfly
  /// `next` of the next stage.
  template <class Int>
  std::pair<Int, Int> findSource(const Int &next) const {
    return {next / span % radix, next / (span * radix) * span + next % span};
  }
  int64_t countConflicts(Pitches pitches, bool byColumns, bool isRead) const;
  Pitches choosePitches(bool writesByColumns, bool readsByColumns) const;

  int64_t points, radix, span, team, signals, room;
};
} // namespace

/// How many further turns the first threads' first access takes.
int64_t Passage::countConflicts(Pitches pitches, bool byColumns,
                                bool isRead) const {
  std::array<int64_t, kBanks> uses{};
  for (int64_t thread = 0; thread < std::min(kBanks, team * signals);
       ++thread) {
    int64_t member = byColumns ? thread / signals : thread % team;
    auto [output, butterfly] =
        isRead ? findSource(member) : std::pair<int64_t, int64_t>(0, member);
    ++uses[((byColumns ? thread % signals : thread / team) * pitches.signal +
            output * pitches.output + butterfly) %
           kBanks];
  }
  return *llvm::max_element(uses) - 1;
}

Pitches Passage::choosePitches(bool writesByColumns,
                               bool readsByColumns) const {
  Pitches best{};
  int64_t fewest = INT64_MAX;
  for (int64_t inner = 0; inner < kBanks; ++inner)
    for (int64_t outer = 0; outer < kBanks && fewest > 0; ++outer) {
      int64_t output = points / radix + inner;
      Pitches pitches{output * radix + outer, output};
      if (pitches.signal * signals > room || (signals == 1 && outer > 0))
        break;
      int64_t conflicts = countConflicts(pitches, writesByColumns, false) +
                          countConflicts(pitches, readsByColumns, true);
      if (conflicts < fewest)
        std::tie(best, fewest) = std::pair(pitches, conflicts);
    }
  return best;
}

Points Stockham::passOn(const Points &points, const Stages &stages,
                        size_t stage, const Seat &before, const Seat &after) {
  int64_t length = stages.countPoints();
  int64_t radix = stages.radices[stage];
  int64_t nextRadix = stages.radices[stage + 1];
  Passage passage{length, radix, 1, team, signals, board.plane};
  for (int64_t earlier : ArrayRef(stages.radices).take_front(stage))
    passage.span *= earlier;
  DeviceInt signalPitch = 0;
  DeviceInt outputPitch = 0;
  for (bool writes : {false, true})
    for (bool reads : {false, true}) {
      DeviceInt applies = ((before.byColumns != 0) == (writes ? 1 : 0)) &
                          ((after.byColumns != 0) == (reads ? 1 : 0));
      if (applies.is(0))
        continue;
      Pitches pitches = passage.choosePitches(writes, reads);
      signalPitch =
          builder.narrow(select(applies, pitches.signal, signalPitch));
      outputPitch =
          builder.narrow(select(applies, pitches.output, outputPitch));
    }

  SmallVector<Cell> writes;
  for (const Slot &butterfly : shareOut(before, team, length / radix)) {
    DeviceInt first = before.signal * signalPitch + butterfly.position();
    DeviceInt exists = butterfly.exists & before.isActive;
    for (int64_t j = 0; j < radix; ++j)
      writes.push_back({first + outputPitch * j, exists});
  }
  SmallVector<Cell> reads;
  for (const Slot &butterfly : shareOut(after, team, length / nextRadix)) {
    auto [output, source] = passage.findSource(butterfly.position());
    DeviceInt first =
        after.signal * signalPitch + output * outputPitch + source;
    for (int64_t j = 0; j < nextRadix; ++j)
      reads.push_back({first + j * (length / radix / nextRadix), 1});
  }
  return trade(points, writes, reads);
}

Points Stockham::transform(const Stages &stages, const DeviceInt &twiddles,
                           Points points, const Seat &before,
                           const Seat &after) {
  int64_t length = stages.countPoints();
  int64_t span = 1;
  for (auto [stage, radix] : llvm::enumerate(stages.radices)) {
    if (stage > 0) {
      Points factors;
      auto readFactors = [&] {
        for (const Slot &butterfly : shareOut(after, team, length / radix))
          for (int64_t j = 0; j < radix; ++j)
            factors.push_back(j == 0 ? Words()
                                     : math.read(twiddles,
                                                 butterfly.position() % span,
                                                 j * span));
      };
      if (readsAhead)
        readFactors();
      points =
          passOn(points, stages, stage - 1, stage == 1 ? before : after, after);
      if (!readsAhead)
        readFactors();
      for (auto [point, factor] : llvm::zip(points, factors))
        if (!factor.empty())
          point = math.multiply(point, factor);
    }
    for (size_t first = 0; first < points.size(); first += radix)
      llvm::copy(math.transform(ArrayRef(points).slice(first, radix)),
                 &points[first]);
    span *= radix;
  }
  // A single stage has a team of one, whose seat is the same either way.
  return points;
}

Points Stockham::move(const Points &points, int64_t length, const Seat &seat,
                      const Slots &from, const Slots &to) {
  // Each team starts in the bank after the last of the team before.
  int64_t pitch = length + ((team - length) % kBanks + kBanks) % kBanks;
  if (pitch * signals > board.plane)
    pitch = length;
  auto locate = [&](const Slots &slots) {
    return llvm::map_to_vector(slots, [&](const Slot &slot) {
      return Cell{seat.signal * pitch + slot.base + slot.offset,
                  slot.exists & seat.isActive};
    });
  };
  return trade(points, locate(from), locate(to));
}
