#include "Subroutines.h"

#include "Floats.h"

namespace mlir::nd::scalar {

Scalar longQuotient(Scalar dividend, Scalar divisor) {
  Emitter &e = *dividend.emitter;
  auto toSingle = [&](Scalar x) {
    return e.create<arith::UIToFPOp>(e.builder.getF32Type(), x);
  };
  // Long division by 16 bits. The margin exceeds all rounding errors, so a
  // digit is never too large, and leaves less than two of its units.
  Scalar inverse = roughReciprocal(toSingle(divisor)) * (1 - twoTo(-19));
  Scalar quotient = dividend.like(0);
  Scalar rest = dividend;
  for (int place : {48, 32, 16, 0}) {
    Scalar estimate = toSingle(rest) * (inverse * twoTo(-place));
    Scalar digit =
        resize(e.create<arith::FPToUIOp>(e.builder.getI32Type(), estimate), 64);
    quotient = quotient + (digit << place);
    rest = rest - ((digit * divisor) << place);
  }
  return select(lessUnsigned(rest, divisor), quotient, quotient + 1);
}

Scalar singleToLong(Scalar x) {
  Format format(x);
  Scalar exponent = (magnitudeBits(x) >> format.fraction) - format.bias;
  Scalar digits = (bitsOf(x) << (31 - format.fraction)) | format.sign;
  Scalar size = (resize(digits, 64) << 32) >> resize(~exponent & 63, 64);
  return select(exponent < 0, 0, select(signBit(x), -size, size));
}

Scalar extendBits(Scalar bits, Type from, Type to) {
  Format narrow(from);
  Format wide(to);
  Scalar size = bits & (narrow.sign - 1);
  Scalar moved = resize(size, wide.width) << (wide.fraction - narrow.fraction);
  uint64_t rebias = (wide.bias - narrow.bias) * wide.smallestNormal;
  Scalar normal =
      moved + select(size < narrow.infinity, rebias, moved.like(2 * rebias));
  Scalar subnormal =
      toFloat(size, to) * twoTo(1 - narrow.bias - narrow.fraction);
  Scalar sign = resize(bits & narrow.sign, wide.width)
                << (wide.width - narrow.width);
  return fromBits(
      select(size < narrow.smallestNormal, bitsOf(subnormal), normal) | sign);
}

} // namespace mlir::nd::scalar
