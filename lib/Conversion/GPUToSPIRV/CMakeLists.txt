nd_add_library(ToSPIRV
  DeviceOpLowering.cpp
  GPUToSPIRV.cpp
  Requirements.cpp
  USES_MLIR
  LINK NDDialect MLIRArithToSPIRV MLIRGPUToSPIRV MLIRMathToSPIRV MLIRPass MLIRSCFToSPIRV
       MLIRSPIRVConversion MLIRVectorToSPIRV)
