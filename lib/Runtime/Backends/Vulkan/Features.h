#ifndef ND_LIB_RUNTIME_BACKENDS_VULKAN_FEATURES_H
#define ND_LIB_RUNTIME_BACKENDS_VULKAN_FEATURES_H

#include "Matrices.h"

#include <algorithm>
#include <utility>

namespace ndopt::detail::vulkan {

/// The feature structures of a device, for asking and for enabling alike.
class Features {
public:
  /// Chains those of the core and of `extensions`.
  explicit Features(std::span<const char *const> extensions) {
    core.pNext = &vulkan11;
    vulkan11.pNext = &vulkan12;
    auto link = [&](auto &features, std::string_view extension) {
      if (std::ranges::find(extensions, extension) != extensions.end())
        features.pNext = std::exchange(vulkan12.pNext, &features);
    };
    link(atomics, VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME);
    link(subgroups, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
    link(matrices, kMatrixExtension);
    link(bfloats, kBFloat16Extension);
  }
  /// Copies those of a chain of structures.
  explicit Features(const VkPhysicalDeviceFeatures2 *chain) {
    vk::PhysicalDeviceVulkan13Features vulkan13;
    for (const auto *link =
             reinterpret_cast<const vk::BaseInStructure *>(chain);
         link; link = link->pNext) {
      auto copy = [&]<class T>(T &features) {
        if (link->sType == features.sType)
          features = *reinterpret_cast<const T *>(link);
      };
      copy(core);
      copy(vulkan11);
      copy(vulkan12);
      copy(atomics);
      copy(subgroups);
      copy(matrices);
      copy(bfloats);
      copy(vulkan13);
    }
    subgroups.subgroupSizeControl |= vulkan13.subgroupSizeControl;
    subgroups.computeFullSubgroups |= vulkan13.computeFullSubgroups;
  }
  Features(const Features &) = delete;
  Features &operator=(const Features &) = delete;

  std::array<std::pair<const char *, vk::Bool32 *>, 3> baseline() {
    return {{{"bufferDeviceAddress", &vulkan12.bufferDeviceAddress},
             {"shaderInt64", &core.features.shaderInt64},
             {"timelineSemaphore", &vulkan12.timelineSemaphore}}};
  }

  std::array<std::pair<Feature, vk::Bool32 *>, 8> optional() {
    using enum Feature;
    return {{{ShaderFloat16, &vulkan12.shaderFloat16},
             {ShaderFloat64, &core.features.shaderFloat64},
             {ShaderInt8, &vulkan12.shaderInt8},
             {ShaderInt16, &core.features.shaderInt16},
             {StorageBuffer8BitAccess, &vulkan12.storageBuffer8BitAccess},
             {StorageBuffer16BitAccess, &vulkan11.storageBuffer16BitAccess},
             {ShaderBufferInt64Atomics, &vulkan12.shaderBufferInt64Atomics},
             {ShaderBufferFloat32AtomicAdd,
              &atomics.shaderBufferFloat32AtomicAdd}}};
  }

  /// What every kernel with cooperative matrices needs.
  std::array<vk::Bool32 *, 3> ofMatrices() {
    return {&matrices.cooperativeMatrix, &vulkan12.vulkanMemoryModel,
            &vulkan12.vulkanMemoryModelDeviceScope};
  }
  std::array<vk::Bool32 *, 2> ofBFloat16Matrices() {
    return {&bfloats.shaderBFloat16Type,
            &bfloats.shaderBFloat16CooperativeMatrix};
  }

  vk::PhysicalDeviceFeatures2 core;
  vk::PhysicalDeviceSubgroupSizeControlFeatures subgroups;

private:
  vk::PhysicalDeviceVulkan11Features vulkan11;
  vk::PhysicalDeviceVulkan12Features vulkan12;
  vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT atomics;
  MatrixFeatures matrices;
  BFloat16Features bfloats;
};

} // namespace ndopt::detail::vulkan

#endif // ND_LIB_RUNTIME_BACKENDS_VULKAN_FEATURES_H
