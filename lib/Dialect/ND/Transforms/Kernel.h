// A function's kernels while they are being formed. Unlike `nd.kernel` ops,
// their reads say which state of memory they must see.

#ifndef ND_LIB_TRANSFORMS_KERNEL_H
#define ND_LIB_TRANSFORMS_KERNEL_H

#include "IndexMap.h"
#include "nd/Dialect/ND/IR/NDDialect.h"

#include <functional>

namespace mlir::nd {

/// Bounds on one kernel, which keep its parameters small and drivers quick.
inline constexpr size_t kMaxKernelOperands = 128;
inline constexpr size_t kMaxKernelOps = 1024;

/// A block of memory.
struct Root {
  enum class Kind : uint8_t {
    /// May overlap any other argument.
    Argument,
    Constant,
    /// An `nd.alloc` of the program's own.
    Allocation,
    /// Made to hold a tensor, so that each element is written once.
    Value
  };

  Kind kind;
  Location loc;
  Type element;
  Shape sizes;
  /// The argument, constant or allocation in the original program.
  Value source;
  /// Why a `Value` that is no result has to be in memory.
  StringRef reason;
  /// The type that the function returns this as, if it does.
  RankedTensorType resultType;
  /// How many parts of it one kernel may write, if it only copies them.
  size_t mostCopiesPerKernel = kMaxKernelOperands;

  /// Roots that may overlap have the same key.
  const Root *getAliasKey() const {
    return kind == Kind::Argument ? nullptr : this;
  }
};

/// An array in memory, and the position in the program where it is read or
/// written. A read sees the writes of smaller `time`. Writes of equal `time`
/// are parts of one array, and so disjoint.
struct Access {
  Root *root = nullptr;
  Type element;
  Shape sizes;
  /// In bytes.
  Affine at;
  int64_t time = 0;

  static Access whole(Root *root, int64_t time = 0);
  /// Whether both have the same element at each index.
  bool isSameArray(const Access &other) const;
  bool isRowMajor() const;
  /// Null unless strides are known to express the new shape.
  std::optional<Access> reshape(const Shape &newSizes) const;
};

enum class Sharing : uint8_t { None, SameIndex, Unknown, Conflict };

/// How two arrays overlap, as far as can be told before launch.
Sharing getSharing(const Access &a, const Access &b);
/// Null if that depends on the launch.
std::optional<bool> overlapsItself(const Access &array);
inline constexpr llvm::StringLiteral kSelfOverlapMessage =
    "cannot write a view that overlaps itself";

/// One value in a kernel's body.
struct Node {
  using Build = std::function<Value(ImplicitLocOpBuilder &, ValueRange)>;

  Location loc;
  SmallVector<Node *, 2> operands;
  /// Without it, the node is an input, or else equals its one operand.
  Build build;
};

struct Snapshot;

struct Input {
  enum class Kind : uint8_t { Element, Place, Ramp, Scalar };

  Kind kind;
  Node *node;
  /// What an `Element` or a `Place` is in. With it, a `Scalar` is how many
  /// elements of memory lie between index 0 and `map`.
  Access array;
  /// From the kernel's indices to those of `array`. Without `array`, the one
  /// position is the input's value.
  IndexMap map;
  /// What an `Element` or a `Place` may touch, kept by `Kernel::setFootprint`.
  Access footprint;
  /// Replaces the position of a `Scalar` that is an argument of the function.
  Value argument;
  /// For a `Scalar` with an `array`, the `Place` that it is a distance from.
  Node *place = nullptr;
  /// Set if `array` may have been overwritten when the kernel runs.
  Snapshot *snapshot = nullptr;

  bool readsMemory() const {
    return kind == Kind::Element || kind == Kind::Place;
  }
};

struct Output {
  Node *node;
  /// Has the kernel's sizes, or only those that are not reduced.
  Access array;
};

struct Kernel {
  Location loc;
  /// Axes of size 1 are left out, unless nothing else would be reduced.
  Shape sizes;
  size_t reduced = 0;
  bool scans = false;
  std::optional<Combiner> atomic;
  std::vector<Input> inputs;
  SmallVector<Output, 1> outputs;
  SmallVector<Node *> faults;
  size_t opCount = 0;
  /// Why it could not join the kernel before it.
  StringRef reason = "it must run after the kernel before it";

  size_t getKeptRank() const { return sizes.size() - reduced; }
  /// An operand at `affine`, without the reduced axes if it does not vary along
  /// them.
  Access getOperand(Access array, Affine affine) const;
  void setFootprint(Input &input) const;
  /// Whether the two may share memory at equal indices.
  bool isSafeInPlace(const Input &input, const Output &output) const {
    return input.kind == Input::Kind::Element && !atomic &&
           output.array.sizes.size() == sizes.size();
  }
  /// The nodes that outputs and faults need, each after its operands.
  SmallVector<Node *> getLiveNodes() const;
};

/// A copy of an array, taken before a kernel that may overwrite it.
struct Snapshot {
  Access source;
  Root *copy;
  size_t beforeKernel;
  /// Otherwise it is taken only if one of `Plan::hazards` overlaps at launch.
  bool isCertain = false;
};

/// All that a function does to arrays.
struct Plan {
  std::deque<Root> roots;
  std::deque<Node> nodes;
  /// In the order in which they run.
  std::vector<Kernel> kernels;
  SmallVector<Root *> results;
  /// Destinations that must be found at launch not to overlap themselves.
  SmallVector<std::pair<Access, Operation *>, 1> uncheckedDestinations;
  std::deque<Snapshot> snapshots;
  SmallVector<std::pair<Access, Access>, 1> hazards;

  Root *addTemporary(Location loc, Type element, Shape sizes, StringRef reason);
};

} // namespace mlir::nd

#endif // ND_LIB_TRANSFORMS_KERNEL_H
