// Walks a block backwards, so that all uses of a tensor are known when its op
// is reached. A use asks for the tensor's element at an affine map of a group's
// indices. The op answers in that group's body, by asking its own operands, or
// else gets a group of its own and a home in memory.

#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_VIEWSINKER_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_VIEWSINKER_H

#include "Dialect/ND/Analysis/Seams.h"
#include "Dialect/ND/Transforms/Groups/Rebuilder.h"
#include "Scope.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/ReduceOps.h"

namespace mlir::nd {

/// Past this many operands a kernel takes on only cheap ops, so that those that
/// it has asked for already still fit.
inline constexpr size_t kCrowdedOperands = kMaxKernelOperands * 2 / 3;

/// Of one concatenation of different arrays, for one element of one kernel.
inline constexpr size_t kMostChosenReadsTogether = 6;

/// Whether one group that chooses among the parts beats a group for each. That
/// is so for a roll, and for parts that share rows, whose sectors each group
/// would fill only in part.
bool isBetterChosen(ConcatOp join, ShapeAnalysis &shapes);
/// The condition on sizes under which that is so all the same, because rows are
/// very short. It is 0 if such a group would make longer rows slower.
Sym isChosenAtLaunch(ConcatOp join, ShapeAnalysis &shapes);
/// The concatenations that only serve `value`, through elementwise ops.
SmallVector<ConcatOp> findServingJoins(Value value, ShapeAnalysis &shapes);
/// Parts of one shape can have one kernel, which writes them side by side.
bool areAlike(ValueRange parts, ShapeAnalysis &shapes);

struct Use {
  Draft *draft;
  const Scope *scope;
  /// The draft's outermost.
  const Scope *outermost;
  IndexMap map;
  /// How many times each element is asked for, roughly.
  int evaluations = 1;
  /// Whether `map` runs off the end of an axis, across a seam.
  bool crossesSeams = false;
  /// Whether a gather picks single elements, and not rows.
  bool isScattered = false;
  /// Whether it is under a gather of either kind.
  bool isGathered = false;

  Use at(IndexMap other) const {
    return {draft,       scope,        outermost,   std::move(other),
            evaluations, crossesSeams, isScattered, isGathered};
  }
  Use through(ArrayRef<Affine> view) const {
    return at(compose(view, map, scope->getRank()));
  }
  Use asScalar() const { return {draft, outermost, outermost, {}}; }
};

struct Request {
  Use use;
  /// Stands for the answer until there is one.
  Value blank;
  bool needsOperand;
};

class ViewSinker {
public:
  ViewSinker(Block &block, ShapeAnalysis &shapes);

  /// Replaces the array ops of the block by groups.
  LogicalResult run();

private:
  struct RootLoops;

  int64_t getTime(Operation *op) const { return op ? times.lookup(op) : 0; }

  // Destinations.cpp
  Value getBase(Value original);
  Transfer getTransfer(Value array);
  /// Without a reason it is for a result, and has the sizes of its type.
  Transfer addTemporary(Value value, Shape sizes, StringRef reason);
  void findReturnedAllocations();
  /// Returns the memory to hand to the caller.
  Value addResult(Value value);
  LogicalResult addWrite(Operation *op);
  LogicalResult checkDestination(Operation *op, const Transfer &to);

  // ViewSinker.cpp
  LogicalResult answerRequests();
  FailureOr<std::vector<Group>> takeGroups();
  void store(Location loc, Value value, Transfer to);
  void finishStores();
  bool canLiveIn(Operation *op, Transfer home);
  bool storeOperands(Operation *op, Transfer to);
  void storeParts(ConcatOp concat, Transfer to);
  Use addGroup(Location loc, ArrayRef<Sym> sizes,
               std::optional<size_t> reduced = {});
  static void addOutput(const Use &use, Value value, Transfer to,
                        bool spansRow = false);
  bool isShortWithFewSources() const;
  Value request(Value value, Use use);
  std::vector<Request> takeRequests(Value value);
  static void answerFrom(const Transfer &array, Value value,
                         ArrayRef<Request> asked);
  void visit(Value value);
  StringRef getReasonToStore(Operation *op, ArrayRef<Request> requests);

  // Roots.cpp
  LogicalResult visitRoot(RootOpInterface root);
  bool peelReshape(RootLoops &loops, Transfer &home);
  /// Adds the root's group; or two, of which the launch runs one.
  LogicalResult addForms(RootOpInterface root, RootLoops loops,
                         MutableArrayRef<Transfer> homes,
                         const std::optional<IndexMap> &kept);
  LogicalResult addRoot(RootOpInterface root, const RootLoops &loops,
                        ArrayRef<Transfer> homes,
                        const std::optional<IndexMap> &kept);

  // ShortReductions.cpp
  /// Whether its one use is to ask for each of its terms.
  bool isWorthUnrolling(ReduceOp op);
  Value expandReduction(ReduceOp op, const Use &use);

  // Pieces.cpp
  /// Adds a group that writes what `compute` gives to `to`; or several, if that
  /// is `value` and it comes from concatenations.
  void addPieces(Location loc, Value value, Transfer to,
                 function_ref<Value(const Use &)> compute);
  /// If the use is known to lie within one part, or is to choose among them.
  std::optional<Value> requestPart(ConcatOp join, Use use);

  // Joins.cpp
  /// Whether all these uses can do without the joined array in memory.
  bool canChooseParts(ConcatOp join, ArrayRef<Request> asked);
  /// Whether these uses would need a join stored that only serves `value`, and
  /// is no smaller.
  bool replacesStoredJoin(Value value, ArrayRef<Request> asked);
  Value expandJoin(ConcatOp join, const Use &use);

  // Scatters.cpp
  void addScatter(Operation *op, Transfer to);

  // ExpandOps.cpp
  Value expand(Operation *op, const Use &use);
  Value expandScalar(Operation *op, const Use &use);
  Value expandView(ViewOpInterface view, const Use &use);
  Value expandPad(PadOp op, const Use &use);
  Value expandGather(GatherOp op, const Use &use);
  /// The use of an array of the shape `from` at what `indices` hold along
  /// `axes`. Its scope is guarded by their being in range.
  Use followIndices(Operation *op, const Shape &from, ValueRange indices,
                    ArrayRef<int64_t> axes, const Use &use, bool reports);

  Block &block;
  /// The ops that the block had at first, but for its terminator.
  std::vector<Operation *> program;
  ShapeAnalysis &shapes;
  SeamAnalysis seams;
  /// Whether open requests, however many, end in the same few operands.
  bool requestsConverge;
  Rebuilder rebuilder;

  /// Even for each op; a read that must follow a write at `t` is at `t + 1`.
  DenseMap<Operation *, int64_t> times;
  /// For an `nd.alloc` that is itself a result, the tensor that is returned.
  DenseMap<Value, Value> returned;
  DenseSet<Value> handedOver;
  DenseMap<Value, Value> bases;
  DenseMap<Attribute, Value> constants;
  DenseMap<Value, std::vector<Request>> requests;
  DenseMap<Value, Transfer> homes;
  std::deque<std::tuple<Location, Value, Transfer>> pendingStores;
  int64_t wholes = 0;
  /// The part of a concatenation, from `start` on, in which a group's `map`
  /// lies. It is null if the group chooses among them all.
  struct PartInPiece {
    IndexMap map;
    Value part;
    Sym start;
  };
  DenseMap<std::pair<const Draft *, Operation *>, PartInPiece> partsInPieces;
  std::deque<Draft> drafts;
  std::deque<Scope> scopes;
};

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_VIEWSINKER_H
