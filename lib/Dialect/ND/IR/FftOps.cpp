#include "nd/Dialect/ND/IR/FftOps.h"

#include "Families.h"
#include "OpSupport.h"

using namespace mlir;
using namespace mlir::nd;

/// A thread may have to keep the results of all at once.
static constexpr size_t kMostDftsInRow = 3;

static Type getTransformedType(Type element, bool isReal) {
  if (!isReal)
    return element;
  auto complex = dyn_cast<ComplexType>(element);
  return complex ? complex.getElementType() : ComplexType::get(element);
}

/// How many elements the spectrum has, or else the signal.
template <class Op>
static int64_t getExtent(Op op, bool ofSpectrum) {
  int64_t length = op.getLengthAttr().getInt();
  return op.getReal() && ofSpectrum ? length / 2 + 1 : length;
}

template <class Op>
static LogicalResult checkKind(Op op, Type element, EmitError error) {
  if (int64_t length = op.getLengthAttr().getInt();
      length < 1 || length > kLongestFft) // F2
    return error() << "expects a length from 1 to " << kLongestFft
                   << ", but found " << length;
  bool takesReals = op.getReal() && !op.getInverse();
  if (takesReals ? !isa<Float32Type, Float64Type>(element)
                 : !isa<ComplexType>(element)) // F3
    return error() << "expects "
                   << (takesReals ? "a real signal of f32 or f64"
                                  : "complex elements")
                   << ", but found " << element;
  return success();
}

LogicalResult FftOp::checkForm(Adaptor op, EmitError error) {
  Value source = op.getSource();
  if (failed(checkTensor(source.getType(), error)) ||
      failed(checkAxis(op.getAxisAttr().getInt(), getRank(source), error)))
    return failure();
  return checkKind(op, getElementTypeOrSelf(source), error);
}

Sizes FftOp::computeSizes(Adaptor op, Evaluator &evaluator) {
  Sizes sizes = evaluator.getSizes(op.getSource());
  int64_t axis = op.getAxisAttr().getInt();
  int64_t expected = getExtent(op, op.getInverse());
  evaluator.require({sizes[axis] == expected, // F4
                     "expects {} elements along axis {}, but found {}",
                     {expected, axis, sizes[axis]}});
  sizes[axis] = getExtent(op, !op.getInverse());
  return sizes;
}

SmallVector<AffineMap> FftOp::getIndexingMaps() {
  AffineMap map = moveToRow(getSource(), getAxisAttr().getInt());
  return {map, map};
}

unsigned FftOp::getRowRank() { return 1; }

SmallVector<Value> FftOp::buildBody(RowBuilder &builder, ValueRange elements) {
  return {DftOp::create(builder, getType().getElementType(), elements[0],
                        getLength(), getInverse(), getReal())};
}

LogicalResult DftOp::inferReturnTypes(MLIRContext *context,
                                      std::optional<Location> location,
                                      Adaptor op,
                                      SmallVectorImpl<Type> &types) {
  OpError error{context, location, getOperationName()};
  if (failed(op.verify(location.value_or(UnknownLoc::get(context)))) ||
      failed(checkKind(op, op.getElement().getType(), error)))
    return failure();
  types.push_back(getTransformedType(op.getElement().getType(), op.getReal()));
  return success();
}

int64_t DftOp::getRowLength() { return getExtent(*this, !getInverse()); }

bool nd::canShareRow(ArrayRef<Operation *> ops) {
  return ops.size() <= kMostDftsInRow && llvm::all_of(ops, [&](Operation *op) {
           auto dft = dyn_cast<DftOp>(op);
           return dft && !dft.getReal() &&
                  dft.getLength() == cast<DftOp>(ops[0]).getLength() &&
                  dft.getType() == cast<DftOp>(ops[0]).getType();
         });
}

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/FftOps.cpp.inc"

template <>
void NDDialect::addFamily<FftOps>() {
  addOperations<
#define GET_OP_LIST
#include "nd/Dialect/ND/IR/FftOps.cpp.inc"
      >();
}
