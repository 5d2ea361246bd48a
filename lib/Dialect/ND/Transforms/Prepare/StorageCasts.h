#ifndef ND_LIB_DIALECT_ND_TRANSFORMS_PREPARE_STORAGECASTS_H
#define ND_LIB_DIALECT_ND_TRANSFORMS_PREPARE_STORAGECASTS_H

#include "mlir/IR/Builders.h"

namespace mlir::nd {

/// `nd.cast` of a scalar or a tensor from the type `from` to `to`, in ops that
/// know no storage type. Such a type comes and goes as the low bits of its
/// device type, and the result's other bits are 0.
Value expandStorageCast(ImplicitLocOpBuilder &builder, Value input, Type from,
                        Type to);

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_TRANSFORMS_PREPARE_STORAGECASTS_H
