nd_add_library(LaunchToGPU
  Accesses.cpp
  Arithmetic.cpp
  KernelLowering.cpp
  LaunchPass.cpp
  Parameters.cpp
  Supported.cpp
  USES_MLIR
  LINK NDCodegen NDUpstreamToND MLIRMemRefDialect MLIRPass)
