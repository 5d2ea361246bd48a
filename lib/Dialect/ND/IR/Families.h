// The families of ops. Each has a source file that registers its own.

#ifndef ND_LIB_DIALECT_ND_IR_FAMILIES_H
#define ND_LIB_DIALECT_ND_IR_FAMILIES_H

#include "nd/Dialect/ND/IR/NDDialect.h"

namespace mlir::nd {

struct DeviceOps;
template <>
void NDDialect::addFamily<DeviceOps>();

struct ElementwiseOps;
template <>
void NDDialect::addFamily<ElementwiseOps>();

struct KernelOps;
template <>
void NDDialect::addFamily<KernelOps>();

struct PlanOps;
template <>
void NDDialect::addFamily<PlanOps>();

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_IR_FAMILIES_H
