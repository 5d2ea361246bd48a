nd_add_library(Dialect
  Conversions.cpp
  DeviceOps.cpp
  ElementTypes.cpp
  Elementwise.cpp
  ElementwiseOps.cpp
  IntExpr.cpp
  KernelOps.cpp
  NDDialect.cpp
  PlanOps.cpp
  ViewType.cpp
  USES_MLIR
  LINK NDSupport MLIRArithDialect MLIRControlFlowInterfaces MLIRIR MLIRInferTypeOpInterface
       MLIRSideEffectInterfaces)
