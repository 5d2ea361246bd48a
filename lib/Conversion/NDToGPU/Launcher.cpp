#include "Launcher.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"

using namespace mlir;
using namespace mlir::nd;

namespace {

/// The address at which each `nd.fault` reports.
using Faults = DenseMap<Operation *, Value>;

/// Begin and end addresses, in pairs.
struct Ranges {
  SmallVector<Value> reads, writes, updates;
  /// How many bytes of them are elements that the kernel uses.
  HostInt bytes = 0;
  /// What going over them once is worth, in additions.
  HostInt work = 0;
};

/// How many elements of operand `number` are used.
HostInt countUsed(const Operand &operand, size_t number,
                  ArrayRef<HostAxis> axes) {
  HostInt count = 1;
  for (const HostAxis &axis : axes)
    count = count * (operand.isReference()
                         ? axis.size
                         : select(axis.strides[number] == 0, 1, axis.size));
  return count;
}

Ranges getRanges(ImplicitLocOpBuilder &builder, const Signature &signature,
                 const LaunchValues &values, const Nest &nest) {
  SmallVector<HostAxis> axes = nest.kept;
  axes.append(nest.reduced);
  Ranges ranges;
  int64_t cost = signature.costOfPoint();
  ranges.work = min(countElements(axes), INT64_MAX / cost) * cost;
  const LaunchValues::Array *referenced = values.referenced.begin();
  for (auto [number, operand, array] :
       llvm::enumerate(signature.operands, values.operands)) {
    if (!operand.isMemory() && !operand.isReference())
      continue;
    ranges.bytes =
        ranges.bytes + countUsed(operand, number, axes) * operand.bytes();
    SmallVector<Value> &stores =
        signature.atomic ? ranges.updates : ranges.writes;
    llvm::append_range(
        operand.isOutput ? stores : ranges.reads,
        getSpan(builder, operand.isMemory() ? array : *referenced++));
  }
  return ranges;
}

void coalesce(ImplicitLocOpBuilder &builder, const Signature &signature,
              SmallVector<HostAxis> &axes, PerOperand<HostInt> &addresses) {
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
  SmallVector<HostInt *> places;
  for (HostAxis &axis : axes)
    places.push_back(&axis.size);
  for (unsigned number : order) {
    places.push_back(&addresses[number]);
    for (HostAxis &axis : axes)
      places.push_back(&axis.strides[number]);
  }
  auto values = llvm::map_to_vector(
      places, [&](HostInt *place) { return place->get(builder); });
  auto op = CoalesceOp::create(builder, ValueRange(values).getTypes(),
                               axes.size(), values);
  for (auto [place, result] : llvm::zip(places, op.getResults()))
    *place = {builder, result};
}

class HostLaunch final : public Launch {
public:
  HostLaunch(ImplicitLocOpBuilder &builder, const Signature &signature,
             ndopt::Target target, StringAttr kernel, const Faults &faults,
             Ranges ranges)
      : Launch(signature, target), builder(builder), kernel(kernel),
        faults(faults), ranges(std::move(ranges)) {}

  DeviceInt parameter(SlotName, const HostInt &value, int64_t depth) override {
    parameters.add(value.get(builder), depth);
    return DeviceInt::unknown();
  }
  DeviceInt specialization(SlotName, const HostInt &value) override {
    specializations.push_back(value.get(builder));
    return DeviceInt::unknown();
  }
  DeviceInt phase() override {
    phaseSlot = specializations.size();
    return specialization("phase", 0);
  }
  DeviceInt turn() override {
    parameters.add(Value(), 0);
    return DeviceInt::unknown();
  }
  DeviceInt faultAddress(FaultOp fault) override {
    return parameter("fault_address", {builder, faults.at(fault)}, 0);
  }
  HostInt subgroupSize() override {
    return {builder, SubgroupSizeOp::create(builder).getResult()};
  }
  HostInt threadRegisters() override {
    return {builder, ThreadRegistersOp::create(builder).getResult()};
  }

  HostInt scratch(const HostInt &bytes) override {
    auto type = ViewType::get(builder.getContext(), {ShapedType::kDynamic},
                              builder.getI8Type(), {}, ndopt::Access::ReadWrite,
                              ndopt::AddressSpace::Global);
    allocations.push_back(
        AllocOp::create(builder, type, OpFoldResult(bytes.get(builder))));
    HostInt begin(builder,
                  AddressOp::create(builder, allocations.back()).getResult());
    ranges.writes.append({begin.get(builder), (begin + bytes).get(builder)});
    return begin;
  }

  void setWork(const HostInt &additions) override { ranges.work = additions; }

  void dispatch(const HostInt &workgroups, const HostInt &phase) override {
    HostInt turn = turns++;
    if (workgroups.is(0))
      return;
    SmallVector<Value> passed = parameters.inOrder();
    for (Value &value : passed)
      value = value ? value : turn.get(builder);
    if (phaseSlot)
      specializations[*phaseSlot] = phase.get(builder);
    DispatchOp::create(builder, FlatSymbolRefAttr::get(kernel),
                       workgroups.get(builder), specializations, passed,
                       ranges.reads, ranges.writes, ranges.updates,
                       ranges.bytes.get(builder), ranges.work.get(builder));
    // The phases of a kernel count its bytes once.
    ranges.bytes = select(workgroups > 0, 0, ranges.bytes);
  }

  void freeScratch() {
    for (Value allocation : allocations)
      DeallocOp::create(builder, allocation);
  }

private:
  ImplicitLocOpBuilder &builder;
  StringAttr kernel;
  const Faults &faults;
  Ranges ranges;
  /// Null stands for the turn.
  ParameterList<Value> parameters;
  int64_t turns = 0;
  SmallVector<Value> specializations, allocations;
  std::optional<size_t> phaseSlot;
};

} // namespace

LogicalResult
nd::emitLauncher(ImplicitLocOpBuilder &builder, const Signature &signature,
                 const LaunchValues &values, const ndopt::Target &target,
                 ArrayRef<Variant> variants,
                 function_ref<StringAttr(const Variant &)> outline) {
  Faults faults;
  for (auto [fault, address] :
       llvm::zip_equal(signature.body.getOps<FaultOp>(), values.faults))
    faults[fault] = address;
  Nest nest = values.getNest(builder, signature);
  Ranges ranges = getRanges(builder, signature, values, nest);
  if (!signature.nestsReductions()) {
    coalesce(builder, signature, nest.kept, nest.addresses);
    // The one axis of a scan or a sort has a direction.
    if (!findRowOwner(signature.body))
      coalesce(builder, signature, nest.reduced, nest.addresses);
  }

  for (const Variant &variant : variants) {
    HostInt suits = variant.schedule->suits(builder, signature, target, nest);
    if (suits.is(0))
      continue;
    scf::IfOp branch;
    if (!suits.getConstant()) {
      branch = scf::IfOp::create(builder, suits.getCondition(builder),
                                 /*withElseRegion=*/true);
      builder.setInsertionPoint(branch.thenYield());
    }
    HostLaunch launch(builder, signature, target, outline(variant), faults,
                      ranges);
    variant.schedule->lower(launch, nest);
    launch.freeScratch();
    if (!branch)
      return success();
    builder.setInsertionPoint(branch.elseYield());
  }
  return failure();
}
