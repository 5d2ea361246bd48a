// Memrefs become views. Until all its uses are converted, a memref is an
// unrealized cast of its view, which `getArray` looks through.

#include "Patterns.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "nd/Dialect/ND/IR/MemoryOps.h"

using namespace mlir;
using namespace mlir::nd;

static bool isWritten(Value memref) {
  llvm::SetVector<Value> aliases;
  aliases.insert(memref);
  for (size_t k = 0; k < aliases.size(); ++k) {
    for (Operation *user : aliases[k].getUsers()) {
      if (hasEffect<MemoryEffects::Write>(user, aliases[k]))
        return true;
      for (Value result : user->getResults())
        if (isa<MemRefType>(result.getType()))
          aliases.insert(result);
    }
  }
  return false;
}

/// Null if there is none. The offset is part of a view's address.
static ViewType getViewType(Type type, ndopt::Access access) {
  auto memref = dyn_cast<MemRefType>(type);
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (!memref || memref.getMemorySpace() ||
      (!memref.getLayout().isIdentity() &&
       failed(memref.getStridesAndOffset(strides, offset))))
    return {};
  return ViewType::getChecked(OpError{type.getContext()}, type.getContext(),
                              memref.getShape(), memref.getElementType(),
                              ArrayRef(strides), access,
                              ndopt::AddressSpace::Global);
}

static LogicalResult importArguments(func::FuncOp function,
                                     PatternRewriter &rewriter) {
  if (function.isExternal())
    return failure();
  bool changed = false;
  rewriter.setInsertionPointToStart(&function.front());
  for (BlockArgument argument : function.getArguments()) {
    Type memref = argument.getType();
    if (!isa<MemRefType>(memref))
      continue;
    ViewType view =
        getViewType(memref, isWritten(argument) ? ndopt::Access::ReadWrite
                                                : ndopt::Access::Read);
    if (!view)
      continue;
    auto cast = UnrealizedConversionCastOp::create(rewriter, argument.getLoc(),
                                                   memref, argument);
    rewriter.replaceAllUsesExcept(argument, cast.getResult(0), cast);
    rewriter.modifyOpInPlace(function, [&] {
      argument.setType(view);
      function.setType(rewriter.getFunctionType(
          function.front().getArgumentTypes(), function.getResultTypes()));
    });
    changed = true;
  }
  return success(changed);
}

template <class Op>
static LogicalResult importAlloc(Op op, PatternRewriter &rewriter) {
  ViewType view = getViewType(op.getType(), ndopt::Access::ReadWrite);
  if (!view || !view.isRowMajor())
    return failure();
  ArrayBuilder builder(rewriter, op);
  return builder.replace(
      AllocOp::create(builder, view, op.getMixedSizes()).getResult());
}

/// Memory is reused after its last use in any case.
static LogicalResult importDealloc(memref::DeallocOp op,
                                   PatternRewriter &rewriter) {
  Value view = getArray(op.getMemref());
  if (!view || !view.getDefiningOp<AllocOp>())
    return failure();
  rewriter.eraseOp(op);
  return success();
}

static LogicalResult importToTensor(bufferization::ToTensorOp op,
                                    PatternRewriter &rewriter) {
  Value view = getArray(op.getBuffer());
  if (!view || !getArray(op.getResult()))
    return failure();
  ArrayBuilder builder(rewriter, op);
  return builder.replace(builder.load(view));
}

/// An op that writes its first operand to its second, a memref.
template <class Op>
static LogicalResult importCopy(Op op, PatternRewriter &rewriter) {
  if (!hasArrays(op) || !isa<MemRefType>(op->getOperand(1).getType()))
    return failure();
  ArrayBuilder builder(rewriter, op);
  builder.store(builder.load(getArray(op->getOperand(0))),
                getArray(op->getOperand(1)));
  return builder.replace({});
}

void nd::populateMemRefPatterns(RewritePatternSet &patterns) {
  patterns.add(importAlloc<memref::AllocOp>)
      .add(importAlloc<memref::AllocaOp>)
      .add(importArguments)
      .add(importCopy<bufferization::MaterializeInDestinationOp>)
      .add(importCopy<memref::CopyOp>)
      .add(importDealloc)
      .add(importToTensor);
}
