#ifndef ND_TARGET_VALIDATE_H
#define ND_TARGET_VALIDATE_H

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace ndopt {

/// What SPIRV-Tools finds wrong with a binary, if anything: for Vulkan 1.2 or
/// OpenCL 2.2, as its flavour says.
std::optional<std::string> findSpirvError(std::span<const uint32_t> binary);

} // namespace ndopt

#endif // ND_TARGET_VALIDATE_H
