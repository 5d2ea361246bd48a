// Decides which steps of a record run together. Nothing here looks at a cache,
// a clock or the device, since where a root is cut off can change its bits.

#ifndef ND_PYTHON_DEFERRAL_CUTS_H
#define ND_PYTHON_DEFERRAL_CUTS_H

#include "Step.h"

namespace ndopt::python::deferral {

/// Erases the steps whose effects nobody can see. The other functions rely on
/// what this notes in the buffers.
void dropUnwanted(std::vector<Step> &steps, const Buffers &buffers);

/// How many steps of a full record to run. The cut stores as little as it can,
/// and in a loop it falls at the same places of the body each time.
size_t chooseCut(std::span<const Step> steps);

/// Splits the first `count` steps wherever no array would be stored for that
/// reason alone, and wherever one must be. Each part is called a statement,
/// which it often is.
std::vector<Range> findStatements(std::span<const Step> steps, size_t count);

/// How many of the first `statements` may share a program. One with a root is
/// always alone, so that its bits do not depend on its neighbours.
size_t countMergeable(std::span<const Step> steps,
                      std::span<const Range> statements);

} // namespace ndopt::python::deferral

#endif // ND_PYTHON_DEFERRAL_CUTS_H
