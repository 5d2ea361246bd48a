// Host IR to the steps that the runtime interprets (Format/Module.fbs).

#include "CompiledCalls.h"
#include "PlanWriter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "nd/Dialect/ND/IR/ConstantData.h"
#include "nd/Dialect/ND/IR/ControlOps.h"
#include "nd/Dialect/ND/IR/CreationOps.h"
#include "nd/Dialect/ND/IR/Headroom.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"
#include "nd/Dialect/ND/IR/PlanOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"
#include "nd/Support/Error.h"
#include "nd/Target/Export.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

#include <map>

using namespace mlir;
using namespace mlir::nd;
namespace schema = ndopt::schema;
using schema::Opcode;

namespace {

std::string describeLine(FileLineColLoc place) {
  return (place.getFilename().strref() + ":" + Twine(place.getLine())).str();
}

/// A column of 0 is unknown.
std::string describe(Location location) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "";
  unsigned column = place.getColumn();
  return describeLine(place) +
         (column != 0 ? ":" + std::to_string(column) : "");
}

/// Each source line once, in order.
std::string describeLines(Location location) {
  std::map<std::pair<StringRef, unsigned>, std::string> lines;
  location->walk([&](Location part) {
    if (auto place = dyn_cast<FileLineColLoc>(part))
      lines[{place.getFilename(), place.getLine()}] = describeLine(place);
    return WalkResult::advance();
  });
  return llvm::join(llvm::make_second_range(lines), "\n");
}

/// Numbers the kernels and constants that a module's functions share.
struct Tables {
  explicit Tables(ModuleOp source) : symbols(source) {}

  SymbolTable symbols;
  schema::ModuleT module;
  CompiledCalls compiled{module};
  DenseMap<StringAttr, uint32_t> kernels;
  DenseMap<Attribute, uint32_t> constants;

  uint32_t kernel(StringAttr name) {
    auto [entry, isNew] = kernels.try_emplace(name, module.kernels.size());
    if (isNew)
      module.kernels.emplace_back(std::make_unique<schema::KernelT>())->name =
          name.str();
    return entry->second;
  }

  uint32_t constant(ElementsAttr value) {
    auto [entry, isNew] = constants.try_emplace(value, module.constants.size());
    if (isNew) {
      std::vector<uint8_t> &bytes =
          module.constants.emplace_back(std::make_unique<schema::ConstantT>())
              ->bytes;
      bytes.resize(getDeviceSize(value.getShapedType()));
      readDeviceBytes(value,
                      {reinterpret_cast<char *>(bytes.data()), bytes.size()});
    }
    return entry->second;
  }
};

class FunctionExporter {
public:
  FunctionExporter(Tables &tables, schema::FunctionT &function)
      : tables(tables), function(function), plan(function) {}

  LogicalResult run(func::FuncOp source) {
    function.name = source.getName();
    if (!source.getBody().hasOneBlock())
      return source.emitOpError("expects a body of one block");
    for (BlockArgument argument : source.getArguments())
      if (failed(bindArgument(argument)))
        return failure();
    return exportBlock(source.front());
  }

private:
  using Array = ArrayRegisters;

  Register of(Value value) const { return integers.at(value); }
  Registers of(ValueRange values) const {
    return llvm::map_to_vector(values, [&](Value value) { return of(value); });
  }

  std::unique_ptr<schema::ValueT> declare(Type type, Location location,
                                          TypeAttr storage) {
    Type scalar = getElementTypeOrSelf(type);
    std::optional<ndopt::ElementType> element =
        type.isIndex() ? ndopt::ElementType::Int64 : toElementType(scalar);
    if (storage && getDeviceType(storage.getValue()) == scalar)
      element = toArrayElementType(storage.getValue());
    auto shaped = dyn_cast<ShapedType>(type);
    if (!element || (shaped && !isa<RankedTensorType, ViewType>(type))) {
      emitError(location) << "a compiled function cannot take or return "
                          << type;
      return nullptr;
    }
    auto value = std::make_unique<schema::ValueT>();
    value->element = static_cast<uint8_t>(*element);
    value->location = describe(location);
    value->kind =
        shaped ? schema::ValueKind::Tensor : schema::ValueKind::Scalar;
    value->first_register =
        plan.reserve(shaped ? 1 + 2 * shaped.getRank()
                            : (ndopt::info(*element).bytes + 7) / 8);
    if (shaped)
      value->sizes = shaped.getShape().vec();
    if (auto view = dyn_cast<ViewType>(type)) {
      value->kind = schema::ValueKind::View;
      value->strides = view.getExplicitStrides().vec();
      value->access = static_cast<uint8_t>(view.getAccess());
      value->space = static_cast<uint8_t>(view.getSpace());
    }
    return value;
  }

  LogicalResult bindArgument(BlockArgument argument) {
    auto source = cast<func::FuncOp>(argument.getOwner()->getParentOp());
    std::unique_ptr<schema::ValueT> value =
        declare(argument.getType(), argument.getLoc(),
                source.getArgAttrOfType<TypeAttr>(argument.getArgNumber(),
                                                  kStorageTypeAttrName));
    if (!value)
      return failure();
    if (value->kind != schema::ValueKind::Scalar)
      arrays[argument] = registersOf(*value);
    integers[argument] = value->first_register;
    function.arguments.push_back(std::move(value));
    return success();
  }

  /// Gives the array without an address, and its size in bytes.
  std::pair<Array, Register> rowMajor(const Registers &sizes, Type type) {
    Array array{0, sizes, sizes};
    Register count = plan.constant(1);
    for (size_t axis = sizes.size(); axis-- > 0;) {
      array.strides[axis] = count;
      count = plan.compute(Opcode::Mul, {count, sizes[axis]});
    }
    return {array, inBytes(count, type)};
  }

  Register inBytes(Register count, Type type) {
    return plan.compute(
        Opcode::Mul,
        {count,
         plan.constant(
             elementInfo(getDeviceType(getElementTypeOrSelf(type))).bytes)});
  }

  Registers footprint(Value view) {
    const Array &array = arrays.at(view);
    Registers result = {array.address,
                        inBytes(plan.constant(1), view.getType())};
    result.append(array.sizes);
    for (Register stride : array.strides)
      result.push_back(inBytes(stride, view.getType()));
    return result;
  }

  /// For a `Check`.
  uint32_t message(Operation *op, StringRef text) {
    std::string place = describe(op->getLoc());
    return plan.message(place + (place.empty() ? "" : ": ") + text.str());
  }

  /// For `Step::lines`.
  uint32_t lines(StringRef text) {
    return text.empty() ? 0 : plan.message(text) + 1;
  }

  uint32_t lines(Location location) {
    auto [entry, isNew] = knownLines.try_emplace(location);
    if (isNew)
      entry->second = lines(describeLines(location));
    return entry->second;
  }

  /// Fusion leaves neither a ramp nor a splat where memory is needed.
  LogicalResult checkOperands(Operation *op) {
    for (Value operand : op->getOperands())
      if (operand.getDefiningOp<RampOp>())
        return op->emitOpError("cannot take an nd.ramp, which has no memory");
    auto constant = dyn_cast<ConstantOp>(op);
    constexpr int64_t kLargestSplat = 1 << 20;
    if (constant && constant.getValue().isSplat() &&
        constant.getValue().getNumElements() > kLargestSplat)
      return op->emitOpError()
             << "cannot put a splat of more than " << kLargestSplat
             << " elements in memory; use nd.immediate";
    return success();
  }

  LogicalResult exportBlock(Block &block) {
    for (Operation &op : block) {
      // Ramps exist only to be read by the schedules.
      if (isa<RampOp>(op))
        continue;
      if (failed(headroom.check(op.getLoc())) || failed(checkOperands(&op)))
        return failure();
      if (isa<scf::YieldOp, scf::ConditionOp>(op))
        continue;
      if (!exportInteger(&op) && !exportArray(&op) && failed(exportEffect(&op)))
        return failure();
    }
    return success();
  }

  bool exportInteger(Operation *op) {
    std::optional<Register> result =
        TypeSwitch<Operation *, std::optional<Register>>(op)
            .Case([&](DimOp dim) {
              return arrays.at(dim.getSource()).sizes[dim.getAxis()];
            })
            .Case([&](StrideOp stride) {
              return arrays.at(stride.getView()).strides[stride.getAxis()];
            })
            .Case([&](AddressOp address) {
              return arrays.at(address.getView()).address;
            })
            .Case([&](ScalarBitsOp bits) {
              bool exists = bits.getHalf() == 0 ||
                            elementInfo(bits.getScalar().getType()).bytes > 8;
              return exists ? of(bits.getScalar()) +
                                  static_cast<Register>(bits.getHalf())
                            : plan.constant(0);
            })
            .Case([&](ImmediateOp immediate) {
              std::array<int64_t, 2> halves = {};
              readDeviceBytes(immediate.getValue(),
                              {reinterpret_cast<char *>(halves.data()),
                               static_cast<size_t>(
                                   elementInfo(immediate.getType()).bytes)});
              return plan.constants(halves);
            })
            .Case([&](ReadBackOp read) {
              Value source = read.getSource();
              return plan.compute(
                  Opcode::ReadBack, arrays.at(source).address,
                  static_cast<uint32_t>(
                      elementInfo(getElementTypeOrSelf(source)).type));
            })
            .Case([&](ThreadRegistersOp) {
              return plan.compute(Opcode::ThreadRegisters, {});
            })
            .Case([&](SubgroupSizeOp) {
              return plan.compute(Opcode::SubgroupSize, {});
            })
            .Case([&](FaultAddressOp fault) {
              Register address = plan.compute(Opcode::FaultAddress, {},
                                              plan.message(fault.getMessage()));
              function.steps.back()->lines = lines(describe(op->getLoc()));
              return address;
            })
            .Case([&](OverlapsItselfOp overlap) {
              return plan.compute(Opcode::OverlapsItself,
                                  footprint(overlap.getView()),
                                  overlap.getView().getType().getRank());
            })
            .Case([&](OverlapOp overlap) {
              Registers operands = footprint(overlap.getFirst());
              operands.append(footprint(overlap.getSecond()));
              return plan.compute(Opcode::Overlap, operands,
                                  overlap.getFirst().getType().getRank());
            })
            .Default([&](Operation *) {
              return exportArithmetic(plan, op, integers);
            });
    if (result)
      integers[op->getResult(0)] = *result;
    return result.has_value();
  }

  bool exportArray(Operation *op) {
    std::optional<Array> result =
        TypeSwitch<Operation *, std::optional<Array>>(op)
            .Case<BufferOp, ResultOp>(
                [&](auto) { return arrays.at(op->getOperand(0)); })
            .Case([&](StridedOp strided) {
              return Array{plan.compute(Opcode::Add,
                                        {arrays.at(strided.getBase()).address,
                                         of(strided.getOffset())}),
                           of(strided.getSizes()), of(strided.getStrides())};
            })
            .Case([&](AllocOp alloc) {
              Registers sizes;
              auto dynamic = alloc.getDynamic().begin();
              for (int64_t size : alloc.getIntegers())
                sizes.push_back(ShapedType::isDynamic(size)
                                    ? of(*dynamic++)
                                    : plan.constant(size));
              auto [array, bytes] = rowMajor(sizes, alloc.getType());
              array.address = plan.compute(
                  Opcode::Allocate, bytes,
                  static_cast<uint32_t>(alloc.getType().getSpace()));
              return array;
            })
            .Case([&](ConstantOp constant) {
              ShapedType type = constant.getValue().getShapedType();
              Array array =
                  rowMajor(llvm::map_to_vector(type.getShape(),
                                               [&](int64_t size) {
                                                 return plan.constant(size);
                                               }),
                           type)
                      .first;
              array.address =
                  plan.compute(Opcode::ConstantAddress, {},
                               tables.constant(constant.getValue()));
              return array;
            })
            .Default(std::nullopt);
    if (result)
      arrays[op->getResult(0)] = *result;
    return result.has_value();
  }

  LogicalResult exportEffect(Operation *op) {
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return exportBranch(branch);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return exportLoop(loop);
    if (auto loop = dyn_cast<scf::WhileOp>(op))
      return exportLoop(loop);
    if (auto results = dyn_cast<func::ReturnOp>(op))
      return exportReturn(results);
    if (auto call = dyn_cast<CallLauncherOp>(op))
      return exportCall(call);
    if (auto call = dyn_cast<CallCompiledOp>(op))
      return exportCompiledCall(call);
    if (auto check = dyn_cast<CheckOp>(op)) {
      plan.append(Opcode::Check, of(check.getOperands()),
                  message(op, check.getMessage()));
    } else if (isa<DeallocOp>(op)) {
      plan.append(Opcode::Free, arrays.at(op->getOperand(0)).address);
    } else if (auto coalesce = dyn_cast<CoalesceOp>(op)) {
      exportWithResults(op, Opcode::Coalesce, coalesce.getRank());
    } else if (auto box = dyn_cast<BoxOp>(op)) {
      exportWithResults(op, Opcode::Box, box.getRank());
    } else if (auto dispatch = dyn_cast<DispatchOp>(op)) {
      exportDispatch(dispatch);
    } else {
      return op->emitOpError(
          "cannot run in a plan, which computes only on index values");
    }
    return success();
  }

  void exportWithResults(Operation *op, Opcode opcode, uint32_t index) {
    schema::StepT &step = plan.append(opcode, of(op->getOperands()), index);
    for (Value result : op->getResults())
      step.results.push_back(integers[result] = plan.reserve(1));
  }

  /// Gives registers of their own to values that are set in several places.
  LogicalResult reserve(Operation *op, ValueRange values) {
    for (Value value : values) {
      Type type = value.getType();
      if (auto view = dyn_cast<ViewType>(type))
        arrays[value] = plan.reserveArray(view.getRank());
      else if (type.isIndex() || type.isInteger(1))
        integers[value] = plan.reserve(1);
      else
        return op->emitOpError() << "can carry only views, index and i1 in a "
                                    "plan, but found "
                                 << type;
    }
    return success();
  }

  Registers flatten(ValueRange values) const {
    Registers all;
    for (Value value : values) {
      if (!isa<ViewType>(value.getType())) {
        all.push_back(of(value));
        continue;
      }
      const Array &array = arrays.at(value);
      all.push_back(array.address);
      all.append(array.sizes);
      all.append(array.strides);
    }
    return all;
  }

  void assign(ValueRange to, ValueRange from) {
    plan.copy(flatten(to), flatten(from));
  }

  /// Exports a block whose terminator sets `results`.
  LogicalResult exportYielding(Block &block, ValueRange results) {
    if (failed(exportBlock(block)))
      return failure();
    assign(results, block.back().getOperands().take_back(results.size()));
    return success();
  }

  LogicalResult exportBranch(scf::IfOp branch) {
    if (failed(reserve(branch, branch.getResults())))
      return failure();
    Register condition = of(branch.getCondition());
    for (Region *region : branch.getRegions()) {
      if (region->empty())
        continue;
      if (region == &branch.getElseRegion())
        condition = plan.compute(Opcode::Xor, {condition, plan.constant(1)});
      size_t skip = plan.beginSkip(condition);
      if (failed(exportYielding(region->front(), branch.getResults())))
        return failure();
      plan.endSkip(skip);
    }
    return success();
  }

  LogicalResult exportLoop(scf::ForOp loop) {
    Block &body = *loop.getBody();
    if (!loop.getInductionVar().getType().isIndex() || loop.getUnsignedCmp())
      return loop.emitOpError("expects signed bounds of type index");
    if (failed(reserve(loop, body.getArguments())) ||
        failed(reserve(loop, loop.getResults())))
      return failure();
    Register counter = of(loop.getInductionVar());
    Register step = of(loop.getStep());
    plan.append(
        Opcode::Check,
        {plan.compute(Opcode::Less, {plan.constant(0), step}), step},
        message(loop, "scf.for: expects a positive step, but found {}"));
    plan.copy(counter, of(loop.getLowerBound()));
    assign(loop.getRegionIterArgs(), loop.getInitArgs());
    size_t head = plan.countSteps();
    size_t skip = plan.beginSkip(
        plan.compute(Opcode::Less, {counter, of(loop.getUpperBound())}));
    if (failed(exportYielding(body, loop.getRegionIterArgs())))
      return failure();
    plan.append(Opcode::Add, {counter, step}).results = {counter};
    plan.repeatFrom(head);
    plan.endSkip(skip);
    assign(loop.getResults(), loop.getRegionIterArgs());
    return success();
  }

  LogicalResult exportLoop(scf::WhileOp loop) {
    if (failed(reserve(loop, loop.getBeforeArguments())) ||
        failed(reserve(loop, loop.getAfterArguments())) ||
        failed(reserve(loop, loop.getResults())))
      return failure();
    assign(loop.getBeforeArguments(), loop.getInits());
    size_t head = plan.countSteps();
    if (failed(exportYielding(*loop.getBeforeBody(), loop.getAfterArguments())))
      return failure();
    size_t skip = plan.beginSkip(of(loop.getConditionOp().getCondition()));
    if (failed(exportYielding(*loop.getAfterBody(), loop.getBeforeArguments())))
      return failure();
    plan.repeatFrom(head);
    plan.endSkip(skip);
    assign(loop.getResults(), loop.getAfterArguments());
    return success();
  }

  void exportDispatch(DispatchOp op) {
    Registers operands = {of(op.getWorkgroups())};
    operands.append(of(op.getSpecializations()));
    operands.append(of(op.getParameters()));
    for (auto [ranges, access] :
         {std::pair(op.getReads(), ndopt::Access::Read),
          std::pair(op.getWrites(), ndopt::Access::Write),
          std::pair(op.getUpdates(), ndopt::Access::Atomic)})
      for (size_t k = 0; k + 1 < ranges.size(); k += 2)
        operands.append({of(ranges[k]), of(ranges[k + 1]),
                         plan.constant(static_cast<int64_t>(access))});
    schema::StepT &step =
        plan.append(Opcode::Dispatch, operands,
                    tables.kernel(op.getKernelAttr().getAttr()));
    step.specializations = op.getSpecializations().size();
    step.parameters = op.getParameters().size();
    step.lines = isInLauncher ? 0 : lines(op.getLoc());
    step.bytes = op.getBytes() ? of(Value(op.getBytes())) : 0;
    step.work = op.getWork() ? of(Value(op.getWork())) : 0;
  }

  /// A launcher's steps stand before its first call.
  LogicalResult exportCall(CallLauncherOp call) {
    if (isInLauncher)
      return call.emitOpError("cannot stand in a launcher");
    auto launcher =
        tables.symbols.lookup<func::FuncOp>(call.getLauncherAttr().getAttr());
    if (!launcher || !launcher.getBody().hasOneBlock() ||
        launcher.getNumResults() != 0 ||
        !llvm::equal(launcher.getArgumentTypes(), call->getOperandTypes()))
      return call.emitOpError()
             << "expects " << call.getLauncherAttr()
             << " to be a function of one block that takes "
             << call->getNumOperands() << " index values and returns nothing";
    auto [entry, isNew] =
        launchers.try_emplace(launcher, function.steps.size());
    uint32_t position = entry->second;
    if (isNew) {
      schema::StepT &header = plan.append(Opcode::Launcher, {});
      for (Value argument : launcher.getArguments())
        header.results.push_back(integers[argument] = plan.reserve(1));
      llvm::SaveAndRestore inside(isInLauncher, true);
      if (failed(exportBlock(launcher.front())))
        return failure();
      header.index = function.steps.size() - position - 1;
    }
    plan.append(Opcode::Call, of(call.getArguments()), position).lines =
        lines(call.getLoc());
    return success();
  }

  LogicalResult exportCompiledCall(CallCompiledOp call) {
    auto operands = llvm::map_to_vector(call.getOperands(), [&](Value value) {
      return isa<ViewType>(value.getType()) ? arrays.at(value)
                                            : Array{of(value)};
    });
    return tables.compiled.append(plan, call, operands,
                                  describe(call.getLoc()));
  }

  LogicalResult exportReturn(func::ReturnOp op) {
    for (Value returned : op.getOperands()) {
      if (!returned.getDefiningOp<ResultOp>())
        return op.emitOpError()
               << "can return only tensors, but found " << returned.getType();
      std::unique_ptr<schema::ValueT> value = declare(
          returned.getType(), op.getLoc(),
          op->getParentOfType<func::FuncOp>().getResultAttrOfType<TypeAttr>(
              function.results.size(), kStorageTypeAttrName));
      if (!value)
        return failure();
      const Array &array = arrays.at(returned);
      Register next = value->first_register;
      plan.append(Opcode::Copy, array.address).results = {next++};
      for (Register source :
           llvm::concat<const Register>(array.sizes, array.strides))
        plan.append(Opcode::Copy, source).results = {next++};
      function.results.push_back(std::move(value));
    }
    return success();
  }

  Tables &tables;
  schema::FunctionT &function;
  PlanWriter plan;
  Headroom headroom;
  DenseMap<Value, Register> integers;
  DenseMap<Value, Array> arrays;
  DenseMap<Location, uint32_t> knownLines;
  /// The position of each one's `Launcher` step.
  DenseMap<Operation *, uint32_t> launchers;
  bool isInLauncher = false;
};

} // namespace

std::optional<schema::ModuleT> nd::exportPlans(ModuleOp module) {
  Tables tables(module);
  tables.module.target = lookupTarget(module).str();
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() &&
        failed(
            FunctionExporter(tables, *tables.module.functions.emplace_back(
                                         std::make_unique<schema::FunctionT>()))
                .run(function)))
      return std::nullopt;
  if (tables.module.functions.empty()) {
    module.emitError("expected a public function, but found none");
    return std::nullopt;
  }
  // Plans written by hand, or of very wide kernels, can exceed the format.
  try {
    ndopt::validateModule(tables.module);
  } catch (const ndopt::Error &error) {
    module.emitError(error.what());
    return std::nullopt;
  }
  return std::move(tables.module);
}
