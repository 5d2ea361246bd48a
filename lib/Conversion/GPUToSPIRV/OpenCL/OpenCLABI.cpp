// A kernel as an OpenCL kernel. Its slots are `ulong` arguments, and its
// addresses are those of shared virtual memory or unified shared memory.

#include "Conversion/GPUToSPIRV/KernelABI.h"
#include "TotalArithmetic.h"

using namespace mlir;
using namespace mlir::nd;
using spirv::Capability;
using spirv::StorageClass;

namespace {

/// OpenCL reserves `main`.
constexpr StringLiteral kEntryPointName = "nd_main";

class OpenCLABI final : public KernelABI {
public:
  explicit OpenCLABI(Requirements &requirements) : requirements(requirements) {}

  spirv::ModuleOp createModule(ImplicitLocOpBuilder &builder) override {
    requirements.use(ndopt::Feature::OpenCL);
    module =
        spirv::ModuleOp::create(builder, spirv::AddressingModel::Physical64,
                                spirv::MemoryModel::OpenCL);
    return module;
  }

  spirv::VerCapExtAttr getTriple(MLIRContext *context) const override {
    spirv::VerCapExtAttr used = requirements.getTriple(
        context, spirv::Version::V_1_1,
        {Capability::Kernel, Capability::Addresses, Capability::Int64});
    llvm::SetVector<Capability> capabilities;
    for (Capability capability : used.getCapabilities())
      if (std::optional<Capability> own = translate(capability))
        capabilities.insert(*own);
    return spirv::VerCapExtAttr::get(
        used.getVersion(), capabilities.getArrayRef(),
        llvm::to_vector(used.getExtensions()), context);
  }

  Value readSlot(ImplicitLocOpBuilder &builder, int64_t slot,
                 int64_t count) override {
    auto function =
        builder.getInsertionPoint()->getParentOfType<spirv::FuncOp>();
    return slotsOf(function, count)[slot];
  }

  StorageClass getStorageClass(ndopt::AddressSpace space) const override {
    if (space == ndopt::AddressSpace::Private)
      return StorageClass::Function;
    return space == ndopt::AddressSpace::Local ? StorageClass::Workgroup
                                               : StorageClass::CrossWorkgroup;
  }

  spirv::MemorySemantics getGlobalSemantics() const override {
    return spirv::MemorySemantics::CrossWorkgroupMemory;
  }

  /// OpenCL's may differ from kernel to kernel, in size and in order.
  bool hasSubgroups() const override { return false; }

  void prepareArithmetic() override { makeArithmeticTotal(module); }

  /// `ContractionOff` covers the whole kernel.
  void forbidContraction(Operation *) override {}

  unsigned getBuiltinWidth() const override { return 64; }

  bool accepts(Operation *op) const override {
    return !op->getName().getStringRef().starts_with("spirv.GL.");
  }

  void declareEntryPoint(spirv::FuncOp main, int32_t workgroupSize,
                         int64_t slotCount) override {
    slotsOf(main, slotCount);
    main.setName(kEntryPointName);
    auto builder =
        ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
    SmallVector<Attribute> inputs;
    for (auto variable : module.getOps<spirv::GlobalVariableOp>())
      if (variable.storageClass() == StorageClass::Input)
        inputs.push_back(SymbolRefAttr::get(variable));
    spirv::EntryPointOp::create(builder, spirv::ExecutionModel::Kernel, main,
                                inputs);
    spirv::ExecutionModeOp::create(builder, main,
                                   spirv::ExecutionMode::LocalSize,
                                   ArrayRef<int32_t>{workgroupSize, 1, 1});
    spirv::ExecutionModeOp::create(builder, main,
                                   spirv::ExecutionMode::ContractionOff,
                                   ArrayRef<int32_t>{});
    // There are no modes to ask for, but the device must still behave so.
    requirements.useFloatModes();
  }

private:
  static std::optional<Capability> translate(Capability capability) {
    switch (capability) {
    case Capability::StorageBuffer8BitAccess:
      return Capability::Int8;
    case Capability::StorageBuffer16BitAccess:
      return Capability::Int16;
    case Capability::DenormPreserve:
    case Capability::RoundingModeRTE:
    case Capability::SignedZeroInfNanPreserve:
      return std::nullopt;
    default:
      return capability;
    }
  }

  /// The last `count` arguments of `function`. They are added at first use, and
  /// its callers then pass their own.
  ValueRange slotsOf(spirv::FuncOp function, int64_t count) {
    Block &entry = function.front();
    if (withSlots.insert(function).second) {
      Builder builder(function);
      for (int64_t slot = 0; slot < count; ++slot)
        entry.addArgument(builder.getI64Type(), function.getLoc());
      function.setType(builder.getFunctionType(entry.getArgumentTypes(),
                                               function.getResultTypes()));
      module.walk([&](spirv::FunctionCallOp call) {
        if (call.getCallee() == function.getName())
          call.getArgumentsMutable().append(
              slotsOf(call->getParentOfType<spirv::FuncOp>(), count));
      });
    }
    return entry.getArguments().take_back(count);
  }

  Requirements &requirements;
  spirv::ModuleOp module;
  DenseSet<Operation *> withSlots;
};

} // namespace

std::unique_ptr<KernelABI> nd::createOpenCLABI(Requirements &requirements) {
  return std::make_unique<OpenCLABI>(requirements);
}
