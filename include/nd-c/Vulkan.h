// Runs on a device and buffers that the application owns.

#ifndef ND_C_VULKAN_H
#define ND_C_VULKAN_H

#include "nd-c/Runtime.h"

#include <vulkan/vulkan_core.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct NdVulkanDevice {
  PFN_vkGetInstanceProcAddr getInstanceProcAddr;
  /// Created for Vulkan 1.2 or later.
  VkInstance instance;
  VkPhysicalDevice physicalDevice;
  VkDevice device;
  /// The chain that `device` was created with. `shaderInt64`, and in
  /// VkPhysicalDeviceVulkan12Features `bufferDeviceAddress` and
  /// `timelineSemaphore`, must be on. Modules may use only what is enabled.
  const VkPhysicalDeviceFeatures2 *enabledFeatures;
  /// A compute queue. The runtime submits to it from a thread of its own, so
  /// others may use it only between `ndDeviceSynchronize` and the next work
  /// or the destruction of the last handle.
  uint32_t queueFamily;
  uint32_t queueIndex;
} NdVulkanDevice;

/// The Vulkan objects must outlive the device's handle, arrays and modules.
NdStatus ndDeviceFromVulkan(const NdVulkanDevice *vulkan, NdDevice *device);

/// The first `size` bytes of a buffer as a uint8 vector, for `ndArrayView`. It
/// needs the usage SHADER_DEVICE_ADDRESS, and for `ndArrayCopy` TRANSFER_SRC or
/// TRANSFER_DST. The application's work on it must finish before a call that
/// uses it, and may go on after `ndDeviceSynchronize`.
NdStatus ndArrayWrapBuffer(NdDevice device, VkBuffer buffer, int64_t size,
                           NdArray *array);

/// The first mip level of a 2-D colour image with one sample. It must have 1, 2
/// or 4 channels of 8 bits, half or float, and the usage TRANSFER_SRC to be
/// read or TRANSFER_DST to be written. Work on it is ordered as for a buffer.
typedef struct NdVulkanImage {
  VkImage image;
  VkFormat format;
  /// The layout that it is in, and is left in; not UNDEFINED or PREINITIALIZED.
  VkImageLayout layout;
  uint32_t width;
  uint32_t height;
  /// Of an image array; 0 for a single image.
  uint32_t layers;
} NdVulkanImage;

/// Copies an image, on the device, to a new array of height x width x channels;
/// an image array's layers come first. Channels keep their bits and order.
NdStatus ndArrayFromVulkanImage(NdDevice device, const NdVulkanImage *image,
                                NdArray *array);
/// The inverse, for an array of just that type and shape.
NdStatus ndArrayToVulkanImage(NdDevice device, NdArray array,
                              const NdVulkanImage *image);

#ifdef __cplusplus
}
#endif

#endif // ND_C_VULKAN_H
