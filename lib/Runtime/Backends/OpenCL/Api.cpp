// Loads OpenCL, and puts its failures into words.

#include "Api.h"

#include <dlfcn.h>

namespace ndopt::detail::opencl {

Symbol Api::find(const char *name) {
  static void *loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!loader)
    fail(ErrorKind::Runtime,
         "no OpenCL runtime: cannot load libOpenCL.so.1 (Debian: apt install "
         "ocl-icd-libopencl1)");
  void *address = dlsym(loader, name);
  if (!address)
    fail(ErrorKind::Runtime, "libOpenCL.so.1 is too old: it lacks ", name);
  return {address};
}

const Api &api() {
  static const Api functions;
  return functions;
}

static bool isOutOfMemory(Status status) {
  constexpr Status kAllocationFailure = -4;
  constexpr Status kOutOfHostMemory = -6;
  return status == kAllocationFailure || status == kOutOfHostMemory;
}

std::string describeFailure(Status status, std::string_view action) {
  return "cannot " + std::string(action) + ": " +
         (isOutOfMemory(status)
              ? "out of memory"
              : "the OpenCL driver reported error " + std::to_string(status));
}

void check(Status status, std::string_view action) {
  if (status != kSuccess)
    fail(isOutOfMemory(status) ? ErrorKind::Memory : ErrorKind::Runtime,
         describeFailure(status, action));
}

} // namespace ndopt::detail::opencl
