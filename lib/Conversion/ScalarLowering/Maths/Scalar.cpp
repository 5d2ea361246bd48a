#include "Scalar.h"

namespace mlir::nd::scalar {
using FloatTest = arith::CmpFPredicate;
using IntTest = arith::CmpIPredicate;

static std::pair<Scalar, Scalar> resolve(Operand a, Operand b) {
  Scalar typed = a.scalar.value ? a.scalar : b.scalar;
  return {typed.like(a), typed.like(b)};
}

template <class IntOp, class FloatOp = IntOp>
static Scalar binary(Operand a, Operand b) {
  auto [x, y] = resolve(a, b);
  return x.isFloat() ? apply<FloatOp>(x, y) : apply<IntOp>(x, y);
}

static Scalar compare(IntTest intTest, FloatTest floatTest, Operand a,
                      Operand b) {
  auto [x, y] = resolve(a, b);
  Emitter &e = *x.emitter;
  if (x.isFloat())
    return e.fold(
        arith::CmpFOp::create(e.builder, e.loc, floatTest, x.value, y.value));
  return e.fold(
      arith::CmpIOp::create(e.builder, e.loc, intTest, x.value, y.value));
}

Scalar withFlags(Scalar result, arith::FastMathFlags flags) {
  if (auto op = result.value.getDefiningOp<arith::ArithFastMathInterface>())
    op->setAttr(op.getFastMathAttrName(),
                arith::FastMathFlagsAttr::get(op.getContext(), flags));
  return result;
}

Scalar operator+(Operand a, Operand b) {
  return binary<arith::AddIOp, arith::AddFOp>(a, b);
}
Scalar operator-(Operand a, Operand b) {
  return binary<arith::SubIOp, arith::SubFOp>(a, b);
}
Scalar operator*(Operand a, Operand b) {
  return binary<arith::MulIOp, arith::MulFOp>(a, b);
}
Scalar operator/(Operand a, Operand b) {
  return binary<arith::DivUIOp, arith::DivFOp>(a, b);
}
Scalar operator-(Scalar a) {
  return a.isFloat() ? apply<arith::NegFOp>(a) : 0 - a;
}

Scalar operator&(Operand a, Operand b) { return binary<arith::AndIOp>(a, b); }
Scalar operator|(Operand a, Operand b) { return binary<arith::OrIOp>(a, b); }
Scalar operator^(Operand a, Operand b) { return binary<arith::XOrIOp>(a, b); }
Scalar operator~(Scalar a) { return a ^ -1; }
Scalar operator<<(Operand a, Operand count) {
  return binary<arith::ShLIOp>(a, count);
}
Scalar operator>>(Operand a, Operand count) {
  return binary<arith::ShRUIOp>(a, count);
}
Scalar shiftRightSigned(Operand a, Operand count) {
  return binary<arith::ShRSIOp>(a, count);
}

Scalar operator<(Operand a, Operand b) {
  return compare(IntTest::slt, FloatTest::OLT, a, b);
}
Scalar operator<=(Operand a, Operand b) {
  return compare(IntTest::sle, FloatTest::OLE, a, b);
}
Scalar operator>(Operand a, Operand b) {
  return compare(IntTest::sgt, FloatTest::OGT, a, b);
}
Scalar operator>=(Operand a, Operand b) {
  return compare(IntTest::sge, FloatTest::OGE, a, b);
}
Scalar equal(Operand a, Operand b) {
  return compare(IntTest::eq, FloatTest::OEQ, a, b);
}
Scalar notEqual(Operand a, Operand b) {
  return compare(IntTest::ne, FloatTest::UNE, a, b);
}
Scalar lessUnsigned(Operand a, Operand b) {
  return compare(IntTest::ult, {}, a, b);
}

Scalar select(Scalar condition, Operand whenTrue, Operand whenFalse) {
  auto [x, y] = resolve(whenTrue, whenFalse);
  if (auto known = dyn_cast_if_present<BoolAttr>(condition.constant()))
    return known.getValue() ? x : y;
  return x.emitter->create<arith::SelectOp>(x.type(), {condition, x, y});
}

Scalar atMost(Scalar x, Operand limit) {
  return x.isFloat() ? select(x > limit, limit, x)
                     : apply<arith::MinSIOp>(x, limit);
}

Scalar atLeast(Scalar x, Operand limit) {
  return x.isFloat() ? select(x < limit, limit, x)
                     : apply<arith::MaxSIOp>(x, limit);
}

Scalar unless(Scalar rare, Scalar usual, function_ref<Scalar()> repair) {
  return rare.emitter->branch(
      rare, [&] { return Scalars{repair()}; },
      [&] { return Scalars{usual}; })[0];
}

Scalar resize(Scalar x, unsigned width, bool isSigned) {
  Emitter &e = *x.emitter;
  Type type = e.builder.getIntegerType(width);
  if (width == x.width())
    return x;
  if (width < x.width())
    return e.create<arith::TruncIOp>(type, x);
  if (isSigned && !e.target.needs(ndopt::Workaround::ExtendSignsByShifts))
    return e.create<arith::ExtSIOp>(type, x);
  // Mesa 22 compares a sign-extended `i32` wrongly with a constant.
  Scalar wide = e.create<arith::ExtUIOp>(type, x);
  unsigned spare = width - x.width();
  return isSigned ? shiftRightSigned(wide << spare, spare) : wide;
}

static Scalar bitcast(Scalar x, Type type) {
  if (auto inverse = x.value.getDefiningOp<arith::BitcastOp>();
      inverse && inverse.getIn().getType() == type)
    return x.emitter->wrap(inverse.getIn());
  return x.emitter->create<arith::BitcastOp>(type, x);
}

Scalar bitsOf(Scalar x) {
  return x.isFloat() ? bitcast(x, x.emitter->builder.getIntegerType(x.width()))
                     : x;
}

Scalar fromBits(Scalar bits) {
  Builder &builder = bits.emitter->builder;
  return bitcast(bits, bits.width() == 32 ? builder.getF32Type()
                                          : builder.getF64Type());
}

Scalar toFloat(Scalar x, Type type) {
  Emitter &e = *x.emitter;
  if (x.type() == type)
    return x;
  if (!x.isFloat())
    return e.create<arith::SIToFPOp>(type, x);
  if (x.width() < type.getIntOrFloatBitWidth())
    return e.create<arith::ExtFOp>(type, x);
  // Upstream's folder declines a conversion that rounds.
  if (auto known = dyn_cast_if_present<FloatAttr>(x.constant()))
    return e.constant(type, known.getValueAsDouble());
  return e.create<arith::TruncFOp>(type, x);
}

} // namespace mlir::nd::scalar
