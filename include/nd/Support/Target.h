#ifndef ND_SUPPORT_TARGET_H
#define ND_SUPPORT_TARGET_H

#include "nd/Support/ElementType.h"

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ndopt {

/// What a device offers beyond Vulkan 1.2 with `bufferDeviceAddress` and
/// `shaderInt64`. Names are Vulkan's own, on OpenCL's devices too.
enum class Feature : uint8_t {
  ShaderFloat16,
  ShaderFloat64,
  ShaderInt8,
  ShaderInt16,
  StorageBuffer8BitAccess,
  StorageBuffer16BitAccess,
  ShaderBufferInt64Atomics,
  ShaderBufferFloat32AtomicAdd,
  /// VK_SUBGROUP_FEATURE_SHUFFLE_BIT in compute shaders.
  SubgroupShuffle,
  ShaderSignedZeroInfNanPreserveFloat16,
  ShaderSignedZeroInfNanPreserveFloat32,
  ShaderSignedZeroInfNanPreserveFloat64,
  /// So do the widths that must share its mode; likewise for denormals.
  ShaderRoundingModeRTEFloat16,
  ShaderRoundingModeRTEFloat32,
  ShaderRoundingModeRTEFloat64,
  ShaderDenormPreserveFloat16,
  ShaderDenormPreserveFloat32,
  ShaderDenormPreserveFloat64,
  /// Not Vulkan's: the driver is known to round `Fma` once.
  FusedMultiplyAdd,
  /// Nor are these: what the driver is known to do when no mode is set.
  KeepsSubnormalFloat16,
  KeepsSubnormalFloat64,
  RoundsToNearestFloat32,
  /// The flavours of SPIR-V that a target asks for. Kernels and devices list
  /// only OpenCL's; where none is named, it is Vulkan's.
  Vulkan,
  OpenCL,
};

/// The API that a kernel's SPIR-V is written for.
enum class Flavour : uint8_t { Vulkan, OpenCL };

std::string_view name(Flavour flavour);
/// Of a kernel, by the names of its features.
Flavour flavourOf(std::span<const std::string> features);

std::string_view name(Feature feature);
std::optional<Feature> parseFeature(std::string_view name);

/// Code that is written a longer way because some driver's compiler gets the
/// short one wrong. docs/driver-faults.md describes each fault.
enum class Workaround : uint8_t {
  SpellOutLongOps,
  ConcealLongFactors,
  ConcealBooleans,
  ConcealHalfRounding,
  ExtendShortsBySubtraction,
  ConcealKnownValues,
  SpellOutZeroArithmetic,
  SpellOutRoundEven,
  ExtendSignsByShifts,
};

/// A product of cooperative matrices: a subgroup of `threads` multiplies `rows`
/// x `depth` elements by `depth` x `columns`, and adds that to sums of f32, or
/// of i32 for integers.
struct MatrixUnit {
  /// The types that it may multiply.
  static constexpr std::array kElements = {
      ElementType::Float16, ElementType::BFloat16, ElementType::Int8,
      ElementType::UInt8};

  /// Whether its sides are powers of two from 8 to 32, and its threads one from
  /// 4 to 64. No other is used.
  bool isUsable() const;
  /// As a change to a target, and among a kernel's features:
  /// `matrixFloat16:16x16x16/32`.
  std::string name(ElementType element) const;
  bool operator==(const MatrixUnit &) const = default;

  uint32_t rows = 0;
  uint32_t columns = 0;
  uint32_t depth = 0;
  uint32_t threads = 0;
};

/// The features and limits that a compilation may rely on. The defaults are
/// the least that Vulkan allows.
struct Target {
  uint32_t features = 0;
  uint32_t maxWorkgroupSize = 128;
  uint32_t maxWorkgroupBytes = 16384;
  uint32_t maxPushConstantBytes = 128;
  /// The sum of the float widths, of 16, 32 and 64, whose features are used but
  /// not relied on: a kernel that uses them carries fallbacks that do without.
  uint32_t fallbackWidths = 0;
  /// A bit for each `Workaround` that kernels do without. No device checks it.
  uint32_t droppedWorkarounds = 0;
  /// For each of `MatrixUnit::kElements`.
  std::array<std::optional<MatrixUnit>, 4> matrixUnits = {};

  std::optional<MatrixUnit> matrixUnit(ElementType element) const;

  bool has(Feature feature) const {
    return (features >> static_cast<int>(feature) & 1) != 0;
  }
  /// Of features and matrix units by name; it has none that is unknown.
  bool hasAll(std::span<const std::string> names) const;
  void set(Feature feature, bool present = true) {
    uint32_t bit = 1U << static_cast<int>(feature);
    features = present ? features | bit : features & ~bit;
  }
  bool needs(Workaround workaround) const {
    return (droppedWorkarounds >> static_cast<int>(workaround) & 1) == 0;
  }
  /// Whether the device's own floats of 16, 32 or 64 bits keep the numerical
  /// contract. Otherwise f16 is computed in f32, and the others in integers.
  bool computesFloat(unsigned width) const;
  /// A device's flavour, or the first that a target asks for.
  Flavour flavour() const;
  /// The same target in each of its flavours alone.
  std::vector<Target> splitByFlavour() const;
  /// Takes the flavour of `device`, unless it names its own.
  Target flavouredFor(const Target &device) const;
  bool operator==(const Target &) const = default;

  /// What current desktop GPUs and lavapipe share, with their own f16 and f64
  /// where they have them; the default.
  static Target desktop();
  /// The baseline device, with its own f32 and f64 where it has them.
  static Target portable();
  /// OpenCL's full profile with 256 threads, and its own f64 where it has it.
  static Target opencl();

  /// Reads a name (`desktop`, `portable`, `baseline`, `opencl`) followed by
  /// changes, as in
  /// `portable+shaderFloat16-shaderFloat64+maxWorkgroupSize:256`. On failure
  /// `error` says why.
  static std::optional<Target> parse(std::string_view text, std::string &error);
  /// Text that `parse` reads back.
  std::string str() const;
};

} // namespace ndopt

#endif // ND_SUPPORT_TARGET_H
