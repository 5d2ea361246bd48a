#ifndef ND_LIB_CODEGEN_SCHEDULES_SORT_NETWORK_H
#define ND_LIB_CODEGEN_SCHEDULES_SORT_NETWORK_H

#include "Codegen/Access/Exchange.h"
#include "Records.h"

namespace mlir::nd {

/// Sorts each run of 2^`levels` of a workgroup's records as unsigned integers,
/// by a bitonic network. Each thread holds a power of two of consecutive ones.
Records sortByNetwork(KernelBuilder &builder, const Exchange &exchange,
                      Records records, const DeviceInt &levels);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SORT_NETWORK_H
