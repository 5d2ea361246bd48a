#include "nd/Dialect/ND/IR/RandomOps.h"

#include "Families.h"
#include "OpSupport.h"

using namespace mlir;
using namespace mlir::nd;

static LogicalResult checkWords(Value state, Value counts, StringRef name,
                                EmitError error) {
  Type word = IntegerType::get(state.getContext(), 64, IntegerType::Unsigned);
  if (state.getType() != RankedTensorType::get(4, word))
    return error() << "expects a state of type tensor<4xui64>, but found "
                   << state.getType();
  if (failed(checkTensor(counts.getType(), error)))
    return failure();
  if (getElementTypeOrSelf(counts) != word)
    return error() << "expects " << name << " of ui64, but found "
                   << counts.getType();
  return success();
}

LogicalResult RandomOp::checkForm(Adaptor op, EmitError error) {
  return checkWords(op.getState(), op.getPositions(), "positions", error);
}

Sizes RandomOp::computeSizes(Adaptor op, Evaluator &evaluator) {
  return evaluator.getSizes(op.getPositions());
}

LogicalResult AdvanceOp::checkForm(Adaptor op, EmitError error) {
  if (failed(checkWords(op.getState(), op.getSteps(), "steps", error)))
    return failure();
  if (getRank(op.getSteps()) != 0)
    return error() << "expects one number of steps, but found "
                   << op.getSteps().getType();
  return success();
}

Sizes AdvanceOp::computeSizes(Adaptor op, Evaluator &evaluator) {
  return evaluator.getSizes(op.getState());
}

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/RandomOps.cpp.inc"

template <>
void NDDialect::addFamily<RandomOps>() {
  addOperations<
#define GET_OP_LIST
#include "nd/Dialect/ND/IR/RandomOps.cpp.inc"
      >();
}
