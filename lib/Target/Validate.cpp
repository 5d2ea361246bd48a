#include "nd/Target/Validate.h"

#include <spirv-tools/libspirv.hpp>

static bool declares(std::span<const uint32_t> binary, uint32_t capability) {
  constexpr size_t kHeaderWords = 5;
  constexpr uint32_t kOpCapability = 2 << 16 | 17;
  for (size_t next = kHeaderWords;
       next + 1 < binary.size() && binary[next] == kOpCapability; next += 2)
    if (binary[next + 1] == capability)
      return true;
  return false;
}

/// SPIRV-Tools cannot even parse a binary with a capability that is newer than
/// itself. Of those that kernels use, only the matrices' may be.
static bool isTooNew(const spvtools::SpirvTools &tools,
                     std::span<const uint32_t> binary) {
  constexpr std::pair<uint32_t, const char *> kRecent[] = {
      {6022, "OpCapability CooperativeMatrixKHR"},
      {5116, "OpCapability BFloat16TypeKHR"}};
  std::vector<uint32_t> assembled;
  for (auto [capability, text] : kRecent)
    if (declares(binary, capability) && !tools.Assemble(text, &assembled))
      return true;
  return false;
}

static spv_target_env findEnvironment(std::span<const uint32_t> binary) {
  constexpr uint32_t kKernel = 6;
  // Float16, Int64Atomics and AtomicFloat32AddEXT come
  // from extensions, which SPIRV-Tools' OpenCL environments do not know.
  constexpr uint32_t kOfExtensions[] = {9, 12, 6033};
  if (!declares(binary, kKernel))
    return SPV_ENV_VULKAN_1_2;
  for (uint32_t capability : kOfExtensions)
    if (declares(binary, capability))
      return SPV_ENV_UNIVERSAL_1_2;
  return SPV_ENV_OPENCL_2_2;
}

std::optional<std::string>
ndopt::findSpirvError(std::span<const uint32_t> binary) {
  spvtools::SpirvTools tools(findEnvironment(binary));
  if (isTooNew(tools, binary))
    return std::nullopt;
  std::string problem;
  tools.SetMessageConsumer([&](spv_message_level_t, const char *,
                               const spv_position_t &,
                               const char *message) { problem += message; });
  spvtools::ValidatorOptions options;
  // Naming every id for messages would take as long as validating.
  options.SetFriendlyNames(false);
  if (tools.Validate(binary.data(), binary.size(), options))
    return std::nullopt;
  return problem;
}
