// A libcuda.so.1 for the pose `cuda`, which prints what is asked of it. Its
// second device is the posed one.
//
//   ND_CUDA_EXCLUSIVE   the device takes one process at a time
//   ND_CUDA_SLOW        making a context takes a second

#include "Poses.h"

#include <algorithm>
#include <cstdio>
#include <thread>

#include <unistd.h>

static int say(const char *word) {
  std::puts(word);
  return std::fflush(stdout);
}

extern "C" {

int cuInit(unsigned) {
  std::atexit([] { say("unloaded"); });
  return say("started");
}

int cuDeviceGetCount(int *count) {
  *count = 2;
  return 0;
}

int cuDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return 0;
}

int cuDeviceGetUuid_v2(uint8_t *uuid, int device) {
  std::fill_n(uuid, VK_UUID_SIZE, device * ndopt::test::kCudaUuidByte);
  return 0;
}

int cuDeviceGetAttribute(int *value, int, int) {
  constexpr int kExclusiveProcess = 3;
  *value = std::getenv("ND_CUDA_EXCLUSIVE") ? kExclusiveProcess : 0;
  return say("asked");
}

int cuDevicePrimaryCtxRetain(void **, int device) {
  if (std::getenv("ND_CUDA_SLOW"))
    std::this_thread::sleep_for(std::chrono::seconds(1));
  return say(device == 1 ? "retained" : "mistaken");
}

int cuDevicePrimaryCtxRelease_v2(int) { return say("released"); }

int cuImportExternalMemory(void **memory, const int *description) {
  static int handle = 0;
  constexpr int kDescriptorWord = 2;
  *memory = &handle;
  return close(description[kDescriptorWord]);
}

// Nothing reads the memory through it.
int cuExternalMemoryGetMappedBuffer(uintptr_t *base, void *, const void *) {
  *base = uintptr_t{1} << 40;
  return 0;
}
}
