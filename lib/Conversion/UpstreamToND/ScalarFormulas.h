// Functions that upstream has and nd lacks, written in nd's elementwise ops.
// Each takes scalars, or tensors of one shape.

#ifndef ND_LIB_CONVERSION_UPSTREAMTOND_SCALARFORMULAS_H
#define ND_LIB_CONVERSION_UPSTREAMTOND_SCALARFORMULAS_H

#include "ArrayBuilder.h"

namespace mlir::nd {

/// Of unsigned integers.
Value countOnes(ArrayBuilder &builder, Value x);
Value countLeadingZeros(ArrayBuilder &builder, Value x);
Value countTrailingZeros(ArrayBuilder &builder, Value x);

/// Of real floats. The result may have a wider type.
Value cubeRoot(ArrayBuilder &builder, Value x);
Value complementaryError(ArrayBuilder &builder, Value x);
/// `a * b + c`, without the rounding of the product.
Value multiplyAdd(ArrayBuilder &builder, Value a, Value b, Value c);

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_UPSTREAMTOND_SCALARFORMULAS_H
