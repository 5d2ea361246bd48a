#include "nd/Support/Target.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

namespace ndopt {
namespace {

constexpr std::array<std::string_view, 24> kFeatureNames = {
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
    "fusedMultiplyAdd",
    "keepsSubnormalFloat16",
    "keepsSubnormalFloat64",
    "roundsToNearestFloat32",
    "vulkan",
    "opencl"};

constexpr std::array<std::string_view, 9> kWorkaroundNames = {
    "spellOutLongOps",           "concealLongFactors",
    "concealBooleans",           "concealHalfRounding",
    "extendShortsBySubtraction", "concealKnownValues",
    "spellOutZeroArithmetic",    "spellOutRoundEven",
    "extendSignsByShifts"};

struct Limit {
  std::string_view name;
  uint32_t Target::*field;
};

constexpr std::array<Limit, 3> kLimits = {{
    {"maxWorkgroupSize", &Target::maxWorkgroupSize},
    {"maxWorkgroupBytes", &Target::maxWorkgroupBytes},
    {"maxPushConstantBytes", &Target::maxPushConstantBytes},
}};

constexpr std::array<uint32_t, 3> kFloatWidths = {16, 32, 64};

std::string fallbackName(uint32_t width) {
  return "fallbackFloat" + std::to_string(width);
}

/// Of `MatrixUnit::kElements`.
constexpr std::array<std::string_view, 4> kMatrixNames = {
    "matrixFloat16", "matrixBFloat16", "matrixInt8", "matrixUInt8"};

size_t matrixIndex(ElementType element) {
  return std::ranges::find(MatrixUnit::kElements, element) -
         MatrixUnit::kElements.begin();
}

/// Reads `:16x16x16/32`.
std::optional<MatrixUnit> parseMatrixUnit(std::string_view text) {
  MatrixUnit unit;
  const char *next = text.data();
  const char *end = next + text.size();
  for (auto [separator, field] : {std::pair{':', &unit.rows},
                                  {'x', &unit.columns},
                                  {'x', &unit.depth},
                                  {'/', &unit.threads}}) {
    if (next == end || *next != separator)
      return std::nullopt;
    next = std::from_chars(next + 1, end, *field).ptr;
  }
  return next == end && unit.isUsable() ? std::optional(unit) : std::nullopt;
}

/// Applies `+feature`, `-feature` or `+limit:value`; returns what is wrong.
std::optional<std::string> applyChange(Target &target,
                                       std::string_view change) {
  bool adds = change.front() == '+';
  change.remove_prefix(1);
  if (std::optional<Feature> feature = parseFeature(change)) {
    target.set(*feature, adds);
    return std::nullopt;
  }
  for (uint32_t width : kFloatWidths)
    if (change == fallbackName(width)) {
      target.fallbackWidths =
          adds ? target.fallbackWidths | width : target.fallbackWidths & ~width;
      return std::nullopt;
    }
  for (size_t i = 0; i < kWorkaroundNames.size(); ++i)
    if (change == kWorkaroundNames[i]) {
      uint32_t &dropped = target.droppedWorkarounds;
      dropped = adds ? dropped & ~(1U << i) : dropped | 1U << i;
      return std::nullopt;
    }
  size_t colon = change.find(':');
  if (const auto *matrix =
          std::ranges::find(kMatrixNames, change.substr(0, colon));
      matrix != kMatrixNames.end()) {
    std::optional<MatrixUnit> &unit =
        target.matrixUnits[matrix - kMatrixNames.begin()];
    unit = adds ? parseMatrixUnit(change.substr(matrix->size())) : std::nullopt;
    if (!adds || unit)
      return std::nullopt;
    return "expected three powers of two from 8 to 32 and one from 4 to 64, "
           "as in ':16x16x16/32', in '" +
           std::string(change) + "'";
  }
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

std::string_view name(Flavour flavour) {
  return flavour == Flavour::Vulkan ? "Vulkan" : "OpenCL";
}

Flavour flavourOf(std::span<const std::string> features) {
  return std::ranges::find(features, name(Feature::OpenCL)) == features.end()
             ? Flavour::Vulkan
             : Flavour::OpenCL;
}

bool MatrixUnit::isUsable() const {
  auto isWithin = [](uint32_t value, uint32_t least, uint32_t most) {
    return std::has_single_bit(value) && value >= least && value <= most;
  };
  return isWithin(rows, 8, 32) && isWithin(columns, 8, 32) &&
         isWithin(depth, 8, 32) && isWithin(threads, 4, 64);
}

std::string MatrixUnit::name(ElementType element) const {
  return std::string(kMatrixNames.at(matrixIndex(element))) + ":" +
         std::to_string(rows) + "x" + std::to_string(columns) + "x" +
         std::to_string(depth) + "/" + std::to_string(threads);
}

std::optional<MatrixUnit> Target::matrixUnit(ElementType element) const {
  size_t index = matrixIndex(element);
  return index < matrixUnits.size() ? matrixUnits[index] : std::nullopt;
}

bool Target::hasAll(std::span<const std::string> names) const {
  return std::ranges::all_of(names, [&](const std::string &name) {
    if (std::optional<Feature> feature = parseFeature(name))
      return has(*feature);
    return std::ranges::any_of(MatrixUnit::kElements, [&](ElementType element) {
      std::optional<MatrixUnit> unit = matrixUnit(element);
      return unit && unit->name(element) == name;
    });
  });
}

bool Target::computesFloat(unsigned width) const {
  using enum Feature;
  // The contract lets f32 flush subnormals. The other widths lean on f32.
  if (!has(ShaderSignedZeroInfNanPreserveFloat32) ||
      !(has(ShaderRoundingModeRTEFloat32) || has(RoundsToNearestFloat32)))
    return false;
  if (width == 16)
    return has(ShaderFloat16) && has(ShaderSignedZeroInfNanPreserveFloat16) &&
           has(ShaderRoundingModeRTEFloat16) &&
           (has(ShaderDenormPreserveFloat16) || has(KeepsSubnormalFloat16));
  if (width == 64)
    return has(ShaderFloat64) && has(ShaderSignedZeroInfNanPreserveFloat64) &&
           has(ShaderRoundingModeRTEFloat64) &&
           (has(ShaderDenormPreserveFloat64) || has(KeepsSubnormalFloat64));
  return true;
}

Flavour Target::flavour() const {
  return has(Feature::OpenCL) && !has(Feature::Vulkan) ? Flavour::OpenCL
                                                       : Flavour::Vulkan;
}

static Target withoutFlavours(Target target) {
  target.set(Feature::Vulkan, false);
  target.set(Feature::OpenCL, false);
  return target;
}

std::vector<Target> Target::splitByFlavour() const {
  std::vector<Target> each;
  if (flavour() == Flavour::Vulkan)
    each.push_back(withoutFlavours(*this));
  if (has(Feature::OpenCL))
    each.emplace_back(*this).set(Feature::Vulkan, false);
  return each;
}

Target Target::flavouredFor(const Target &device) const {
  Target target = *this;
  if (target == withoutFlavours(target))
    target.set(Feature::OpenCL, device.has(Feature::OpenCL));
  return target;
}

static Target withFeatures(Target target,
                           std::initializer_list<Feature> features) {
  for (Feature feature : features)
    target.set(feature);
  return target;
}

/// What both named targets use of f32 and f64.
static Target withExactFloats(Target target) {
  using enum Feature;
  return withFeatures(target,
                      {ShaderSignedZeroInfNanPreserveFloat32,
                       ShaderRoundingModeRTEFloat32, ShaderFloat64,
                       ShaderSignedZeroInfNanPreserveFloat64,
                       ShaderRoundingModeRTEFloat64,
                       ShaderDenormPreserveFloat64, KeepsSubnormalFloat64});
}

Target Target::portable() {
  return withFeatures(
      withExactFloats({.fallbackWidths = 32 + 64}),
      {Feature::ShaderDenormPreserveFloat32, Feature::RoundsToNearestFloat32});
}

Target Target::desktop() {
  using enum Feature;
  return withFeatures(withExactFloats({.maxWorkgroupSize = 256,
                                       .maxWorkgroupBytes = 32768,
                                       .fallbackWidths = 16 + 64}),
                      {ShaderInt8, ShaderInt16, StorageBuffer8BitAccess,
                       StorageBuffer16BitAccess, ShaderBufferInt64Atomics,
                       SubgroupShuffle, ShaderFloat16,
                       ShaderSignedZeroInfNanPreserveFloat16,
                       ShaderRoundingModeRTEFloat16,
                       ShaderDenormPreserveFloat16, KeepsSubnormalFloat16});
}

Target Target::opencl() {
  using enum Feature;
  Target target =
      withFeatures(withExactFloats({.maxWorkgroupSize = 256,
                                    .maxWorkgroupBytes = 32768,
                                    .fallbackWidths = 64}),
                   {OpenCL, ShaderInt8, ShaderInt16, StorageBuffer8BitAccess,
                    StorageBuffer16BitAccess});
  // Its f64 always keeps subnormals, so one fallback is enough.
  target.set(KeepsSubnormalFloat64, false);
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
  } else if (base == "opencl") {
    target = opencl();
  } else if (base != "baseline") {
    error = "unknown target '" + std::string(base) +
            "'; expected desktop, portable, baseline or opencl";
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
  if (target.has(Feature::OpenCL) &&
      target.matrixUnits != Target().matrixUnits) {
    error = "OpenCL's flavour of SPIR-V has no matrix units";
    return std::nullopt;
  }
  return target;
}

std::string Target::str() const {
  if (*this == desktop())
    return "desktop";
  if (*this == portable())
    return "portable";
  if (*this == opencl())
    return "opencl";
  if (Target plain = withoutFlavours(*this); plain != *this)
    return plain.str() + (has(Feature::Vulkan) ? "+vulkan" : "") +
           (has(Feature::OpenCL) ? "+opencl" : "");
  std::string text = "baseline";
  for (size_t i = 0; i < kFeatureNames.size(); ++i)
    if (has(static_cast<Feature>(i)))
      text.append("+").append(kFeatureNames[i]);
  for (uint32_t width : kFloatWidths)
    if ((fallbackWidths & width) != 0)
      text.append("+").append(fallbackName(width));
  for (size_t i = 0; i < kWorkaroundNames.size(); ++i)
    if (!needs(static_cast<Workaround>(i)))
      text.append("-").append(kWorkaroundNames[i]);
  for (ElementType element : MatrixUnit::kElements)
    if (std::optional<MatrixUnit> unit = matrixUnit(element))
      text.append("+").append(unit->name(element));
  for (const Limit &limit : kLimits)
    if (this->*limit.field != Target().*limit.field)
      text.append("+")
          .append(limit.name)
          .append(":")
          .append(std::to_string(this->*limit.field));
  return text;
}

} // namespace ndopt
