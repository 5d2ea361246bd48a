// Lending many arrays to CUDA with one wait, for the back end of
// `torch.compile`. This header is not installed.

#ifndef ND_RUNTIME_LENDING_H
#define ND_RUNTIME_LENDING_H

#include "nd/Runtime/Array.h"

namespace ndopt {

/// As `lendToCuda`, but does not wait. CUDA may use the memory only after the
/// device's next `synchronize`.
std::shared_ptr<void> promiseToCuda(const Array &array);

} // namespace ndopt

#endif // ND_RUNTIME_LENDING_H
