#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Target/SPIRV/Serialization.h"
#include "nd/Conversion/GPUToSPIRV.h"
#include "nd/Conversion/ScalarLowering.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "nd/Target/Export.h"
#include "nd/Target/Validate.h"

using namespace mlir;

std::optional<ndopt::schema::KernelT>
nd::exportKernel(gpu::GPUModuleOp kernel) {
  auto modules = kernel.getOps<spirv::ModuleOp>();
  if (modules.empty() || !kernel->getAttrOfType<ArrayAttr>(kFeaturesAttrName)) {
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
  auto strings = [&](StringRef name) {
    std::vector<std::string> all;
    if (auto list = kernel->getAttrOfType<ArrayAttr>(name))
      for (Attribute item : list)
        if (auto text = dyn_cast<StringAttr>(item))
          all.push_back(text.str());
    return all;
  };
  ndopt::schema::KernelT result;
  result.name = kernel.getName();
  result.spirv.assign(binary.begin(), binary.end());
  result.features = strings(kFeaturesAttrName);
  result.parameter_names = strings(kParameterNamesAttrName);
  result.specialization_names = strings(kSpecializationNamesAttrName);
  result.workgroup_size = number(kWorkgroupSizeAttrName);
  result.workgroup_bytes = number(kWorkgroupBytesAttrName);
  result.push_slots = number(kPushSlotsAttrName);
  result.emulates_float64 = kernel->hasAttr(kEmulatesFloat64AttrName);
  return result;
}
