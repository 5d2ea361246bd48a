// How the dialect's elements are held in types that every device has.

#ifndef ND_LIB_CONVERSION_SCALARLOWERING_ELEMENTS_H
#define ND_LIB_CONVERSION_SCALARLOWERING_ELEMENTS_H

#include "Maths/Floats.h"

namespace mlir::nd::scalar {

/// An element of `type`. Its carrier is an i32 with its bits, zero-extended, if
/// it is a narrower integer or float; otherwise it is the signless type itself.
struct Element {
  Scalar carrier;
  Type type;
};

Type carrierType(Type type);
inline bool isHalf(Type type) { return type.isF16() || type.isBF16(); }
inline bool isSigned(Type type) {
  return type.isSignlessInteger() && !type.isInteger(1);
}

Scalar fromWords(ArrayRef<Scalar> words, Type type);
Scalars toWords(Element x);

/// The value that a carrier stands for, as an i32, i64, f32 or f64.
Scalar widen(Element x);
/// The carrier of such a value, wrapped or rounded to `type`.
/// `isExact` says that `type` holds the value.
Scalar narrow(Scalar value, Type type, bool isExact = false);
/// Like `narrow`, but quicker for bf16, where it may lose a subnormal, and may
/// round either way within 2^-9 places of a tie. No sum, product or quotient of
/// two bf16 is that close without being a tie. `isScaled` says that `value` is
/// a number of `type` times a power of two.
Scalar narrowResult(Scalar value, Type type, bool isScaled = false);

/// The same integer, but if it has 64 bits, drivers cannot see where it came
/// from. NVIDIA's multiplies one that it knows to fit in 32 by -2^31 for 2^31.
Scalar conceal(Scalar x);

/// Whether `type` is f16 and the device's arithmetic on it is IEEE's.
bool isNativeHalf(Emitter &emitter, Type type);
Scalar toNativeHalf(Scalar carrier);
Scalar fromNativeHalf(Scalar half);

/// The carrier of `nd.cast`'s result.
Scalar convert(Element x, Type to);

/// An elementwise op, apart from its operands.
struct Function {
  StringRef name;
  Type resultType;
  arith::FastMathFlags flags;
};

/// Each gives the carrier of the result. Ops that only move an operand, and
/// those defined by other ops, do not reach them.
Scalar lowerIntegerOp(const Function &function, ArrayRef<Element> operands);
Scalar lowerFloatOp(const Function &function, ArrayRef<Element> operands);
Scalar lowerComplexOp(const Function &function, ArrayRef<Element> operands);

} // namespace mlir::nd::scalar

#endif // ND_LIB_CONVERSION_SCALARLOWERING_ELEMENTS_H
