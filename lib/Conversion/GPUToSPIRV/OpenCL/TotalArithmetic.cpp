#include "TotalArithmetic.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

namespace {

/// Builds just before one op.
struct Guard : ImplicitLocOpBuilder {
  explicit Guard(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op), op(op),
        type(op->getResult(0).getType()),
        width(getElementTypeOrSelf(type).getIntOrFloatBitWidth()) {}

  Value splat(Type of, TypedAttr element) {
    if (auto vector = dyn_cast<VectorType>(of))
      element = DenseElementsAttr::get(vector, Attribute(element));
    return arith::ConstantOp::create(*this, element);
  }
  Value integer(int64_t value) {
    return splat(type, getIntegerAttr(getElementTypeOrSelf(type), value));
  }

  void maskShift() {
    Value count = op->getOperand(1);
    if (APInt known;
        !matchPattern(count, m_ConstantInt(&known)) || known.uge(width))
      op->setOperand(1,
                     arith::AndIOp::create(*this, count, integer(width - 1)));
  }

  void avoidZeroDivisor() {
    Value divisor = op->getOperand(1);
    if (APInt known;
        !matchPattern(divisor, m_ConstantInt(&known)) || known.isZero())
      op->setOperand(1, arith::MaxUIOp::create(*this, divisor, integer(1)));
  }

  void clampConverted(bool isSigned) {
    Value x = op->getOperand(0);
    auto real = cast<FloatType>(getElementTypeOrSelf(x));
    // Gives the bound for a NaN too.
    auto bound = [&](arith::CmpFPredicate isWithin, const APInt &limit) {
      APFloat nearest(real.getFloatSemantics());
      nearest.convertFromAPInt(limit, isSigned, APFloat::rmTowardZero);
      Value edge = splat(x.getType(), getFloatAttr(real, nearest));
      x = arith::SelectOp::create(
          *this, arith::CmpFOp::create(*this, isWithin, x, edge), x, edge);
    };
    bound(arith::CmpFPredicate::OGT, isSigned ? APInt::getSignedMinValue(width)
                                              : APInt::getMinValue(width));
    bound(arith::CmpFPredicate::OLT, isSigned ? APInt::getSignedMaxValue(width)
                                              : APInt::getMaxValue(width));
    op->setOperand(0, x);
  }

  /// PoCL rounds by way of an integer, so it gets only numbers that may have a
  /// fraction.
  void roundOnlyFractions() {
    Value x = op->getOperand(0);
    auto real = cast<FloatType>(getElementTypeOrSelf(x));
    int fraction = static_cast<int>(real.getFPMantissaWidth()) - 1;
    Value whole = splat(type, getFloatAttr(real, std::ldexp(1.0, fraction)));
    Value isSmall =
        arith::CmpFOp::create(*this, arith::CmpFPredicate::OLT,
                              math::AbsFOp::create(*this, x), whole);
    op->setOperand(0, arith::SelectOp::create(*this, isSmall, x, whole));
    Value rounded = insert(op->clone())->getResult(0);
    op->replaceAllUsesWith(arith::SelectOp::create(*this, isSmall, rounded, x));
    op->erase();
  }

  /// LLVM's vectorizer can drop the sign extension of an integer that is
  /// converted as unsigned, so this converts it as signed.
  void convertAsSigned() {
    Value x = op->getOperand(0);
    auto word = cast<IntegerType>(getElementTypeOrSelf(x));
    auto real = cast<FloatType>(getElementTypeOrSelf(type));
    Value zero = splat(x.getType(), getIntegerAttr(word, 0));
    Value isLarge =
        arith::CmpIOp::create(*this, arith::CmpIPredicate::slt, x, zero);
    bool isExact = word.getWidth() <= real.getFPMantissaWidth();
    if (!isExact) {
      // Halved, with the lost bit kept for the rounding.
      Value one = splat(x.getType(), getIntegerAttr(word, 1));
      Value half =
          arith::OrIOp::create(*this, arith::ShRUIOp::create(*this, x, one),
                               arith::AndIOp::create(*this, x, one));
      x = arith::SelectOp::create(*this, isLarge, half, x);
    }
    Value converted = arith::SIToFPOp::create(*this, type, x);
    double range = std::ldexp(1.0, static_cast<int>(word.getWidth()));
    Value rest = isExact ? splat(type, getFloatAttr(real, range)) : converted;
    Value large = arith::AddFOp::create(*this, converted, rest);
    op->replaceAllUsesWith(
        arith::SelectOp::create(*this, isLarge, large, converted));
    op->erase();
  }

  /// Sets every bit below the leading one, and counts the others.
  void spellOutLeadingZeros() {
    Value x = op->getOperand(0);
    for (int64_t step = 1; step < width; step *= 2)
      x = arith::OrIOp::create(*this, x,
                               arith::ShRUIOp::create(*this, x, integer(step)));
    op->replaceAllUsesWith(
        spirv::BitCountOp::create(*this, spirv::NotOp::create(*this, x)));
    op->erase();
  }

  Operation *op;
  Type type;
  unsigned width;
};

void clampPosition(spirv::AccessChainOp element) {
  auto array = dyn_cast<spirv::ArrayType>(
      cast<spirv::PointerType>(element.getBasePtr().getType())
          .getPointeeType());
  if (!array ||
      llvm::none_of(element->getUsers(), llvm::IsaPred<spirv::LoadOp>))
    return;
  ImplicitLocOpBuilder builder(element.getLoc(), element);
  OpOperand &position = element.getIndicesMutable()[0];
  Value last = arith::ConstantIntOp::create(builder, position.get().getType(),
                                            array.getNumElements() - 1);
  position.set(arith::MinUIOp::create(builder, position.get(), last));
}

} // namespace

void nd::makeArithmeticTotal(Operation *root) {
  root->walk(clampPosition);
  root->walk([](Operation *op) {
    if (isa<math::FloorOp, math::CeilOp, math::RoundEvenOp>(op))
      return Guard(op).roundOnlyFractions();
    if (isa<arith::UIToFPOp>(op) &&
        !getElementTypeOrSelf(op->getOperand(0)).isInteger(1))
      return Guard(op).convertAsSigned();
    if (op->getNumResults() != 1 ||
        !isa<IntegerType>(getElementTypeOrSelf(op->getResult(0))))
      return;
    if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
      Guard(op).maskShift();
    else if (isa<arith::DivUIOp, arith::RemUIOp, arith::DivSIOp,
                 arith::RemSIOp>(op))
      Guard(op).avoidZeroDivisor();
    else if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
      Guard(op).clampConverted(isa<arith::FPToSIOp>(op));
    else if (isa<math::CountLeadingZerosOp>(op))
      Guard(op).spellOutLeadingZeros();
  });
}
