#include "Features.h"

namespace ndopt::detail::vulkan {
namespace {

/// VkComponentTypeKHR.
enum Component : uint32_t {
  Float16 = 0,
  Float32 = 1,
  SInt8 = 3,
  SInt32 = 5,
  UInt8 = 7,
  UInt32 = 9,
  BFloat16 = 1000141000,
};

/// VkCooperativeMatrixPropertiesKHR.
struct Listed {
  vk::StructureType sType{1000506001};
  void *pNext = nullptr;
  uint32_t rows = 0, columns = 0, depth = 0;
  /// Of the two factors, the addend and the result.
  std::array<Component, 4> types = {};
  vk::Bool32 saturates = VK_FALSE;
  uint32_t scope = 0;
};

constexpr uint32_t kSubgroupScope = 3;

/// For each of `MatrixUnit::kElements`.
constexpr std::array<std::array<Component, 4>, 4> kWantedTypes = {{
    {Float16, Float16, Float32, Float32},
    {BFloat16, BFloat16, Float32, Float32},
    {SInt8, SInt8, SInt32, SInt32},
    {UInt8, UInt8, UInt32, UInt32},
}};

std::vector<Listed> listMatrices(vk::PhysicalDevice device,
                                 const Instance &instance) {
  using List = VkResult(VKAPI_PTR *)(VkPhysicalDevice, uint32_t *, Listed *);
  auto list = reinterpret_cast<List>(instance.listMatrices);
  uint32_t count = 0;
  if (!list || list(device, &count, nullptr) != VK_SUCCESS)
    return {};
  std::vector<Listed> all(count);
  if (list(device, &count, all.data()) != VK_SUCCESS)
    return {};
  return all;
}

bool areAllSet(std::span<vk::Bool32 *const> features) {
  return std::ranges::all_of(features,
                             [](const vk::Bool32 *set) { return *set != 0; });
}

} // namespace

void describeMatrices(PhysicalDevice &device, const Instance &instance,
                      Features &features) {
  // Below SPIR-V 1.6, a pipeline with matrices must ask for full subgroups.
  if (!areAllSet(features.ofMatrices()) || !device.fillsSubgroups)
    return;
  Target &target = device.info.target;
  std::array hasType{target.has(Feature::ShaderFloat16),
                     areAllSet(features.ofBFloat16Matrices()),
                     target.has(Feature::ShaderInt8),
                     target.has(Feature::ShaderInt8)};
  auto volume = [](const MatrixUnit &unit) {
    return unit.rows * unit.columns * unit.depth;
  };
  for (const Listed &listed : listMatrices(device.handle, instance)) {
    MatrixUnit unit{listed.rows, listed.columns, listed.depth,
                    static_cast<uint32_t>(device.info.subgroupSize)};
    size_t index =
        std::ranges::find(kWantedTypes, listed.types) - kWantedTypes.begin();
    if (index == kWantedTypes.size() || !hasType[index] || !unit.isUsable() ||
        listed.saturates != 0 || listed.scope != kSubgroupScope)
      continue;
    std::optional<MatrixUnit> &best = target.matrixUnits[index];
    if (!best || volume(unit) > volume(*best))
      best = unit;
  }
}

} // namespace ndopt::detail::vulkan
