// The integers that a schedule computes with. They read as C++ integers do, but
// each operator emits an op, unless it can fold.

#ifndef ND_LIB_CODEGEN_BUILDER_INTEGERS_H
#define ND_LIB_CODEGEN_BUILDER_INTEGERS_H

#include "nd/Dialect/ND/IR/IntExpr.h"

namespace mlir::nd {

class KernelBuilder;

/// An `IntExpr` that only a `Builder` may emit. Those of different builders
/// belong to different functions, so no operator takes one of each. A C++
/// integer converts to either.
template <class Builder>
class TypedInt {
public:
  TypedInt(int64_t constant = 0) : expr(constant) {}
  // These take no subclass: a `KernelBuilder` would pass for the host's.
  TypedInt(std::same_as<Builder> auto &builder, Value value)
      : expr(builder, value) {}
  /// The value as `type`, by default `index`.
  Value get(std::same_as<Builder> auto &builder, Type type = {}) const {
    return expr.get(builder, type);
  }
  /// Whether the value is other than zero, as an `i1`.
  Value getCondition(std::same_as<Builder> auto &builder) const {
    return expr.getCondition(builder);
  }

  /// Stands for a value of the side that is not being written. What is computed
  /// from it is unknown too, and emits nothing.
  static TypedInt unknown() { return of(IntExpr::unknown()); }

  std::optional<int64_t> getConstant() const { return expr.getConstant(); }
  bool is(int64_t other) const { return expr.is(other); }
  /// Whether both are the same constant or the same SSA value.
  bool isSameAs(const TypedInt &other) const {
    return expr.isSameAs(other.expr);
  }

#define ND_FORWARD(name)                                                       \
  friend TypedInt name(const TypedInt &a, const TypedInt &b) {                 \
    return of(name(a.expr, b.expr));                                           \
  }
  ND_FORWARD(operator+)
  ND_FORWARD(operator-)
  ND_FORWARD(operator*)
  ND_FORWARD(operator/)
  ND_FORWARD(operator%)
  ND_FORWARD(operator&)
  ND_FORWARD(operator|)
  ND_FORWARD(operator^)
  ND_FORWARD(operator<<)
  ND_FORWARD(operator>>)
  ND_FORWARD(operator==)
  ND_FORWARD(operator!=)
  ND_FORWARD(operator<)
  ND_FORWARD(operator<=)
  ND_FORWARD(operator>)
  ND_FORWARD(operator>=)
  ND_FORWARD(min)
  ND_FORWARD(max)
  ND_FORWARD(ceilDiv)
#undef ND_FORWARD

  friend TypedInt select(const TypedInt &condition, const TypedInt &a,
                         const TypedInt &b) {
    return of(select(condition.expr, a.expr, b.expr));
  }
  friend TypedInt magnitude(const TypedInt &a) { return max(a, 0 - a); }
  /// How many bits it takes to write `a`, which has 64 and is not negative.
  friend TypedInt bitWidth(TypedInt a) {
    // A zero of the same type, so that choices between constants have one.
    TypedInt count = a ^ a;
    for (int64_t half = 32; half > 0; half /= 2) {
      TypedInt upper = a >> half;
      count = select(upper != 0, count + half, count);
      a = select(upper != 0, upper, a);
    }
    return count + a;
  }

private:
  static TypedInt of(const IntExpr &expr) {
    TypedInt result;
    result.expr = expr;
    return result;
  }

  IntExpr expr;
};

/// Computed on the host at each launch: a signed `index`, or a condition. Only
/// a `Launch` can take one to the device.
using HostInt = TypedInt<ImplicitLocOpBuilder>;

/// Computed by each thread of a kernel: an `i32`, an `i64` or a condition. An
/// `i32` widens without a sign, and division is unsigned.
using DeviceInt = TypedInt<KernelBuilder>;

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_BUILDER_INTEGERS_H
