// The pieces that functions of f32 and f64 are built from. They rely only on
// what Vulkan promises: correctly rounded sums and products, and a reciprocal
// square root of about f32's precision.

#ifndef ND_LIB_CONVERSION_SCALARLOWERING_MATHS_FLOATS_H
#define ND_LIB_CONVERSION_SCALARLOWERING_MATHS_FLOATS_H

#include "Scalar.h"

#include <cmath>
#include <limits>
#include <numbers>
#include <span>

namespace mlir::nd::scalar {

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

inline double twoTo(int exponent) { return std::ldexp(1.0, exponent); }

/// The bit fields of a float type.
struct Format {
  explicit Format(Type type);
  explicit Format(Scalar x) : Format(x.type()) {}

  int width;
  /// The stored bits of the significand.
  int fraction;
  int bias;
  uint64_t sign;
  uint64_t smallestNormal;
  uint64_t one;
  uint64_t infinity;
  uint64_t nan;
};

/// Numbers that differ between f32 and f64.
struct Table {
  std::span<const double> f32;
  std::span<const double> f64;

  std::span<const double> of(Scalar x) const {
    return x.width() == 32 ? f32 : f64;
  }
};

/// Whether `type` will be computed in integers (SoftFloat.h). Then
/// multiply-adds, quotients and roots are IEEE's too, and all cost about the
/// same.
bool isEmulated(const ndopt::Target &target, Type type);
bool isEmulated(Scalar x);
/// Whether the device might treat a non-zero `x` as zero.
bool mayFlush(Scalar x);
bool hasFma(Scalar x);

/// For arithmetic: it may flush a subnormal, as `magnitude` does not.
Scalar abs(Scalar x);
Scalar magnitude(Scalar x);
Scalar magnitudeBits(Scalar x);
Scalar copySign(Scalar x, Scalar sign);
/// `x`, negated if `sign` has its sign bit set.
Scalar timesSign(Scalar x, Scalar sign);
/// Unlike `-x`, it never flushes.
Scalar negated(Scalar x);
Scalar signBit(Scalar x);
Scalar isZero(Scalar x);
Scalar isNan(Scalar x);
Scalar eitherNan(Scalar a, Scalar b);
Scalar isInf(Scalar x);
Scalar isFinite(Scalar x);
Scalar isWhole(Scalar x);
/// Limits the magnitude, and keeps a NaN.
Scalar clampTo(Scalar x, double limit);
/// `result`, or `x` itself where a function that starts as `x` rounds to it.
Scalar keepTiny(Scalar x, Scalar result);

/// A finite, non-zero magnitude as `significand * 2^exponent`, the significand
/// being in [1, 2) even for a subnormal. Exponents are as wide as their floats.
struct Unpacked {
  Scalar significand;
  Scalar exponent;
};
Unpacked unpack(Scalar x);
/// For an exponent of a normal number.
Scalar powerOfTwo(Scalar exponent);
/// `x * 2^exponent` for any exponent.
Scalar scale(Scalar x, Scalar exponent);

/// The nearest integer to a number below 2^22 (2^51 in f64), in both forms.
struct Rounded {
  Scalar real;
  Scalar integer;
};
Rounded roundProduct(Scalar x, double factor);

/// `a * b + c`, fused if the target can.
Scalar mad(Scalar a, Operand b, Operand c);
/// Coefficients start with the constant term.
Scalar widePolynomial(Scalar x, const Table &coefficients);
/// Likewise, where `x` and the partial sums of Horner's rule are within
/// [-1, 1]. Any other `x`, NaN included, gives any result.
Scalar polynomial(Scalar x, const Table &coefficients);
/// `x + x^3 P(x^2)`.
Scalar oddPolynomial(Scalar x, const Table &coefficients);

/// A number of about twice the precision: the unevaluated sum of its parts.
struct Pair {
  Scalar high;
  Scalar low;
};
Pair exactSum(Scalar a, Scalar b);
/// Needs `a` to be the larger, or a multiple of the last place of `b`.
Pair orderedSum(Scalar a, Scalar b);
Pair exactProduct(Scalar a, Operand b);
Pair operator*(Pair a, Pair b);
/// The first two entries of `parts`, as the type of `x`.
Pair pairLike(Scalar x, const Table &parts);
/// `c - a * b` with an exact product, for when the two nearly cancel.
Scalar residual(Operand c, Scalar a, Operand b);

/// Marks a new op as the device's own approximate instruction.
Scalar approximate(Scalar result);
/// These need operands between 2^-120 and 2^120, whatever their type, though a
/// dividend may be larger or smaller. The rough ones are good to a few ULP, the
/// near ones to just over half of one.
Scalar roughReciprocal(Scalar x);
/// Not for an emulated type.
Scalar roughInverseSqrt(Scalar x);
Scalar nearQuotient(Operand dividend, Scalar divisor);
/// Also takes zero.
Scalar nearSqrt(Scalar x);

} // namespace mlir::nd::scalar

#endif // ND_LIB_CONVERSION_SCALARLOWERING_MATHS_FLOATS_H
