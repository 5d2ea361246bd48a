#include "Concealment.h"

#include "mlir/IR/Matchers.h"
#include "nd/Dialect/ND/IR/DeviceOps.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/KernelOps.h"

using namespace mlir;
using namespace mlir::nd;

static StringRef mnemonic(Operation *op) {
  return op->getName().stripDialect();
}

static bool isInexact(Value value) {
  return isa<FloatType, ComplexType>(value.getType());
}

static bool isConstant(Value value) {
  return value.getDefiningOp<ImmediateOp>() ||
         matchPattern(value, m_Constant());
}

/// Whether a driver learns nothing of `value`, its own operands being concealed
/// where they need it.
static bool isOpaque(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || !isElementwise(op))
    return !isConstant(value);
  if (mnemonic(op) == "where")
    return isInexact(value);
  if (!isInexact(value))
    return false;
  Value first = op->getOperand(0);
  // The imaginary part of a converted number is a known zero.
  if (mnemonic(op) == "cast" && isa<ComplexType>(value.getType()))
    return isa<ComplexType>(first.getType());
  // A wider integer is rounded, and a later conversion must see that.
  if (!isInexact(first))
    return isa<BlockArgument>(first) && wordCount(first.getType()) == 1;
  if (llvm::is_contained({"add", "sub", "mul", "div"}, mnemonic(op)))
    return !llvm::all_of(op->getOperands(), isConstant);
  // Here one constant can settle the result, as in `copysign(0, abs(x))`.
  return llvm::none_of(op->getOperands(), isConstant);
}

/// Whether the op chooses between something made of this integer and another.
/// Mesa takes both for the floats that have the same bits.
static bool isChoice(OpOperand &use) {
  Operation *user = use.getOwner();
  if (mnemonic(user) == "where")
    return use.getOperandNumber() == 1;
  // These give 0 for some second operands.
  return llvm::is_contained({"bitwise_left_shift", "bitwise_right_shift",
                             "floor_divide", "remainder", "fmod", "pow"},
                            mnemonic(user)) &&
         use.getOperandNumber() == 0 && !isConstant(user->getOperand(1));
}

/// Whether the op converts a 64-bit integer to a float. NVIDIA's driver can
/// take that for the conversion of another integer with the same low word.
static bool isLongConversion(OpOperand &use) {
  Operation *user = use.getOwner();
  return mnemonic(user) == "cast" && use.get().getType().isInteger(64) &&
         isInexact(user->getResult(0));
}

static bool misleads(OpOperand &use) {
  Operation *user = use.getOwner();
  Value value = use.get();
  if (!isInexact(value))
    return isLongConversion(use) ||
           (isChoice(use) && value.getType().getIntOrFloatBitWidth() >= 32);
  // `nd-expand-math` takes care of the constants that it can see in arithmetic.
  if (isConstant(value) && isElementwise(user) && mnemonic(user) != "where")
    return false;
  return llvm::any_of(user->getResults(), isInexact);
}

Concealment::Concealment(Launch &launch) {
  if (!launch.target.needs(ndopt::Workaround::ConcealKnownValues))
    return;
  int64_t factor = 1;
  for (Operation &op : launch.signature.body)
    for (Value value : op.getResults())
      if (!isOpaque(value) && llvm::any_of(value.getUses(), misleads)) {
        firstFactors[value] = factor;
        factor += wordCount(value.getType());
      }
  if (!firstFactors.empty())
    zero = launch.parameter("zero", 0);
}

Value Concealment::apply(KernelBuilder &builder, Value value,
                         Value copy) const {
  int64_t factor = firstFactors.lookup(value);
  if (factor == 0)
    return copy;
  DeviceInt mask = builder.narrow(builder.reread(zero));
  Words words = builder.toWords(copy);
  for (DeviceInt &word : words)
    word = word ^ (mask * factor++);
  return builder.fromWords(words, value.getType());
}
