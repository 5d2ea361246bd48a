#include "nd/Dialect/ND/IR/PlanOps.h"

#include "Families.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "nd/Support/Box.h"

using namespace mlir;
using namespace mlir::nd;

LogicalResult CheckOp::canonicalize(CheckOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

LogicalResult StrideOp::verify() {
  int64_t rank = getView().getType().getRank();
  if (static_cast<int64_t>(getAxis()) >= rank)
    return emitOpError() << "expects an axis below the rank " << rank
                         << ", but found " << getAxis();
  return success();
}

static LogicalResult verifyAxisCount(Operation *op, ValueRange sizes,
                                     ValueRange strides) {
  auto rank = static_cast<size_t>(
      cast<ShapedType>(op->getResult(0).getType()).getRank());
  if (sizes.size() != rank || strides.size() != rank)
    return op->emitOpError()
           << "expects " << rank << " sizes and strides, but found "
           << sizes.size() << " and " << strides.size();
  return success();
}

LogicalResult StridedOp::verify() {
  return verifyAxisCount(*this, getSizes(), getStrides());
}

LogicalResult RampOp::verify() {
  return verifyAxisCount(*this, getSizes(), getStrides());
}

static LogicalResult verifyHolds(Operation *op, ViewType memory,
                                 ShapedType tensor) {
  if (!memory.isRowMajor() || memory.getShape() != tensor.getShape() ||
      memory.getElementType() != tensor.getElementType())
    return op->emitOpError()
           << "expects a row-major view with the shape and elements of "
           << tensor << ", but found " << memory;
  return success();
}

LogicalResult BufferOp::verify() {
  return verifyHolds(*this, getType(), getTensor().getType());
}

LogicalResult ResultOp::verify() {
  return verifyHolds(*this, getView().getType(), getType());
}

LogicalResult CoalesceOp::verify() {
  if (getRank() > kMaxArrayRank)
    return emitOpError() << "expects at most " << kMaxArrayRank
                         << " axes, but found " << getRank();
  size_t count = getNest().size();
  if (count < getRank() || (count - getRank()) % (getRank() + 1) != 0 ||
      getNumResults() != count)
    return emitOpError() << "expects " << getRank()
                         << " sizes, then an offset and as many "
                         << "strides for each array, but found " << count
                         << " values";
  return success();
}

LogicalResult BoxOp::verify() {
  using ndopt::BoxShape;
  auto shape = BoxShape::of(getRank(), getProblem().size());
  if (!shape)
    return emitOpError() << "expects a rank of 1 to " << BoxShape::kMaxRank
                         << " and the operands for 1 to "
                         << BoxShape::kMaxSources << " sources";
  if (getNumResults() != shape->results())
    return emitOpError() << "expects " << shape->results()
                         << " results, but found " << getNumResults();
  return success();
}

static ParseResult parseIndexResults(OpAsmParser &parser,
                                     SmallVectorImpl<Type> &types) {
  // The count is the user's, and might be any number.
  constexpr size_t kMostResults = 1 << 20;
  if (parser.getNumResults() > kMostResults)
    return parser.emitError(parser.getNameLoc(), "has too many results");
  types.assign(parser.getNumResults(), parser.getBuilder().getIndexType());
  return success();
}

static void printIndexResults(OpAsmPrinter &, Operation *, TypeRange) {}

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/PlanOps.cpp.inc"

template <>
void NDDialect::addFamily<PlanOps>() {
  addOperations<
#define GET_OP_LIST
#include "nd/Dialect/ND/IR/PlanOps.cpp.inc"
      >();
}
