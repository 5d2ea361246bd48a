// The families of ops. Each has a source file that registers its own.

#ifndef ND_LIB_DIALECT_ND_IR_FAMILIES_H
#define ND_LIB_DIALECT_ND_IR_FAMILIES_H

#include "nd/Dialect/ND/IR/NDDialect.h"

namespace mlir::nd {

struct ControlOps;
template <>
void NDDialect::addFamily<ControlOps>();

struct CreationOps;
template <>
void NDDialect::addFamily<CreationOps>();

struct DeviceOps;
template <>
void NDDialect::addFamily<DeviceOps>();

struct ElementwiseOps;
template <>
void NDDialect::addFamily<ElementwiseOps>();

struct FftOps;
template <>
void NDDialect::addFamily<FftOps>();

struct GroupOps;
template <>
void NDDialect::addFamily<GroupOps>();

struct KernelOps;
template <>
void NDDialect::addFamily<KernelOps>();

struct LaunchOps;
template <>
void NDDialect::addFamily<LaunchOps>();

struct MemoryOps;
template <>
void NDDialect::addFamily<MemoryOps>();

struct PlanOps;
template <>
void NDDialect::addFamily<PlanOps>();

struct RandomOps;
template <>
void NDDialect::addFamily<RandomOps>();

struct ReduceOps;
template <>
void NDDialect::addFamily<ReduceOps>();

struct ScatterOps;
template <>
void NDDialect::addFamily<ScatterOps>();

struct SortOps;
template <>
void NDDialect::addFamily<SortOps>();

struct ViewOps;
template <>
void NDDialect::addFamily<ViewOps>();

} // namespace mlir::nd

#endif // ND_LIB_DIALECT_ND_IR_FAMILIES_H
