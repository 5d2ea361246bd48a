// A kernel as a Vulkan compute shader. Its slots are push constants, and its
// addresses are those of `bufferDeviceAddress`, so it has no descriptors.

#include "Conversion/GPUToSPIRV/KernelABI.h"

using namespace mlir;
using namespace mlir::nd;
using spirv::Capability;
using spirv::StorageClass;

namespace {

class VulkanABI final : public KernelABI {
public:
  explicit VulkanABI(Requirements &requirements) : requirements(requirements) {}

  spirv::ModuleOp createModule(ImplicitLocOpBuilder &builder) override {
    module = spirv::ModuleOp::create(
        builder, spirv::AddressingModel::PhysicalStorageBuffer64,
        requirements.usesMatrices() ? spirv::MemoryModel::Vulkan
                                    : spirv::MemoryModel::GLSL450);
    return module;
  }

  spirv::VerCapExtAttr getTriple(MLIRContext *context) const override {
    return requirements.getTriple(context, spirv::Version::V_1_5,
                                  {Capability::Shader, Capability::Int64,
                                   Capability::PhysicalStorageBufferAddresses});
  }

  Value readSlot(ImplicitLocOpBuilder &builder, int64_t slot,
                 int64_t count) override {
    if (!pushConstants) {
      auto slots =
          spirv::ArrayType::get(builder.getI64Type(), count, sizeof(int64_t));
      spirv::StructType::StructDecorationInfo block(spirv::Decoration::Block,
                                                    builder.getUnitAttr());
      OpBuilder::InsertionGuard guard(builder);
      builder.setInsertionPointToStart(module.getBody());
      pushConstants = spirv::GlobalVariableOp::create(
          builder,
          spirv::PointerType::get(spirv::StructType::get(slots, 0, {}, block),
                                  StorageClass::PushConstant),
          StringRef("parameters"), FlatSymbolRefAttr());
    }
    auto word = [&](int64_t value) -> Value {
      return spirv::ConstantOp::create(
          builder, builder.getI32Type(),
          builder.getI32IntegerAttr(static_cast<int32_t>(value)));
    };
    Value base = spirv::AddressOfOp::create(builder, pushConstants);
    return spirv::LoadOp::create(
        builder, spirv::AccessChainOp::create(builder, base,
                                              ValueRange{word(0), word(slot)}));
  }

  StorageClass getStorageClass(ndopt::AddressSpace space) const override {
    if (space == ndopt::AddressSpace::Private)
      return StorageClass::Function;
    return space == ndopt::AddressSpace::Local
               ? StorageClass::Workgroup
               : StorageClass::PhysicalStorageBuffer;
  }

  spirv::MemorySemantics getGlobalSemantics() const override {
    return spirv::MemorySemantics::UniformMemory;
  }

  void forbidContraction(Operation *op) override {
    op->setDiscardableAttr("no_contraction", UnitAttr::get(op->getContext()));
  }

  unsigned getBuiltinWidth() const override { return 32; }

  bool accepts(Operation *op) const override {
    return !op->getName().getStringRef().starts_with("spirv.CL.");
  }

  void declareEntryPoint(spirv::FuncOp main, int32_t workgroupSize,
                         int64_t) override {
    auto builder =
        ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
    SmallVector<Attribute> variables;
    for (auto variable : module.getOps<spirv::GlobalVariableOp>())
      variables.push_back(SymbolRefAttr::get(variable));
    spirv::EntryPointOp::create(builder, spirv::ExecutionModel::GLCompute, main,
                                variables);
    spirv::ExecutionModeOp::create(builder, main,
                                   spirv::ExecutionMode::LocalSize,
                                   ArrayRef<int32_t>{workgroupSize, 1, 1});
    for (auto [mode, width] : requirements.useFloatModes())
      spirv::ExecutionModeOp::create(builder, main, mode,
                                     ArrayRef<int32_t>{width});
  }

private:
  Requirements &requirements;
  spirv::ModuleOp module;
  spirv::GlobalVariableOp pushConstants;
};

} // namespace

std::unique_ptr<KernelABI> nd::createVulkanABI(Requirements &requirements) {
  return std::make_unique<VulkanABI>(requirements);
}
