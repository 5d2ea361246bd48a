#ifndef ND_LIB_CONVERSION_GPUTOSPIRV_OPENCL_TOTALARITHMETIC_H
#define ND_LIB_CONVERSION_GPUTOSPIRV_OPENCL_TOTALARITHMETIC_H

#include "mlir/IR/Operation.h"

namespace mlir::nd {

/// Kernels may shift too far, divide by zero, convert a NaN to an integer or
/// read past their `nd.staging`, in an idle lane or where any value will do.
/// Vulkan's drivers then give some value. OpenCL's trap, or drop all that
/// depends on it, so this keeps the operands in range, those of the library's
/// rounding functions too. It also spells out `math.ctlz`, which upstream
/// cannot convert for OpenCL, and `arith.uitofp`, which PoCL can get wrong.
void makeArithmeticTotal(Operation *root);

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_GPUTOSPIRV_OPENCL_TOTALARITHMETIC_H
