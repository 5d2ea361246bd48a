#ifndef ND_DIALECT_ND_IR_HEADROOM_H
#define ND_DIALECT_ND_IR_HEADROOM_H

#include "mlir/IR/Location.h"

namespace mlir::nd {

/// Stops a loop over a program, with an error, shortly before memory runs out.
/// MLIR cannot survive an allocation that fails, and does not even check some.
class Headroom {
public:
  static constexpr llvm::StringLiteral kMessage =
      "out of memory while compiling; split the program into several calls";
  /// Only work of this many ops is worth a look at the memory that is left.
  static constexpr size_t kInterval = 256;

  /// Precedes work that takes about as much memory as making `ops` ops.
  LogicalResult check(Location location, size_t ops = 1) {
    total += ops;
    return total - checked < kInterval ? success() : probe(location);
  }

private:
  LogicalResult probe(Location location);

  size_t total = 0;
  size_t checked = 0;
};

} // namespace mlir::nd

#endif // ND_DIALECT_ND_IR_HEADROOM_H
