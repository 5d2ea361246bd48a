#ifndef ND_DIALECT_ND_IR_INTEXPR_H
#define ND_DIALECT_ND_IR_INTEXPR_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

namespace mlir::nd {

/// An integer that is a constant, an SSA value, or unknown. Operators fold what
/// they can and emit `arith` ops for the rest, at the insertion point of the
/// builder that the value came with. Unknowns serve type inference.
///
/// Conditions are `i1` values and count as 0 or 1. `index` is signed. Device
/// code uses `i32` and `i64`, where `i32` widens without a sign, and division
/// is unsigned. Comparisons are always signed and `>>` is always logical.
/// Constants saturate instead of wrapping.
class IntExpr {
public:
  // Implicit, so that formulas read as they would on integers.
  IntExpr(int64_t constant = 0) : constant(constant) {}
  IntExpr(ImplicitLocOpBuilder &builder, OpFoldResult value);
  static IntExpr unknown();
  /// Unknown for `ShapedType::kDynamic`.
  static IntExpr fromStatic(int64_t value);

  std::optional<int64_t> getConstant() const { return constant; }
  bool is(int64_t other) const { return constant == other; }
  /// `ShapedType::kDynamic` unless constant.
  int64_t toStatic() const;
  /// Whether both are the same constant or the same SSA value.
  bool isSameAs(const IntExpr &other) const;

  /// The value as `type`, by default `index`. Must not be unknown.
  Value get(ImplicitLocOpBuilder &builder, Type type = {}) const;
  /// Whether the value is other than zero, as an `i1`.
  Value getCondition(ImplicitLocOpBuilder &builder) const;

  friend IntExpr operator+(const IntExpr &a, const IntExpr &b);
  friend IntExpr operator-(const IntExpr &a, const IntExpr &b);
  friend IntExpr operator*(const IntExpr &a, const IntExpr &b);
  friend IntExpr operator/(const IntExpr &a, const IntExpr &b);
  friend IntExpr operator%(const IntExpr &a, const IntExpr &b);
  friend IntExpr operator&(const IntExpr &a, const IntExpr &b);
  friend IntExpr operator|(const IntExpr &a, const IntExpr &b);
  friend IntExpr operator^(const IntExpr &a, const IntExpr &b);
  friend IntExpr operator<<(const IntExpr &a, const IntExpr &b);
  friend IntExpr operator>>(const IntExpr &a, const IntExpr &b);
  friend IntExpr operator==(const IntExpr &a, const IntExpr &b);
  friend IntExpr operator!=(const IntExpr &a, const IntExpr &b);
  friend IntExpr operator<(const IntExpr &a, const IntExpr &b);
  friend IntExpr operator<=(const IntExpr &a, const IntExpr &b);
  friend IntExpr operator>(const IntExpr &a, const IntExpr &b) { return b < a; }
  friend IntExpr operator>=(const IntExpr &a, const IntExpr &b) {
    return b <= a;
  }
  friend IntExpr min(const IntExpr &a, const IntExpr &b);
  friend IntExpr max(const IntExpr &a, const IntExpr &b);
  friend IntExpr select(const IntExpr &condition, const IntExpr &a,
                        const IntExpr &b);

private:
  friend struct IntEmitter;
  std::optional<int64_t> constant;
  Value value;
  ImplicitLocOpBuilder *builder = nullptr;
};

/// Assumes `a >= 0` and `b > 0`.
inline IntExpr ceilDiv(const IntExpr &a, const IntExpr &b) {
  return (a + (b - 1)) / b;
}

} // namespace mlir::nd

#endif // ND_DIALECT_ND_IR_INTEXPR_H
