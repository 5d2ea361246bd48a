#include "nd/Dialect/ND/IR/ElementwiseOps.h"

#include "Families.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::nd;

#define GET_OP_CLASSES
#include "nd/Dialect/ND/IR/ElementwiseOps.cpp.inc"

template <>
void NDDialect::addFamily<ElementwiseOps>() {
  addOperations<
#define GET_OP_LIST
#include "nd/Dialect/ND/IR/ElementwiseOps.cpp.inc"
      >();
}
