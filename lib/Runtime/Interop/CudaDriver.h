#ifndef ND_LIB_RUNTIME_INTEROP_CUDADRIVER_H
#define ND_LIB_RUNTIME_INTEROP_CUDADRIVER_H

#include "nd/Runtime/Device.h"

/// CUDA's driver interface, called by name so that building needs no toolkit.
namespace ndopt::detail::cuda {

/// Loads the library at first use. Null if it, or the function, is missing.
void *findFunction(const char *name);

/// Gives the function's CUresult. The arguments must have its exact types.
template <class... Arguments>
int attempt(const char *name, Arguments... arguments) {
  constexpr int kNotFound = 500;
  void *function = findFunction(name);
  return function
             ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...)
             : kNotFound;
}

void require(int result, const char *name);

template <class... Arguments>
void call(const char *name, Arguments... arguments) {
  require(attempt(name, arguments...), name);
}

/// Starts CUDA, and gives its number for the device if it sees it.
std::optional<int> findOrdinal(const DeviceInfo &device);

} // namespace ndopt::detail::cuda

#endif // ND_LIB_RUNTIME_INTEROP_CUDADRIVER_H
