#include "Fallbacks.h"

#include "llvm/ADT/STLExtras.h"

using ndopt::Feature;
using ndopt::Target;
using ndopt::schema::KernelT;

namespace {
struct FloatFeature {
  unsigned width;
  Feature feature;
};
} // namespace

/// `target` as each kind of device has it, the best first. A device that lacks
/// a float mode may yet do the same unasked, and otherwise it emulates.
static llvm::SmallVector<Target> lesserTargets(const Target &target) {
  using enum Feature;
  constexpr FloatFeature kHalves{16, ShaderFloat16};
  constexpr FloatFeature kTinyHalves{16, ShaderDenormPreserveFloat16};
  constexpr FloatFeature kSingles{32, ShaderSignedZeroInfNanPreserveFloat32};
  constexpr FloatFeature kTinySingles{32, ShaderDenormPreserveFloat32};
  constexpr FloatFeature kRounding{32, ShaderRoundingModeRTEFloat32};
  constexpr FloatFeature kDoubles{64, ShaderFloat64};
  constexpr FloatFeature kTinyDoubles{64, ShaderDenormPreserveFloat64};
  auto without = [&](std::initializer_list<FloatFeature> lacks) {
    Target lesser = target;
    for (auto [width, feature] : lacks)
      if ((target.fallbackWidths & width) != 0)
        lesser.set(feature, false);
    return lesser;
  };
  return {without({kTinySingles, kTinyDoubles}),
          without({kTinySingles, kTinyDoubles, kTinyHalves}),
          without({kTinySingles, kTinyDoubles, kHalves}),
          without({kDoubles}),
          without({kDoubles, kTinySingles}),
          without({kDoubles, kTinySingles, kTinyHalves}),
          without({kDoubles, kTinySingles, kHalves}),
          without({kDoubles, kTinySingles, kHalves, kRounding}),
          without({kDoubles, kTinySingles, kHalves, kRounding, kSingles})};
}

static std::optional<KernelT>
compileFlavour(const Target &target,
               llvm::function_ref<std::optional<KernelT>(Target)> compile) {
  std::optional<KernelT> kernel = compile(target);
  if (!kernel || target.fallbackWidths == 0)
    return kernel;
  for (const Target &lesser : lesserTargets(target)) {
    if (lesser.hasAll(ndopt::chooseForm(*kernel, lesser).features))
      continue;
    std::optional<KernelT> fallback = compile(lesser);
    if (!fallback)
      return std::nullopt;
    ndopt::addFallback(*kernel, *fallback);
  }
  return kernel;
}

std::optional<KernelT> mlir::nd::compileWithFallbacks(
    Target target, llvm::function_ref<std::optional<KernelT>(Target)> compile) {
  std::optional<KernelT> kernel;
  for (const Target &flavoured : target.splitByFlavour()) {
    std::optional<KernelT> forms = compileFlavour(flavoured, compile);
    if (!forms)
      return std::nullopt;
    if (!kernel)
      kernel = std::move(forms);
    else
      for (const KernelT &form : ndopt::formsOf(*forms))
        ndopt::addFallback(*kernel, form);
  }
  return kernel;
}
