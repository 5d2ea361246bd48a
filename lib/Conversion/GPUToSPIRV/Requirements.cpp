#include "Requirements.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"
#include "nd/Dialect/ND/IR/NDDialect.h"

using namespace mlir;
using namespace mlir::nd;
using ndopt::Feature;
using spirv::Capability;

static constexpr std::pair<Feature, Capability> kCapabilities[] = {
    {Feature::ShaderFloat16, Capability::Float16},
    {Feature::ShaderFloat64, Capability::Float64},
    {Feature::ShaderInt8, Capability::Int8},
    {Feature::ShaderInt16, Capability::Int16},
    {Feature::StorageBuffer8BitAccess, Capability::StorageBuffer8BitAccess},
    {Feature::StorageBuffer16BitAccess, Capability::StorageBuffer16BitAccess},
    {Feature::ShaderBufferInt64Atomics, Capability::Int64Atomics},
    {Feature::ShaderBufferFloat32AtomicAdd, Capability::AtomicFloat32AddEXT},
    {Feature::SubgroupShuffle, Capability::GroupNonUniformShuffle},
    {Feature::ShaderSignedZeroInfNanPreserveFloat16,
     Capability::SignedZeroInfNanPreserve},
    {Feature::ShaderSignedZeroInfNanPreserveFloat32,
     Capability::SignedZeroInfNanPreserve},
    {Feature::ShaderSignedZeroInfNanPreserveFloat64,
     Capability::SignedZeroInfNanPreserve},
    {Feature::ShaderRoundingModeRTEFloat16, Capability::RoundingModeRTE},
    {Feature::ShaderRoundingModeRTEFloat32, Capability::RoundingModeRTE},
    {Feature::ShaderRoundingModeRTEFloat64, Capability::RoundingModeRTE},
    {Feature::ShaderDenormPreserveFloat16, Capability::DenormPreserve},
    {Feature::ShaderDenormPreserveFloat32, Capability::DenormPreserve},
    {Feature::ShaderDenormPreserveFloat64, Capability::DenormPreserve},
};

namespace {
struct FloatMode {
  spirv::ExecutionMode mode;
  int32_t width;
  Feature feature;
  std::optional<Feature> unasked;
};
} // namespace

static ArrayRef<FloatMode> floatModes() {
  using enum spirv::ExecutionMode;
  using enum Feature;
  static constexpr FloatMode modes[] = {
      {SignedZeroInfNanPreserve, 16, ShaderSignedZeroInfNanPreserveFloat16},
      {SignedZeroInfNanPreserve, 32, ShaderSignedZeroInfNanPreserveFloat32},
      {SignedZeroInfNanPreserve, 64, ShaderSignedZeroInfNanPreserveFloat64},
      {RoundingModeRTE, 16, ShaderRoundingModeRTEFloat16},
      {RoundingModeRTE, 32, ShaderRoundingModeRTEFloat32,
       RoundsToNearestFloat32},
      {RoundingModeRTE, 64, ShaderRoundingModeRTEFloat64},
      {DenormPreserve, 16, ShaderDenormPreserveFloat16, KeepsSubnormalFloat16},
      {DenormPreserve, 32, ShaderDenormPreserveFloat32},
      {DenormPreserve, 64, ShaderDenormPreserveFloat64, KeepsSubnormalFloat64},
  };
  return modes;
}

bool Requirements::use(Feature feature) {
  used.set(feature, target.has(feature));
  return target.has(feature);
}

LogicalResult Requirements::require(Feature feature, Operation *op) {
  if (use(feature))
    return success();
  return emitError(op->getLoc())
         << "this needs the device feature " << StringRef(ndopt::name(feature))
         << ", which the target lacks";
}

void Requirements::useMatrixUnit(ndopt::ElementType element) {
  matrixElements.insert(element);
  if (element == ndopt::ElementType::Float16) {
    used.set(Feature::ShaderFloat16);
    floatWidths |= 16;
  }
  if (ndopt::info(element).bytes == 1)
    used.set(Feature::ShaderInt8);
  else
    floatWidths |= 32;
}

LogicalResult Requirements::requireTypes(Operation *root) {
  WalkResult result = root->walk([&](Operation *op) {
    // Code written for a fused `Fma` would be wrong with any other.
    if (auto fma = dyn_cast<math::FmaOp>(op);
        fma && !arith::bitEnumContainsAny(fma.getFastmath(),
                                          arith::FastMathFlags::contract))
      use(Feature::FusedMultiplyAdd);
    for (Type type : op->getResultTypes()) {
      // Matrices have their own requirements.
      if (isa<ViewType>(type))
        continue;
      Type scalar = getElementTypeOrSelf(type);
      if (isa<FloatType>(scalar))
        floatWidths |= scalar.getIntOrFloatBitWidth();
      if ((scalar.isF16() && failed(require(Feature::ShaderFloat16, op))) ||
          (scalar.isF64() && failed(require(Feature::ShaderFloat64, op))) ||
          (scalar.isInteger(8) && failed(require(Feature::ShaderInt8, op))) ||
          (scalar.isInteger(16) && failed(require(Feature::ShaderInt16, op))))
        return WalkResult::interrupt();
      // Upstream would silently compute it as f32.
      if (scalar.isBF16())
        return WalkResult(
            op->emitOpError("expects bf16 to have been emulated by now"));
    }
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

SmallVector<std::pair<spirv::ExecutionMode, int32_t>>
Requirements::useFloatModes() {
  SmallVector<std::pair<spirv::ExecutionMode, int32_t>> modes;
  for (const FloatMode &mode : floatModes()) {
    if ((floatWidths & mode.width) == 0)
      continue;
    if (use(mode.feature))
      modes.emplace_back(mode.mode, mode.width);
    else if (mode.unasked)
      use(*mode.unasked);
  }
  return modes;
}

spirv::VerCapExtAttr
Requirements::getTriple(MLIRContext *context, spirv::Version version,
                        ArrayRef<Capability> baseline) const {
  llvm::SetVector<Capability> capabilities(llvm::from_range, baseline);
  for (auto [feature, capability] : kCapabilities)
    if (used.has(feature))
      capabilities.insert(capability);
  SmallVector<spirv::Extension> extensions;
  if (used.has(Feature::ShaderBufferFloat32AtomicAdd))
    extensions.push_back(spirv::Extension::SPV_EXT_shader_atomic_float_add);
  if (usesMatrices()) {
    capabilities.insert_range(ArrayRef{
        Capability::CooperativeMatrixKHR, Capability::VulkanMemoryModel,
        Capability::VulkanMemoryModelDeviceScope});
    extensions.push_back(spirv::Extension::SPV_KHR_cooperative_matrix);
  }
  if (matrixElements.contains(ndopt::ElementType::BFloat16)) {
    capabilities.insert(Capability::BFloat16TypeKHR);
    capabilities.insert(Capability::BFloat16CooperativeMatrixKHR);
    extensions.push_back(spirv::Extension::SPV_KHR_bfloat16);
  }
  return spirv::VerCapExtAttr::get(version, capabilities.getArrayRef(),
                                   extensions, context);
}

ArrayAttr Requirements::getNames(MLIRContext *context) const {
  SmallVector<Attribute> names;
  for (uint32_t bits = used.features; bits != 0; bits &= bits - 1)
    names.push_back(StringAttr::get(
        context, ndopt::name(static_cast<Feature>(llvm::countr_zero(bits)))));
  for (ndopt::ElementType element : matrixElements)
    if (std::optional<ndopt::MatrixUnit> unit = target.matrixUnit(element))
      names.push_back(StringAttr::get(context, unit->name(element)));
  return ArrayAttr::get(context, names);
}
