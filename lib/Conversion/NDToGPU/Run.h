#ifndef ND_LIB_CONVERSION_NDTOGPU_RUN_H
#define ND_LIB_CONVERSION_NDTOGPU_RUN_H

#include "ScalarBody.h"

namespace mlir::nd {

/// The words of each lane's element.
using Lanes = SmallVector<Words>;

/// The part of a vector that lies inside its run. Idle lanes repeat the nearest
/// active one, so they read only valid memory and compute only real values.
struct Chunk {
  /// Where each operand's run begins.
  PerOperand rows;
  /// The position in the run of the first active lane, as an `i64`.
  IntExpr first;
  /// Idle lanes before it, and active lanes, as `i32`. With no active lane a
  /// chunk must not be loaded or stored.
  IntExpr skipped;
  IntExpr count;

  IntExpr isActive(int lane) const {
    return (skipped <= lane) & (skipped + count > lane);
  }
  /// How far past `first` a lane's element is.
  IntExpr step(const IntExpr &lane) const {
    return min(max(lane - skipped, 0), count - 1);
  }
};

/// The axis along which a thread's lanes lie, and vector access along it.
///
/// Each operand gets a layout class at launch: its step if small, and whether
/// its vectors are aligned. The driver keeps only the code for that class.
class Run {
public:
  /// A second axis walked as the continuation of a short first one.
  struct Fold {
    IntExpr isUsed;
    /// The first axis's size.
    IntExpr period;
    /// What the end of each period adds to each operand's address.
    PerOperand jumps;
  };

  struct Layout {
    int width;
    /// The operands that are accessed through the run.
    SmallVector<unsigned> operands;
    /// The host's view of the run, its starts, and the axes that move those.
    Axis axis;
    PerOperand addresses;
    SmallVector<Axis> outer;
    /// Vectors start `head` elements before the run, plus, if `peels` holds, as
    /// many as aligns them in the operand `lead`.
    IntExpr head = 0;
    IntExpr peels = 0;
    std::optional<unsigned> lead;
    std::optional<Fold> fold;
  };

  Run() = default;
  /// `passed` holds the size and strides of `layout.axis` on the device.
  Run(Launch &launch, const Layout &layout, Axis passed);

  int width = 1;
  /// The most idle lanes before a run, on the host.
  IntExpr hostHead;

  /// Idle lanes before the run that begins at `rows` because of peeling.
  IntExpr peeledHead(Device &device, const PerOperand &rows) const;
  /// The vector whose lane 0 is at `start`, which may be negative.
  Chunk chunk(Device &device, PerOperand rows, const IntExpr &start) const;

  /// Loading takes two steps, so that a thread can have many loads in flight:
  /// nothing in `request` waits for memory in the common case.
  Words request(Device &device, const Chunk &chunk, unsigned operand) const;
  size_t requestedWords(unsigned operand) const;
  /// The vector's bytes in the order of its lanes.
  Words receive(Device &device, unsigned operand, const Words &requested) const;
  Lanes unpack(unsigned operand, const Words &packed) const;

  /// Loads or computes `operands` into the lanes' known values.
  void load(Device &device, const Chunk &chunk, ArrayRef<unsigned> operands,
            MutableArrayRef<Known> lanes) const;
  /// Stores the active lanes' value of `operand`, and no other byte.
  void store(Device &device, const Chunk &chunk, unsigned operand,
             ArrayRef<Known> lanes) const;
  /// Each lane's address, or value of a ramp.
  SmallVector<IntExpr> laneAddresses(Device &device, const Chunk &chunk,
                                     unsigned operand) const;

private:
  struct Cursor;
  Cursor cursor(Device &device, const Chunk &chunk, unsigned operand) const;
  IntExpr classify(const Layout &layout, unsigned operand,
                   const IntExpr &peeling) const;

  const Signature *signature = nullptr;
  Axis axis;
  PerOperand classes;
  std::optional<unsigned> lead;
  IntExpr peels;
  bool folds = false;
  IntExpr period;
  IntExpr periodReciprocal;
  PerOperand jumps;
};

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_NDTOGPU_RUN_H
