// Functions of complex numbers, with the special values and branch cuts of C's
// Annex G. They are written in `math` ops, which are expanded afterwards.

#ifndef ND_LIB_CONVERSION_SCALARLOWERING_MATHS_COMPLEX_H
#define ND_LIB_CONVERSION_SCALARLOWERING_MATHS_COMPLEX_H

#include "Floats.h"

namespace mlir::nd::scalar {

struct Complex {
  Scalar re;
  Scalar im;
};

/// The parts of a value of complex type, and the inverse.
Complex partsOf(Scalar z);
Scalar join(Complex z);
Complex select(Scalar condition, Complex whenTrue, Complex whenFalse);
Complex branch(Scalar condition, function_ref<Complex()> whenTrue,
               function_ref<Complex()> whenFalse);
/// Calls `function`, which is emitted once under `name`.
Complex outline(StringRef name, Complex (*function)(Complex), Complex z);
Complex outline(StringRef name, Complex (*function)(Complex, Complex),
                Complex z, Complex w);

Scalar hypot(Scalar x, Scalar y);

namespace cx {

/// The textbook formulas, whose ops take `flags`.
Complex basicMultiply(Complex z, Complex w, arith::FastMathFlags flags = {});
Complex basicDivide(Complex z, Complex w, arith::FastMathFlags flags = {});
Complex multiply(Complex z, Complex w, arith::FastMathFlags flags = {});
Complex divide(Complex z, Complex w);
Complex sign(Complex z);
Complex sqrt(Complex z);

Complex exp(Complex z);
Complex exp2(Complex z);
Complex expm1(Complex z);
Complex log(Complex z);
Complex log1p(Complex z);
Complex pow(Complex z, Complex w);

Complex sin(Complex z);
Complex cos(Complex z);
Complex tan(Complex z);
Complex sinh(Complex z);
Complex cosh(Complex z);
Complex tanh(Complex z);
Complex asin(Complex z);
Complex acos(Complex z);
Complex atan(Complex z);
Complex asinh(Complex z);
Complex acosh(Complex z);
Complex atanh(Complex z);

} // namespace cx
} // namespace mlir::nd::scalar

#endif // ND_LIB_CONVERSION_SCALARLOWERING_MATHS_COMPLEX_H
