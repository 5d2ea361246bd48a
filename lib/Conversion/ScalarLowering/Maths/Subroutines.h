// Stand-ins for instructions that make NVIDIA's driver get unrelated integer
// arithmetic in the same kernel wrong. They seem to be the ones that it takes
// from a library of subroutines.

#ifndef ND_LIB_CONVERSION_SCALARLOWERING_MATHS_SUBROUTINES_H
#define ND_LIB_CONVERSION_SCALARLOWERING_MATHS_SUBROUTINES_H

#include "Scalar.h"

namespace mlir::nd::scalar {

/// Of unsigned 64-bit integers.
Scalar longQuotient(Scalar dividend, Scalar divisor);
/// Rounds an f32 that fits towards zero, to a signed or unsigned 64-bit
/// integer.
Scalar singleToLong(Scalar x);
/// The float of type `from` that has these bits, exactly, as the wider `to`.
Scalar extendBits(Scalar bits, Type from, Type to);

} // namespace mlir::nd::scalar

#endif // ND_LIB_CONVERSION_SCALARLOWERING_MATHS_SUBROUTINES_H
