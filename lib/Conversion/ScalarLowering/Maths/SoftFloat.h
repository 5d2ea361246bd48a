// IEEE 754 arithmetic in integers, for a float type that the device lacks or
// does not compute exactly. It rounds to nearest even and keeps subnormals.
// Floats come and go as their bits: an i32 for f32, an i64 for f64.

#ifndef ND_LIB_CONVERSION_SCALARLOWERING_MATHS_SOFTFLOAT_H
#define ND_LIB_CONVERSION_SCALARLOWERING_MATHS_SOFTFLOAT_H

#include "Floats.h"

namespace mlir::nd::scalar::soft {

Scalar add(Scalar a, Scalar b);
Scalar multiply(Scalar a, Scalar b);
/// `a * b + c`, rounded once.
Scalar multiplyAdd(Scalar a, Scalar b, Scalar c);
Scalar divide(Scalar a, Scalar b);
Scalar sqrt(Scalar x);
Scalar floor(Scalar x);
Scalar compare(arith::CmpFPredicate predicate, Scalar a, Scalar b);

/// Between float types; here the bits of a half are an i16.
Scalar convert(Scalar x, const Format &from, const Format &to);
/// Of an i64.
Scalar fromInteger(Scalar x, bool isSigned, const Format &to);
/// Rounds a number that fits towards zero, to a signed or unsigned i64.
Scalar toInteger(Scalar x);

/// Horner's rule in fixed point, which is a tenth of the work. `x` and every
/// partial sum must be within [-1, 1]; the error before rounding is below
/// 2^-60 a term.
Scalar polynomial(Scalar x, std::span<const double> coefficients);

} // namespace mlir::nd::scalar::soft

#endif // ND_LIB_CONVERSION_SCALARLOWERING_MATHS_SOFTFLOAT_H
