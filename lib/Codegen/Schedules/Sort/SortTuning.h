#ifndef ND_LIB_CODEGEN_SCHEDULES_SORT_SORTTUNING_H
#define ND_LIB_CODEGEN_SCHEDULES_SORT_SORTTUNING_H

#include "Codegen/Tuning.h"

namespace mlir::nd::tuning {

/// The tile of 256 threads takes more than the least local memory.
inline int sortingThreads(const ndopt::Target &target) {
  return target.maxWorkgroupBytes >= 32768 ? workgroupSize(target) : 128;
}

/// How many records of `words` each a thread keeps in a sorting network.
inline int networkRecords(size_t words) { return words <= 2 ? 16 : 8; }

/// Likewise in a radix sort. These are odd, so that threads which read
/// consecutive records use different banks of local memory.
inline int radixRecords(size_t words) {
  if (words <= 2)
    return words == 1 ? 19 : 15;
  return words == 3 ? 11 : 7;
}

/// Tiles whose counts one workgroup adds up.
inline constexpr int kTilesInBlock = 128;
/// Counts that a thread requests before it adds the first.
inline constexpr int kCountsTogether = 16;

} // namespace mlir::nd::tuning

#endif // ND_LIB_CODEGEN_SCHEDULES_SORT_SORTTUNING_H
