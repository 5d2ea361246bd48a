#include "nd/Target/Validate.h"

#include <spirv-tools/libspirv.hpp>

std::optional<std::string>
ndopt::findSpirvError(std::span<const uint32_t> binary) {
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_2);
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
