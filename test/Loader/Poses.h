#ifndef ND_TEST_LOADER_POSES_H
#define ND_TEST_LOADER_POSES_H

#include "Hooks.h"

namespace ndopt::test {

/// Whether $ND_POSE lists it; Loader.h says what each one does.
bool poses(std::string_view pose);

/// Prints how the caller has broken a rule of the posed device.
VkResult refuse(const char *misuse);

/// The structure of that type in a chain, or null.
template <class T>
T *findInChain(const void *chain, VkStructureType type) {
  auto *link = static_cast<VkBaseOutStructure *>(const_cast<void *>(chain));
  while (link && link->sType != type)
    link = link->pNext;
  return reinterpret_cast<T *>(link);
}

/// Every byte of the UUID by which Cuda.cpp knows the device.
inline constexpr uint8_t kCudaUuidByte = 7;

inline constexpr VkDeviceSize kMebibyte = 1 << 20;
/// Of `small-limits`.
inline constexpr VkDeviceSize kMaxBufferSize = 128 * kMebibyte;
inline constexpr VkDeviceSize kMaxAllocationSize = 64 * kMebibyte;
inline constexpr uint32_t kMaxAllocations = 16;

} // namespace ndopt::test

#endif // ND_TEST_LOADER_POSES_H
