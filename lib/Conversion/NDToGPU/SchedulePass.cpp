// The host's side of a kernel: its nest, the choice of schedule, and
// dispatches.

#include "Schedule.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "nd/Conversion/NDToGPU.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"
#include "nd/Support/Layout.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace mlir::nd {
#define GEN_PASS_DEF_NDSCHEDULEPASS
#include "nd/Conversion/NDToGPU.h.inc"
} // namespace mlir::nd

using namespace mlir;
using namespace mlir::nd;
using Layout = ndopt::Layout<IntExpr>;

llvm::cl::ValuesClass nd::leftoverValues() {
  return llvm::cl::values(
      clEnumValN(Leftover::Peel, "peel", "Align vectors in the destination"),
      clEnumValN(Leftover::Shift, "shift", "End vectors with the row"));
}

namespace {

/// Begin and end addresses, in pairs.
struct Ranges {
  SmallVector<Value> reads, writes, updates;
  /// How many bytes of them are elements that the kernel uses.
  IntExpr bytes = 0;
  /// What going over them once is worth, in additions.
  IntExpr work = 0;
};

/// Of every op that the kernel was fused from.
Location getSources(KernelOp kernel) {
  SmallVector<Location> locations{kernel.getLoc()};
  for (Operation &op : *kernel.getBody())
    locations.push_back(op.getLoc());
  return FusedLoc::get(kernel.getContext(), locations);
}

/// Reads a kernel's operands as the host sees them.
class NestReader {
public:
  NestReader(ImplicitLocOpBuilder &builder, KernelOp kernel,
             const Signature &signature);

  Nest written;
  Ranges ranges;

  Nest coalesce();

private:
  IntExpr wrap(Value value) { return {builder, value}; }
  Layout layoutOf(Value array, int unit);
  void addRange(SmallVector<Value> &list, Value view);
  void coalesce(SmallVector<Axis> &axes, PerOperand &addresses);

  ImplicitLocOpBuilder &builder;
  const Signature &signature;
};

Layout NestReader::layoutOf(Value array, int unit) {
  Layout layout;
  auto addAxes = [&](auto op) {
    for (auto [size, stride] : llvm::zip(op.getSizes(), op.getStrides())) {
      layout.sizes.push_back(wrap(size));
      layout.strides.push_back(wrap(stride) * unit);
    }
    layout.offset = wrap(op.getOffset());
  };
  if (auto ramp = array.getDefiningOp<RampOp>()) {
    addAxes(ramp);
    return layout;
  }
  if (auto strided = array.getDefiningOp<StridedOp>()) {
    addAxes(strided);
    array = strided.getBase();
  } else {
    for (int64_t axis = 0; axis < cast<ViewType>(array.getType()).getRank();
         ++axis) {
      layout.sizes.push_back(wrap(DimOp::create(builder, array, axis)));
      layout.strides.push_back(wrap(StrideOp::create(builder, array, axis)) *
                               unit);
    }
  }
  layout.offset = layout.offset + wrap(AddressOp::create(builder, array));
  return layout;
}

void NestReader::addRange(SmallVector<Value> &list, Value view) {
  int bytes = elementInfo(getElementTypeOrSelf(view)).bytes;
  auto [begin, end] = ndopt::span<IntExpr>(layoutOf(view, bytes), bytes);
  list.append({begin.get(builder), end.get(builder)});
}

/// How many elements of the operand whose strides `axes` end with are used.
IntExpr countUsed(const Operand &operand, ArrayRef<Axis> axes) {
  IntExpr count = 1;
  for (const Axis &axis : axes)
    count = count * (operand.role == Role::Reference
                         ? axis.size
                         : select(axis.strides.back() == 0, 1, axis.size));
  return count;
}

NestReader::NestReader(ImplicitLocOpBuilder &builder, KernelOp kernel,
                       const Signature &signature)
    : builder(builder), signature(signature) {
  size_t keptRank = kernel.getSizes().size() - kernel.getReduced();
  SmallVector<Axis> axes;
  for (auto [k, size] : llvm::enumerate(kernel.getSizes()))
    axes.push_back({wrap(size), {}, k >= keptRank});
  int64_t cost = signature.costOfPoint();
  ranges.work = min(countElements(axes), INT64_MAX / cost) * cost;
  for (auto [operand, value] : llvm::zip(
           signature.operands,
           llvm::concat<Value>(kernel.getInputs(), kernel.getOutputs()))) {
    Layout layout;
    IntExpr high = 0;
    if (operand.isArray()) {
      layout = layoutOf(value, operand.unit());
    } else if (value.getType().isIndex()) {
      layout.offset = wrap(value);
    } else {
      layout.offset = wrap(ScalarBitsOp::create(builder, value, 0));
      if (operand.bytes() > 8)
        high = wrap(ScalarBitsOp::create(builder, value, 1));
    }
    written.addresses.push_back(layout.offset);
    written.highBits.push_back(high);
    layout.strides.resize(axes.size(), 0);
    for (auto [axis, stride] : llvm::zip(axes, layout.strides))
      axis.strides.push_back(stride);

    if (operand.isOutput || operand.isMemory() ||
        operand.role == Role::Reference)
      ranges.bytes = ranges.bytes + countUsed(operand, axes) *
                                        elementInfo(operand.element).bytes;
    if (operand.isOutput)
      addRange(signature.atomic ? ranges.updates : ranges.writes, value);
    else if (operand.isMemory())
      addRange(ranges.reads, value);
    else if (auto strided = value.getDefiningOp<StridedOp>())
      addRange(ranges.reads, strided.getBase());
    else if (operand.role == Role::Reference)
      addRange(ranges.reads, value);
  }
  written.kept.assign(axes.begin(), axes.begin() + keptRank);
  written.reduced.assign(axes.begin() + keptRank, axes.end());
  if (keptRank == 0)
    written.kept.push_back({1, PerOperand(signature.operands.size(), 0)});
}

void NestReader::coalesce(SmallVector<Axis> &axes, PerOperand &addresses) {
  if (axes.empty() || (axes.size() == 1 && axes.front().size.is(1)))
    return;
  // Those listed first get their way: what there is most of, then what is
  // written.
  SmallVector<unsigned> order = signature.find(
      axes.front().isReduced ? &Operand::isFull : &Operand::isArray);
  llvm::sort(order, [&](unsigned a, unsigned b) {
    auto rank = [&](const Operand &o) {
      return std::tuple(o.role == Role::Ramp, o.perRow, !o.isOutput);
    };
    return std::pair(rank(signature.operands[a]), a) <
           std::pair(rank(signature.operands[b]), b);
  });
  SmallVector<IntExpr *> places;
  for (Axis &axis : axes)
    places.push_back(&axis.size);
  for (unsigned number : order) {
    places.push_back(&addresses[number]);
    for (Axis &axis : axes)
      places.push_back(&axis.strides[number]);
  }
  auto values = llvm::map_to_vector(
      places, [&](IntExpr *place) { return place->get(builder); });
  auto op = CoalesceOp::create(builder, ValueRange(values).getTypes(),
                               axes.size(), values);
  for (auto [place, result] : llvm::zip(places, op.getResults()))
    *place = wrap(result);
}

Nest NestReader::coalesce() {
  Nest nest = written;
  coalesce(nest.kept, nest.addresses);
  // A scan's one axis has a direction.
  if (signature.body.getOps<PrefixOp>().empty())
    coalesce(nest.reduced, nest.addresses);
  return nest;
}

class HostLaunch final : public Launch {
public:
  HostLaunch(ImplicitLocOpBuilder &builder, const Signature &signature,
             ndopt::Target target, ArrayRef<int64_t> options, StringAttr kernel,
             Location sources, Ranges ranges)
      : Launch(signature, target, options), builder(builder), kernel(kernel),
        sources(sources), ranges(std::move(ranges)) {}

  IntExpr parameter(const IntExpr &value, int64_t depth) override {
    parameters.add(value.get(builder), depth);
    return IntExpr::unknown();
  }
  IntExpr specialization(const IntExpr &value) override {
    specializations.push_back(value.get(builder));
    return IntExpr::unknown();
  }
  IntExpr stage() override {
    stageSlot = specializations.size();
    return specialization(0);
  }
  IntExpr faultAddress(FaultOp fault) override {
    return parameter({builder, FaultAddressOp::create(builder, fault.getLoc(),
                                                      fault.getMessage())
                                   .getResult()},
                     0);
  }
  IntExpr subgroupSize() override {
    return {builder, SubgroupSizeOp::create(builder).getResult()};
  }
  IntExpr threadRegisters() override {
    return {builder, ThreadRegistersOp::create(builder).getResult()};
  }

  IntExpr scratch(const IntExpr &bytes) override {
    auto type = ViewType::get(builder.getContext(), {ShapedType::kDynamic},
                              builder.getI8Type(), {}, ndopt::Access::ReadWrite,
                              ndopt::AddressSpace::Global);
    allocations.push_back(
        AllocOp::create(builder, type, OpFoldResult(bytes.get(builder))));
    IntExpr begin(builder,
                  AddressOp::create(builder, allocations.back()).getResult());
    ranges.writes.append({begin.get(builder), (begin + bytes).get(builder)});
    return begin;
  }

  void dispatch(const IntExpr &workgroups, const IntExpr &stage) override {
    if (workgroups.is(0))
      return;
    if (stageSlot)
      specializations[*stageSlot] = stage.get(builder);
    DispatchOp::create(builder, sources, FlatSymbolRefAttr::get(kernel),
                       workgroups.get(builder), specializations,
                       parameters.inOrder(), ranges.reads, ranges.writes,
                       ranges.updates, ranges.bytes.get(builder),
                       ranges.work.get(builder));
    // The stages of a kernel count its bytes once.
    ranges.bytes = select(workgroups > 0, 0, ranges.bytes);
  }

  void freeScratch() {
    for (Value allocation : allocations)
      DeallocOp::create(builder, allocation);
  }

private:
  ImplicitLocOpBuilder &builder;
  StringAttr kernel;
  Location sources;
  Ranges ranges;
  ParameterList<Value> parameters;
  SmallVector<Value> specializations, allocations;
  std::optional<size_t> stageSlot;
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
    SymbolTable symbols(module);
    SmallVector<KernelOp> kernels;
    module.walk([&](KernelOp kernel) { kernels.push_back(kernel); });
    for (KernelOp kernel : kernels)
      if (failed(schedule(kernel, symbols)))
        return signalPassFailure();
  }

  /// Returns the name of the `gpu.module` that holds this variant of `kernel`.
  StringAttr outline(KernelOp kernel, const Signature &signature,
                     const Variant &variant, SymbolTable &symbols) {
    ImplicitLocOpBuilder builder(kernel.getLoc(), &getContext());
    OwningOpRef<ScheduledOp> scheduled = ScheduledOp::create(
        builder, variant.schedule,
        ArrayRef{signature.keptRank, signature.reducedRank},
        Signature::rolesOf(kernel), kernel.getAtomicAttr(), variant.options);
    IRMapping mapping;
    kernel.getRegion().cloneInto(&scheduled->getRegion(), mapping);
    std::string targetText = lookupTarget(kernel).str();
    std::string text = targetText;
    llvm::raw_string_ostream stream(text);
    scheduled.get()->print(stream,
                           OpPrintingFlags().useLocalScope().assumeVerified());
    llvm::XXH128_hash_t hash =
        llvm::xxh3_128bits(llvm::arrayRefFromStringRef(text));
    StringAttr name = builder.getStringAttr(
        variant.schedule + "_" + llvm::utohexstr(hash.high64, true, 16) +
        llvm::utohexstr(hash.low64, true, 16));
    if (!symbols.lookup(name)) {
      auto holder = gpu::GPUModuleOp::create(builder, name.getValue());
      holder->setAttr(kTargetAttrName, builder.getStringAttr(targetText));
      holder.getBody()->push_back(scheduled.release());
      symbols.insert(holder);
    }
    return name;
  }

  LogicalResult schedule(KernelOp kernel, SymbolTable &symbols) {
    for (Value input : kernel.getInputs())
      if (isa<TensorType>(input.getType()) && !input.getDefiningOp<RampOp>())
        return kernel.emitOpError()
               << "expects each tensor input to be an nd.ramp by now; run the "
                  "fusion passes first";
    if (fastmath)
      for (Operation &op : *kernel.getBody())
        if (isElementwise(&op))
          op.setDiscardableAttr(kFastMathAttrName,
                                UnitAttr::get(&getContext()));
    auto reduced = static_cast<int64_t>(kernel.getReduced());
    Signature signature(*kernel.getBody(), Signature::rolesOf(kernel),
                        static_cast<int64_t>(kernel.getSizes().size()) -
                            reduced,
                        reduced, kernel.getAtomic());
    ImplicitLocOpBuilder builder(kernel.getLoc(), kernel);
    NestReader reader(builder, kernel, signature);
    Nest nest = reader.coalesce();

    // The first variant whose condition holds runs.
    for (const Variant &variant :
         chooseSchedules(builder, signature, lookupTarget(kernel),
                         reader.written, nest, leftover)) {
      if (variant.condition.is(0))
        continue;
      scf::IfOp branch;
      if (!variant.condition.getConstant()) {
        branch =
            scf::IfOp::create(builder, variant.condition.getCondition(builder),
                              /*withElseRegion=*/true);
        builder.setInsertionPoint(branch.thenYield());
      }
      HostLaunch launch(builder, signature, lookupTarget(kernel),
                        variant.options,
                        outline(kernel, signature, variant, symbols),
                        getSources(kernel), reader.ranges);
      launch.given = variant.given;
      if (!makeSchedule(variant.schedule, launch, nest))
        return kernel.emitOpError() << "has no schedule: atomic updates are "
                                       "add, min or max of integers or f32";
      launch.freeScratch();
      if (!branch)
        break;
      builder.setInsertionPoint(branch.elseYield());
    }
    kernel.erase();
    return success();
  }
};

} // namespace
