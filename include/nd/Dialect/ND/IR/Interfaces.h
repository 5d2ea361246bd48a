// How an op states its result's sizes and strides, and its rules, once for both
// type inference (over constants and unknowns) and lowering (over SSA values).

#ifndef ND_DIALECT_ND_IR_INTERFACES_H
#define ND_DIALECT_ND_IR_INTERFACES_H

#include "nd/Dialect/ND/IR/IntExpr.h"
#include "nd/Dialect/ND/IR/NDDialect.h"
#include "nd/Support/Layout.h"

namespace mlir::nd {

using Sizes = std::vector<IntExpr>;
/// The offset and strides count bytes of `getDeviceType` elements.
using ByteLayout = ndopt::Layout<IntExpr>;

/// A condition that an op needs, in the form that `nd.check` takes.
struct Rule {
  IntExpr holds;
  /// A string literal, in which each `{}` stands for the next of `values`.
  StringRef message;
  SmallVector<IntExpr, 4> values;
  /// Whether the rule is only that strides can express the result. Breaking it
  /// is an error on a view; a tensor is copied to row-major memory instead.
  bool aboutStrides = false;

  /// The message, with a question mark for each value that is no constant.
  std::string describe() const;
};

/// Gives an op the integers that it depends on, and receives its rules.
class Evaluator {
public:
  virtual ~Evaluator() = default;
  /// The value of an `index` operand.
  virtual IntExpr getInteger(Value index) = 0;
  /// The sizes of a tensor or view operand.
  virtual Sizes getSizes(Value array) = 0;
  /// An op's answers mean nothing unless all of its rules hold.
  virtual void require(const Rule &rule) = 0;
};

/// Starts errors as `emitOpError` does; without a location they go nowhere.
struct OpError {
  MLIRContext *context;
  std::optional<Location> location;
  StringRef name;

  static OpError at(Operation *op) {
    return {op->getContext(), op->getLoc(), op->getName().getStringRef()};
  }
  InFlightDiagnostic operator()() const;
};

/// Sets the type of the one result of an op that infers it. Fails where a rule
/// is broken, which the op's builders would abort on.
LogicalResult inferResultType(Operation *op, bool quietly = false);

/// Requires equal sizes of arrays of equal rank, and returns them, preferring
/// constants.
Sizes requireEqualSizes(Evaluator &evaluator, Sizes first, const Sizes &second);

/// Converts to and from the `dynamic` operands and `integers` of an op.
std::pair<SmallVector<Value>, SmallVector<int64_t>>
splitIntegers(ArrayRef<OpFoldResult> mixed);
SmallVector<OpFoldResult> joinIntegers(ValueRange dynamic,
                                       DenseI64ArrayAttr integers);

/// What a type tells, with unknowns for the rest.
Sizes getStaticSizes(ShapedType type);
/// Likewise, at offset 0. A tensor counts as row-major.
ByteLayout getStaticLayout(ShapedType type);

} // namespace mlir::nd

#include "nd/Dialect/ND/IR/Interfaces.h.inc"

#endif // ND_DIALECT_ND_IR_INTERFACES_H
