#ifndef ND_TOOLS_NDRUN_BENCHMARK_H
#define ND_TOOLS_NDRUN_BENCHMARK_H

#include "nd/Runtime/Module.h"

namespace ndopt::ndrun {

/// Prints the median time of `call`, and its rate beside that of a plain copy.
/// Without `bytes`, the bytes that its dispatches span are counted.
void benchmark(std::ostream &out, const Device &device,
               const std::function<void()> &call, std::optional<int64_t> bytes);

} // namespace ndopt::ndrun

#endif // ND_TOOLS_NDRUN_BENCHMARK_H
