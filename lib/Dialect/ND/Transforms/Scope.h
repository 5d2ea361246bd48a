// Builds the parts of a kernel's body that deal in positions: reads, ramps,
// padding and gathers.

#ifndef ND_LIB_TRANSFORMS_SCOPE_H
#define ND_LIB_TRANSFORMS_SCOPE_H

#include "Kernel.h"

namespace mlir::nd {

/// Where in a body values are computed. Its indices are the kernel's, followed
/// by the positions that enclosing gathers have read.
class Scope {
public:
  Scope(Plan &plan, Kernel &kernel) : plan(&plan), kernel(&kernel) {}

  size_t getRank() const { return kernel->sizes.size() + gathered.size(); }
  /// Whether every index is in range, as it is outside padding and gathers.
  bool isUnguarded() const { return guard == nullptr; }

  /// A scope whose values matter only where `condition` holds.
  Scope narrow(Location loc, Node *condition,
               ArrayRef<Node *> moreIndices = {}) const;

  Node *create(Location loc, ArrayRef<Node *> operands = {},
               Node::Build build = {}) const;
  /// An elementwise op by name. Only conversions need `type`.
  Node *apply(Location loc, StringRef mnemonic, ArrayRef<Node *> operands,
              Type type = {}) const;
  Node *getImmediate(Location loc, DenseElementsAttr value) const;
  Node *getArgument(Location loc, Value argument) const;
  /// An `i64` that is an input even if constant, so that bodies do not depend
  /// on sizes.
  Node *getInteger(Location loc, Sym value) const;
  Node *getPosition(Location loc, const Affine &position) const;
  Node *read(Location loc, const Access &array, const IndexMap &map) const;

  Node *isWithin(Location loc, Node *position, Node *size) const;
  /// Counts a negative `position` from the end of an axis of `size`.
  Node *wrap(Location loc, Node *position, Node *size) const;
  /// Either may be null, for true.
  Node *both(Location loc, Node *a, Node *b) const;
  void faultUnless(Location loc, Node *condition, StringRef message,
                   ArrayRef<Node *> values) const;

private:
  Node *addInput(Location loc, Input input) const;
  Node *getZero(Location loc) const;
  /// Adds to `sum`, which may be null, how far the gathered positions move in
  /// `array`, or without one, along the only axis of `map`.
  Node *addGathered(Location loc, Node *sum, const IndexMap &map,
                    const Access &array, Node *place) const;

  Plan *plan;
  Kernel *kernel;
  Node *guard = nullptr;
  SmallVector<Node *, 2> gathered;
};

} // namespace mlir::nd

#endif // ND_LIB_TRANSFORMS_SCOPE_H
