#include "Supported.h"

#include "Arithmetic.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/LaunchOps.h"
#include "nd/Dialect/ND/IR/ViewOps.h"

using namespace mlir;
using namespace mlir::nd;

/// Vulkan sets no limit, but a driver may keep it on a thread's stack.
static constexpr int64_t kMaxPrivateBytes = 16384;
static constexpr size_t kMaxCallDepth = 64;

int64_t nd::countWords(MemRefType attribution) {
  return attribution.getNumElements() * wordCount(attribution.getElementType());
}

static LogicalResult checkBlockSize(gpu::GPUFuncOp kernel, int64_t most) {
  std::optional<ArrayRef<int32_t>> block = kernel.getKnownBlockSize();
  if (!block)
    return kernel.emitOpError()
           << "expects the size of its workgroups, as in `attributes "
              "{known_block_size = array<i32: 64, 1, 1>}`";
  int64_t threads = 1;
  for (int32_t size : *block)
    threads = std::clamp<int64_t>(threads * size, 0, most + 1);
  if (threads == 0 || threads > most)
    return kernel.emitOpError()
           << "has workgroups of [" << *block
           << "] threads, but the target allows 1 to " << most << " in all";
  return success();
}

static LogicalResult checkAttributions(ArrayRef<BlockArgument> attributions,
                                       StringRef memory, int64_t mostBytes) {
  int64_t bytes = 0;
  for (BlockArgument attribution : attributions) {
    auto error = [&] { return emitError(attribution.getLoc()); };
    auto type = dyn_cast<MemRefType>(attribution.getType());
    if (!type || !type.hasStaticShape() || !type.getLayout().isIdentity() ||
        !toElementType(type.getElementType()))
      return error() << "expects " << memory
                     << " memory to be a row-major memref of static shape and "
                        "an element type, but found "
                     << attribution.getType();
    if (failed(verifyShape(type.getShape(), error)))
      return failure();
    bytes += 4 * countWords(type);
    if (bytes > mostBytes)
      return error() << "this brings the kernel's " << memory << " memory to "
                     << bytes << " bytes, but the target allows " << mostBytes;
  }
  return success();
}

/// Scalar lowering holds other elements in wider ones, but changes no
/// signature.
static LogicalResult checkCarried(Operation *op, TypeRange types) {
  for (Type type : types)
    if (!type.isIndex() && !type.isF32() && !type.isF64() &&
        !type.isSignlessInteger(1) && !type.isSignlessInteger(32) &&
        !type.isSignlessInteger(64))
      return op->emitOpError()
             << "cannot carry " << type
             << " in a launched kernel, where loops, branches and calls carry "
                "only index, i1, i32, i64, f32 and f64";
  return success();
}

static LogicalResult checkOp(Operation *op) {
  if (isa<scf::ForOp, scf::IfOp, scf::WhileOp, func::CallOp>(op))
    return success(succeeded(checkCarried(op, op->getOperandTypes())) &&
                   succeeded(checkCarried(op, op->getResultTypes())));
  // No supported op makes or carries an array, so any that these take is an
  // argument or an attribution of the kernel.
  bool isKnown =
      isElementwise(op) || isSupportedArithmetic(op) ||
      isa<AtomicElementOp, DimOp, ImmediateOp, LoadElementOp, StoreElementOp,
          func::ReturnOp, gpu::BarrierOp, gpu::BlockDimOp, gpu::BlockIdOp,
          gpu::GlobalIdOp, gpu::GridDimOp, gpu::ReturnOp, gpu::ThreadIdOp,
          memref::LoadOp, memref::StoreOp, scf::ConditionOp, scf::YieldOp>(op);
  if (!isKnown)
    return op->emitOpError() << "is not supported in a launched kernel";
  for (Type type : op->getResultTypes())
    if (!type.isIndex() && !toElementType(type))
      return op->emitOpError()
             << "gives " << type
             << ", but a launched kernel computes only on index and on scalars "
                "of an element type";
  return success();
}

namespace {
class FunctionChecker {
public:
  LogicalResult check(FunctionOpInterface function) {
    if (!function.getFunctionBody().hasOneBlock())
      return function.emitOpError()
             << "expects a body of one block; branch with scf.if";
    callers.insert(function);
    WalkResult result = function.getFunctionBody().walk<WalkOrder::PreOrder>(
        [&](Operation *op) -> WalkResult {
          if (failed(checkOp(op)))
            return failure();
          auto call = dyn_cast<func::CallOp>(op);
          return call ? follow(call) : success();
        });
    callers.pop_back();
    return failure(result.wasInterrupted());
  }

  SetVector<func::FuncOp> callees;

private:
  LogicalResult follow(func::CallOp call) {
    auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    if (callers.contains(callee))
      return call.emitOpError() << "is recursive, which a kernel cannot be";
    if (callers.size() >= kMaxCallDepth)
      return call.emitOpError()
             << "is more than " << kMaxCallDepth << " calls deep";
    return callees.insert(callee) ? check(callee) : success();
  }

  SymbolTableCollection symbols;
  SetVector<Operation *> callers;
};
} // namespace

FailureOr<SmallVector<func::FuncOp>>
nd::checkKernel(gpu::GPUFuncOp kernel, const ndopt::Target &target) {
  FunctionChecker functions;
  if (failed(checkBlockSize(kernel, target.maxWorkgroupSize)) ||
      failed(checkAttributions(kernel.getWorkgroupAttributions(), "local",
                               target.maxWorkgroupBytes)) ||
      failed(checkAttributions(kernel.getPrivateAttributions(), "private",
                               kMaxPrivateBytes)) ||
      failed(functions.check(kernel)))
    return failure();
  return SmallVector<func::FuncOp>(functions.callees.getArrayRef());
}
