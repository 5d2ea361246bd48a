#include "WideHalves.h"

#include "Codegen/Builder/Signature.h"
#include "nd/Dialect/ND/IR/Elementwise.h"
#include "nd/Dialect/ND/IR/KernelOps.h"

using namespace mlir;
using namespace mlir::nd;

static bool isHalf(Value value) {
  return isa<Float16Type, BFloat16Type>(value.getType());
}

/// Whether the op means the same in any precision, but for rounding.
static bool canWiden(Operation &op) {
  static constexpr StringRef kOnBits[] = {"cast", "reinterpret", "nextafter"};
  return op.getNumResults() == 1 && isHalf(op.getResult(0)) &&
         (isa<CombineOp>(op) ||
          (op.hasAttr(kFastMathAttrName) &&
           !llvm::is_contained(kOnBits, op.getName().stripDialect())));
}

void nd::keepHalvesWide(Block &body) {
  // For each half, the f32 that it is a rounding of.
  DenseMap<Value, Value> wide;
  for (Operation &op : llvm::make_early_inc_range(body.without_terminator())) {
    if (op.getNumResults() != 1)
      continue;
    Value result = op.getResult(0);
    if (findDefinition("nd.cast", result) && op.hasAttr(kFastMathAttrName) &&
        isHalf(result) && op.getOperand(0).getType().isF32() &&
        op.getOperand(0).getDefiningOp<CombineOp>())
      wide[result] = op.getOperand(0);
    if (!canWiden(op) || llvm::none_of(op.getOperands(), [&](Value operand) {
          return wide.contains(operand);
        }))
      continue;
    OpBuilder builder(&op);
    Type single = builder.getF32Type();
    Operation *widened = op.clone();
    for (OpOperand &operand : widened->getOpOperands())
      if (Value known = wide.lookup(operand.get()))
        operand.set(known);
      else if (isHalf(operand.get()))
        operand.set(createElementwise(builder, op.getLoc(), "cast",
                                      operand.get(), single));
    builder.insert(widened)->getResult(0).setType(single);
    Value rounded = createElementwise(builder, op.getLoc(), "cast",
                                      widened->getResult(0), result.getType());
    wide[rounded] = widened->getResult(0);
    result.replaceAllUsesWith(rounded);
    op.erase();
  }
  for (Value rounded : wide.keys())
    if (rounded.use_empty())
      rounded.getDefiningOp()->erase();
}
