// VK_KHR_cooperative_matrix and VK_KHR_shader_bfloat16, which are newer than
// the oldest headers that this builds with.

#ifndef ND_LIB_RUNTIME_BACKENDS_VULKAN_MATRICES_H
#define ND_LIB_RUNTIME_BACKENDS_VULKAN_MATRICES_H

#include "Vulkan.h"

namespace ndopt::detail::vulkan {

inline constexpr const char *kMatrixExtension = "VK_KHR_cooperative_matrix";
inline constexpr const char *kBFloat16Extension = "VK_KHR_shader_bfloat16";
inline constexpr const char *kListMatrices =
    "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR";
/// The patch releases of Vulkan that brought them.
inline constexpr uint32_t kMatrixPatch = 255;
inline constexpr uint32_t kBFloat16Patch = 311;

struct MatrixFeatures {
  vk::StructureType sType{1000506000};
  void *pNext = nullptr;
  vk::Bool32 cooperativeMatrix = VK_FALSE;
  vk::Bool32 cooperativeMatrixRobustBufferAccess = VK_FALSE;
};

struct BFloat16Features {
  vk::StructureType sType{1000141000};
  void *pNext = nullptr;
  vk::Bool32 shaderBFloat16Type = VK_FALSE;
  vk::Bool32 shaderBFloat16DotProduct = VK_FALSE;
  vk::Bool32 shaderBFloat16CooperativeMatrix = VK_FALSE;
};

class Features;

/// Gives the device's target the largest matrix unit that it lists for each
/// type. Its subgroups must be described already.
void describeMatrices(PhysicalDevice &device, const Instance &instance,
                      Features &features);

} // namespace ndopt::detail::vulkan

#endif // ND_LIB_RUNTIME_BACKENDS_VULKAN_MATRICES_H
