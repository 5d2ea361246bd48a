#ifndef ND_TOOLS_NDCOMPILE_KERNELS_H
#define ND_TOOLS_NDCOMPILE_KERNELS_H

#include "nd/Format/Module.h"

namespace ndopt {

/// Fills `folder` with SPIR-V, constants, and the `launch.json` that tells a
/// host how to run them. docs/launch.md describes it.
void writeKernels(const schema::ModuleT &module, const std::string &folder,
                  int64_t subgroupSize);

} // namespace ndopt

#endif // ND_TOOLS_NDCOMPILE_KERNELS_H
