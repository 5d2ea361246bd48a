// The host's side of a launch.

#include "Codegen/Builder/KernelName.h"
#include "KernelLowering.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "nd/Conversion/LaunchToGPU.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "nd/Dialect/ND/IR/Headroom.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"
#include "nd/Support/Layout.h"

namespace mlir::nd {
#define GEN_PASS_DEF_NDLOWERLAUNCHES
#include "nd/Conversion/LaunchToGPU.h.inc"
} // namespace mlir::nd

using namespace mlir;
using namespace mlir::nd;
using Kind = LaunchParameter::Kind;
using ndopt::Access;

namespace {

void require(ImplicitLocOpBuilder &builder, const HostInt &condition,
             const Twine &message, const HostInt &value) {
  if (condition.is(1))
    return;
  Value holds = condition.getCondition(builder);
  CheckOp::create(builder, holds, builder.getStringAttr(message),
                  value.get(builder));
}

/// A kernel numbers them in 32 bits.
Value countWorkgroups(ImplicitLocOpBuilder &builder, ValueRange grid) {
  HostInt count = 1;
  for (auto [axis, value] : llvm::zip(StringRef("xyz"), grid)) {
    HostInt size(builder, value);
    require(builder, size >= 0,
            "the grid has {} workgroups along " + Twine(axis), size);
    count = count * size;
  }
  require(builder, count <= INT32_MAX,
          "the grid has {} workgroups, but the limit is " + Twine(INT32_MAX),
          count);
  return count.get(builder);
}

/// The memory that a dispatch touches, as pairs of begin and end addresses.
struct Ranges {
  void add(ImplicitLocOpBuilder &builder, Value view) {
    auto type = cast<ViewType>(view.getType());
    int unit = elementInfo(type.getElementType()).bytes;
    ndopt::Layout<HostInt> layout;
    layout.offset = HostInt(builder, AddressOp::create(builder, view));
    for (int64_t axis : llvm::seq(type.getRank())) {
      layout.sizes.emplace_back(builder, DimOp::create(builder, view, axis));
      layout.strides.push_back(
          HostInt(builder, StrideOp::create(builder, view, axis)) * unit);
    }
    auto [begin, end] = ndopt::span<HostInt>(layout, unit);
    SmallVector<Value> &ranges = type.getAccess() == Access::Read     ? reads
                                 : type.getAccess() == Access::Atomic ? updates
                                                                      : writes;
    ranges.append({begin.get(builder), end.get(builder)});
    bytes = bytes + min(ndopt::product(layout.sizes) * unit, end - begin);
  }

  SmallVector<Value> reads, writes, updates;
  HostInt bytes = 0;
};

class LaunchLowering {
public:
  LaunchLowering(ModuleOp module, bool fastmath)
      : module(module), fastmath(fastmath) {}

  LogicalResult lower(LaunchOp launch) {
    if (failed(headroom.check(launch.getLoc())))
      return failure();
    LaunchParameters parameters(launch);
    StringAttr kernel = getKernel(launch, parameters);
    if (!kernel)
      return failure();
    ImplicitLocOpBuilder builder(launch.getLoc(), launch);
    Value workgroups = countWorkgroups(builder, launch.getGrid());
    SmallVector<Value> values;
    for (LaunchParameter parameter : parameters.all())
      values.push_back(getValue(builder, launch, parameter));
    Ranges ranges;
    for (Value argument : launch.getArguments())
      if (isa<ViewType>(argument.getType()))
        ranges.add(builder, argument);
    DispatchOp::create(builder, FlatSymbolRefAttr::get(kernel), workgroups, {},
                       values, ranges.reads, ranges.writes, ranges.updates,
                       ranges.bytes.get(builder), /*work=*/nullptr);
    launch.erase();
    return success();
  }

  /// The modules that launches have named.
  DenseSet<Operation *> launched;

private:
  /// The name of the lowered module; null after a diagnostic.
  StringAttr getKernel(LaunchOp launch, const LaunchParameters &parameters) {
    auto source = symbols.lookupNearestSymbolFrom<gpu::GPUFuncOp>(
        launch, launch.getKernel());
    launched.insert(source->getParentOp());
    // These decide the parameters.
    auto types =
        FunctionType::get(launch.getContext(), launch->getOperandTypes(), {});
    StringAttr &name = names[{source, types, launch.getUncheckedAttr()}];
    if (name)
      return name;
    OwningOpRef<gpu::GPUModuleOp> kernel =
        lowerKernel(source, parameters, lookupTarget(launch), fastmath);
    if (!kernel)
      return {};
    name = nameByContents("launch", *kernel, lookupTarget(launch));
    kernel->setName(name);
    Builder builder(launch.getContext());
    SmallVector<Attribute> slots;
    for (LaunchParameter parameter : parameters.all())
      slots.push_back(builder.getStringAttr(parameter.name()));
    (*kernel)->setDiscardableAttr(kParameterNamesAttrName,
                                  builder.getArrayAttr(slots));
    if (SymbolTable &table = symbols.getSymbolTable(module);
        !table.lookup(name))
      table.insert(kernel.release());
    return name;
  }

  Value getValue(ImplicitLocOpBuilder &builder, LaunchOp launch,
                 LaunchParameter parameter) {
    if (parameter.kind == Kind::Grid)
      return launch.getGrid()[parameter.part];
    if (parameter.kind == Kind::FaultAddress)
      return getFaultAddress(builder, launch);
    Value argument = launch.getArguments()[parameter.argument];
    if (parameter.kind == Kind::Address)
      return AddressOp::create(builder, argument);
    if (parameter.kind == Kind::Size)
      return DimOp::create(builder, argument, parameter.part);
    if (parameter.kind == Kind::Stride)
      return StrideOp::create(builder, argument, parameter.part);
    if (argument.getType().isIndex())
      return argument;
    return ScalarBitsOp::create(builder, argument, parameter.part);
  }

  /// Each source line reports in one place, however often it runs.
  Value getFaultAddress(ImplicitLocOpBuilder &builder, LaunchOp launch) {
    Value &address = faultAddresses[{launch->getBlock(), launch.getKernel(),
                                     launch.getLoc()}];
    if (!address)
      address = FaultAddressOp::create(
          builder,
          builder.getStringAttr(
              "nd.launch: index {} is out of bounds for an axis of size {} in "
              "argument {} of @" +
              launch.getKernel().getLeafReference().strref()));
    return address;
  }

  ModuleOp module;
  bool fastmath;
  Headroom headroom;
  SymbolTableCollection symbols;
  DenseMap<std::tuple<Operation *, Type, Attribute>, StringAttr> names;
  DenseMap<std::tuple<Block *, Attribute, Location>, Value> faultAddresses;
};

/// A lowered kernel takes no arguments.
bool isHandWritten(gpu::GPUModuleOp module) {
  return llvm::any_of(module.getOps<gpu::GPUFuncOp>(), [](gpu::GPUFuncOp f) {
    return f.getNumArguments() != 0;
  });
}

struct LaunchPass : nd::impl::NDLowerLaunchesBase<LaunchPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    LaunchLowering lowering(module, fastmath);
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
      WalkResult result = function.walk([&](LaunchOp launch) -> WalkResult {
        return lowering.lower(launch);
      });
      if (result.wasInterrupted())
        return signalPassFailure();
    }
    for (auto kernels :
         llvm::make_early_inc_range(module.getOps<gpu::GPUModuleOp>()))
      if (lowering.launched.contains(kernels) || isHandWritten(kernels))
        kernels.erase();
  }
};

} // namespace
