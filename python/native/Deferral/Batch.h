#ifndef ND_PYTHON_DEFERRAL_BATCH_H
#define ND_PYTHON_DEFERRAL_BATCH_H

#include "Step.h"

namespace ndopt::python::deferral {

/// The package's function that makes one function of a batch's steps.
inline nb::handle fuseSteps;

/// Queues the first `count` steps in batches, each one program, and empties
/// each step that is done. After an error, the others can still be run.
void runSteps(std::span<Step> steps, size_t count);

} // namespace ndopt::python::deferral

#endif // ND_PYTHON_DEFERRAL_BATCH_H
