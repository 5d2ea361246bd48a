// Builds the body of a group, and its inputs: reads, ramps, padding, gathers.

#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_SCOPE_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_SCOPE_H

#include "Dialect/ND/Transforms/Groups/Group.h"

namespace mlir::nd {

/// A group whose body grows from the outputs towards the inputs, and so is in
/// no order yet.
struct Draft : Group, private OpBuilder::Listener {
  explicit Draft(Group start) : Group(std::move(start)) {}

  /// Adds the ops that it makes to `opCount`.
  ImplicitLocOpBuilder getBuilder(Location at);
  /// Stands for a value until `fill` replaces it.
  Value addBlank(Location at, Type type);
  static void fill(Value blank, Value value);
  void addOutput(Value value, Transfer array);
  /// Once all blanks are filled: drops the ties of values that depend on their
  /// guard anyway, as fetched ones do.
  void dropNeedlessTies();

  Block body;
  /// From `Scope::tieToGuard`.
  SmallVector<Operation *> ties;
  /// Blanks not yet filled, each of which will need an operand or more.
  size_t open = 0;
  /// Whether it runs only in place of other groups, which then have no indices.
  /// What it asks for is therefore not computed once more.
  bool isAlternative = false;

private:
  void notifyOperationInserted(Operation *, OpBuilder::InsertPoint) override {
    ++opCount;
  }
};

/// Where in a body values are computed. Its indices are the group's, followed
/// by the positions that enclosing gathers have read, or joins have chosen.
class Scope {
public:
  explicit Scope(Draft &draft) : draft(&draft) {}

  size_t getRank() const { return draft->sizes.size() + gathered.size(); }
  /// Whether its indices are only the group's, and all in range, as they are
  /// outside padding, gathers and joins.
  bool isUnguarded() const { return !guard && gathered.empty(); }
  /// Null if every index is in range.
  Value getGuard() const { return guard; }

  /// A scope whose values matter only where `condition` holds, unless that is
  /// null.
  Scope narrow(Location loc, Value condition,
               ValueRange moreIndices = {}) const;

  /// An elementwise op by name. Only conversions need `type`.
  Value apply(Location loc, StringRef mnemonic, ArrayRef<Value> operands,
              Type type = {}) const;
  Value getImmediate(Location loc, DenseElementsAttr value) const;
  Value getScalar(Location loc, Value outside) const;
  /// An `i64` that is an input even if constant, so that bodies do not depend
  /// on sizes.
  Value getInteger(Location loc, Sym value) const;
  Value getPosition(Location loc, const Affine &position) const;
  Value read(Location loc, const Transfer &array, const IndexMap &map) const;

  Value isWithin(Location loc, Value position, Value size) const;
  /// Counts a negative `position` from the end of an axis of `size`.
  Value wrap(Location loc, Value position, Value size) const;
  /// Either may be null, for true.
  Value both(Location loc, Value a, Value b) const;
  void faultUnless(Location loc, Value condition, StringRef message,
                   ValueRange values) const;
  /// `value`, made to depend on the guard. A kernel decides a fault only along
  /// with a value that needs the same inputs, and a gather from a constant
  /// would have none.
  Value tieToGuard(Location loc, Value value) const;

private:
  /// The argument is an `i64` by default.
  Value addInput(Location loc, GroupInput input, Type type = {}) const;
  Value getZero(Location loc) const;
  /// Adds to `sum`, which may be null, how far the gathered positions move in
  /// `array`, or without one, along the only axis of `map`.
  Value addGathered(Location loc, Value sum, const IndexMap &map,
                    const Transfer &array) const;

  Draft *draft;
  Value guard;
  /// Whether the guard tests more than gathered positions, so that any read may
  /// be out of range without it.
  bool guardsLoops = false;
  SmallVector<Value, 2> gathered;
};

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_FUSION_SCOPE_H
