#include "nd/Target/Validate.h"

#include "nd/Format/Spirv.h"

#include <spirv-tools/libspirv.hpp>

using namespace ndopt::detail::spirv;

/// SPIRV-Tools cannot even parse a binary with a capability that is newer than
/// itself. Of those that kernels use, only the matrices' may be.
static bool isTooNew(const spvtools::SpirvTools &tools,
                     const Declarations &declared) {
  constexpr std::pair<Capability, const char *> kRecent[] = {
      {CooperativeMatrixKHR, "OpCapability CooperativeMatrixKHR"},
      {BFloat16TypeKHR, "OpCapability BFloat16TypeKHR"}};
  std::vector<uint32_t> assembled;
  for (auto [capability, text] : kRecent)
    if (declared.has(capability) && !tools.Assemble(text, &assembled))
      return true;
  return false;
}

static spv_target_env findEnvironment(const Declarations &declared) {
  if (!declared.has(Kernel))
    return SPV_ENV_VULKAN_1_2;
  // SPIRV-Tools' OpenCL environments do not know the extensions that add these.
  for (Capability capability : {Float16, Int64Atomics, AtomicFloat32AddEXT})
    if (declared.has(capability))
      return SPV_ENV_UNIVERSAL_1_2;
  return SPV_ENV_OPENCL_2_2;
}

std::optional<std::string>
ndopt::findSpirvError(std::span<const uint32_t> binary) {
  Declarations declared(binary);
  spvtools::SpirvTools tools(findEnvironment(declared));
  if (isTooNew(tools, declared))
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
