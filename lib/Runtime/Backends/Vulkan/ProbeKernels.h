#ifndef ND_LIB_RUNTIME_BACKENDS_VULKAN_PROBEKERNELS_H
#define ND_LIB_RUNTIME_BACKENDS_VULKAN_PROBEKERNELS_H

#include "nd/Support/Target.h"

#include <vector>

/// Kernels that each ask the driver one question. Every thread writes its
/// answer, 1 for yes, to its own word of the array in parameter 0.
namespace ndopt::detail::vulkan {

/// On parameters 1 and 2, and for `Fma` 3.
enum class FloatOp : uint8_t { Add, Multiply, Fma };

/// One thread: has the result the bits of parameter 4? It is written under the
/// modes and decorations that compiled kernels have. `width` is 16, 32 or 64.
std::vector<uint32_t> makeFloatProbe(const Target &target, uint32_t width,
                                     FloatOp op);

/// Does a shuffle by each bit below `subgroupSize` reach the thread whose
/// number differs from this one's in that bit?
std::vector<uint32_t> makeLaneProbe(uint32_t threads, uint32_t subgroupSize);

} // namespace ndopt::detail::vulkan

#endif // ND_LIB_RUNTIME_BACKENDS_VULKAN_PROBEKERNELS_H
