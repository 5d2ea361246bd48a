#ifndef ND_LIB_CODEGEN_SCHEDULES_FFT_STOCKHAM_H
#define ND_LIB_CODEGEN_SCHEDULES_FFT_STOCKHAM_H

#include "Butterflies.h"
#include "Radices.h"

namespace mlir::nd {

/// A position in a signal at which a thread keeps a point.
struct Slot {
  DeviceInt position() const { return base + offset; }
  /// The same, but existing only below `count`, which is at most `most`.
  Slot within(const DeviceInt &count, int64_t most) const;

  /// Slots share a base where they can, so that their addresses differ by
  /// constants.
  DeviceInt base;
  int64_t offset;
  /// One that does not exist repeats the position of another, unless this is
  /// the constant 0.
  DeviceInt exists;
  /// Bounds on its position in any thread.
  int64_t least, greatest;
};
using Slots = SmallVector<Slot, 16>;

/// A thread's place among the teams of its workgroup.
struct Seat {
  /// Whether neighbouring threads are of different teams, as suits signals that
  /// lie side by side. A constant to the driver.
  DeviceInt byColumns;
  DeviceInt signal, member;
  /// A thread left over repeats the work of the last one, but stores nothing.
  DeviceInt isActive;
};

/// Local memory through which threads trade points, some words at a time.
struct Board {
  /// For tiles of up to `points`. It takes more than `budget` words only if one
  /// word of each point needs them.
  Board(KernelBuilder &builder, int64_t points, const FftLimits &limits,
        int64_t budget);

  Value memory;
  /// The room for one word of each point, and how many words pass together.
  int64_t plane, planes;
  /// Whether a thread may still be reading it.
  bool isInUse = false;
};

/// Transforms the `signals` of a tile by Stockham's method, which needs no
/// reordering at either end.
///
/// Take 4,096 points in three stages of radix 16, with a team of 256. In every
/// stage thread t keeps the points t + 256 j. It multiplies them by twiddles,
/// transforms them, and trades them for those of the next stage. After the last
/// it has the spectrum at the same places.
class Stockham {
public:
  Stockham(const Butterflies &math, Board &board, int64_t team, int64_t signals)
      : math(math), builder(math.builder), board(board), team(team),
        signals(signals) {}

  Seat findSeat(int64_t threads, const DeviceInt &byColumns) const;
  /// Where a thread's points lie before a first stage of this radix, or after a
  /// last one.
  Slots getSlots(const Seat &seat, int64_t points, int64_t radix) const;

  /// The forward transform. `twiddles` is the address of their table. Threads
  /// change seats as they first trade.
  Points transform(const Stages &stages, const DeviceInt &twiddles,
                   Points points, const Seat &before, const Seat &after);
  /// The points at the slots `to`, given those at `from`, of signals with room
  /// for `length`.
  Points move(const Points &points, int64_t length, const Seat &seat,
              const Slots &from, const Slots &to);

  /// Whether twiddles are requested before the trade that precedes their use,
  /// which hides their delay but takes registers.
  bool readsAhead = false;

private:
  struct Cell {
    DeviceInt address, exists;
  };
  Points trade(const Points &points, ArrayRef<Cell> writes,
               ArrayRef<Cell> reads);
  Points passOn(const Points &points, const Stages &stages, size_t stage,
                const Seat &before, const Seat &after);

  const Butterflies &math;
  KernelBuilder &builder;
  Board &board;
  int64_t team, signals;
};

/// How many signals of these stages share a workgroup of about `threads`.
int64_t countSignalsInTile(const Stages &stages, const FftLimits &limits,
                           int64_t threads);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_FFT_STOCKHAM_H
