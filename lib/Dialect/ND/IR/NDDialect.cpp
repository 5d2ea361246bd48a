#include "nd/Dialect/ND/IR/NDDialect.h"

#include "Families.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "nd/Dialect/ND/IR/CreationOps.h"

using namespace mlir;
using namespace mlir::nd;

#include "nd/Dialect/ND/IR/NDDialect.cpp.inc"
#include "nd/Dialect/ND/IR/NDEnums.cpp.inc"

void NDDialect::initialize() {
  addViewType();
  addDialectInterfaces();
  addFamily<ControlOps>();
  addFamily<CreationOps>();
  addFamily<DeviceOps>();
  addFamily<ElementwiseOps>();
  addFamily<FftOps>();
  addFamily<GroupOps>();
  addFamily<KernelOps>();
  addFamily<LaunchOps>();
  addFamily<MemoryOps>();
  addFamily<PlanOps>();
  addFamily<RandomOps>();
  addFamily<ReduceOps>();
  addFamily<ScatterOps>();
  addFamily<SortOps>();
  addFamily<ViewOps>();
}

LogicalResult NDDialect::verifyOperationAttribute(Operation *op,
                                                  NamedAttribute attribute) {
  if (attribute.getName() == GatherOp::kMessageAttrName) {
    if (!isa<GatherOp>(op) || !isa<StringAttr>(attribute.getValue()))
      return op->emitError() << "expects " << attribute.getName()
                             << " to be a string on an nd.gather";
    return success();
  }
  if (attribute.getName() != kTargetAttrName)
    return op->emitError() << "unknown attribute " << attribute.getName();
  auto text = dyn_cast<StringAttr>(attribute.getValue());
  std::string error = "expected a string";
  if (!text || !ndopt::Target::parse(text.getValue(), error))
    return op->emitError() << "invalid " << kTargetAttrName << ": " << error;
  return success();
}

ndopt::Target nd::lookupTarget(Operation *op) {
  std::string error;
  for (; op; op = op->getParentOp())
    if (auto text = op->getAttrOfType<StringAttr>(kTargetAttrName))
      if (auto target = ndopt::Target::parse(text.getValue(), error))
        return *target;
  return ndopt::Target::desktop();
}
