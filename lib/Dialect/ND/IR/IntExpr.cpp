#include "nd/Dialect/ND/IR/IntExpr.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace mlir::nd {

/// The part of each operator that does not fold.
struct IntEmitter {
  static bool isUnknown(const IntExpr &x) { return !x.constant && !x.value; }

  static bool isCondition(const IntExpr &x) {
    return x.value ? x.value.getType().isInteger(1) : x.is(0) || x.is(1);
  }

  static bool isSigned(const IntExpr &a, const IntExpr &b) {
    return (a.value && a.value.getType().isIndex()) ||
           (b.value && b.value.getType().isIndex());
  }

  /// The wider type; `index` where only constants and conditions meet.
  static Type commonType(Builder &builder, const IntExpr &a, const IntExpr &b) {
    Type type;
    for (Value value : {a.value, b.value})
      if (value && !value.getType().isInteger(1) &&
          (!type || type.isInteger(32)))
        type = value.getType();
    return type ? type : builder.getIndexType();
  }

  template <class Op, class... Attributes>
  static IntExpr binary(const IntExpr &a, const IntExpr &b,
                        Attributes... attributes) {
    if (isUnknown(a) || isUnknown(b) || (!a.builder && !b.builder))
      return IntExpr::unknown();
    ImplicitLocOpBuilder &builder = *(a.builder ? a.builder : b.builder);
    bool logical = llvm::is_one_of<Op, arith::AndIOp, arith::OrIOp,
                                   arith::XOrIOp>::value &&
                   isCondition(a) && isCondition(b);
    Type type = logical ? builder.getI1Type() : commonType(builder, a, b);
    Value left = a.get(builder, type);
    Value right = b.get(builder, type);
    return {builder,
            Op::create(builder, attributes..., left, right).getResult()};
  }

  static IntExpr select(const IntExpr &condition, const IntExpr &a,
                        const IntExpr &b) {
    if (condition.constant)
      return condition.is(0) ? b : a;
    if (a.isSameAs(b))
      return a;
    if (isUnknown(condition) || isUnknown(a) || isUnknown(b))
      return IntExpr::unknown();
    ImplicitLocOpBuilder &builder = *condition.builder;
    Type type = isCondition(a) && isCondition(b) ? builder.getI1Type()
                                                 : commonType(builder, a, b);
    Value holds = condition.getCondition(builder);
    Value left = a.get(builder, type);
    Value right = b.get(builder, type);
    return {builder,
            arith::SelectOp::create(builder, holds, left, right).getResult()};
  }

  template <class Fold>
  static std::optional<IntExpr> fold(const IntExpr &a, const IntExpr &b,
                                     Fold compute) {
    if (a.constant && b.constant)
      return IntExpr(compute(*a.constant, *b.constant));
    return std::nullopt;
  }
};

using Emit = IntEmitter;

IntExpr::IntExpr(ImplicitLocOpBuilder &builder, OpFoldResult source)
    : builder(&builder) {
  auto attribute =
      dyn_cast_if_present<IntegerAttr>(dyn_cast<Attribute>(source));
  if (attribute || matchPattern(cast<Value>(source), m_Constant(&attribute)))
    constant = attribute.getType().isInteger(1)
                   ? static_cast<int64_t>(attribute.getValue().getZExtValue())
                   : attribute.getValue().getSExtValue();
  else
    value = cast<Value>(source);
}

IntExpr IntExpr::unknown() {
  IntExpr result;
  result.constant.reset();
  return result;
}

IntExpr IntExpr::fromStatic(int64_t value) {
  return ShapedType::isDynamic(value) ? unknown() : IntExpr(value);
}

int64_t IntExpr::toStatic() const {
  return constant.value_or(ShapedType::kDynamic);
}

bool IntExpr::isSameAs(const IntExpr &other) const {
  return constant ? constant == other.constant : value && value == other.value;
}

Value IntExpr::get(ImplicitLocOpBuilder &builder, Type type) const {
  if (!type)
    type = builder.getIndexType();
  if (constant) {
    APInt bits(type.isIndex() ? 64 : type.getIntOrFloatBitWidth(), *constant,
               /*isSigned=*/true, /*implicitTrunc=*/true);
    return arith::ConstantOp::create(builder, IntegerAttr::get(type, bits));
  }
  Type from = value.getType();
  if (from == type)
    return value;
  if (from.isInteger(1)) {
    Value one = IntExpr(1).get(builder, type);
    return arith::SelectOp::create(builder, value, one,
                                   IntExpr(0).get(builder, type));
  }
  if (from.isIndex() || type.isIndex())
    return arith::IndexCastUIOp::create(builder, type, value);
  if (from.getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return arith::ExtUIOp::create(builder, type, value);
  return arith::TruncIOp::create(builder, type, value);
}

Value IntExpr::getCondition(ImplicitLocOpBuilder &builder) const {
  return (*this != 0).get(builder, builder.getI1Type());
}

static int64_t saturate(std::optional<int64_t> exact, bool negative) {
  return exact.value_or(negative ? -INT64_MAX : INT64_MAX);
}

IntExpr operator+(const IntExpr &a, const IntExpr &b) {
  if (auto sum = Emit::fold(a, b, [](int64_t x, int64_t y) {
        return saturate(llvm::checkedAdd(x, y), x < 0);
      }))
    return *sum;
  if (a.is(0) || b.is(0))
    return a.is(0) ? b : a;
  return Emit::binary<arith::AddIOp>(a, b);
}

IntExpr operator-(const IntExpr &a, const IntExpr &b) {
  if (auto difference = Emit::fold(a, b, [](int64_t x, int64_t y) {
        return saturate(llvm::checkedSub(x, y), x < 0);
      }))
    return *difference;
  if (b.is(0))
    return a;
  return a.isSameAs(b) ? 0 : Emit::binary<arith::SubIOp>(a, b);
}

IntExpr operator*(const IntExpr &a, const IntExpr &b) {
  if (auto product = Emit::fold(a, b, [](int64_t x, int64_t y) {
        return saturate(llvm::checkedMul(x, y), (x < 0) != (y < 0));
      }))
    return *product;
  if (a.is(0) || b.is(0))
    return 0;
  if (a.is(1) || b.is(1))
    return a.is(1) ? b : a;
  return Emit::binary<arith::MulIOp>(a, b);
}

// A constant divisor of zero gives zero: a failing check always precedes it.
IntExpr operator/(const IntExpr &a, const IntExpr &b) {
  if (a.is(0) || b.is(0))
    return 0;
  if (b.is(1) || b.is(-1))
    return a * b;
  if (auto quotient = Emit::fold(a, b, std::divides()))
    return *quotient;
  return Emit::isSigned(a, b) ? Emit::binary<arith::DivSIOp>(a, b)
                              : Emit::binary<arith::DivUIOp>(a, b);
}

IntExpr operator%(const IntExpr &a, const IntExpr &b) {
  if (a.is(0) || b.is(0) || b.is(1) || b.is(-1))
    return 0;
  if (auto remainder = Emit::fold(a, b, std::modulus()))
    return *remainder;
  return Emit::isSigned(a, b) ? Emit::binary<arith::RemSIOp>(a, b)
                              : Emit::binary<arith::RemUIOp>(a, b);
}

IntExpr operator&(const IntExpr &a, const IntExpr &b) {
  if (auto bits = Emit::fold(a, b, std::bit_and()))
    return *bits;
  if (a.is(0) || b.is(0))
    return 0;
  if (Emit::isCondition(a) && Emit::isCondition(b) && (a.is(1) || b.is(1)))
    return a.is(1) ? b : a;
  return Emit::binary<arith::AndIOp>(a, b);
}

IntExpr operator|(const IntExpr &a, const IntExpr &b) {
  if (auto bits = Emit::fold(a, b, std::bit_or()))
    return *bits;
  if (a.is(0) || b.is(0))
    return a.is(0) ? b : a;
  if (Emit::isCondition(a) && Emit::isCondition(b) && (a.is(1) || b.is(1)))
    return 1;
  return Emit::binary<arith::OrIOp>(a, b);
}

IntExpr operator^(const IntExpr &a, const IntExpr &b) {
  if (auto bits = Emit::fold(a, b, std::bit_xor()))
    return *bits;
  return Emit::binary<arith::XOrIOp>(a, b);
}

IntExpr operator<<(const IntExpr &a, const IntExpr &b) {
  if (auto bits = Emit::fold(a, b, [](uint64_t x, uint64_t y) {
        return static_cast<int64_t>(x << (y & 63));
      }))
    return *bits;
  return b.is(0) ? a : Emit::binary<arith::ShLIOp>(a, b);
}

IntExpr operator>>(const IntExpr &a, const IntExpr &b) {
  if (auto bits = Emit::fold(a, b, [](uint64_t x, uint64_t y) {
        return static_cast<int64_t>(x >> (y & 63));
      }))
    return *bits;
  return b.is(0) ? a : Emit::binary<arith::ShRUIOp>(a, b);
}

IntExpr operator==(const IntExpr &a, const IntExpr &b) {
  if (auto equal = Emit::fold(a, b, std::equal_to()))
    return *equal;
  if (b.is(0) && Emit::isCondition(a))
    return a ^ 1;
  return a.isSameAs(b)
             ? 1
             : Emit::binary<arith::CmpIOp>(a, b, arith::CmpIPredicate::eq);
}

IntExpr operator!=(const IntExpr &a, const IntExpr &b) {
  if (auto differs = Emit::fold(a, b, std::not_equal_to()))
    return *differs;
  if (b.is(0) && Emit::isCondition(a))
    return a;
  return a.isSameAs(b)
             ? 0
             : Emit::binary<arith::CmpIOp>(a, b, arith::CmpIPredicate::ne);
}

IntExpr operator<(const IntExpr &a, const IntExpr &b) {
  if (auto less = Emit::fold(a, b, std::less()))
    return *less;
  return a.isSameAs(b)
             ? 0
             : Emit::binary<arith::CmpIOp>(a, b, arith::CmpIPredicate::slt);
}

IntExpr operator<=(const IntExpr &a, const IntExpr &b) {
  if (auto atMost = Emit::fold(a, b, std::less_equal()))
    return *atMost;
  return a.isSameAs(b)
             ? 1
             : Emit::binary<arith::CmpIOp>(a, b, arith::CmpIPredicate::sle);
}

IntExpr min(const IntExpr &a, const IntExpr &b) {
  if (auto least =
          Emit::fold(a, b, [](int64_t x, int64_t y) { return std::min(x, y); }))
    return *least;
  return a.isSameAs(b) ? a : Emit::binary<arith::MinSIOp>(a, b);
}

IntExpr max(const IntExpr &a, const IntExpr &b) {
  if (auto greatest =
          Emit::fold(a, b, [](int64_t x, int64_t y) { return std::max(x, y); }))
    return *greatest;
  return a.isSameAs(b) ? a : Emit::binary<arith::MaxSIOp>(a, b);
}

IntExpr select(const IntExpr &condition, const IntExpr &a, const IntExpr &b) {
  return Emit::select(condition, a, b);
}

} // namespace mlir::nd
