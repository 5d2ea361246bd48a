// An `nd.group` with the loads and stores around it, in symbols. The passes
// decide on these summaries; bodies stay ops throughout.

#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_GROUPS_GROUP_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_GROUPS_GROUP_H

#include "Dialect/ND/Analysis/IntegerAnalysis.h"
#include "Dialect/ND/Analysis/StridedArray.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nd/Dialect/ND/IR/NDDialect.h"

namespace mlir::nd {

class Rebuilder;

/// Bounds on one kernel, which keep its parameters small and drivers quick.
inline constexpr size_t kMaxKernelOperands = 128;
inline constexpr size_t kMaxKernelOps = 1024;
/// A small kernel takes the memory of about this many ops.
inline constexpr size_t kOpsPerKernel = 8;

/// An array, and the place in program order where it is loaded or stored. A
/// load sees the stores of smaller `time`.
struct Transfer : StridedArray {
  int64_t time = 0;
  /// As in `nd.store_part`; 0 for what is no part.
  int64_t whole = 0;
  size_t batch = kMaxKernelOperands;

  bool isSameArray(const StridedArray &other) const {
    return other == static_cast<const StridedArray &>(*this);
  }
  bool isSameLoad(const Transfer &other) const {
    return time == other.time && isSameArray(other);
  }
};

struct GroupInput {
  enum class Kind : uint8_t {
    /// The element of `array` at `map`.
    Element,
    /// Where that element is, for `nd.fetch`.
    Place,
    /// How many elements of memory lie between index 0 of `array` and `map`.
    Distance,
    /// The one position of `map`, which for an `Integer` does not vary.
    Ramp,
    Integer,
    /// The value `scalar`, from outside the group.
    Scalar
  };

  Kind kind;
  Transfer array;
  /// From the group's indices to those of `array`.
  IndexMap map;
  Value scalar;
  /// Stands for it in the body.
  BlockArgument argument;
  /// What an `Element` or a `Place` may touch, kept by `Group::setFootprint`.
  StridedArray footprint;

  bool readsMemory() const {
    return kind == Kind::Element || kind == Kind::Place;
  }
};

struct GroupOutput {
  /// An operand of `nd.yield`, so that it follows replacements of its value.
  OpOperand *yielded;
  /// Has the group's sizes, or only those that are not reduced.
  Transfer array;
};

struct Group {
  Location loc;
  /// Axes of size 1 are left out, unless nothing else would be reduced.
  Shape sizes;
  size_t reduced = 0;
  std::optional<Combiner> atomic;
  std::vector<GroupInput> inputs;
  SmallVector<GroupOutput, 1> outputs;
  /// The ops of the body that matter without a use, such as `nd.fault`.
  SmallVector<Operation *> effects;
  size_t opCount = 0;
  /// Whether an op of the body has `OwnsRowTrait`, and `SamplesRowTrait`.
  bool ownsRow = false;
  bool samplesRow = false;
  /// An op with `OpaqueTrait`, which counts as a group with no body. Its views
  /// are the `inputs` and `outputs`, so that all else keeps order with it.
  Operation *opaque = nullptr;
  /// Why it did not merge with the group before it.
  StringRef refusal = "it must run after the kernel before it";

  /// For an opaque op that runs at `time`.
  static Group around(Operation *op, int64_t time,
                      function_ref<StridedArray(Value)> getArray);

  size_t getKeptRank() const { return sizes.size() - reduced; }
  /// Drops the strides of the reduced axes if no position varies along them.
  /// Returns the sizes of the axes that remain.
  Shape trimRow(MutableArrayRef<Affine> positions) const;
  /// `array` as seen from the group's indices, through `map`.
  StridedArray locate(const StridedArray &array, const IndexMap &map) const;
  void setFootprint(GroupInput &input) const;
  /// Whether the two may share memory at equal indices. In a kernel of rows,
  /// spare threads repeat the reads of others, perhaps after those have
  /// written; they store nothing, but would report what they read as a bad
  /// index.
  bool isSafeInPlace(const GroupInput &input, const GroupOutput &output) const {
    return input.kind == GroupInput::Kind::Element && !atomic &&
           output.array.sizes.size() == sizes.size() &&
           (reduced == 0 || effects.empty());
  }
  /// The ops that outputs and effects need, each after its operands.
  SmallVector<Operation *> getLiveOps() const;
};

bool mayWrite(Operation *op, Value view);

/// Whether the function holds what only `nd-form-groups` makes.
bool holdsGroups(func::FuncOp function);

/// The groups of a function's body, in order. Reports whatever is not as
/// `nd-form-groups` leaves it.
FailureOr<std::vector<Group>> readGroups(Block &block,
                                         IntegerAnalysis &integers);

/// Makes the ops of `groups`, to run in this order, and moves their bodies in.
/// Each load is placed so that it sees the stores of smaller time.
LogicalResult writeGroups(ArrayRef<Group> groups, Rebuilder &rebuilder);
/// Moves the opaque op to the end of the work, with views made afresh.
void writeOpaque(const Group &group, Rebuilder &rebuilder);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_GROUPS_GROUP_H
