// Arithmetic on sizes and assertions about them, which nd does at launch, on
// signed `index` values.

#include "Patterns.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "nd/Dialect/ND/IR/PlanOps.h"

using namespace mlir;
using namespace mlir::nd;

static LogicalResult importAssert(cf::AssertOp op, PatternRewriter &rewriter) {
  if (!isInProgram(op))
    return failure();
  rewriter.replaceOpWithNewOp<CheckOp>(op, op.getArg(), op.getMsg(),
                                       ValueRange());
  return success();
}

/// TOSA's broadcasts take this of sizes, where nd has only a signed maximum.
static LogicalResult importSizeMaximum(arith::MaxUIOp op,
                                       PatternRewriter &rewriter) {
  if (!op.getType().isIndex())
    return failure();
  Value greater =
      arith::CmpIOp::create(rewriter, op.getLoc(), arith::CmpIPredicate::ugt,
                            op.getLhs(), op.getRhs());
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, greater, op.getLhs(),
                                               op.getRhs());
  return success();
}

/// The `index` that an `i64` was cast from, if any.
static Value getIndex(Value value) {
  auto cast = value.getDefiningOp<arith::IndexCastOp>();
  return cast && value.getType().isInteger(64) ? cast.getIn() : Value();
}

static LogicalResult importCastBack(arith::IndexCastOp op,
                                    PatternRewriter &rewriter) {
  Value index = getIndex(op.getIn());
  if (index)
    rewriter.replaceOp(op, index);
  return success(index != nullptr);
}

/// Front ends cast sizes to `i64`, compute with them, and cast them back.
template <class Op>
static LogicalResult computeOnIndex(Op op, PatternRewriter &rewriter) {
  auto isSize = [](Value operand) {
    return operand.getType().isInteger(1) || getIndex(operand) ||
           operand.getDefiningOp<arith::ConstantOp>();
  };
  if (!op->getOperands().back().getType().isInteger(64) ||
      !llvm::all_of(op->getOperands(), isSize))
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  SmallVector<Value> operands(op->getOperands());
  for (Value &operand : operands) {
    if (Value index = getIndex(operand))
      operand = index;
    else if (operand.getType().isInteger(64))
      operand = builder.createOrFold<arith::IndexCastOp>(builder.getIndexType(),
                                                         operand);
  }
  bool compares = std::is_same_v<Op, arith::CmpIOp>;
  Value result =
      clone(builder, op.getOperation(),
            compares ? Type(op.getType()) : builder.getIndexType(), operands)
          ->getResult(0);
  if (!compares)
    result = arith::IndexCastOp::create(builder, op.getType(), result);
  rewriter.replaceOp(op, result);
  return success();
}

void nd::populateSizePatterns(RewritePatternSet &patterns) {
  patterns.add(computeOnIndex<arith::AddIOp>)
      .add(computeOnIndex<arith::CeilDivSIOp>)
      .add(computeOnIndex<arith::CmpIOp>)
      .add(computeOnIndex<arith::DivSIOp>)
      .add(computeOnIndex<arith::FloorDivSIOp>)
      .add(computeOnIndex<arith::MaxSIOp>)
      .add(computeOnIndex<arith::MinSIOp>)
      .add(computeOnIndex<arith::MulIOp>)
      .add(computeOnIndex<arith::RemSIOp>)
      .add(computeOnIndex<arith::SelectOp>)
      .add(computeOnIndex<arith::SubIOp>)
      .add(importAssert)
      .add(importCastBack)
      .add(importSizeMaximum);
}
