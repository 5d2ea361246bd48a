#ifndef ND_CONVERSION_LEFTOVER_H
#define ND_CONVERSION_LEFTOVER_H

#include <cstdint>

namespace mlir::nd {

/// How the stream schedule covers a row that is not a whole number of vectors.
enum class Leftover : uint8_t {
  /// Vectors are aligned in the destination; a row's head and tail are partial.
  Peel,
  /// Vectors end with the row; only the first is partial.
  Shift,
};

} // namespace mlir::nd

#endif // ND_CONVERSION_LEFTOVER_H
