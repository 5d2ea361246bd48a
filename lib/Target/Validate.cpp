#include "nd/Target/Validate.h"

#include <spirv-tools/libspirv.hpp>

/// SPIRV-Tools cannot even parse a binary with a capability that is newer than
/// itself. Of those that kernels use, only the matrices' may be.
static bool isTooNew(const spvtools::SpirvTools &tools,
                     std::span<const uint32_t> binary) {
  constexpr size_t kHeaderWords = 5;
  constexpr uint32_t kOpCapability = 2 << 16 | 17;
  constexpr std::pair<uint32_t, const char *> kRecent[] = {
      {6022, "OpCapability CooperativeMatrixKHR"},
      {5116, "OpCapability BFloat16TypeKHR"}};
  std::vector<uint32_t> assembled;
  for (size_t next = kHeaderWords;
       next + 1 < binary.size() && binary[next] == kOpCapability; next += 2)
    for (auto [capability, text] : kRecent)
      if (binary[next + 1] == capability && !tools.Assemble(text, &assembled))
        return true;
  return false;
}

std::optional<std::string>
ndopt::findSpirvError(std::span<const uint32_t> binary) {
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_2);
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
