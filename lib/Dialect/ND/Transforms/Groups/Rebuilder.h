#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_GROUPS_REBUILDER_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_GROUPS_REBUILDER_H

#include "Dialect/ND/Analysis/StridedArray.h"
#include "nd/Dialect/ND/IR/NDDialect.h"

namespace mlir::nd {

/// Replaces the work of a block. What is new goes at its end, in three runs:
/// integers, declarations of memory, and the work itself.
class Rebuilder {
public:
  /// Whether views stand among the declarations, or before their first use.
  enum class Views : uint8_t { Early, Late };

  Rebuilder(Block &block, Symbols &symbols, Views views);

  Value getIndex(Sym value) { return symbols.emitIndex(value); }
  /// Each value must be a multiple of `unit`, which is divided out.
  SmallVector<Value> getIndices(ArrayRef<Sym> values, int64_t unit = 1);
  Value getRamp(ArrayRef<Sym> sizes, const Affine &position);
  /// By default of dynamic sizes and strides, with the base's access and space.
  Value getView(const StridedArray &array, ViewType type = {});
  static ViewType getViewType(const StridedArray &array,
                              std::optional<ndopt::Access> access = {});

  /// Moves an op of the block to the end of the work.
  void keep(Operation *op);
  /// Erases the old work, and all that only it needed. Checks stay.
  void finish();

  ImplicitLocOpBuilder declarations;
  ImplicitLocOpBuilder work;

private:
  Block &block;
  Symbols &symbols;
  Views views;
  /// Empty ops at which the first two runs end.
  Operation *integersEnd;
  Operation *declarationsEnd;
  /// Only those that dominate the rest of the work.
  std::map<std::tuple<void *, const void *, SmallVector<Sym, 9>>, Value> known;
};

/// The shape of `rank` sizes that are known only at launch.
inline SmallVector<int64_t> getDynamicShape(size_t rank) {
  return SmallVector<int64_t>(rank, ShapedType::kDynamic);
}

/// An `nd.alloc` of `type`, given all of its sizes.
Value createAlloc(OpBuilder &builder, Location loc, ViewType type,
                  ValueRange sizes);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_GROUPS_REBUILDER_H
