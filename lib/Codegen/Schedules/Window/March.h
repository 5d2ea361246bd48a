// Windows of a few taps that slide down many columns, with no local memory. A
// thread marches down a strip of a few columns, and keeps a running state for
// each output whose window it is in. Every sample joins all of them, and
// completes the oldest.
//
// Take 5 taps, down 1,000 rows of f32. A thread has 4 columns, and so 20
// states. It reads 36 vectors, 4 at a time, and stores 32.

#ifndef ND_LIB_CODEGEN_SCHEDULES_WINDOW_MARCH_H
#define ND_LIB_CODEGEN_SCHEDULES_WINDOW_MARCH_H

#include "WindowParts.h"

namespace mlir::nd {

bool canMarch(const Signature &signature, const WindowParts &parts);
HostInt shouldMarch(const WindowParts &parts, const WindowAxes &axes,
                    const Nest &nest);
std::unique_ptr<KernelWriter> march(Launch &launch, const Nest &nest,
                                    WindowParts parts);

} // namespace mlir::nd

#endif // ND_LIB_CODEGEN_SCHEDULES_WINDOW_MARCH_H
