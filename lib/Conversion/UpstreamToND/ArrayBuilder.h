#ifndef ND_LIB_CONVERSION_UPSTREAMTOND_ARRAYBUILDER_H
#define ND_LIB_CONVERSION_UPSTREAMTOND_ARRAYBUILDER_H

#include "mlir/IR/PatternMatch.h"
#include "nd/Dialect/ND/IR/Interfaces.h"

namespace mlir::nd {

/// The tensor itself, or the view that a memref has been converted to. Null if
/// it has not been, or if nd has no such array.
Value getArray(Value value);

/// Builds the nd ops that replace one op, just before it.
///
/// Upstream leaves undefined, yet valid, much that breaks nd's rules. Such an
/// op is built with dynamic sizes, so that it fails at launch.
class ArrayBuilder : public ImplicitLocOpBuilder {
public:
  ArrayBuilder(PatternRewriter &rewriter, Operation *op);

  IntExpr integer(OpFoldResult value) { return {*this, value}; }
  Sizes integers(ArrayRef<OpFoldResult> values);
  IntExpr size(Value array, int64_t axis);
  Sizes sizes(Value array);

  /// Fails the launch if a slice leaves `array`, where nd would clamp it.
  void requireWithin(Value array, const Sizes &starts, const Sizes &counts,
                     const Sizes &steps);

  /// The `count` elements at `start + i * step` along `axis`.
  Value take(Value array, int64_t axis, const IntExpr &start,
             const IntExpr &count, const IntExpr &step = 1);
  /// Drops `axis`.
  Value pick(Value array, int64_t axis, const IntExpr &position);
  Value transpose(Value array, ArrayRef<int64_t> axes);
  Value expandDims(Value array, ArrayRef<int64_t> axes);
  Value broadcast(Value array, const Sizes &sizes);
  Value reshape(Value array, const Sizes &sizes);
  Value diagonal(Value array, int64_t first, int64_t second);
  Value window(Value array, int64_t axis, const IntExpr &size);

  /// `value` is an integer, a float, or an array of a complex number's parts.
  Value scalar(Attribute value, Type type);
  Value zero(Type type);
  /// A number in the shape and type of `like`, which may be a scalar.
  Value spread(Attribute value, Value like);
  Value constant(double value, Value like);
  Value fill(Value scalar, const Sizes &sizes);
  Value iota(const Sizes &sizes, int64_t axis);
  Value pad(Value tensor, Value scalar, Sizes low, const Sizes &high);
  /// `outer`, with `inner` in place of its elements from `low` on.
  Value overlay(Value inner, Value outer, const Sizes &low);
  Value concat(ValueRange tensors, int64_t axis);
  /// One index tensor for each axis.
  Value gather(Value tensor, ValueRange indices);
  /// A copy of `tensor`, with `values` at indices that all differ.
  Value scatter(Value values, Value tensor, ValueRange indices);
  /// The same tensor, but reading it where `holds` is false is an error.
  Value guard(Value tensor, Value holds, StringAttr message);
  Value reduce(Combiner kind, Value tensor, ArrayRef<int64_t> axes);

  /// The elementwise op `nd.<mnemonic>`.
  Value apply(StringRef mnemonic, ValueRange operands);
  /// Takes a scalar too.
  Value cast(Value tensor, Type element);
  /// The tensor with exactly this type.
  Value retype(Value tensor, Type type);

  /// A tensor itself, or a snapshot of a view.
  Value load(Value array);
  /// A view of new memory that holds the tensor.
  Value copyToMemory(Value tensor);
  void store(Value tensor, Value view);
  /// Replaces the op, whose results are tensors and memrefs, by these arrays.
  LogicalResult replace(ValueRange arrays);

private:
  Value infer(StringRef name, ValueRange operands,
              ArrayRef<NamedAttribute> attributes,
              const std::optional<Sizes> &integers = std::nullopt);
  Value subscript(Value array, int64_t axis, const Sizes &parts);
  Value forgetSizes(Value value);

  PatternRewriter &rewriter;
  Operation *op;
};

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_UPSTREAMTOND_ARRAYBUILDER_H
