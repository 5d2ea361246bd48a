#ifndef ND_LIB_CONVERSION_UPSTREAMTOND_ASSOCIATIVITY_H
#define ND_LIB_CONVERSION_UPSTREAMTOND_ASSOCIATIVITY_H

#include "mlir/IR/Block.h"

namespace mlir::nd {

/// Whether the body of a reduction, whose arguments are terms and then partial
/// results, is a combiner that may be applied to two partial results.
///
/// Upstream lets a reduction be reassociated, but programs also use it for
/// recurrences such as `0.9 * partial + term`, which have the same form. So the
/// body is also tried on samples, its own constants among them, and one
/// counterexample or one op that cannot be folded is enough to say no.
bool mayReassociate(Block &body);

} // namespace mlir::nd

#endif // ND_LIB_CONVERSION_UPSTREAMTOND_ASSOCIATIVITY_H
