#include "SmallIndices.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"

using namespace mlir;
using namespace mlir::nd;

/// Leaves room in an `i32` for lanes that overrun the nest.
static constexpr int64_t kLargestSmall = 1 << 30;

static bool isZero(Value value) {
  auto immediate = value.getDefiningOp<ImmediateOp>();
  auto integers = immediate
                      ? dyn_cast<DenseIntElementsAttr>(immediate.getValue())
                      : nullptr;
  return integers && integers.getSplatValue<APInt>().isZero();
}

namespace {
/// Finds the 64-bit integers that are within `i32`, provided that some ramps
/// are small, and some scalars small and not negative.
struct RangeProof {
  bool fits(Value value);
  bool isScalar(Value value) const {
    auto input = dyn_cast<BlockArgument>(value);
    return input && !signature.operands[input.getArgNumber()].isArray();
  }

  const Signature &signature;
  SetVector<unsigned> provided;
};
} // namespace

bool RangeProof::fits(Value value) {
  auto type = dyn_cast<IntegerType>(value.getType());
  if (!type || type.getWidth() < 64)
    return type && (type.getWidth() < 32 || !type.isUnsigned());
  if (auto input = dyn_cast<BlockArgument>(value)) {
    if (signature.operands[input.getArgNumber()].isMemory())
      return false;
    provided.insert(input.getArgNumber());
    return true;
  }
  if (Operation *cast = findDefinition("nd.cast", value))
    return fits(cast->getOperand(0));
  // `where(i < 0, i + size, i)`, which counts from the end of an axis.
  Operation *where = findDefinition("nd.where", value);
  if (!where)
    return isZero(value);
  Value index = where->getOperand(2);
  Operation *test = findDefinition("nd.less", where->getOperand(0));
  Operation *sum = findDefinition("nd.add", where->getOperand(1));
  return test && sum && !type.isUnsigned() && test->getOperand(0) == index &&
         isZero(test->getOperand(1)) && sum->getOperand(0) == index &&
         isScalar(sum->getOperand(1)) && fits(index) &&
         fits(sum->getOperand(1));
}

SmallIndices::SmallIndices(Launch &launch, const Nest &nest) {
  const Signature &signature = launch.signature;
  DenseSet<Value> steering;
  RangeProof proof{signature};
  for (Operation &op : llvm::reverse(signature.body)) {
    if (!isa<FetchOp>(op) &&
        (op.getNumResults() != 1 || !steering.contains(op.getResult(0))))
      continue;
    steering.insert_range(op.getOperands());
    if (llvm::is_contained({"less", "greater_equal"},
                           op.getName().stripDialect()) &&
        op.getOperand(0).getType().isInteger(64) &&
        proof.fits(op.getOperand(0)) && proof.fits(op.getOperand(1)))
      comparisons.insert(&op);
  }
  if (steering.empty())
    return;

  HostInt holds = nest.fetchesAreNear;
  for (unsigned number : proof.provided) {
    const HostInt &start = nest.addresses[number];
    bool isRamp = signature.operands[number].isArray();
    holds = holds & (start >= (isRamp ? -kLargestSmall : 0)) &
            (start <= kLargestSmall);
    if (!isRamp)
      continue;
    HostInt reach = magnitude(start);
    for (const HostAxis &axis :
         llvm::concat<const HostAxis>(nest.kept, nest.reduced))
      reach = reach + magnitude(axis.strides[number]) * (axis.size - 1);
    holds = holds & (reach <= kLargestSmall);
  }
  flag = launch.specialization("small_indices", holds);
}

/// Each function of a kernel reads the constant for itself.
DeviceInt SmallIndices::areSmall(KernelBuilder &builder) const {
  return builder.wrap(
             builder.clone(*builder.i32(flag).getDefiningOp())->getResult(0)) !=
         0;
}

Value SmallIndices::apply(KernelBuilder &builder, Operation *op,
                          const IRMapping &copies) const {
  Value copy = copies.lookup(op->getResult(0));
  if (!comparisons.contains(op))
    return copy;
  auto low = [&](Value value) {
    return builder.i32(builder.toWords(copies.lookup(value)).front());
  };
  using enum arith::CmpIPredicate;
  arith::CmpIPredicate less =
      op->getOperand(0).getType().isUnsignedInteger() ? ult : slt;
  Value left = low(op->getOperand(0));
  Value right = low(op->getOperand(1));
  Value test = arith::CmpIOp::create(builder,
                                     op->getName().stripDialect() == "less"
                                         ? less
                                         : arith::invertPredicate(less),
                                     left, right);
  return arith::SelectOp::create(
      builder, areSmall(builder).getCondition(builder), test, copy);
}

DeviceInt SmallIndices::shorten(KernelBuilder &builder,
                                const DeviceInt &offset) const {
  Value extended = arith::ExtSIOp::create(builder, builder.getI64Type(),
                                          builder.i32(offset));
  return select(areSmall(builder), builder.wrap(extended), offset);
}

DeviceInt SmallIndices::areEqual(KernelBuilder &builder, const DeviceInt &a,
                                 const DeviceInt &b) const {
  DeviceInt lowsAgree = builder.narrow(a) == builder.narrow(b);
  return select(areSmall(builder), lowsAgree, a == b);
}
