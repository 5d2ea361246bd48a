// Sharing a device and its memory with Vulkan applications, and with CUDA.

#ifndef ND_RUNTIME_INTEROP_H
#define ND_RUNTIME_INTEROP_H

#include "nd/Runtime/Array.h"

struct VkBuffer_T;
struct VkDevice_T;
struct VkImage_T;
struct VkInstance_T;
struct VkPhysicalDevice_T;
struct VkPhysicalDeviceFeatures2;

namespace ndopt {

/// An application's device, for `DeviceOptions::existing`. nd-c/Vulkan.h gives
/// the meaning of each field.
struct VulkanDevice {
  void (*(*getInstanceProcAddr)(VkInstance_T *, const char *))();
  VkInstance_T *instance;
  VkPhysicalDevice_T *physicalDevice;
  VkDevice_T *device;
  const VkPhysicalDeviceFeatures2 *enabledFeatures;
  uint32_t queueFamily;
  uint32_t queueIndex;
};

/// The first `bytes` bytes of an application's buffer, as a uint8 vector.
Array wrapBuffer(const Device &device, VkBuffer_T *buffer, int64_t bytes);

/// An application's image. nd-c/Vulkan.h gives the meaning of each field.
struct VulkanImage {
  VkImage_T *image;
  int32_t format;
  int32_t layout;
  uint32_t width;
  uint32_t height;
  uint32_t layers;
};

/// As height x width x channels, after the layers if it has any.
Array copyFromImage(const Device &device, const VulkanImage &image);
void copyToImage(const Device &device, const Array &array,
                 const VulkanImage &image);

// These load CUDA's driver when first given an NVIDIA device, and work in its
// primary context.

/// CUDA's number for the device, if the two can share memory.
std::optional<int> findCudaOrdinal(const Device &device);

/// CUDA's pointer to the first element, once all work on `array` has finished.
/// It keeps the memory alive; releasing it waits for CUDA's work.
std::shared_ptr<void> lendToCuda(const Array &array);

/// A new array with the elements and the byte strides of one in CUDA's memory,
/// copied on the device after the work of CUDA's legacy default stream.
Array copyFromCuda(const Device &device, const void *data, ElementType type,
                   const Array::Sizes &sizes, const Array::Sizes &strides);

} // namespace ndopt

#endif // ND_RUNTIME_INTEROP_H
