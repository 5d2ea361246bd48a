#include "nd/Dialect/ND/IR/Headroom.h"

#include "mlir/IR/Diagnostics.h"

#include <cstdlib>

using namespace mlir;

LogicalResult nd::Headroom::probe(Location location) {
  // Enough to reach the next probe, however large the ops are.
  constexpr size_t kFixedBytes = size_t{32} << 20;
  // For tables that double, and for upstream's passes that follow.
  constexpr size_t kBytesPerOp = 512;
  checked = total;
  // No page is touched. `volatile` keeps the allocation from being elided.
  void *volatile room = std::malloc(kFixedBytes + total * kBytesPerOp);
  if (!room)
    return emitError(location, kMessage);
  std::free(room);
  return success();
}
