#include "nd/Dialect/ND/IR/ControlOps.h"

#include "Families.h"
#include "OpSupport.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::nd;

LogicalResult ReadBackOp::verify() {
  ShapedType type = getSource().getType();
  Type element = type.getElementType();
  if (type.getRank() != 0 || !element.isInteger() || !toElementType(element))
    return emitOpError()
           << "expects a boolean or an integer with no axes, but found "
           << type;
  auto view = dyn_cast<ViewType>(type);
  return view ? verifyLoad(*this, view) : success();
}

bool CallStageOp::isMarked(Value value, StringRef name) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return false;
  auto stage =
      dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  return stage && stage.getArgAttr(argument.getArgNumber(), name) &&
         stage.isPrivate();
}

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/ControlOps.cpp.inc"

template <>
void NDDialect::addFamily<ControlOps>() {
  addOperations<
#define GET_OP_LIST
#include "nd/Dialect/ND/IR/ControlOps.cpp.inc"
      >();
}
