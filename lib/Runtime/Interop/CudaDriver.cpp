#include "CudaDriver.h"

#include <dlfcn.h>

namespace ndopt::detail::cuda {

void *findFunction(const char *name) {
  static void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  return library ? dlsym(library, name) : nullptr;
}

void require(int result, const char *name) {
  const char *text = "an unknown error";
  if (result != 0) {
    attempt("cuGetErrorString", result, &text);
    fail(ErrorKind::Runtime, "CUDA's ", name, " failed: ", text ? text : "");
  }
}

std::optional<int> findOrdinal(const DeviceInfo &device) {
  int count = 0;
  if (attempt("cuInit", 0U) != 0 || attempt("cuDeviceGetCount", &count) != 0)
    return std::nullopt;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int handle = 0;
    std::array<uint8_t, 16> uuid{};
    call("cuDeviceGet", &handle, ordinal);
    call("cuDeviceGetUuid_v2", uuid.data(), handle);
    if (uuid == device.uuid)
      return ordinal;
  }
  return std::nullopt;
}

} // namespace ndopt::detail::cuda
