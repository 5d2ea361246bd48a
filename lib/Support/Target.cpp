#include "nd/Support/Target.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace ndopt {
namespace {

constexpr std::array<std::string_view, 19> kFeatureNames = {
    "shaderFloat16",
    "shaderFloat64",
    "shaderInt8",
    "shaderInt16",
    "storageBuffer8BitAccess",
    "storageBuffer16BitAccess",
    "shaderBufferInt64Atomics",
    "shaderBufferFloat32AtomicAdd",
    "subgroupShuffle",
    "shaderSignedZeroInfNanPreserveFloat16",
    "shaderSignedZeroInfNanPreserveFloat32",
    "shaderSignedZeroInfNanPreserveFloat64",
    "shaderRoundingModeRTEFloat16",
    "shaderRoundingModeRTEFloat32",
    "shaderRoundingModeRTEFloat64",
    "shaderDenormPreserveFloat16",
    "shaderDenormPreserveFloat32",
    "shaderDenormPreserveFloat64",
    "fusedMultiplyAdd"};

struct Limit {
  std::string_view name;
  uint32_t Target::*field;
};

constexpr std::array<Limit, 3> kLimits = {{
    {"maxWorkgroupSize", &Target::maxWorkgroupSize},
    {"maxWorkgroupBytes", &Target::maxWorkgroupBytes},
    {"maxPushConstantBytes", &Target::maxPushConstantBytes},
}};

/// Applies `+feature`, `-feature` or `+limit:value`; returns what is wrong.
std::optional<std::string> applyChange(Target &target,
                                       std::string_view change) {
  bool adds = change.front() == '+';
  change.remove_prefix(1);
  if (std::optional<Feature> feature = parseFeature(change)) {
    target.set(*feature, adds);
    return std::nullopt;
  }
  size_t colon = change.find(':');
  const auto *limit =
      std::ranges::find(kLimits, change.substr(0, colon), &Limit::name);
  if (!adds || limit == kLimits.end() || colon == std::string_view::npos)
    return "unknown feature or limit '" + std::string(change) + "'";
  uint32_t &value = target.*limit->field;
  uint32_t least = Target().*limit->field;
  const char *end = change.data() + change.size();
  auto [stop, status] = std::from_chars(change.data() + colon + 1, end, value);
  if (status != std::errc() || stop != end || value < least)
    return "expected a number of at least " + std::to_string(least) + " in '" +
           std::string(change) + "'";
  return std::nullopt;
}

} // namespace

std::string_view name(Feature feature) {
  return kFeatureNames[static_cast<size_t>(feature)];
}

std::optional<Feature> parseFeature(std::string_view name) {
  const auto *found = std::ranges::find(kFeatureNames, name);
  if (found == kFeatureNames.end())
    return std::nullopt;
  return static_cast<Feature>(found - kFeatureNames.begin());
}

Target Target::portable() {
  Target target;
  target.set(Feature::ShaderFloat64);
  return target;
}

Target Target::desktop() {
  Target target{.maxWorkgroupSize = 256, .maxWorkgroupBytes = 32768};
  for (Feature feature :
       {Feature::ShaderFloat16, Feature::ShaderFloat64, Feature::ShaderInt8,
        Feature::ShaderInt16, Feature::StorageBuffer8BitAccess,
        Feature::StorageBuffer16BitAccess, Feature::ShaderBufferInt64Atomics,
        Feature::SubgroupShuffle,
        Feature::ShaderSignedZeroInfNanPreserveFloat16,
        Feature::ShaderSignedZeroInfNanPreserveFloat32,
        Feature::ShaderSignedZeroInfNanPreserveFloat64,
        Feature::ShaderRoundingModeRTEFloat16,
        Feature::ShaderRoundingModeRTEFloat32,
        Feature::ShaderRoundingModeRTEFloat64})
    target.set(feature);
  return target;
}

std::optional<Target> Target::parse(std::string_view text, std::string &error) {
  size_t next = text.find_first_of("+-");
  std::string_view base = text.substr(0, next);
  Target target;
  if (base == "desktop") {
    target = desktop();
  } else if (base == "portable") {
    target = portable();
  } else if (base != "baseline") {
    error = "unknown target '" + std::string(base) +
            "'; expected desktop, portable or baseline";
    return std::nullopt;
  }
  while (next != std::string_view::npos) {
    size_t start = next;
    next = text.find_first_of("+-", start + 1);
    if (auto problem = applyChange(target, text.substr(start, next - start))) {
      error = *problem;
      return std::nullopt;
    }
  }
  return target;
}

std::string Target::str() const {
  if (*this == desktop())
    return "desktop";
  if (*this == portable())
    return "portable";
  std::string text = "baseline";
  for (size_t i = 0; i < kFeatureNames.size(); ++i)
    if (has(static_cast<Feature>(i)))
      text.append("+").append(kFeatureNames[i]);
  for (const Limit &limit : kLimits)
    if (this->*limit.field != Target().*limit.field)
      text.append("+")
          .append(limit.name)
          .append(":")
          .append(std::to_string(this->*limit.field));
  return text;
}

} // namespace ndopt
