#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Target/SPIRV/Serialization.h"
#include "nd/Conversion/GPUToSPIRV.h"
#include "nd/Conversion/ScalarLowering.h"
#include "nd/Target/Export.h"
#include "nd/Target/Validate.h"

using namespace mlir;

std::optional<ndopt::schema::KernelT>
nd::exportKernel(gpu::GPUModuleOp kernel) {
  auto modules = kernel.getOps<spirv::ModuleOp>();
  auto features = kernel->getAttrOfType<ArrayAttr>(kFeaturesAttrName);
  if (modules.empty() || !features) {
    kernel.emitOpError("expects to have been through nd-gpu-to-spirv");
    return std::nullopt;
  }
  SmallVector<uint32_t> binary;
  if (failed(spirv::serialize(*modules.begin(), binary)))
    return std::nullopt;
  if (std::optional<std::string> problem = ndopt::findSpirvError(binary)) {
    kernel.emitError() << "the compiler wrote invalid SPIR-V: " << *problem;
    return std::nullopt;
  }

  auto number = [&](StringRef name) {
    auto value = kernel->getAttrOfType<IntegerAttr>(name);
    return value ? static_cast<uint32_t>(value.getInt()) : 0;
  };
  ndopt::schema::KernelT result;
  result.name = kernel.getName();
  result.spirv.assign(binary.begin(), binary.end());
  for (StringRef feature : features.getAsValueRange<StringAttr>())
    result.features.push_back(feature.str());
  result.workgroup_size = number(kWorkgroupSizeAttrName);
  result.workgroup_bytes = number(kWorkgroupBytesAttrName);
  result.push_slots = number(kPushSlotsAttrName);
  result.emulates_float64 = kernel->hasAttr(kEmulatesFloat64AttrName);
  return result;
}
