#ifndef ND_LIB_CODEGEN_SCHEDULES_SORT_TILESORT_H
#define ND_LIB_CODEGEN_SCHEDULES_SORT_TILESORT_H

#include "Codegen/Access/Exchange.h"
#include "Records.h"

namespace mlir::nd {

/// Sorts a workgroup's records stably by the low byte of `digitOf`. Before and
/// after, neighbouring threads hold neighbouring records at each step. There
/// should be an odd number of steps.
Records sortTile(KernelBuilder &builder, const Exchange &exchange, int threads,
                 const Records &records,
                 function_ref<DeviceInt(const Words &)> digitOf);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_SORT_TILESORT_H
