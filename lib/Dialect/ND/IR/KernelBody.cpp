#include "KernelBody.h"

#include "OpSupport.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/FftOps.h"
#include "nd/Dialect/ND/IR/KernelOps.h"
#include "nd/Dialect/ND/IR/ScatterOps.h"

using namespace mlir;
using namespace mlir::nd;

static LogicalResult verifyScalarOp(Operation &op) {
  auto error = [&] { return op.emitOpError(); };
  bool belongs =
      isElementwise(&op) || worksAlongRow(&op) ||
      isa<arith::ConstantOp, ImmediateOp, FetchOp, FaultOp, AimOp, YieldOp>(op);
  if (!belongs)
    return error() << "cannot stand in a kernel's body, which holds "
                      "elementwise ops, constants and the kernel ops";
  for (Type type : op.getResultTypes())
    if (failed(checkElement(type, error)))
      return failure();
  if (auto combine = dyn_cast<CombineOp>(op))
    return checkCombiner(combine.getKind(), combine.getValue().getType(),
                         error);
  auto prefix = dyn_cast<PrefixOp>(op);
  if (!prefix)
    return success();
  if (llvm::is_contained({Combiner::ArgMin, Combiner::ArgMax},
                         prefix.getKind()))
    return error() << "has no running " << stringifyCombiner(prefix.getKind());
  return checkCombiner(prefix.getKind(), prefix.getType(), error);
}

/// Checks that outputs without the reduced axes get values that lack them too.
static LogicalResult verifyRowOutputs(Operation *kernel, Block &body,
                                      ArrayRef<bool> isFull) {
  DenseSet<Value> varying;
  for (BlockArgument argument : body.getArguments())
    if (isFull[argument.getArgNumber()])
      varying.insert(argument);
  for (Operation &op : body) {
    if (auto bisect = dyn_cast<BisectOp>(op);
        bisect && varying.contains(bisect.getValue()))
      return op.emitOpError()
             << "expects one value to look for, but it varies along the row";
    if (worksAlongRow(&op)
            ? !isa<CombineOp>(op) && !op.hasTrait<SamplesRowTrait>()
            : llvm::any_of(op.getOperands(), [&](Value value) {
                return varying.contains(value);
              }))
      varying.insert_range(op.getResults());
  }
  for (auto [k, value] : llvm::enumerate(body.back().getOperands()))
    if (!isFull[body.getNumArguments() + k] && varying.contains(value))
      return kernel->emitOpError()
             << "expects one value for each row of output " << k
             << ", but the yielded value varies along the row";
  return success();
}

static LogicalResult verifyAim(AimOp aim, ArrayRef<bool> isFull, bool isPlain) {
  Block &body = *aim->getBlock();
  Operation *yield = &body.back();
  if (!isPlain || !llvm::hasSingleElement(body.getOps<AimOp>()) ||
      yield->getNumOperands() != 1 || !aim->hasOneUse() ||
      *aim->user_begin() != yield)
    return aim.emitOpError() << "expects to give the only output of a kernel "
                                "that neither reduces nor is atomic";
  auto size = dyn_cast<BlockArgument>(aim.getSize());
  if (!size || isFull[size.getArgNumber()])
    return aim.emitOpError() << "expects its size to be a scalar input";
  return success();
}

LogicalResult nd::verifyKernelBody(Operation *kernel, ArrayRef<bool> isFull,
                                   int64_t reducedRank, bool isAtomic) {
  Block &body = kernel->getRegion(0).front();
  for (Operation &op : body)
    if (failed(verifyScalarOp(op)))
      return failure();
  if (AimOp aim = findAim(body))
    return verifyAim(aim, isFull, reducedRank == 0 && !isAtomic);
  auto alongRow =
      llvm::filter_to_vector(llvm::make_pointer_range(body), worksAlongRow);
  if (reducedRank == 0 && !alongRow.empty())
    return kernel->emitOpError()
           << "expects a reduced axis for "
           << alongRow.front()->getName().getStringRef() << " to work along";
  if (Operation *owner = findRowOwner(body)) {
    StringRef name = owner->getName().getStringRef();
    if ((alongRow.size() > 1 && !canShareRow(alongRow)) || reducedRank != 1)
      return kernel->emitOpError()
             << "expects " << name
             << " to be alone in working along one reduced axis";
    bool samples = owner->hasTrait<SamplesRowTrait>();
    if (llvm::is_contained(isFull.drop_front(body.getNumArguments()), samples))
      return kernel->emitOpError()
             << "expects only outputs "
             << (samples ? "without the reduced axis" : "of its full shape")
             << " beside " << name;
  }
  if (isAtomic && reducedRank != 0)
    return kernel->emitOpError()
           << "expects no reduced axes with atomic outputs, but found "
           << reducedRank;
  return verifyRowOutputs(kernel, body, isFull);
}

LogicalResult nd::verifyLoopNest(Operation *op, LoopNestOperands operands,
                                 function_ref<bool(Type, Type)> receives) {
  auto [rank, reduced, inputs, outputs, isAtomic] = operands;
  if (rank > kMaxArrayRank)
    return op->emitOpError() << "expects at most " << kMaxArrayRank
                             << " axes, but found " << rank;
  if (reduced > rank)
    return op->emitOpError() << "expects at most " << rank
                             << " reduced axes, but found " << reduced;
  Block &body = op->getRegion(0).front();
  bool scatters = findAim(body);
  SmallVector<bool> isFull;
  for (Value operand : llvm::concat<Value>(inputs, outputs)) {
    auto array = dyn_cast<ShapedType>(operand.getType());
    if (scatters && isFull.size() >= inputs.size()) {
      if (array.getRank() != 1)
        return op->emitOpError()
               << "expects an output of one axis beside nd.aim, but found "
               << array;
    } else if (array &&
               (!array.hasRank() || (array.getRank() != rank &&
                                     array.getRank() != rank - reduced))) {
      return op->emitOpError()
             << "expects arrays of rank " << rank << ", less " << reduced
             << " without the reduced axes, but found " << array;
    }
    isFull.push_back(array && array.getRank() == rank);
  }
  if (body.getNumArguments() != inputs.size())
    return op->emitOpError()
           << "expects a body argument for each of its " << inputs.size()
           << " inputs, but found " << body.getNumArguments();
  for (auto [k, input, argument] : llvm::enumerate(inputs, body.getArguments()))
    if (input.getType().isIndex()
            ? !argument.getType().isSignlessInteger(64)
            : !receives(argument.getType(), input.getType()))
      return op->emitOpError()
             << "cannot pass input " << k << " of type " << input.getType()
             << " as " << argument.getType();
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield || outputs.empty() || yield.getValues().size() != outputs.size())
    return op->emitOpError()
           << "expects at least one output, and an nd.yield of a "
              "value for each";
  for (auto [k, output, value] : llvm::enumerate(outputs, yield.getValues()))
    if (getElementTypeOrSelf(output) != value.getType())
      return op->emitOpError()
             << "expects " << getElementTypeOrSelf(output) << " for output "
             << k << ", but yields " << value.getType();
  return verifyKernelBody(op, isFull, reduced, isAtomic);
}
