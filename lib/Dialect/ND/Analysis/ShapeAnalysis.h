#ifndef ND_LIB_DIALECT_ND_ANALYSIS_SHAPEANALYSIS_H
#define ND_LIB_DIALECT_ND_ANALYSIS_SHAPEANALYSIS_H

#include "IntegerAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nd/Dialect/ND/IR/Interfaces.h"
#include "nd/Dialect/ND/IR/Root.h"

namespace mlir::nd {

/// Where the elements of a view are, or those of a tensor that only rearranges
/// memory without repeating any of it.
struct Placement {
  /// An argument, an `nd.alloc`, or an `nd.constant` that is no splat.
  Value base;
  /// In bytes from the address of `base`.
  Affine at;
  /// The `nd.load` that a tensor comes from, if any.
  Operation *load = nullptr;
  bool mayOverlapItself = false;
};

/// The type that holds one element of `value` on the device.
Type getDeviceElement(Value value);
int64_t getElementBytes(Value value);

/// The size of every array in a function that `verifySupported` accepts, by the
/// ops' own formulas. Sizes that a rule requires to be equal become one symbol.
class ShapeAnalysis : public IntegerAnalysis, private Evaluator {
public:
  explicit ShapeAnalysis(func::FuncOp function);

  /// Puts an `nd.check` before each op for the rules that it may break.
  LogicalResult insertChecks();
  /// Assumes that every rule holds.
  LogicalResult analyze();
  /// Assumes no rule, since a loop or a branch may keep it from being checked.
  /// Arrays that those carry have sizes of their own, as arguments do.
  LogicalResult propagate();

  /// Empty for a scalar.
  Shape getShape(Value value);
  Shape getLoopSizes(RootOpInterface root);
  const Placement *getPlacement(Value array) const;
  /// From indices of the result of an index-mapping op to those of its source.
  const IndexMap &getIndexMap(ViewOpInterface view);

private:
  /// What one of an op's formulas gave.
  struct Outcome {
    Shape shape;
    Affine at;
    bool stridesFit = true;
  };

  std::optional<Sym> findSize(Value array, int64_t axis) override;
  IntExpr getInteger(Value index) override;
  Sizes getSizes(Value array) override;
  void require(const Rule &rule) override;

  LogicalResult walk();
  LogicalResult walk(Block &block);
  void visitArgument(Value argument);
  void visit(Operation *op);
  void visitView(ViewOpInterface view);
  void visitRoot(RootOpInterface root);
  void setShape(Value array, Shape shape);
  Shape requireEqual(Shape first, const Shape &second);
  std::optional<Affine> place(ViewOpInterface view, const Placement &source,
                              Shape &shape);
  Affine mapLayout(ViewOpInterface view, const Affine &source, Shape &shape);
  Shape computeSizes(SizedOpInterface op);
  /// Runs a formula of `op`, unless it has run on the same operands and
  /// `given`, as it has in each step of an unrolled loop.
  Outcome recall(Operation *op, std::vector<Sym> given,
                 function_ref<Outcome()> formula);
  void clearScratch();
  IntExpr toExpr(Sym x);
  Sym toSym(const IntExpr &x);
  Shape toShape(const Sizes &sizes);

  func::FuncOp function;
  /// Holds the `arith` ops that the formulas make, to be read back as symbols.
  Block scratch;
  ImplicitLocOpBuilder scratchBuilder;
  std::map<Sym, Value> scratchArguments;
  /// Only those since the last assumption, which might simplify any of them.
  std::map<std::vector<Sym>, Outcome> outcomes;
  unsigned assumptionsOfOutcomes = 0;

  DenseMap<Value, Shape> shapes;
  DenseMap<Value, Placement> placements;
  std::map<Operation *, IndexMap> indexMaps;

  /// The op whose rules are being reported; null if they are to be ignored.
  Operation *current = nullptr;
  bool insertsChecks = false;
  bool assumesRules = true;
  bool stridesFit = true;
  bool isBroken = false;
};

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_ANALYSIS_SHAPEANALYSIS_H
