// Replaces each kernel by a call of its launcher. Kernels that differ only in
// their addresses, sizes and strides share one.

#include "ChainKernels.h"
#include "Codegen/Builder/KernelName.h"
#include "Launcher.h"
#include "SplitRows.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "nd/Conversion/NDToGPU.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/Headroom.h"
#include "nd/Dialect/ND/IR/PlanOps.h"

#include <map>

namespace mlir::nd {
#define GEN_PASS_DEF_NDSCHEDULEPASS
#include "nd/Conversion/NDToGPU.h.inc"
} // namespace mlir::nd

using namespace mlir;
using namespace mlir::nd;

llvm::cl::ValuesClass nd::leftoverValues() {
  return llvm::cl::values(
      clEnumValN(Leftover::Peel, "peel", "Align vectors in the destination"),
      clEnumValN(Leftover::Shift, "shift", "End vectors with the row"));
}

namespace {

/// Of every op that the kernel was fused from.
Location getSources(KernelOp kernel) {
  SmallVector<Location> locations{kernel.getLoc()};
  for (Operation &op : *kernel.getBody())
    locations.push_back(op.getLoc());
  return FusedLoc::get(kernel.getContext(), locations);
}

/// All that a launcher's code depends on, as numbers that are quick to compare.
struct LauncherKey {
  void add(int64_t number) { words.push_back(number); }
  void add(const void *uniqued) { add(reinterpret_cast<intptr_t>(uniqued)); }

  void addBody(Block &body) {
    llvm::SmallDenseMap<Value, int64_t, 32> numbers;
    auto define = [&](ValueRange values) {
      add(std::ssize(values));
      for (Value value : values) {
        numbers.try_emplace(value, numbers.size());
        add(value.getType().getAsOpaquePointer());
      }
    };
    define(body.getArguments());
    for (Operation &op : body) {
      add(op.getName().getAsOpaquePointer());
      add(op.getAttrDictionary().getAsOpaquePointer());
      add(op.getNumOperands());
      for (Value operand : op.getOperands())
        add(numbers.at(operand));
      define(op.getResults());
    }
  }

  void addLayouts(const LaunchValues &values) {
    add(std::ssize(values.sizes));
    for (const auto *arrays : {&values.operands, &values.referenced})
      for (const LaunchValues::Array &array : *arrays)
        words.insert(words.end(), {std::ssize(array.sizes), array.unit,
                                   array.offset ? 1 : 0});
  }

  std::vector<int64_t> words;
};

/// Where a launcher finds each of its `LaunchValues`.
///
/// A size or stride of 0 or 1 is built in, since it can rule out a schedule,
/// and equal ones are passed once. No other constant is built in, or a loop
/// over `x[i:]` would need a launcher for each step.
struct Passing {
  explicit Passing(LaunchValues &values) {
    llvm::SmallDenseMap<Value, int64_t, 16> shapes;
    values.forEach([&](Value &value, bool isShape) {
      int64_t slot = std::ssize(arguments);
      if (isShape) {
        auto constant = value.getDefiningOp<arith::ConstantIndexOp>();
        slot = constant && llvm::is_contained({0, 1}, constant.value())
                   ? ~constant.value()
                   : shapes.try_emplace(value, slot).first->second;
      }
      if (slot == std::ssize(arguments))
        arguments.push_back(value);
      slots.push_back(slot);
    });
  }

  /// Turns the caller's `values` into those of the launcher.
  void receive(ImplicitLocOpBuilder &builder, LaunchValues &values) const {
    const int64_t *next = slots.begin();
    values.forEach([&](Value &value, bool) {
      int64_t slot = *next++;
      value = slot < 0 ? HostInt(~slot).get(builder)
                       : builder.getBlock()->getArgument(slot);
    });
  }

  SmallVector<Value, 32> arguments;
  /// The number of an argument or, if negative, the constant `~slot`.
  SmallVector<int64_t, 64> slots;
};

class Scheduler {
public:
  Scheduler(ModuleOp module, Leftover leftover)
      : symbols(module), leftover(leftover) {}

  LogicalResult schedule(KernelOp kernel) {
    for (Value input : kernel.getInputs())
      if (isa<TensorType>(input.getType()) && !input.getDefiningOp<RampOp>())
        return kernel.emitOpError()
               << "expects each tensor input to be an nd.ramp by now; run the "
                  "fusion passes first";
    Signature signature(kernel);
    ImplicitLocOpBuilder builder(kernel.getLoc(), kernel);
    LaunchValues values(builder, kernel, signature);
    for (FaultOp fault : kernel.getBody()->getOps<FaultOp>())
      values.faults.push_back(getFaultAddress(kernel, fault));
    Passing passing(values);
    SmallVector<Variant> variants = propose(kernel, signature, values);

    auto [launcher, isNew] = launchers.try_emplace(
        getKey(kernel, signature, values, passing, variants).words);
    if (failed(headroom.check(kernel.getLoc(), isNew ? kOpsPerLauncher : 1)))
      return failure();
    if (isNew) {
      FailureOr<FlatSymbolRefAttr> name =
          addLauncher(kernel, signature, std::move(values), passing, variants);
      if (failed(name))
        return failure();
      launcher->second = *name;
    }
    if (launcher->second)
      CallLauncherOp::create(builder, getSources(kernel), launcher->second,
                             passing.arguments);
    erase(kernel);
    return success();
  }

private:
  /// Decided where the kernel stands, since that takes all of its constants.
  SmallVector<Variant> propose(KernelOp kernel, const Signature &signature,
                               const LaunchValues &values) const {
    Block discarded;
    ImplicitLocOpBuilder builder(kernel.getLoc(), kernel.getContext());
    builder.setInsertionPointToEnd(&discarded);
    return proposeVariants({signature, leftover, [&] {
                              return values.getNest(builder, signature);
                            }});
  }

  static LauncherKey getKey(KernelOp kernel, const Signature &signature,
                            const LaunchValues &values, const Passing &passing,
                            ArrayRef<Variant> variants) {
    LauncherKey key;
    key.addBody(*kernel.getBody());
    key.add(static_cast<int64_t>(kernel.getReduced()));
    key.add(kernel.getAtomicAttr().getAsOpaquePointer());
    for (const Operand &operand : signature.operands)
      key.words.insert(key.words.end(), {static_cast<int64_t>(operand.role),
                                         operand.perRow ? 1 : 0});
    key.addLayouts(values);
    llvm::append_range(key.words, passing.slots);
    key.add(std::ssize(variants));
    for (const Variant &variant : variants) {
      key.add(variant.name.getAsOpaquePointer());
      key.add(variant.options.getAsOpaquePointer());
    }
    for (Operation *op = kernel; op; op = op->getParentOp())
      if (Attribute target = op->getDiscardableAttr(kTargetAttrName))
        key.add(target.getAsOpaquePointer());
    return key;
  }

  /// Each source line reports each message in one place, however often it runs.
  Value getFaultAddress(KernelOp kernel, FaultOp fault) {
    Operation *outermost = kernel;
    while (!outermost->getParentOp()->hasTrait<OpTrait::IsIsolatedFromAbove>())
      outermost = outermost->getParentOp();
    Value &address = faultAddresses[{outermost->getBlock(),
                                     fault.getMessageAttr(), fault.getLoc()}];
    if (!address) {
      OpBuilder builder(outermost);
      address =
          FaultAddressOp::create(builder, fault.getLoc(), fault.getMessage());
    }
    return address;
  }

  /// Null if it would never dispatch.
  FailureOr<FlatSymbolRefAttr>
  addLauncher(KernelOp kernel, const Signature &signature, LaunchValues values,
              const Passing &passing, ArrayRef<Variant> variants) {
    ImplicitLocOpBuilder builder(kernel.getLoc(), kernel.getContext());
    auto launcher = func::FuncOp::create(
        builder, "launch" + std::to_string(launchers.size() - 1),
        builder.getFunctionType(ValueRange(passing.arguments).getTypes(), {}));
    launcher.setPrivate();
    StringAttr name = symbols.insert(launcher);
    builder.setInsertionPointToEnd(launcher.addEntryBlock());
    builder.setInsertionPoint(func::ReturnOp::create(builder));
    passing.receive(builder, values);
    if (failed(emitLauncher(builder, signature, values, lookupTarget(kernel),
                            variants, [&](const Variant &variant) {
                              return outline(kernel, signature, variant);
                            })))
      return kernel.emitOpError() << "has no schedule: atomic updates are "
                                     "add, min or max of integers or f32";
    // What schedules worked out before they found that they do not suit.
    launcher.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (op->getNumRegions() == 0 && isOpTriviallyDead(op))
        op->erase();
    });
    if (launcher.walk([](DispatchOp) { return WalkResult::interrupt(); })
            .wasInterrupted())
      return FlatSymbolRefAttr::get(name);
    symbols.erase(launcher);
    return FlatSymbolRefAttr();
  }

  /// Returns the name of the `gpu.module` that holds this variant of `kernel`.
  StringAttr outline(KernelOp kernel, const Signature &signature,
                     const Variant &variant) {
    ImplicitLocOpBuilder builder(kernel.getLoc(), kernel.getContext());
    auto roles =
        llvm::map_to_vector(signature.operands, [](const Operand &operand) {
          return OperandRole{operand.role, operand.perRow}.getName();
        });
    OwningOpRef<ScheduledOp> scheduled = ScheduledOp::create(
        builder, variant.name, variant.options,
        builder.getI64IntegerAttr(signature.keptRank),
        builder.getI64IntegerAttr(signature.reducedRank),
        builder.getStrArrayAttr(roles), kernel.getAtomicAttr());
    IRMapping mapping;
    kernel.getRegion().cloneInto(&scheduled->getRegion(), mapping);
    ndopt::Target target = lookupTarget(kernel);
    StringAttr name = nameByContents(variant.name, *scheduled, target);
    if (!symbols.lookup(name)) {
      auto holder = gpu::GPUModuleOp::create(builder, name.getValue());
      holder->setAttr(kTargetAttrName, builder.getStringAttr(target.str()));
      holder.getBody()->push_back(scheduled.release());
      symbols.insert(holder);
    }
    return name;
  }

  /// With the views that only it needed, whose memory the calls then reuse.
  static void erase(KernelOp kernel) {
    SetVector<Operation *> views;
    for (Value operand : kernel->getOperands())
      if (isa_and_present<StridedOp, RampOp>(operand.getDefiningOp()))
        views.insert(operand.getDefiningOp());
    kernel.erase();
    for (Operation *view : views)
      if (view->use_empty())
        view->erase();
  }

  /// Launchers take this much memory for the first few axes and operands.
  static constexpr size_t kOpsPerLauncher = 1024;

  Headroom headroom;
  SymbolTable symbols;
  Leftover leftover;
  std::map<std::vector<int64_t>, FlatSymbolRefAttr> launchers;
  DenseMap<std::tuple<Block *, StringAttr, Location>, Value> faultAddresses;
};

struct SchedulePass : nd::impl::NDSchedulePassBase<SchedulePass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!target.empty()) {
      std::string error;
      std::optional<ndopt::Target> parsed = ndopt::Target::parse(target, error);
      if (!parsed) {
        module.emitError() << error;
        return signalPassFailure();
      }
      module->setAttr(kTargetAttrName,
                      StringAttr::get(&getContext(), parsed->str()));
    }
    for (KernelOp kernel : findKernels())
      for (Operation &op : *kernel.getBody())
        if (fastmath && isElementwise(&op))
          op.setDiscardableAttr(kFastMathAttrName,
                                UnitAttr::get(&getContext()));
    chainKernels(findKernels());
    llvm::for_each(findKernels(), offerSplitRows);
    Scheduler scheduler(module, leftover);
    for (KernelOp kernel : findKernels())
      if (failed(scheduler.schedule(kernel)))
        return signalPassFailure();
  }

  SmallVector<KernelOp> findKernels() {
    SmallVector<KernelOp> kernels;
    getOperation().walk([&](KernelOp kernel) { kernels.push_back(kernel); });
    return kernels;
  }
};

} // namespace
