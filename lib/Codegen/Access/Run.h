#ifndef ND_LIB_CODEGEN_ACCESS_RUN_H
#define ND_LIB_CODEGEN_ACCESS_RUN_H

#include "Codegen/Builder/ScalarBody.h"
#include "Cursor.h"

namespace mlir::nd {

/// One vector of a run, which may hang over either end.
struct Chunk {
  /// Where each operand's run begins.
  PerOperand<DeviceInt> rows;
  /// The position in the run of lane 0, as an `i64` above minus the width.
  DeviceInt start;
  /// If so, a vector that would start before its run starts with it instead,
  /// and its last lanes are the idle ones.
  bool isShifted = false;
  /// A constant to the driver: whether every lane is known to be active.
  DeviceInt isWhole = 0;
  /// Whether idle lanes may be requested too. See `Margins`.
  DeviceInt hasMargins = 0;
};

/// Vectorized loads and stores along one axis, whose elements are called a run.
/// A thread takes `width` of them at a time, its lanes, and those past either
/// end are masked.
///
/// Each operand gets a layout class at launch: its step if small, and whether
/// its vectors are aligned. The driver keeps only the code for that class.
class Run {
public:
  /// A second axis walked as the continuation of a short first one.
  struct Fold {
    HostInt isUsed;
    /// The first axis's size.
    HostInt period;
    /// What the end of each period adds to each operand's address.
    PerOperand<HostInt> jumps;
  };

  struct Layout {
    int width;
    /// The operands that are accessed through the run.
    SmallVector<unsigned> operands;
    /// The host's view of the run, its starts, and the axes that move those.
    HostAxis axis;
    PerOperand<HostInt> addresses;
    SmallVector<HostAxis> outer;
    /// Vectors start `head` elements before the run, plus, if `peels` holds, as
    /// many as aligns them in the operand `lead`.
    HostInt head = 0;
    HostInt peels = 0;
    /// If set, they are aligned only to this many lanes, which divide `head`.
    std::optional<int> alignedLanes;
    std::optional<unsigned> lead;
    std::optional<Fold> fold;
    /// If it holds, lanes lie `tuning::kSpread` elements apart, and none may
    /// start before the run.
    std::optional<HostInt> spreads;
  };

  Run() = default;
  /// `passed` holds the size and strides of `layout.axis` on the device.
  Run(Launch &launch, const Layout &layout, DeviceAxis passed);

  /// Whether its outputs take turns in memory, as those of a stack do, so that
  /// one thread's elements of them all are a few aligned vectors.
  static HostInt joinsOutputs(const Signature &signature, const Layout &layout);

  int width = 1;
  /// The most idle lanes before a run, on the host.
  HostInt hostHead;

  /// Elements from one lane to the next.
  DeviceInt spacing = 1;

  /// Idle lanes before the run that begins at `rows` because of peeling.
  DeviceInt peeledHead(KernelBuilder &builder,
                       const PerOperand<DeviceInt> &rows) const;
  /// What folding adds to the address of the element at `position`.
  DeviceInt jumpsBefore(KernelBuilder &builder, unsigned operand,
                        const DeviceInt &position) const;
  /// Whether any lane is active; otherwise nothing below may be given `chunk`.
  DeviceInt exists(KernelBuilder &builder, const Chunk &chunk) const {
    return roomAround(builder, chunk).second > 0;
  }
  /// Builds `body` twice: with constants for a whole vector, and for the rest.
  Words withActive(KernelBuilder &builder, const Chunk &chunk,
                   function_ref<Words(const ActiveLanes &)> body) const;

  /// Waits until the cache holds what neighbouring spread vectors cover, with
  /// one load for each operand. Returns a word that depends on them all.
  DeviceInt fetchAhead(KernelBuilder &builder, const Chunk &chunk,
                       ArrayRef<unsigned> operands) const;

  /// Loading takes two steps, so that a thread can have many loads in flight:
  /// nothing in `request` waits for memory in the common case. It gives
  /// `requestedWords` for each operand, and skips those that `absent` marks.
  Words request(KernelBuilder &builder, const Chunk &chunk,
                ArrayRef<unsigned> operands,
                ArrayRef<DeviceInt> absent = {}) const;
  int64_t requestedWords(ArrayRef<unsigned> operands) const;
  Vector vectorOf(unsigned operand) const {
    return {signature->operands[operand].element, width};
  }
  /// The vector's bytes in the order of its lanes, if its step is not 0.
  Words receive(KernelBuilder &builder, unsigned operand,
                ArrayRef<DeviceInt> requested) const;
  /// With any step, one element after another, each in words of its own.
  Words receiveLanes(KernelBuilder &builder, unsigned operand,
                     ArrayRef<DeviceInt> requested) const;

  /// Receives all that `request` gave into the lanes' known values.
  void deliver(KernelBuilder &builder, ArrayRef<unsigned> operands,
               ArrayRef<DeviceInt> requested,
               MutableArrayRef<Known> lanes) const;

  /// Loads or computes `operands` into the lanes' known values.
  void load(KernelBuilder &builder, const Chunk &chunk,
            ArrayRef<unsigned> operands, MutableArrayRef<Known> lanes) const;
  /// Adds `wanted` to the lanes, loading the inputs that they still lack.
  void evaluate(KernelBuilder &builder, const Chunk &chunk, ScalarBody &body,
                ArrayRef<Value> wanted, MutableArrayRef<Known> lanes) const;
  /// Stores the active lanes' values of `operands`, and no other byte.
  void store(KernelBuilder &builder, const Chunk &chunk,
             ArrayRef<unsigned> operands, ArrayRef<Known> lanes) const;
  /// Each lane's address, or value of a ramp.
  SmallVector<DeviceInt> laneAddresses(KernelBuilder &builder,
                                       const Chunk &chunk,
                                       const ActiveLanes &active,
                                       unsigned operand) const;

private:
  Cursor cursor(KernelBuilder &builder, const Chunk &chunk,
                const ActiveLanes &active, unsigned operand) const;
  HostInt classify(const Layout &layout, unsigned operand,
                   const HostInt &peeling) const;
  /// Elements of the run before the chunk, and from it on, clamped into `i32`.
  std::pair<DeviceInt, DeviceInt> roomAround(KernelBuilder &builder,
                                             const Chunk &chunk) const;
  /// Whether `margin` elements on either side of the chunk are in the run too.
  DeviceInt isInside(KernelBuilder &builder, const Chunk &chunk,
                     const DeviceInt &margin) const;
  ActiveLanes activeLanes(KernelBuilder &builder, const Chunk &chunk) const;
  /// `laneAddresses`, as two words each.
  Words laneWords(KernelBuilder &builder, const Chunk &chunk,
                  const ActiveLanes &active, unsigned operand) const;

  void storeJoined(KernelBuilder &builder, const Chunk &chunk,
                   ArrayRef<Known> lanes) const;

  // RunFetches.cpp
  /// Adds to the lanes what `wanted` need of `nd.fetch`. They must have their
  /// inputs from memory.
  void fetch(KernelBuilder &builder, const Chunk &chunk, ScalarBody &body,
             ArrayRef<Value> wanted, MutableArrayRef<Known> lanes) const;
  /// Likewise, for lanes that have all of their inputs.
  void fetchAll(KernelBuilder &builder, ScalarBody &body,
                ArrayRef<Value> wanted, MutableArrayRef<Known> lanes,
                const DeviceInt &mayBeVector) const;
  /// The lanes' elements, and then whether they came packed, as a vector.
  Words requestFetch(KernelBuilder &builder, const SmallIndices &indices,
                     FetchOp op, ArrayRef<Known> lanes,
                     const DeviceInt &mayBeVector) const;

  const Signature *signature = nullptr;
  DeviceAxis axis;
  PerOperand<DeviceInt> classes;
  std::optional<unsigned> lead;
  /// The bits of the lead's first element's number that peeling clears.
  DeviceInt headMask = 0;
  /// Whether positions may need more than 32 bits.
  DeviceInt isLong;
  /// Whether so few vectors cross from one part of a padded or joined array to
  /// another that it pays to tell them from the rest.
  DeviceInt sharesTests = 0;

  /// The outputs that may be stored together, and whether they are.
  SmallVector<unsigned> joinable;
  DeviceInt isJoined = 0;

  bool folds = false;
  DeviceInt period;
  DeviceInt periodReciprocal;
  PerOperand<DeviceInt> jumps;
};

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_ACCESS_RUN_H
