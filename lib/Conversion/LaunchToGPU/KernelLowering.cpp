// A dispatch has a line of workgroups, perhaps more than it asked for, and each
// has a line of threads. A launch's three axes are folded onto those, x
// fastest.

#include "KernelLowering.h"

#include "Accesses.h"
#include "Arithmetic.h"
#include "Supported.h"
#include "mlir/IR/IRMapping.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"

using namespace mlir;
using namespace mlir::nd;
using Kind = LaunchParameter::Kind;

namespace {

/// The sizes of a grid or a workgroup, as `i32`s.
using Extents = std::array<DeviceInt, 3>;

class KernelLowering {
public:
  KernelLowering(gpu::GPUModuleOp module, gpu::GPUFuncOp source,
                 const LaunchParameters &parameters)
      : builder(source.getLoc(), module), module(module), source(source),
        parameters(parameters) {
    llvm::copy(source.getKnownBlockSizeAttr().asArrayRef(), block.begin());
  }

  /// Moves the body of `source` into a new `main`.
  void run(const ndopt::Target &target) {
    SmallVector<Operation *> written;
    module.walk([&](Operation *op) { written.push_back(op); });

    addMain();
    Accesses accesses(builder, source, parameters, target);
    for (BlockArgument argument : source.front().getArguments())
      if (!isa<ShapedType>(argument.getType()))
        argument.replaceAllUsesWith(readScalar(argument));
    Extents grid = readGrid();
    DeviceInt exists =
        builder.workgroup() < builder.widen(grid[0] * grid[1] * grid[2]);
    builder.when(exists, [&] {
      auto &ops = source.front().getOperations();
      builder.getBlock()->getOperations().splice(
          builder.getInsertionPoint(), ops, ops.begin(), std::prev(ops.end()));
    });

    for (Operation *op : written) {
      if (op->getNumRegions() != 0)
        continue;
      builder.setInsertionPoint(op);
      builder.setLoc(op->getLoc());
      std::optional<Value> result = accesses.lower(op);
      if (!result)
        result = lowerGPUOp(op);
      if (!result)
        continue;
      if (*result)
        op->getResult(0).replaceAllUsesWith(*result);
      op->erase();
    }
    source.erase();
  }

private:
  /// Leaves the builder in its body.
  void addMain() {
    builder.setInsertionPointToStart(module.getBody());
    auto main = gpu::GPUFuncOp::create(builder, "main",
                                       builder.getFunctionType({}, {}));
    main->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                  builder.getUnitAttr());
    auto threads = static_cast<int32_t>(
        (block[0] * block[1] * block[2]).getConstant().value_or(1));
    main.setKnownBlockSize(ArrayRef<int32_t>{threads, 1, 1});
    main->setDiscardableAttr(
        kParameterCountAttrName,
        builder.getI64IntegerAttr(std::ssize(parameters.all())));
    builder.setInsertionPointToStart(&main.front());
    builder.setInsertionPoint(gpu::ReturnOp::create(builder));
  }

  Value readScalar(BlockArgument argument) {
    Type type = argument.getType();
    unsigned k = argument.getArgNumber();
    if (parameters.has({Kind::Address, k}))
      return builder.fromWords(
          builder.readElement(parameters.read(builder, {Kind::Address, k}),
                              type),
          type);
    Words words;
    for (int64_t half : {0, 1})
      if (parameters.has({Kind::Bits, k, half}))
        words.append(
            builder.split(parameters.read(builder, {Kind::Bits, k, half})));
    words.truncate(wordCount(type));
    return builder.fromWords(words, type);
  }

  Extents readGrid() {
    Extents grid{1, 1, 1};
    for (int64_t axis : {0, 1, 2})
      if (parameters.has({Kind::Grid, 0, axis}))
        grid[axis] =
            builder.narrow(parameters.read(builder, {Kind::Grid, 0, axis}));
    return grid;
  }

  /// The position along `axis` of the item `number` of `extents`.
  DeviceInt unfold(DeviceInt number, const Extents &extents, size_t axis) {
    for (const DeviceInt &faster : ArrayRef(extents).take_front(axis))
      number = number / faster;
    bool isSlowest =
        llvm::all_of(ArrayRef(extents).drop_front(axis + 1),
                     [](const DeviceInt &slower) { return slower.is(1); });
    return builder.widen(isSlowest ? number : number % extents[axis]);
  }

  /// As `Accesses::lower`.
  std::optional<Value> lowerGPUOp(Operation *op) {
    if (isa<gpu::BarrierOp>(op)) {
      BarrierOp::create(builder, Fence::Both);
      return Value();
    }
    if (!isa<gpu::BlockDimOp, gpu::BlockIdOp, gpu::GlobalIdOp, gpu::GridDimOp,
             gpu::ThreadIdOp>(op))
      return std::nullopt;
    auto axis = static_cast<size_t>(
        op->getAttrOfType<gpu::DimensionAttr>("dimension").getValue());
    if (isa<gpu::BlockDimOp>(op))
      return builder.i64(block[axis]);
    if (isa<gpu::GridDimOp>(op))
      return builder.i64(readGrid()[axis]);
    if (isa<gpu::ThreadIdOp>(op))
      return builder.i64(unfold(builder.thread(), block, axis));
    DeviceInt number = builder.narrow(builder.workgroup());
    DeviceInt workgroup = unfold(number, readGrid(), axis);
    if (isa<gpu::BlockIdOp>(op))
      return builder.i64(workgroup);
    DeviceInt thread = unfold(builder.thread(), block, axis);
    return builder.i64(workgroup * block[axis] + thread);
  }

  KernelBuilder builder;
  gpu::GPUModuleOp module;
  gpu::GPUFuncOp source;
  const LaunchParameters &parameters;
  Extents block;
};

/// Under names that say nothing of the author's.
void copyFunctions(ArrayRef<func::FuncOp> functions, gpu::GPUModuleOp module) {
  OpBuilder builder = OpBuilder::atBlockEnd(module.getBody());
  llvm::StringMap<std::string> names;
  for (func::FuncOp function : functions) {
    std::string name = "function" + std::to_string(names.size());
    names[function.getName()] = name;
    auto copy = func::FuncOp::create(builder, function.getLoc(), name,
                                     function.getFunctionType());
    copy.setPrivate();
    IRMapping mapping;
    function.getBody().cloneInto(&copy.getBody(), mapping);
  }
  module.walk(
      [&](func::CallOp call) { call.setCallee(names.at(call.getCallee())); });
}

} // namespace

OwningOpRef<gpu::GPUModuleOp>
nd::lowerKernel(gpu::GPUFuncOp kernel, const LaunchParameters &parameters,
                const ndopt::Target &target, bool fastmath) {
  FailureOr<SmallVector<func::FuncOp>> callees = checkKernel(kernel, target);
  if (failed(callees))
    return nullptr;
  OpBuilder builder(kernel.getContext());
  OwningOpRef<gpu::GPUModuleOp> module =
      gpu::GPUModuleOp::create(builder, kernel.getLoc(), "launch");
  (*module)->setAttr(kTargetAttrName, builder.getStringAttr(target.str()));
  gpu::GPUFuncOp copy = kernel.clone();
  module->getBody()->push_back(copy);
  copyFunctions(*callees, *module);
  widenIndices(*module);
  lowerArithmetic(*module, fastmath);
  KernelLowering(*module, copy, parameters).run(target);
  return module;
}
