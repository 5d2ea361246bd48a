#include "Maths/Complex.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "nd/Conversion/ScalarLowering.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nd {
#define GEN_PASS_DEF_EXPANDCOMPLEX
#include "nd/Conversion/ScalarLowering.h.inc"
} // namespace mlir::nd

using namespace mlir;
using namespace mlir::nd;
using namespace mlir::nd::scalar;
using arith::FastMathFlags;

static FastMathFlags flagsOf(Operation *op) {
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  arith::FastMathFlagsAttr flags =
      flagged ? flagged.getFastMathFlagsAttr() : nullptr;
  return flags ? flags.getValue() : FastMathFlags::none;
}

static bool hasBasicRange(Operation *op) {
  return bitEnumContainsAll(flagsOf(op),
                            FastMathFlags::nnan | FastMathFlags::ninf);
}

/// The flags that the ops on the parts inherit.
static FastMathFlags partFlags(Operation *op) {
  return flagsOf(op) & (FastMathFlags::contract | FastMathFlags::afn);
}

static bool contracts(Operation *op) {
  return bitEnumContainsAll(flagsOf(op), FastMathFlags::contract);
}

/// Whether `op` is a product that only feeds a sum, which will expand it.
static bool fusesIntoSum(Operation *op) {
  if (!isa_and_present<complex::MulOp>(op) || !hasBasicRange(op) ||
      !contracts(op) || !op->hasOneUse())
    return false;
  Operation *user = *op->user_begin();
  // If both terms are products, the second is the one.
  return isa<complex::AddOp>(user) && contracts(user) &&
         (user->getOperand(1) == op->getResult(0) ||
          !fusesIntoSum(user->getOperand(1).getDefiningOp()));
}

static Complex multiplyAdd(Complex z, Complex w, Complex sum) {
  auto step = [](Scalar a, Scalar b, Scalar c) {
    if (hasFma(a))
      return mad(a, b, c);
    return withFlags(withFlags(a * b, FastMathFlags::contract) + c,
                     FastMathFlags::contract);
  };
  return {step(-z.im, w.im, step(z.re, w.re, sum.re)),
          step(z.im, w.re, step(z.re, w.im, sum.im))};
}

static Complex expandSum(Emitter &e, Operation *op) {
  auto operand = [&](Operation *user, unsigned i) {
    return partsOf(e.wrap(user->getOperand(i)));
  };
  for (unsigned i : {0U, 1U})
    if (Operation *product = op->getOperand(i).getDefiningOp();
        fusesIntoSum(product))
      return multiplyAdd(operand(product, 0), operand(product, 1),
                         operand(op, 1 - i));
  Complex z = operand(op, 0);
  Complex w = operand(op, 1);
  return {withFlags(z.re + w.re, partFlags(op)),
          withFlags(z.im + w.im, partFlags(op))};
}

static auto libraryFunction(StringRef name) {
  static const llvm::StringMap<Complex (*)(Complex)> functions = {
      {"sign", cx::sign},   {"sqrt", cx::sqrt}, {"exp", cx::exp},
      {"expm1", cx::expm1}, {"log", cx::log},   {"log1p", cx::log1p},
      {"sin", cx::sin},     {"cos", cx::cos},   {"tan", cx::tan},
      {"tanh", cx::tanh}};
  return functions.lookup(name);
}

static std::optional<Complex> expandComplexResult(Operation *op, Complex z,
                                                  Complex w) {
  StringRef name = op->getName().stripDialect();
  FastMathFlags flags = partFlags(op);
  if (isa<complex::SubOp>(op))
    return Complex{withFlags(z.re - w.re, flags),
                   withFlags(z.im - w.im, flags)};
  if (isa<complex::MulOp>(op))
    return hasBasicRange(op) ? cx::basicMultiply(z, w, flags)
                             : cx::multiply(z, w, flags);
  if (isa<complex::DivOp>(op))
    return hasBasicRange(op) ? cx::basicDivide(z, w, flags)
                             : outline(name, cx::divide, z, w);
  if (isa<complex::PowOp>(op))
    return outline(name, cx::pow, z, w);
  if (isa<complex::NegOp>(op))
    return Complex{negated(z.re), negated(z.im)};
  if (isa<complex::ConjOp>(op))
    return Complex{z.re, negated(z.im)};
  if (auto function = libraryFunction(name))
    return outline(name, function, z);
  return std::nullopt;
}

static bool hasSupportedParts(Type type) {
  auto complex = dyn_cast<ComplexType>(type);
  return complex && isa<Float32Type, Float64Type>(complex.getElementType());
}

static Scalars expand(Emitter &e, Operation *op) {
  if (!isa_and_present<complex::ComplexDialect>(op->getDialect()) ||
      op->getNumOperands() == 0 ||
      !llvm::all_of(op->getOperandTypes(), hasSupportedParts) ||
      fusesIntoSum(op))
    return {};
  if (isa<complex::AddOp>(op))
    return {join(expandSum(e, op))};
  Complex z = partsOf(e.wrap(op->getOperands().front()));
  if (isa<complex::ReOp, complex::ImOp>(op))
    return {isa<complex::ReOp>(op) ? z.re : z.im};
  if (isa<complex::AbsOp>(op))
    return {hypot(z.re, z.im)};
  if (isa<complex::AngleOp>(op))
    return {apply<math::Atan2Op>(z.im, z.re)};
  std::optional<Complex> result =
      expandComplexResult(op, z, partsOf(e.wrap(op->getOperands().back())));
  return result ? Scalars{join(*result)} : Scalars();
}

void nd::expandComplex(Operation *root) { rewriteScalars(root, expand); }

namespace {
struct ExpandComplexPass : nd::impl::ExpandComplexBase<ExpandComplexPass> {
  void runOnOperation() override { expandComplex(getOperation()); }
};
} // namespace
