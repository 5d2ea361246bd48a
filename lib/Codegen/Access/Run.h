#ifndef ND_LIB_CODEGEN_ACCESS_RUN_H
#define ND_LIB_CODEGEN_ACCESS_RUN_H

#include "Codegen/Builder/ScalarBody.h"
#include "Cursor.h"

namespace mlir::nd {

/// One vector of a run, which may hang over either end.
struct Chunk {
  /// Where each operand's run begins.
  PerOperand rows;
  /// The position in the run of lane 0, as an `i64` above minus the width.
  IntExpr start;
  /// If so, a vector that would start before its run starts with it instead,
  /// and its last lanes are the idle ones.
  bool isShifted = false;
  /// A constant to the driver: whether every lane is known to be active.
  IntExpr isWhole = 0;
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
    /// If it holds, lanes lie `tuning::kSpread` elements apart, and none may
    /// start before the run.
    std::optional<IntExpr> spreads;
  };

  Run() = default;
  /// `passed` holds the size and strides of `layout.axis` on the device.
  Run(Launch &launch, const Layout &layout, Axis passed);

  int width = 1;
  /// The most idle lanes before a run, on the host.
  IntExpr hostHead;

  /// Elements from one lane to the next.
  IntExpr spacing = 1;

  /// Idle lanes before the run that begins at `rows` because of peeling.
  IntExpr peeledHead(KernelBuilder &device, const PerOperand &rows) const;
  /// What folding adds to the address of the element at `position`.
  IntExpr jumpsBefore(KernelBuilder &device, unsigned operand,
                      const IntExpr &position) const;
  /// Whether any lane is active; otherwise nothing below may be given `chunk`.
  IntExpr exists(KernelBuilder &device, const Chunk &chunk) const {
    return roomAround(device, chunk).second > 0;
  }
  /// Builds `body` twice: with constants for a whole vector, and for the rest.
  Words withActive(KernelBuilder &device, const Chunk &chunk,
                   function_ref<Words(const Active &)> body) const;

  /// Waits until the cache holds what neighbouring spread vectors cover, with
  /// one load for each operand. Returns a word that depends on them all.
  IntExpr fetchAhead(KernelBuilder &device, const Chunk &chunk,
                     ArrayRef<unsigned> operands) const;

  /// Loading takes two steps, so that a thread can have many loads in flight:
  /// nothing in `request` waits for memory in the common case. It gives
  /// `requestedWords` for each operand, and skips those that `absent` marks.
  Words request(KernelBuilder &device, const Chunk &chunk,
                ArrayRef<unsigned> operands,
                ArrayRef<IntExpr> absent = {}) const;
  int64_t requestedWords(ArrayRef<unsigned> operands) const;
  Vector vectorOf(unsigned operand) const {
    return {signature->operands[operand].element, width};
  }
  /// The vector's bytes in the order of its lanes.
  Words receive(KernelBuilder &device, unsigned operand,
                ArrayRef<IntExpr> requested) const;
  /// Likewise, one element after another, each in words of its own.
  Words receiveLanes(KernelBuilder &device, unsigned operand,
                     ArrayRef<IntExpr> requested) const;

  /// Receives all that `request` gave into the lanes' known values.
  void deliver(KernelBuilder &device, ArrayRef<unsigned> operands,
               ArrayRef<IntExpr> requested, MutableArrayRef<Known> lanes) const;

  /// Loads or computes `operands` into the lanes' known values.
  void load(KernelBuilder &device, const Chunk &chunk,
            ArrayRef<unsigned> operands, MutableArrayRef<Known> lanes) const;
  /// Adds `wanted` to the lanes, loading the inputs that they still lack.
  void evaluate(KernelBuilder &device, const Chunk &chunk, ScalarBody &body,
                ArrayRef<Value> wanted, MutableArrayRef<Known> lanes) const;
  /// Stores the active lanes' values of `operands`, and no other byte.
  void store(KernelBuilder &device, const Chunk &chunk,
             ArrayRef<unsigned> operands, ArrayRef<Known> lanes) const;
  /// Each lane's address, or value of a ramp.
  SmallVector<IntExpr> laneAddresses(KernelBuilder &device, const Chunk &chunk,
                                     const Active &active,
                                     unsigned operand) const;

private:
  Cursor cursor(KernelBuilder &device, const Chunk &chunk, const Active &active,
                unsigned operand) const;
  IntExpr classify(const Layout &layout, unsigned operand,
                   const IntExpr &peeling) const;
  /// Elements of the run before the chunk, and from it on, clamped into `i32`.
  std::pair<IntExpr, IntExpr> roomAround(KernelBuilder &device,
                                         const Chunk &chunk) const;
  /// Whether `margin` elements on either side of the chunk are in the run too.
  IntExpr isInside(KernelBuilder &device, const Chunk &chunk,
                   const IntExpr &margin) const;
  Active activeLanes(KernelBuilder &device, const Chunk &chunk) const;

  const Signature *signature = nullptr;
  Axis axis;
  PerOperand classes;
  std::optional<unsigned> lead;
  /// The bits of the lead's first element's number that peeling clears.
  IntExpr headMask = 0;
  /// Whether positions may need more than 32 bits.
  IntExpr isLong;

  bool folds = false;
  IntExpr period;
  IntExpr periodReciprocal;
  PerOperand jumps;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_ACCESS_RUN_H
