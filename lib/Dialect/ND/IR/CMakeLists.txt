nd_add_library(Dialect
  DeviceOps.cpp
  ElementTypes.cpp
  IntExpr.cpp
  KernelOps.cpp
  NDDialect.cpp
  PlanOps.cpp
  ViewType.cpp
  USES_MLIR
  LINK NDSupport MLIRArithDialect MLIRControlFlowInterfaces MLIRIR MLIRInferTypeOpInterface
       MLIRSideEffectInterfaces)
