// Walks a function backwards, so that all uses of a tensor are known when its
// op is reached. A use asks for the tensor's element at an affine map of a
// kernel's indices. The op answers in that kernel's body, by asking its own
// operands, or else gets a kernel of its own and a home in memory.

#ifndef ND_LIB_TRANSFORMS_VIEWSINKER_H
#define ND_LIB_TRANSFORMS_VIEWSINKER_H

#include "Scope.h"
#include "Seams.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/ReduceOps.h"

namespace mlir::nd {

/// A kernel as its body grows from the outputs towards the inputs.
struct Draft {
  Draft(Plan &plan, Kernel start)
      : kernel(std::move(start)), scope(plan, kernel) {}

  Kernel kernel;
  Scope scope;
  /// Requests not yet answered, each of which will need an operand or more.
  size_t open = 0;
};

struct Use {
  Draft *draft;
  const Scope *scope;
  IndexMap map;
  /// How many times each element is asked for, roughly.
  int evaluations = 1;
  /// Whether `map` runs off the end of an axis, across a seam.
  bool crossesSeams = false;

  Use at(IndexMap other) const {
    return {draft, scope, std::move(other), evaluations, crossesSeams};
  }
  Use through(ArrayRef<Affine> view) const {
    return at(compose(view, map, scope->getRank()));
  }
  Use asScalar() const { return {draft, &draft->scope, {}}; }
};

struct Request {
  Use use;
  /// Stands for the answer until there is one.
  Node *node;
  bool needsOperand;
};

class ViewSinker {
public:
  ViewSinker(func::FuncOp function, ShapeAnalysis &shapes, Plan &plan)
      : function(function), shapes(shapes), seams(function, shapes),
        plan(plan) {}

  LogicalResult run();

private:
  int64_t getTime(Operation *op) const { return op ? times.lookup(op) : 0; }
  Access getAccess(Value array);

  void addResult(Value value, RankedTensorType type);
  LogicalResult addStore(Operation *op);
  void store(Location loc, Value value, Access to);
  bool canLiveIn(Operation *op, const Access &home);
  void finishStores();
  bool storeOperands(Operation *op, const Access &to);
  Use addKernel(Location loc, ArrayRef<Sym> sizes,
                std::optional<size_t> reduced = {});
  void addOutput(const Use &use, Node *node, const Access &to);

  bool isShortWithFewSources() const;
  Node *request(Value value, Use use);
  void visit(Value value);
  StringRef getReasonToStore(Operation *op, ArrayRef<Request> requests);
  void computeInto(Operation *op, const Access &home);
  void addReduction(ReduceOp op, Access home, std::optional<IndexMap> kept);
  bool reduceBeforeReshape(Value &source, Access &home,
                           SmallVectorImpl<int64_t> &axes);
  void addScan(ScanOp op, const Access &home);

  Node *expand(Operation *op, const Use &use);
  Node *expandScalar(Operation *op, const Use &use);
  Node *expandView(ViewOpInterface view, const Use &use);
  Node *expandPad(PadOp op, const Use &use);
  Node *expandGather(GatherOp op, const Use &use);

  func::FuncOp function;
  ShapeAnalysis &shapes;
  SeamAnalysis seams;
  Plan &plan;
  /// Whether open requests, however many, end in the same few operands.
  bool requestsConverge = false;

  /// Even for each op; a read that must follow a write at `t` is at `t + 1`.
  DenseMap<Operation *, int64_t> times;
  DenseMap<Value, int64_t> lastWrites;
  DenseMap<Value, Root *> roots;
  DenseMap<Attribute, Root *> constants;
  DenseMap<Value, std::vector<Request>> requests;
  DenseMap<Value, Access> homes;
  std::deque<std::tuple<Location, Value, Access>> pendingStores;
  std::deque<Draft> drafts;
  std::deque<Scope> scopes;
};

} // namespace mlir::nd

#endif // ND_LIB_TRANSFORMS_VIEWSINKER_H
