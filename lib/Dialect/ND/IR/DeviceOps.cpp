#include "nd/Dialect/ND/IR/DeviceOps.h"

#include "Families.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::nd;

bool nd::isStaging(Type type) {
  auto view = cast<ViewType>(type);
  return view.getRank() == 1 && view.hasStaticShape() &&
         view.getNumElements() > 0 && view.isRowMajor() &&
         view.getElementType().isSignlessInteger(32) &&
         llvm::is_contained(
             {ndopt::AddressSpace::Local, ndopt::AddressSpace::Private},
             view.getSpace());
}

int nd::wordCount(Type type) { return (elementInfo(type).bytes + 3) / 4; }

static LogicalResult verifyWordCount(Operation *op, Type element,
                                     size_t found) {
  if (found != static_cast<size_t>(wordCount(element)))
    return op->emitOpError()
           << "expects " << wordCount(element) << " words for " << element
           << ", but found " << found;
  return success();
}

LogicalResult FromWordsOp::verify() {
  return verifyWordCount(*this, getType(), getWords().size());
}

LogicalResult ToWordsOp::verify() {
  return verifyWordCount(*this, getValue().getType(), getWords().size());
}

void ToWordsOp::build(OpBuilder &builder, OperationState &state, Value value) {
  build(builder, state,
        SmallVector<Type>(wordCount(value.getType()), builder.getI32Type()),
        value);
}

static ParseResult parseWords(OpAsmParser &parser, Type element,
                              SmallVectorImpl<Type> &types) {
  if (toElementType(element))
    types.assign(wordCount(element), parser.getBuilder().getI32Type());
  return success();
}

static void printWords(OpAsmPrinter &, Operation *, Type, TypeRange) {}

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/DeviceOps.cpp.inc"

template <>
void NDDialect::addFamily<DeviceOps>() {
  addOperations<
#define GET_OP_LIST
#include "nd/Dialect/ND/IR/DeviceOps.cpp.inc"
      >();
}
