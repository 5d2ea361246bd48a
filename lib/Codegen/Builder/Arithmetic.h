// The little arithmetic that schedules do on elements themselves.

#ifndef ND_LIB_CODEGEN_BUILDER_ARITHMETIC_H
#define ND_LIB_CODEGEN_BUILDER_ARITHMETIC_H

#include "KernelBuilder.h"

namespace mlir::nd {

/// As `nd.cast` does.
Words convert(KernelBuilder &builder, const Words &words, Type from, Type to);

/// `state + a * b` of real or complex floats, by the textbook formula, in fused
/// multiply-adds.
Words multiplyAdd(KernelBuilder &builder, Type type, const Words &state,
                  const Words &a, const Words &b);

DeviceInt isNaN(KernelBuilder &builder, Type type, ArrayRef<DeviceInt> words);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_BUILDER_ARITHMETIC_H
