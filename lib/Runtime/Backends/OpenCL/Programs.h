#ifndef ND_LIB_RUNTIME_BACKENDS_OPENCL_PROGRAMS_H
#define ND_LIB_RUNTIME_BACKENDS_OPENCL_PROGRAMS_H

#include "PhysicalDevice.h"

namespace ndopt::detail::opencl {

/// Has the driver compile a kernel, unless its binary is in the disk cache.
Owned<Program> buildProgram(const PhysicalDevice &device, Context context,
                            std::span<const uint32_t> spirv);

} // namespace ndopt::detail::opencl

#endif // ND_LIB_RUNTIME_BACKENDS_OPENCL_PROGRAMS_H
