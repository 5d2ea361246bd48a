// Functions of f32 and f64, for every input, in the device's own instructions.

#ifndef ND_LIB_CONVERSION_SCALARLOWERING_MATHS_REAL_H
#define ND_LIB_CONVERSION_SCALARLOWERING_MATHS_REAL_H

#include "Floats.h"

namespace mlir::nd::scalar::real {

/// On a `math` op of f32: the result will be rounded to f16 or bf16.
inline constexpr llvm::StringLiteral kHalfResultAttrName = "half_result";

// Correctly rounded.
Scalar divide(Scalar a, Scalar b);
/// The same bits, sooner if no other quotient shares the divisor.
Scalar divideOnce(Scalar a, Scalar b);
/// Exact for subnormals even on a device that flushes them, and slower.
Scalar divideWithSubnormals(Scalar a, Scalar b);
/// For f32 operands that were f16. It needs a fused multiply-add.
Scalar divideHalves(Scalar a, Scalar b);
Scalar sqrt(Scalar x);
Scalar fmod(Scalar a, Scalar b);

// Within 4 ULP.
Scalar exp(Scalar x);
Scalar exp2(Scalar x);
Scalar expm1(Scalar x);
Scalar sinh(Scalar x);
Scalar cosh(Scalar x);
Scalar tanh(Scalar x);
Scalar erf(Scalar x);

Scalar log(Scalar x);
Scalar log2(Scalar x);
Scalar log10(Scalar x);
Scalar log1p(Scalar x);
Scalar asinh(Scalar x);
Scalar acosh(Scalar x);
Scalar atanh(Scalar x);
Scalar logAddExp(Scalar a, Scalar b);
Scalar pow(Scalar x, Scalar y);

struct SinCos {
  Scalar sin;
  Scalar cos;
};
SinCos sincos(Scalar x);
Scalar tan(Scalar x);
Scalar asin(Scalar x);
Scalar acos(Scalar x);
Scalar atan(Scalar x);
Scalar atan2(Scalar y, Scalar x);

/// Good to 13 bits.
Scalar halfTanh(Scalar x);
/// For a result that will be rounded to f16: good to 17 bits within its range.
Scalar halfExp(Scalar x);
/// Likewise for bf16, and good to 15 bits.
Scalar brainExp(Scalar x);
/// Good to 16 bits, for halves below 2^16. An infinity gives NaN.
Scalar halfSin(Scalar x);
Scalar halfCos(Scalar x);
/// Close enough to half an ULP that exact powers come out exact.
Scalar expOfPair(Pair x);

} // namespace mlir::nd::scalar::real

#endif // ND_LIB_CONVERSION_SCALARLOWERING_MATHS_REAL_H
