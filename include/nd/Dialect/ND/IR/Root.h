// How an op of any dialect brings its own loops to fusion.

#ifndef ND_DIALECT_ND_IR_ROOT_H
#define ND_DIALECT_ND_IR_ROOT_H

#include "mlir/IR/Builders.h"
#include "nd/Dialect/ND/IR/NDDialect.h"

namespace mlir::nd {

/// Builds the scalar body of a root.
class RowBuilder : public ImplicitLocOpBuilder {
public:
  RowBuilder(Location location, const OpBuilder &builder,
             function_ref<Value()> position)
      : ImplicitLocOpBuilder(location, builder), position(position) {}

  /// The element's number in its row, in row-major order, as an `i64`.
  Value getPosition() const { return position(); }
  /// `value` combined over the whole row, as by `nd.reduce`. The outcome may be
  /// used with the row's elements again, and combined again.
  Value combine(Combiner kind, Value value);
  /// `value` combined with those before it, as by `nd.scan`. The row must be
  /// one loop, and the body may not otherwise work along it.
  Value prefix(Combiner kind, Value value);

private:
  function_ref<Value()> position;
};

} // namespace mlir::nd

#include "nd/Dialect/ND/IR/Root.h.inc"

namespace mlir::nd {

/// The loop of each axis of `source`, when those of `row` go last and all keep
/// their order.
AffineMap moveToRow(Value source, ArrayRef<int64_t> row);

/// Reports the first rule of the interface that a valid op breaks.
LogicalResult verifyRoot(RootOpInterface root);

} // namespace mlir::nd

#endif // ND_DIALECT_ND_IR_ROOT_H
